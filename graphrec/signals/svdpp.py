"""SVD++ on the visits. Its prediction is the feature, since raw factors rotate between fits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows
from graphrec.models.svdpp import SVDpp, SVDppSettings, fit_svdpp
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal


@dataclass(frozen=True, eq=False)
class SVDppScore(Signal):
    tag = "svdpp"
    label = "SVD++"
    topic = "together"
    collaborative = True

    model: SVDpp
    pois: Floats | None = None
    gram: Floats | None = None
    """What the model derives for scoring. In the file, no process has to derive it again."""

    def __post_init__(self) -> None:
        if self.pois is not None:
            vars(self.model).update(_pois=self.pois, _gram=self.gram)

    @classmethod
    def fit(cls, network: Network) -> "SVDppScore":
        settings = SVDppSettings(
            factors=32, epochs=10, rate=0.03, zeros=4, spread=0.03, seed=network.seed
        )
        model = fit_svdpp(network.visited(), settings)
        return cls(model, model._pois, model._gram)

    @classmethod
    def turn(cls, options: dict[str, Any]) -> int:
        return 1

    def features(self, query: Query, candidates: Rows) -> Floats:
        users = self.model.fold_in(query.history().matrix(len(query.world.pois)))
        return np.maximum(self.model.predict(users, candidates.owners, candidates.columns), 0)[None]
