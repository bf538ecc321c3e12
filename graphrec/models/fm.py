"""A factorization machine whose features come in groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints, kernel


@dataclass(frozen=True, eq=False)
class FM:
    """score(x) = bias + Σᵢ wᵢxᵢ + Σᵢ<ⱼ ⟨vᵢ, vⱼ⟩ xᵢxⱼ"""

    bias: float
    w: Floats
    """[features]"""
    v: Floats
    """[features, rank]"""
    groups: Ints
    """The group of each feature, numbered from 0."""

    @property
    def kept(self) -> Bools:
        """For each group, whether it has any effect on a score."""
        return np.bincount(self.groups, (self.w != 0) | self.v.any(axis=1)) > 0

    def score(self, x: Floats) -> Floats:
        """The score of each row. It is the same to the last bit in any batch."""
        return _scores(np.ascontiguousarray(x, np.float32), self._weights) + np.float32(self.bias)

    def shares(self, x: Floats) -> Floats:
        """[rows, groups]: a group's own terms, plus half of each interaction with another.

        With `bias` they add up to the score.
        """
        x, v = x.astype(np.float64), self.v.astype(np.float64)
        interactions = (x @ v) @ v.T - x * np.square(v).sum(axis=1)
        membership = self.groups[:, None] == np.arange(self.groups.max() + 1)
        return np.asarray((x * (self.w + interactions / 2)) @ membership)

    @cached_property
    def _weights(self) -> Floats:
        return expanded(np.vstack([self.w, self.v.T]))


def expanded(theta: Floats) -> Floats:
    """Rows w, v₁ … vₖ, and below them q = -½Σv², the weight of each feature's square.

    Then score(x) = w·x + ½Σₖ(vₖ·x)² + q·x², which costs one pass over x.
    """
    weights = np.empty((len(theta) + 1, theta.shape[1]), np.float32)
    weights[:-1] = theta
    weights[-1] = -0.5 * np.square(weights[1:-1]).sum(axis=0)
    return weights


def contracted(gradient: Floats, theta: Floats) -> Floats:
    """The chain rule: from a gradient in `expanded(theta)` to one in `theta`."""
    result = gradient[:-1].copy()
    result[1:] -= theta[1:] * gradient[-1]
    return result


@kernel
def _scores(x: Floats, weights: Floats) -> Floats:
    scores = np.empty(len(x), np.float32)
    last = len(weights) - 1
    for row in range(len(x)):
        score = np.float32(0)
        for i in range(x.shape[1]):
            score += x[row, i] * (weights[0, i] + weights[last, i] * x[row, i])
        for k in range(1, last, 2):  # two factors a pass share the loads of x
            first = second = np.float32(0)
            for i in range(x.shape[1]):
                first += x[row, i] * weights[k, i]
                second += x[row, i] * weights[k + 1, i]
            if k + 1 == last:
                second = np.float32(0)
            score += np.float32(0.5) * (first * first + second * second)
        scores[row] = score
    return scores
