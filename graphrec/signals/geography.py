"""How near a candidate is to the places of the user's history."""

from dataclasses import dataclass

import numpy as np

from graphrec.data.relations import NEAR
from graphrec.kernels import pairs
from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal


@dataclass(frozen=True, eq=False)
class GeographicDensity(Signal):
    """How much of the user's life goes on around a candidate, from its block to its city."""

    tag = "geographic_density"
    label = "geographic density"
    needs = (NEAR,)
    topic = "nearby"

    points: Floats

    @classmethod
    def fit(cls, network: Network) -> "GeographicDensity":
        return cls(network.points)

    def features(self, query: Query, candidates: Rows) -> Floats:
        history, recent = query.history("log"), query.history("recent")
        returns = np.maximum(history.values - 1, 0) + 1e-3
        haunts = history.holding(returns / history.sums(returns)[history.owners])
        squares = pairs.distances(history, candidates, self.points)
        squares *= squares
        within, lately, at_home = np.empty_like(squares), [], []
        for km in (0.1, 0.5, 2, 15):
            np.divide(km**2, np.add(squares, km**2, out=within), out=within)
            if km == 2:
                district = pairs.pooled(within, history, candidates)
            else:
                lately.append(pairs.summed(within, recent, candidates))
            if km > 0.1:
                at_home.append(pairs.summed(within, haunts, candidates))
        return np.vstack([district[0], district[3], *lately, *at_home])
