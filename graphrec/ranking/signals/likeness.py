"""How like the user's own places a candidate is: along a path, in a spectrum, or on the map."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphrec.arrays import Floats
from graphrec.paths.sparse import product
from graphrec.paths.terms import MetaPath
from graphrec.ranking import pairs
from graphrec.ranking.network import Network, inverse_power, scaled
from graphrec.ranking.query import Counts, Query
from graphrec.ranking.rows import Rows, scratch, strongest
from graphrec.ranking.signals.walk import FAN_OUT, user_lift


@dataclass(frozen=True, eq=False)
class Likeness:
    """A visit, then a symmetric path such as `P-U-P`. It stays factored as H·Hᵀ."""

    half: Rows
    width: int
    lift: int
    loops: Floats | None
    """For PathSim, each POI's count with itself. For cosines, `half` has unit rows."""
    counts: Counts

    @classmethod
    def count(
        cls,
        network: Network,
        path: MetaPath,
        counts: Counts = "once",
        measure: Literal["pathsim", "cosine"] = "pathsim",
        damping: float = 0.0,
    ) -> "Likeness":
        """`damping` discounts a shared node with n POIs by n^-damping."""
        turn = (len(path.steps) + 1) // 2
        matrix = product([network.hop(path, index, "once") for index in range(1, turn)])
        matrix = scaled(matrix, columns=inverse_power(matrix.sum(axis=0), damping / 2))
        half = strongest(Rows.of(matrix), FAN_OUT)
        loops = half.sums(half.values**2)
        if measure == "cosine":
            half = half.holding(half.values * inverse_power(loops, 0.5)[half.owners])
        lift = user_lift(network, path, turn)
        return cls(half, matrix.shape[1], lift, loops if measure == "pathsim" else None, counts)

    def features(self, query: Query, candidates: Rows) -> Floats:
        trail, heads = query.trail(self.counts), scratch(self.width, np.int32)
        compared = pairs.overlaps(trail, candidates, self.half, query.own, self.lift, heads)
        if self.loops is not None:
            pairs.as_pathsim(compared, trail, candidates, self.loops)
        return pairs.pooled(compared, trail, candidates)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Co-visits smoothed by a truncated SVD, which links places that share no visitor."""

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
        rank: int = 256,
        by_block: bool = False,
    ) -> "Spectrum":
        """`by_block` describes each POI by the visitors of its neighbours on the map."""
        vectors = network.current.get("spectrum", lambda: _decompose(network))[:, :rank]
        if by_block:
            vectors = network.neighbours[0] @ vectors
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        # A vector this short is rounding error, and its direction means nothing.
        lengths[lengths < 1e-5 * lengths.max(initial=0)] = 0
        visitors = network.visitors + 1
        return cls(
            np.ascontiguousarray(vectors * inverse_power(lengths, 1)[:, None]),
            lengths * inverse_power(visitors, _DEGREE_POWER),
            lengths * inverse_power(visitors, -_DEGREE_POWER),
            counts,
        )

    def features(self, query: Query, candidates: Rows) -> Floats:
        trail = query.trail(self.counts)
        cosines = pairs.inner_products(trail, candidates, self.vectors)
        walk = trail.holding(trail.values * self.outgoing[trail.columns])
        score = pairs.summed(cosines, walk, candidates) * self.incoming[candidates.columns]
        pools = pairs.pooled(np.maximum(cosines, 0, out=cosines), trail, candidates)
        return np.vstack([np.maximum(score, 0), pools])


_RANK = 256
_DEGREE_POWER = 0.4


def _decompose(network: Network) -> Floats:
    """POI vectors, the strongest direction first, by randomised subspace iteration."""
    visited = network.visited()
    users, pois = (inverse_power(visited.sum(axis=axis), _DEGREE_POWER) for axis in (1, 0))
    matrix = scaled(visited, users, pois)
    back = matrix.T.tocsr()
    # Beyond a small part of the full rank, the SVD would learn the visits by heart.
    rank = int(np.clip(min(np.count_nonzero(users), np.count_nonzero(pois)) // 12, 1, _RANK))
    basis = np.random.default_rng(network.seed).standard_normal((len(users), rank + 32), np.float32)
    for _ in range(3):
        basis = matrix @ (back @ basis)
        basis = basis @ _whitening(basis)[0]
    vectors = back @ basis
    turn, strengths = _whitening(vectors)
    weights = strengths[:rank] ** 0.5
    result: Floats = vectors @ (turn[:, :rank] * (weights / weights.max(initial=1e-30)))
    return result


def _whitening(columns: Floats) -> tuple[Floats, Floats]:
    """The matrix that makes columns orthonormal, and their singular values, largest first."""
    squares, directions = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    squares[squares < 1e-6 * squares[-1]] = 0
    turn = directions * inverse_power(squares, 0.5)
    return turn[:, ::-1].astype(np.float32), np.sqrt(squares[::-1]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Geography:
    """How much of the user's life goes on around a candidate, from its block to its city."""

    points: Floats

    @classmethod
    def count(cls, network: Network, path: MetaPath) -> "Geography":
        return cls(network.points)

    def features(self, query: Query, candidates: Rows) -> Floats:
        trail = query.trail("log")
        recent = query.trail("recent")
        squares = np.square(pairs.distances(trail, candidates, self.points))
        within = {km: np.float32(km**2) / (np.float32(km**2) + squares) for km in (0.1, 0.5, 2, 10)}
        district = pairs.pooled(within.pop(2), trail, candidates)
        others = [pairs.summed(closeness, recent, candidates) for closeness in within.values()]
        return np.vstack([district[0], district[3], *others])
