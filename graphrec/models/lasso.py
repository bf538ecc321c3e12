"""The group lasso, and its proximal step in the metric of the features.

Features of meta paths are strongly correlated, so a plain gradient step must be tiny. Each group
is therefore whitened, which also makes one penalty fair to all groups, and a step measures distance
by the features' second moments, which undoes the correlation between groups.
"""

import numpy as np

from graphrec.arrays import Floats, Ints, kernel

_SWEEPS = 2
_CARRY = 0.9


class GroupLasso:
    """For W or for V. `phi` is their rows in whitened coordinates, with columns in group order."""

    def __init__(self, moments: Floats, groups: Ints) -> None:
        self._bounds = np.concatenate([[0], np.cumsum(np.bincount(groups))])
        to_theta, to_phi = np.zeros_like(moments), np.zeros_like(moments)
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            span = slice(self._bounds[group], self._bounds[group + 1])
            values, vectors = np.linalg.eigh(moments[np.ix_(members, members)])
            to_theta[span, members] = (vectors / np.sqrt(values)) @ vectors.T
            to_phi[members, span] = (vectors * np.sqrt(values)) @ vectors.T
        self.metric = (to_theta @ moments @ to_theta.T).astype(np.float32)
        self._to_theta, self._to_phi = to_theta.astype(np.float32), to_phi.astype(np.float32)
        self._groups = np.sort(groups)

    def theta(self, phi: Floats) -> Floats:
        return np.asarray(phi @ self._to_theta)

    def phi(self, theta: Floats) -> Floats:
        return np.asarray(theta @ self._to_phi, np.float32)

    def norm(self, phi: Floats) -> float:
        """The sum of the groups' norms."""
        squares = np.square(phi, dtype=np.float64).sum(axis=0)
        return float(np.sqrt(np.bincount(self._groups, squares)).sum())

    def spread(self, phi: Floats) -> float:
        """The largest mean square of the rows' product with x, in any direction."""
        return float(np.linalg.eigvalsh(phi @ self.metric @ phi.T).max(initial=0))

    def step(
        self, phi: Floats, move: Floats, gradient: Floats, rate: float, penalty: float
    ) -> None:
        """Move `phi` against a gradient in theta, and replace the last `move` by this one.

        The search starts from most of the last move, which speeds it where it is slow.
        """
        move *= np.float32(_CARRY)
        pull = np.float32(rate) * (gradient @ self._to_theta.T) + move @ self.metric
        moved = phi + move
        _descend(moved, pull, self.metric, self._bounds, rate * penalty)
        move[:], phi[:] = moved - phi, moved


def second_moments(x: Floats, share: Floats) -> Floats:
    """The sum of xᵀx over rows, each weighted by its share."""
    scaled = x * np.sqrt(share, dtype=np.float32)[:, None]
    return np.asarray(scaled.T @ scaled, np.float64)


def long_rows_first(x: Floats, share: Floats) -> Floats:
    """Shares that grow with a row's squared length, as the curvature in V does."""
    weighted = share * np.einsum("ij,ij->i", x, x)
    return np.asarray(weighted / (weighted.sum() or 1))


@kernel
def _descend(phi: Floats, slope: Floats, metric: Floats, bounds: Ints, threshold: float) -> None:
    """Lower ⟨slope, Δ⟩ + ½ Δ·metric·Δ + threshold·Σ‖phi + Δ‖ over Δ, a group at a time.

    The metric's diagonal blocks are identities, so a group's best move is a soft threshold.
    A sweep each way suffices: sweeps stand still only where the exact step would.
    """
    count = len(bounds) - 1
    for sweep in range(_SWEEPS):
        for turn in range(count):
            group = count - 1 - turn if sweep % 2 else turn
            square = 0.0
            for k in range(len(phi)):
                for i in range(bounds[group], bounds[group + 1]):
                    square += (phi[k, i] - slope[k, i]) ** 2
            norm = np.sqrt(square)
            shrink = np.float32(0 if norm <= threshold else 1 - threshold / norm)
            for k in range(len(phi)):
                for i in range(bounds[group], bounds[group + 1]):
                    moved = shrink * (phi[k, i] - slope[k, i])
                    change = moved - phi[k, i]
                    phi[k, i] = moved
                    if change != 0:
                        for j in range(len(metric)):
                            slope[k, j] += change * metric[i, j]
