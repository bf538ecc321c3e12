"""The ranking loss: a softmax over each list of candidates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from graphrec.kernels.arrays import Floats, Ints, kernel
from graphrec.models.lasso import long_rows_first, second_moments
from graphrec.models.svrg import Anchor
from graphrec.runtime.parallel import side_by_side

_LISTS_PER_BLOCK = 512
_MOMENT_LISTS = 1000


@dataclass(frozen=True, eq=False)
class ListwiseLoss:
    """loss = -Σ target·log softmax(score + log_weight) / Σ target"""

    x: Floats
    """[rows, features], float32 in C order. It is never copied."""
    offsets: Ints
    """List i is rows `offsets[i]` to `offsets[i + 1]`."""
    target: Floats
    """How much each row was chosen, at least 0. A list's targets need not sum to 1."""
    groups: Ints
    """The group of each feature."""
    log_weight: Floats | None = None
    """Added to a row's score in the loss: the log of how many rows a sampled one stands for."""
    batch_size: int = 32
    """Lists per step."""

    @cached_property
    def units(self) -> Ints:
        """The lists with a target. The others add nothing to the loss."""
        chosen = np.flatnonzero(self.target)
        return np.unique(np.searchsorted(self.offsets, chosen, side="right") - 1)

    @cached_property
    def moments(self) -> Floats:
        """Half from the chosen rows, since a trained softmax dwells on rows like them.

        W sees only how rows differ within a list.
        """
        x, offsets, target, _ = self._data
        lists = self.units[:: -(-len(self.units) // _MOMENT_LISTS)]
        lengths = offsets[lists + 1] - offsets[lists]
        starts = np.cumsum(lengths) - lengths
        rows = np.repeat(offsets[lists] - starts, lengths) + np.arange(lengths.sum())
        x, chosen = x[rows], np.add.reduceat(target[rows], starts)
        share = (target[rows] + np.repeat(chosen / lengths, lengths)) / (2 * chosen.sum())
        for_v = second_moments(x, long_rows_first(x, share))
        by_list = csr_array((share.astype(np.float32), np.arange(len(x)), [*starts, len(x)]))
        x -= np.repeat(by_list @ x / by_list.sum(axis=1)[:, None], lengths, axis=0)
        return np.array([second_moments(x, share), for_v])

    def anchor(self, weights: Floats) -> Anchor:
        memory = np.zeros(len(self.x) * (len(weights) - 1), np.float32)
        blocks = np.array_split(self.units, -(-len(self.units) // _LISTS_PER_BLOCK))
        parts = side_by_side(lambda lists: _pass(*self._data, weights, lists, memory, True), blocks)
        losses, gradients = zip(*parts, strict=True)
        gradient = np.sum(gradients, axis=0, dtype=np.float64) / self._total
        return Anchor(sum(losses) / self._total, np.asarray(gradient, np.float32), 0.0, memory)

    def change(self, weights: Floats, units: Ints, anchor: Anchor) -> Floats:
        _, gradient = _pass(*self._data, weights, units, anchor.memory, False)
        return gradient * np.float32(len(self.units) / len(units) / self._total)

    @cached_property
    def _total(self) -> float:
        return float(self.target.sum(dtype=np.float64))

    @cached_property
    def _data(self) -> tuple[Floats, Ints, Floats, Floats]:
        log_weight = np.zeros(len(self.x)) if self.log_weight is None else self.log_weight
        return (
            np.ascontiguousarray(self.x, np.float32),
            np.ascontiguousarray(self.offsets, np.int64),
            np.ascontiguousarray(self.target, np.float32),
            np.ascontiguousarray(log_weight, np.float32),
        )


@kernel
def _pass(
    x: Floats,
    offsets: Ints,
    target: Floats,
    log_weight: Floats,
    weights: Floats,
    lists: Ints,
    memory: Floats,
    remember: bool,
) -> tuple[float, Floats]:
    """The summed loss of some lists, and their gradient less the one in `memory`.

    A list stays in the cache from its forward product to its backward one.
    """
    width, features = len(weights) - 1, x.shape[1]
    columns = np.ascontiguousarray(weights[:width].T)
    gradient, part = np.zeros_like(weights), np.zeros_like(weights)
    longest = 0
    for unit in lists:
        longest = max(longest, offsets[unit + 1] - offsets[unit])
    scratch = np.empty(longest * features, np.float32)
    loss = 0.0
    for unit in lists:
        start, stop = offsets[unit], offsets[unit + 1]
        rows = x[start:stop]
        cells = rows.reshape(-1)
        squares = scratch[: len(cells)].reshape(rows.shape)
        sums, scores = np.dot(rows, columns), np.zeros(len(rows), np.float32)
        if width > 1:  # a linear model gives the squares no weight
            for i in range(len(cells)):
                scratch[i] = cells[i] * cells[i]
            np.dot(squares, weights[width], scores)
        loss += _softmax_slopes(sums, scores, target[start:stop], log_weight[start:stop])
        slopes, remembered = sums.reshape(-1), memory[start * width : stop * width]
        if remember:
            for i in range(len(slopes)):
                remembered[i] = slopes[i]
        else:
            for i in range(len(slopes)):
                slopes[i] -= remembered[i]
        for row in range(len(scores)):
            scores[row] = sums[row, 0]
        np.dot(sums.T, rows, part[:width])
        if width > 1:
            np.dot(scores, squares, part[width])
        for k in range(width + 1):
            for i in range(features):
                gradient[k, i] += part[k, i]
    return loss, gradient


@kernel
def _softmax_slopes(sums: Floats, scores: Floats, target: Floats, log_weight: Floats) -> float:
    """Return one list's loss, and replace each row's w·x and vₖ·x by the loss's slope in it."""
    best = np.float32(-np.inf)
    for row in range(len(scores)):
        square = np.float32(0)
        for k in range(1, sums.shape[1]):
            square += sums[row, k] * sums[row, k]
        scores[row] += sums[row, 0] + np.float32(0.5) * square + log_weight[row]
        best = max(best, scores[row])
    mass = chosen = loss = 0.0
    for row in range(len(scores)):
        chosen += target[row]
        loss += target[row] * (best - scores[row])
        # The floor keeps the products clear of subnormal numbers, which are slow.
        scores[row] = np.exp(max(scores[row] - best, np.float32(-40)))
        mass += scores[row]
    scale = np.float32(chosen / mass)
    for row in range(len(scores)):
        slope = scores[row] * scale - target[row]
        for k in range(sums.shape[1]):
            sums[row, k] *= slope
        sums[row, 0] = slope
    return float(loss + chosen * np.log(mass))
