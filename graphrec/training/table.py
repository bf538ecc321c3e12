"""The table that a ranker learns from: candidates' features, and which candidates were right."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows
from graphrec.models.fm import FM
from graphrec.runtime.spill import Spill, release_pages, trim_heap
from graphrec.signals.signal import SignalSpec

K = 10
"""The length of the lists that validation measures."""
_SHARPNESS = np.geomspace(0.7, 2, 12)
_IMPORTANCE_CASES = 300
_CHUNK_ROWS = 2048


class Targets(NamedTuple):
    """By row of the table, then by case. A case that no candidate answers has no rows."""

    poi: Ints
    target: Floats
    """A case's right answers share a weight of 1, as they do in recall."""
    log_weight: Floats
    length: Ints
    validates: Bools
    popular_recall: Floats

    @classmethod
    def joined(cls, parts: Iterable["Targets"]) -> "Targets":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))


class TrainingTable:
    """Gathers cases from several folds. Their features wait on disk until `x` is asked for."""

    def __init__(self, specs: Sequence[SignalSpec], size: int) -> None:
        self.specs, self.size = tuple(specs), size
        self.retrievers = tuple(spec for spec in specs if spec.vote)
        self.groups: Ints = np.zeros(0, dtype=np.int64)
        self.spill = Spill()
        self._labels: list[Targets] = []
        self._features: list[list[Floats]] = []

    def add(self, labels: Targets, features: Mapping[str, Floats]) -> None:
        """`features` has [rows, features] for each signal's key."""
        groups = [features[spec.key] for spec in self.specs]
        self.groups = np.repeat(np.arange(len(groups)), [group.shape[1] for group in groups])
        self._labels.append(labels)
        self._features.append(groups)

    @property
    def labels(self) -> Targets:
        return Targets.joined(self._labels)

    @cached_property
    def x(self) -> Floats:
        """[rows, features]. No fold can be added after this."""
        trim_heap()
        x = np.empty((sum(len(it.poi) for it in self._labels), len(self.groups)), np.float32)
        rest = x
        while self._features:
            groups = self._features.pop(0)
            own, rest = np.split(rest, [len(groups[0])])
            for start in range(0, len(own), _CHUNK_ROWS):
                rows = slice(start, start + _CHUNK_ROWS)
                np.concatenate([group[rows] for group in groups], axis=1, out=own[rows])
            release_pages()
        del self.spill
        return x


def recall(lists: Rows, answers: Rows) -> Floats:
    """The part of each row's answers that its list holds."""
    return lists.sums(lists.within(answers)) / answers.lengths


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
