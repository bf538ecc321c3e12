"""Measure scores on the cases that were set aside."""

import numpy as np

from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows
from graphrec.models.fm import FM
from graphrec.training.lessons import K, Labels

_SHARPNESS = np.geomspace(0.7, 2, 12)
_IMPORTANCE_CASES = 300


class Validation:
    def __init__(self, labels: Labels) -> None:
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
