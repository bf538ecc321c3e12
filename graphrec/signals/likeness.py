"""How like the user's own places a candidate is: along a path, or on the map."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphrec.kernels import pairs
from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows, scratch, strongest
from graphrec.paths.sparse import product
from graphrec.paths.terms import MetaPath
from graphrec.signals.network import Network, inverse_power, scaled
from graphrec.signals.query import Counts, Query
from graphrec.signals.walk import FAN_OUT, user_lift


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
class Geography:
    """How much of the user's life goes on around a candidate, from its block to its city."""

    points: Floats

    @classmethod
    def count(cls, network: Network, path: MetaPath) -> "Geography":
        return cls(network.points)

    def features(self, query: Query, candidates: Rows) -> Floats:
        trail, recent = query.trail("log"), query.trail("recent")
        returns = np.maximum(trail.values - 1, 0) + 1e-3
        haunts = trail.holding(returns / trail.sums(returns)[trail.owners])
        squares = np.square(pairs.distances(trail, candidates, self.points))
        within = {km: np.float32(km**2) / (np.float32(km**2) + squares) for km in (0.1, 0.5, 2, 15)}
        district = pairs.pooled(within[2], trail, candidates)
        lately = [pairs.summed(within[km], recent, candidates) for km in (0.1, 0.5, 15)]
        at_home = [pairs.summed(within[km], haunts, candidates) for km in (0.5, 2, 15)]
        return np.vstack([district[0], district[3], *lately, *at_home])
