"""Item kNN: how like the user's own places a candidate is, along a path."""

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
from graphrec.signals.signal import Signal
from graphrec.signals.walk import FAN_OUT, user_lift


@dataclass(frozen=True, eq=False)
class ItemKNN(Signal):
    """A visit, then a symmetric path such as `P-U-P`. It stays factored as H·Hᵀ."""

    tag = "item_knn"
    label = "item kNN"

    half: Rows
    width: int
    lift: int
    loops: Floats | None
    """For PathSim, each POI's count with itself. For cosines, `half` has unit rows."""
    counts: Counts

    @classmethod
    def fit(
        cls,
        network: Network,
        path: MetaPath,
        counts: Counts = "once",
        measure: Literal["pathsim", "cosine"] = "pathsim",
        damping: float = 0.0,
    ) -> "ItemKNN":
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
        history, heads = query.history(self.counts), scratch(self.width, np.int32)
        compared = pairs.overlaps(history, candidates, self.half, query.own, self.lift, heads)
        if self.loops is not None:
            pairs.as_pathsim(compared, history, candidates, self.loops)
        return pairs.pooled(compared, history, candidates)
