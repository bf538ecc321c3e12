"""One list for several people: places that are new to all, good for all and near all."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from graphrec.data.ids import UNKNOWN
from graphrec.data.snapshot import SAVED
from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows
from graphrec.pipeline.adjustments import share, term_of
from graphrec.pipeline.likeness import for_each
from graphrec.pipeline.ranker import Plan, Ranker
from graphrec.pipeline.retrieval import AllowedItems, union
from graphrec.pipeline.scorers import Term
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal

MOST_MEMBERS = 50
_TASTES, _DISTANCE = share("good for all"), share("near all")
_EASY_KM = 3.0


@dataclass(frozen=True, eq=False)
class Group:
    """The retriever and the scorer for a query of one row, which stands for all the members."""

    ranker: Ranker
    parts: list[tuple[Query, Plan]]
    """The members with a history, and those without."""
    centres: Floats
    """[members, 3]: where those are who must travel."""
    points: Floats

    @classmethod
    def of(
        cls, ranker: Ranker, members: Query, allowed: AllowedItems, centres: Floats, points: Floats
    ) -> "Group":
        parts = [(it, ranker.plan(it, allowed, kind)) for kind, it in _by_history(members)]
        return cls(ranker, parts, centres[~np.isnan(centres[:, 0])], points)

    def depth(self, k: int, scorers: int) -> int:
        return self.ranker.candidates

    def retrieve(self, query: Query, allowed: AllowedItems, size: int) -> Rows:
        new = allowed.new.copy()
        new[query.seen.columns] = False
        members = sum(len(part) for part, _ in self.parts)
        each = size if size >= np.count_nonzero(new) else -(-size // members)
        found = [plan.retriever.retrieve(it, AllowedItems(new), each) for it, plan in self.parts]
        return union([it._replace(starts=it.starts[[0, -1]]) for it in found])

    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term:
        """Halfway between the members' mean and the least pleased, less the longest way there."""
        pois, rows = candidates.columns, []
        for part, plan in self.parts:
            asked = for_each(pois, len(part))
            total = np.sum([it.score(signals, part, asked).scores for it in plan.scorers], axis=0)
            rows.append(total.reshape(len(part), len(pois)))
        scores = np.vstack(rows)
        scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
        km = np.linalg.norm(self.points[pois] - self.centres[:, None], axis=2)
        longest = np.nan_to_num(km, nan=_EASY_KM).max(axis=0, initial=0)
        tastes = (scores.mean(axis=0) + scores.min(axis=0)) / 2
        return term_of({_TASTES: tastes, _DISTANCE: -2 * np.log1p(longest / _EASY_KM)})


def as_one(members: Query) -> Query:
    """A stranger to whom nothing is new that a member has been to, or has dismissed.

    None of these visits is liked, so no reason can cite one.
    """
    visits = members.visits.take(members.visits.means != SAVED)
    visits = visits.take(np.argsort(visits.instant, kind="stable"))
    visits = replace(visits, user=np.zeros_like(visits.user), liked=np.zeros_like(visits.liked))
    nobody = np.array([UNKNOWN], np.int32)
    context = members.context.take(np.zeros(1, np.int32))
    return Query(members.world, visits, members.friends.take(nobody), nobody, context)


def _by_history(query: Query) -> Iterator[tuple[bool, Query]]:
    for kind in (True, False):
        if len(users := np.flatnonzero((query.history().lengths > 0) == kind)):
            yield kind, query.take(users)
