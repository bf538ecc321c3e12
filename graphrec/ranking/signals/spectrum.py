"""Co-visits smoothed by a truncated SVD, which links places that share no visitor."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array, eye_array

from graphrec.arrays import Floats
from graphrec.paths.terms import MetaPath
from graphrec.ranking import pairs
from graphrec.ranking.network import Network, inverse_power, scaled
from graphrec.ranking.query import Counts, Query
from graphrec.ranking.rows import Rows

View = Literal["plain", "blocks", "regulars"]
"""A POI is described by its visitors, by its neighbours' visitors, or by both, with regulars and
popular places counting for more."""

_RANK = 256
_SPARE_RANK = 32
_POWER_STEPS = 3
_DAMPING = {"plain": (0.4, 0.4), "blocks": (0.4, 0.4), "regulars": (0.3, 0.22)}
"""The powers of a user's and of a POI's degree that divide a visit."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    vectors: Floats
    """Of unit length."""
    outgoing: Floats
    incoming: Floats
    """With these two weights per POI, the cosines add up to the low-rank walk's score."""
    counts: Counts

    @classmethod
    def count(
        cls,
        network: Network,
        path: MetaPath,
        counts: Counts = "log",
        rank: int = _RANK,
        view: View = "plain",
    ) -> "Spectrum":
        vectors, lengths = network.current.get((view, rank), lambda: _unit(network, view, rank))
        weights = inverse_power(network.visitors + 1, _DAMPING[view][1])
        return cls(vectors, lengths * weights, lengths / weights, counts)

    def features(self, query: Query, candidates: Rows) -> Floats:
        trail = query.trail(self.counts)
        cosines = pairs.inner_products(trail, candidates, self.vectors)
        walk = trail.holding(trail.values * self.outgoing[trail.columns])
        score = pairs.summed(cosines, walk, candidates) * self.incoming[candidates.columns]
        pools = pairs.pooled(np.maximum(cosines, 0, out=cosines), trail, candidates)
        return np.vstack([np.maximum(score, 0), pools])


def _unit(network: Network, view: View, rank: int) -> tuple[Floats, Floats]:
    """The POIs' directions, and their lengths."""
    if view == "regulars":
        vectors = _decompose(network, view)[:, :rank]
    else:
        vectors = network.current.get("spectrum", lambda: _decompose(network, "plain"))[:, :rank]
    if view == "blocks":
        vectors = network.neighbours[0] @ vectors
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    # A vector this short is rounding error, and its direction means nothing.
    lengths[lengths < 1e-5 * lengths.max(initial=0)] = 0
    return np.ascontiguousarray(vectors * inverse_power(lengths, 1)[:, None]), lengths


def _decompose(network: Network, view: View) -> Floats:
    """POI vectors, the strongest direction first, by randomised subspace iteration."""
    visited = network.visited("log" if view == "regulars" else "once")
    users = inverse_power(visited.sum(axis=1), _DAMPING[view][0])
    pois = inverse_power(visited.sum(axis=0), _DAMPING[view][1])
    forth = [*([_blur(network)] if view == "regulars" else []), scaled(visited, users, pois)]
    back = [matrix.T.tocsr() for matrix in reversed(forth)]
    # Beyond a small part of the full rank, the SVD would learn the visits by heart.
    rank = int(np.clip(min(np.count_nonzero(users), np.count_nonzero(pois)) // 12, 1, _RANK))
    random = np.random.default_rng(network.seed)
    basis: Floats = random.standard_normal((len(users), rank + _SPARE_RANK), np.float32)
    for _ in range(_POWER_STEPS):
        for matrix in (*back, *forth):
            basis = matrix @ basis
        basis = basis @ _whitening(basis)[0]
    for matrix in back:
        basis = matrix @ basis
    turn, strengths = _whitening(basis)
    weights = strengths[:rank] ** 0.5
    return np.asarray(basis @ (turn[:, :rank] * (weights / weights.max(initial=1e-30))))


def _blur(network: Network) -> csr_array:
    """POIs by POIs: a visit counts once for its place, and once more spread over its block."""
    closeness, _ = network.neighbours
    spread = scaled(closeness, inverse_power(closeness.sum(axis=1), 1))
    return spread + eye_array(closeness.shape[0], dtype=np.float32, format="csr")


def _whitening(columns: Floats) -> tuple[Floats, Floats]:
    """The matrix that makes columns orthonormal, and their singular values, largest first."""
    squares, directions = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    squares[squares < 1e-6 * squares[-1]] = 0
    turn = directions * inverse_power(squares, 0.5)
    return turn[:, ::-1].astype(np.float32), np.sqrt(squares[::-1]).astype(np.float32)
