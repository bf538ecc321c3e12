"""The group lasso, and its proximal step in the metric of the features.

Features of meta paths are strongly correlated, so a plain gradient step must be tiny. Each group
is therefore whitened, which also makes one penalty fair to all groups, and a step measures distance
by the features' second moments, which undoes the correlation between groups.
"""

import numpy as np

from graphrec.arrays import Floats, Ints, kernel

_SWEEPS = 4


class GroupLasso:
    """Works on `phi`: the rows w, v₁ … vₖ in whitened coordinates, with columns sorted by group."""

    def __init__(self, moments: Floats, groups: Ints, damping: float) -> None:
        scale = np.diag(moments)
        moments = moments + damping * np.diag(np.where(scale > 0, scale, 1))
        self._bounds = np.concatenate([[0], np.cumsum(np.bincount(groups))])
        to_theta, to_phi = np.zeros_like(moments), np.zeros_like(moments)
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            span = slice(self._bounds[group], self._bounds[group + 1])
            values, vectors = np.linalg.eigh(moments[np.ix_(members, members)])
            to_theta[span, members] = (vectors / np.sqrt(values)) @ vectors.T
            to_phi[members, span] = (vectors * np.sqrt(values)) @ vectors.T
        self._metric = (to_theta @ moments @ to_theta.T).astype(np.float32)
        self._to_theta, self._to_phi = to_theta.astype(np.float32), to_phi.astype(np.float32)
        self._groups = np.sort(groups)

    def theta(self, phi: Floats) -> Floats:
        return np.asarray(phi @ self._to_theta)

    def phi(self, theta: Floats) -> Floats:
        return np.asarray(theta @ self._to_phi, np.float32)

    def norms(self, phi: Floats) -> tuple[Floats, Floats]:
        """Each group's ‖W‖ and ‖V‖."""
        squares = np.square(phi, dtype=np.float64)
        w, v = squares[0], squares[1:].sum(axis=0)
        return np.sqrt(np.bincount(self._groups, w)), np.sqrt(np.bincount(self._groups, v))

    def spread(self, phi: Floats) -> float:
        """The largest mean square of v·x in any direction. The curvature in V grows with it."""
        return float(np.linalg.eigvalsh(phi[1:] @ self._metric @ phi[1:].T).max(initial=0))

    def step(
        self,
        phi: Floats,
        gradient: Floats,
        rates: tuple[float, float],
        penalties: tuple[float, float],
    ) -> None:
        """Move `phi` against a gradient in theta. Rates and penalties are for W and for V."""
        pull = gradient @ self._to_theta.T
        for rows, rate, penalty in zip((slice(1), slice(1, None)), rates, penalties, strict=True):
            _descend(phi[rows], pull[rows], self._metric, self._bounds, rate, penalty)


@kernel
def _descend(
    phi: Floats, pull: Floats, metric: Floats, bounds: Ints, rate: float, penalty: float
) -> None:
    """Lower ⟨pull, Δ⟩ + Δ·metric·Δ / 2·rate + penalty·Σ‖phi + Δ‖ over Δ, a group at a time.

    The metric's diagonal blocks are identities, so a group's best move is a soft threshold.
    A few sweeps suffice: they stand still only where the exact step would.
    """
    pull *= np.float32(rate)
    count = len(bounds) - 1
    for sweep in range(_SWEEPS):
        for turn in range(count):
            group = count - 1 - turn if sweep % 2 else turn
            square = 0.0
            for k in range(len(phi)):
                for i in range(bounds[group], bounds[group + 1]):
                    square += (phi[k, i] - pull[k, i]) ** 2
            norm = np.sqrt(square)
            shrink = np.float32(0 if norm <= rate * penalty else 1 - rate * penalty / norm)
            for k in range(len(phi)):
                for i in range(bounds[group], bounds[group + 1]):
                    moved = shrink * (phi[k, i] - pull[k, i])
                    change = moved - phi[k, i]
                    phi[k, i] = moved
                    if change != 0:
                        for j in range(len(metric)):
                            pull[k, j] += change * metric[i, j]
