"""Terms that a request adds to the ranker's scores. Each is a share of its own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows
from graphrec.pipeline.scorers import Scoring, Term
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal, SignalSpec


class Adjustment(Signal):
    """Stands for a share that comes from no fitted signal."""


def share(label: str, topic: str = "") -> SignalSpec:
    return SignalSpec(Adjustment, label, label, topic=topic)  # type: ignore[type-abstract]


def term_of(parts: Mapping[SignalSpec, Floats]) -> Term:
    table = np.column_stack([*parts.values()]).astype(np.float32)
    return Term(table.sum(axis=1), tuple(parts), lambda cells: table[cells])


@dataclass(frozen=True, eq=False)
class Bonus:
    """The same for every user."""

    spec: SignalSpec
    by_poi: Floats

    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term:
        return term_of({self.spec: self.by_poi[candidates.columns]})


@dataclass(frozen=True, eq=False)
class Weighted:
    scorer: Scoring
    weight: float

    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term:
        term, weight = self.scorer.score(signals, query, candidates), np.float32(self.weight)
        return Term(
            weight * term.scores,
            term.specs,
            lambda cells: weight * term.shares(cells),
            self.weight * term.base,
        )
