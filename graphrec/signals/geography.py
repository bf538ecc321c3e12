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
        squares = np.square(pairs.distances(history, candidates, self.points))
        within = {km: np.float32(km**2) / (np.float32(km**2) + squares) for km in (0.1, 0.5, 2, 15)}
        district = pairs.pooled(within[2], history, candidates)
        lately = [pairs.summed(within[km], recent, candidates) for km in (0.1, 0.5, 15)]
        at_home = [pairs.summed(within[km], haunts, candidates) for km in (0.5, 2, 15)]
        return np.vstack([district[0], district[3], *lately, *at_home])
