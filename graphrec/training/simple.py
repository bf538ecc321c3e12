"""The simple models that are served where a learnt one does no better."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphrec.models.fm import FM
from graphrec.pipeline.scorers import FMScorer, Scaling
from graphrec.signals import defaults
from graphrec.signals.signal import SignalSpec
from graphrec.training.table import TrainingTable, Validation

_POPULARITY_POWERS = (0.5, 0.0, -0.2, -0.4, 2.0)
"""Below 0 the walk is RP3beta. The first is the untrained rule, which wins a tie."""
_ENOUGH_CASES = 500


class Simple(NamedTuple):
    scorer: FMScorer
    recall: float
    """On the cases that validate."""


def best_simple(table: TrainingTable, rivals: Sequence[SignalSpec]) -> Simple:
    """Of popularity, and each rival's score times a power of it, the best.

    Where few cases validate, the others choose. The luckiest on so few would beat any rival.
    """
    labels, keys = table.labels, [spec.key for spec in table.specs]
    is_few = labels.validates.sum() < _ENOUGH_CASES and not labels.validates.all()
    choosing = Validation(labels._replace(validates=labels.validates ^ is_few))

    def recall(scorer: FMScorer, cases: Validation) -> float:
        columns = np.searchsorted(table.groups, [keys.index(spec.key) for spec in scorer.specs])
        x = table.x[np.ix_(np.flatnonzero(cases.rows), columns)]
        return cases.recall(scorer.fm.score(scorer.scaling.apply(x)))

    def model(weights: dict[SignalSpec, float]) -> FMScorer:
        weights = {spec: it for spec, it in weights.items() if it and spec.key in keys}
        units = np.array([1 if it is defaults.POPULARITY else 1e-6 for it in weights], np.float32)
        scaling, count = Scaling(units, 0 * units, np.ones_like(units)), len(units)
        linear = np.array([*weights.values()], np.float32)
        fm = FM(0.0, linear, np.zeros((count, 0), np.float32), np.arange(count))
        return FMScorer(tuple(weights), table.retrievers, scaling, fm, scores_only=True)

    tried = [
        {rival: 1.0, defaults.POPULARITY: power}
        for rival in rivals
        if rival.key in keys
        for power in _POPULARITY_POWERS
    ]
    models = map(model, [*tried, {defaults.POPULARITY: 1.0}])
    best = max((it for it in models if it.specs), key=lambda it: recall(it, choosing))
    return Simple(best, recall(best, Validation(labels)) if labels.validates.any() else 0.0)
