"""SVD++ on the visits. Its prediction is the feature, since raw factors rotate between fits."""

from dataclasses import dataclass

import numpy as np

from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows
from graphrec.models.svdpp import SVDpp, SVDppSettings, fit_svdpp
from graphrec.paths.terms import MetaPath
from graphrec.signals.network import Network
from graphrec.signals.query import Query


@dataclass(frozen=True, eq=False)
class Factors:
    model: SVDpp

    @classmethod
    def count(cls, network: Network, path: MetaPath) -> "Factors":
        settings = SVDppSettings(
            factors=32, epochs=10, rate=0.03, zeros=4, spread=0.03, seed=network.seed
        )
        return cls(fit_svdpp(network.visited(), settings))

    def features(self, query: Query, candidates: Rows) -> Floats:
        users = self.model.fold_in(query.trail().matrix(len(query.world.pois)))
        return np.maximum(self.model.predict(users, candidates.owners, candidates.columns), 0)[None]
