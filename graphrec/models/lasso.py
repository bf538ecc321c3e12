"""The group lasso, and its proximal step in the metric of the features.

Features of meta paths are strongly correlated, so a plain gradient step must be tiny. Each group
is therefore whitened, which also makes one penalty fair to all groups, and a step measures distance
by the features' second moments, which undoes the correlation between groups.
"""

import numpy as np

from graphrec.kernels.arrays import Floats, Ints, kernel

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
        if len(phi):
            slope = np.float32(rate) * (self._to_theta @ gradient.T)
            moved = _descend(
                phi.T.copy(),
                (np.float32(_CARRY) * move).T.copy(),
                slope,
                self.metric,
                self._bounds,
                rate * penalty,
            ).T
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
def _descend(
    phi: Floats, move: Floats, slope: Floats, metric: Floats, bounds: Ints, threshold: float
) -> Floats:
    """Lower ⟨slope, Δ⟩ + ½ Δ·metric·Δ + threshold·Σ‖phi + Δ‖ from Δ = `move`, and give phi + Δ.

    Here a row is a feature. The metric's diagonal blocks are identities, so a group's best move is
    a soft threshold. A sweep each way suffices: sweeps stand still only where the exact step would.
    """
    count, rank = len(bounds) - 1, phi.shape[1]
    moved = np.empty_like(phi)
    old, change, new, own_slope = phi.ravel(), move.ravel(), moved.ravel(), slope.ravel()
    for turn in range(2 * count - 1):
        group = min(turn, 2 * count - 2 - turn)
        start, stop = bounds[group], bounds[group + 1]
        np.dot(metric[start:stop], move, moved[start:stop])
        cells, square = range(np.uint64(start * rank), np.uint64(stop * rank)), np.float32(0)
        for i in cells:
            new[i] = old[i] + change[i] - own_slope[i] - new[i]
            square += new[i] * new[i]
        norm = np.sqrt(square)
        shrink = np.float32(0 if norm <= threshold else 1 - threshold / norm)
        for i in cells:
            new[i] *= shrink
            change[i] = new[i] - old[i]
    return moved
