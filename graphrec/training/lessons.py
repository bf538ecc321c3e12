"""The table that a ranker learns from: candidates' features, and which candidates were right."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows
from graphrec.pipeline.candidates import OWN_PLACES, Favourites, Pool, shortlist
from graphrec.pipeline.ranker import raw_features
from graphrec.runtime.parallel import streamed
from graphrec.signals.recipes import Recipe, Signal
from graphrec.training.cases import Cases

K = 10
"""The length of the lists that validation measures."""
_BLOCK = 64
_HEAD = 24
_TAIL_EVERY = 3


class Labels(NamedTuple):
    """By row of the table, then by case. A case that no candidate answers has no rows."""

    poi: Ints
    target: Floats
    """A case's right answers share a weight of 1, as they do in recall."""
    log_weight: Floats
    length: Ints
    validates: Bools
    popular_recall: Floats


class Lessons:
    """Gathers cases from several cuts."""

    def __init__(self, recipes: Sequence[Recipe], size: int, most_cases: int) -> None:
        self.recipes = tuple(recipes)
        self.voters = tuple(recipe for recipe in recipes if recipe.vote)
        self.groups: Ints = np.zeros(0, dtype=np.int64)
        self.x: Floats = np.zeros((0, 0), dtype=np.float32)
        self._size = size
        self._capacity = most_cases * (size + max(OWN_PLACES, size // 2))
        self._room: Floats | None = None
        self._labels: list[Labels] = []

    @property
    def labels(self) -> Labels:
        return Labels(*(np.concatenate(column) for column in zip(*self._labels, strict=True)))

    def add(
        self,
        cases: Cases,
        validates: Bools,
        signals: Mapping[str, Signal],
        favourites: Favourites,
        pool: Pool,
        advance: Callable[[int], None],
    ) -> None:
        def study(start: int) -> tuple[Floats, Labels]:
            block = np.arange(start, min(start + _BLOCK, len(cases)))
            lesson = self._study(cases, block, validates[block], signals, favourites, pool)
            advance(len(block))
            return lesson

        for x, labels in streamed(study, range(0, len(cases), _BLOCK)):
            if self._room is None:  # pages that are never written cost no memory
                self._room = np.empty((self._capacity, x.shape[1]), dtype=np.float32)
            self._room[len(self.x) : len(self.x) + len(x)] = x
            self.x = self._room[: len(self.x) + len(x)]
            self._labels.append(labels)

    def _study(
        self,
        cases: Cases,
        block: Ints,
        validates: Bools,
        signals: Mapping[str, Signal],
        favourites: Favourites,
        pool: Pool,
    ) -> tuple[Floats, Labels]:
        query, answers = cases.query(block), cases.answers.take(block)
        popular = shortlist(query, (), signals, favourites, Pool(pool.new), K)
        candidates = shortlist(query, self.voters, signals, favourites, pool, self._size)
        right = candidates.within(answers)
        answered = (candidates.sums(right) > 0)[candidates.owners]
        candidates, right = candidates.where(answered), right[answered]
        x, self.groups = raw_features(self.recipes, signals, query, candidates)

        owners = candidates.owners
        # Far down the shortlist, a few wrong answers can stand for the rest.
        thinned = _is_in_tail(candidates) & ~right & ~validates[owners]
        kept = ~thinned | ((np.arange(len(owners)) + owners) % _TAIL_EVERY == 0)
        return x[kept], Labels(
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
