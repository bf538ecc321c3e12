"""The table that a ranker learns from: candidates' features, and which candidates were right."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows
from graphrec.models.fm import FM
from graphrec.pipeline.retrieval import OWN_PLACES, AllowedItems, PopularityFallback, Voting
from graphrec.pipeline.scorers import raw_features
from graphrec.runtime.parallel import streamed
from graphrec.signals.signal import Signal, SignalSpec
from graphrec.training.queries import LabelledQueries

K = 10
"""The length of the lists that validation measures."""
_SHARPNESS = np.geomspace(0.7, 2, 12)
_IMPORTANCE_CASES = 300
_BLOCK = 64
_HEAD = 24
_TAIL_EVERY = 3


class Targets(NamedTuple):
    """By row of the table, then by case. A case that no candidate answers has no rows."""

    poi: Ints
    target: Floats
    """A case's right answers share a weight of 1, as they do in recall."""
    log_weight: Floats
    length: Ints
    validates: Bools
    popular_recall: Floats


class TrainingTable:
    """Gathers cases from several folds."""

    def __init__(self, specs: Sequence[SignalSpec], size: int, most_cases: int) -> None:
        self.specs = tuple(specs)
        self.retrievers = tuple(spec for spec in specs if spec.vote)
        self.groups: Ints = np.zeros(0, dtype=np.int64)
        self.x: Floats = np.zeros((0, 0), dtype=np.float32)
        self._size = size
        self._capacity = most_cases * (size + max(OWN_PLACES, size // 2))
        self._room: Floats | None = None
        self._labels: list[Targets] = []

    @property
    def labels(self) -> Targets:
        return Targets(*(np.concatenate(column) for column in zip(*self._labels, strict=True)))

    def add(
        self,
        cases: LabelledQueries,
        validates: Bools,
        signals: Mapping[str, Signal],
        fallback: PopularityFallback,
        allowed: AllowedItems,
        advance: Callable[[int], None],
    ) -> None:
        def study(start: int) -> tuple[Floats, Targets]:
            block = np.arange(start, min(start + _BLOCK, len(cases)))
            rows = self._study(cases, block, validates[block], signals, fallback, allowed)
            advance(len(block))
            return rows

        for x, labels in streamed(study, range(0, len(cases), _BLOCK)):
            if self._room is None:  # pages that are never written cost no memory
                self._room = np.empty((self._capacity, x.shape[1]), dtype=np.float32)
            self._room[len(self.x) : len(self.x) + len(x)] = x
            self.x = self._room[: len(self.x) + len(x)]
            self._labels.append(labels)

    def _study(
        self,
        cases: LabelledQueries,
        block: Ints,
        validates: Bools,
        signals: Mapping[str, Signal],
        fallback: PopularityFallback,
        allowed: AllowedItems,
    ) -> tuple[Floats, Targets]:
        query, answers = cases.query(block), cases.answers.take(block)
        popular = fallback.retrieve(query, AllowedItems(allowed.new), K)
        candidates = Voting(self.retrievers, signals, fallback, self._size).retrieve(
            query, allowed, self._size
        )
        right = candidates.within(answers)
        answered = (candidates.sums(right) > 0)[candidates.owners]
        candidates, right = candidates.where(answered), right[answered]
        x, self.groups = raw_features(self.specs, signals, query, candidates)

        owners = candidates.owners
        # Far down the candidates, a few wrong answers can stand for the rest.
        thinned = _is_in_tail(candidates) & ~right & ~validates[owners]
        kept = ~thinned | ((np.arange(len(owners)) + owners) % _TAIL_EVERY == 0)
        return x[kept], Targets(
            poi=candidates.columns[kept],
            target=(right / answers.lengths[owners])[kept].astype(np.float32),
            log_weight=(thinned[kept] * np.log(_TAIL_EVERY)).astype(np.float32),
            length=candidates.where(kept).lengths,
            validates=validates,
            popular_recall=recall(popular, answers),
        )


def recall(lists: Rows, answers: Rows) -> Floats:
    """The part of each row's answers that its list holds."""
    return lists.sums(lists.within(answers)) / answers.lengths


def _is_in_tail(candidates: Rows) -> Bools:
    tail = np.ones(len(candidates.columns), dtype=bool)
    tail[candidates.best(_HEAD)] = False
    return tail


class Validation:
    def __init__(self, labels: Targets) -> None:
        self.rows = np.repeat(labels.validates, labels.length)
        starts = np.concatenate(([0], np.cumsum(labels.length[labels.validates])))
        self.lists = Rows(starts, labels.poi[self.rows], labels.target[self.rows])
        self.popularity = float(labels.popular_recall[labels.validates].mean())

    def recall(self, scores: Floats) -> float:
        listed = self.lists.holding(scores).best(K)
        return float(self.lists.values[listed].sum(dtype=np.float64) / self.lists.height)

    def loss(self, scores: Floats) -> float:
        """The softmax loss at the scores' best scale, since shrinking them changes no list."""
        starts = self.lists.starts[:-1][self.lists.lengths > 0]
        target = self.lists.values / self.lists.values.sum(dtype=np.float64)
        weights, scaled = np.add.reduceat(target, starts), np.outer(_SHARPNESS, scores)
        totals = np.add.reduceat(np.exp(scaled), starts, axis=1)
        return float(((np.log(totals) * weights).sum(axis=1) - (scaled * target).sum(axis=1)).min())

    def importance(self, fm: FM, x: Floats) -> Floats:
        """Each group's part in how far a user's candidates' scores lie apart. They add up to 1."""
        lists = self.lists.take(np.flatnonzero(self.lists.lengths)[:_IMPORTANCE_CASES])
        shares = fm.shares(x[np.flatnonzero(self.rows)[: len(lists.columns)]])
        means = np.add.reduceat(shares, lists.starts[:-1]) / lists.lengths[:, None]
        spread = np.abs(shares - means[lists.owners]).mean(axis=0)
        parts: Floats = spread / max(spread.sum(), 1e-30)
        return parts
