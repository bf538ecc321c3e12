"""Retrieve, score and re-rank, in one order whatever the length of the list.

A place's score depends a little on the other candidates. So the candidates come in tiers of fixed
sizes, and a list goes on to the next tier only when it has used up the last.
"""

from dataclasses import dataclass, field

import numpy as np

from graphrec.kernels.arrays import Bools, Ints
from graphrec.kernels.rows import Rows
from graphrec.pipeline.adjustments import Weighted, share
from graphrec.pipeline.likeness import Likeness
from graphrec.pipeline.ranker import Plan, Ranker
from graphrec.pipeline.reranking import Ranked, Reranker, Scored
from graphrec.pipeline.retrieval import AllowedItems, union
from graphrec.pipeline.scorers import Scoring
from graphrec.signals.query import Query

RERANKING = share("re-ranking")
CANDIDATES_PER_BLOCK = 8192
_GROWTH = 4
_MOST_CANDIDATES = 30_000
_POOL_PART = 4
_BESIDE_LIKENESS = 0.25
"""The weight of the user's own taste in a list of like places."""


@dataclass(frozen=True, eq=False)
class Listing:
    """How to list places for some users who are alike in having a history or not."""

    allowed: AllowedItems
    k: int
    shares: bool = False
    reranker: Reranker = field(default_factory=Reranker)
    bonuses: tuple[Scoring, ...] = ()
    pools: tuple[Bools, ...] = ()
    """Sets of POIs that must each be among the candidates, whatever the signals propose."""
    likeness: Likeness | None = None
    has_history: bool = True
    breadth: int = 1
    """So many times the usual number of candidates."""
    instead: Plan | None = None
    """Takes the place of the ranker's plan."""
    gone: Bools | None = None
    """POIs to pass over. They stay candidates, so that the others keep their scores."""

    def plan(self, ranker: Ranker, query: Query) -> Plan:
        plan = self.instead or ranker.plan(query, self.allowed, self.has_history)
        if self.likeness:
            own = plan.scorers if self.has_history else ranker.context_rules(query, self.allowed)
            plan = Plan(
                self.likeness, [self.likeness, *(Weighted(it, _BESIDE_LIKENESS) for it in own)]
            )
        return plan._replace(scorers=[*plan.scorers, *self.bonuses])

    def blocks(self, ranker: Ranker, query: Query) -> list[Ints]:
        """The users, in parts that are small enough to rank at once."""
        return _blocks(np.arange(len(query)), self._first_tier(ranker, self.plan(ranker, query)))

    def rank(self, ranker: Ranker, query: Query) -> Ranked:
        plan = self.plan(ranker, query)
        size, nothing = self._first_tier(ranker, plan), query.friends.take(np.full(len(query), -1))
        ranked = self._tier(ranker, plan, query, size, nothing)
        while len(short := np.flatnonzero(ranked.lists.lengths < self.k)):
            if size >= min(self._enough(query), _MOST_CANDIDATES):
                break
            size *= _GROWTH
            for users in _blocks(short, size):
                more = self._tier(ranker, plan, query.take(users), size, ranked.lists.take(users))
                ranked = ranked.followed_by(more, users)
        return ranked

    def _first_tier(self, ranker: Ranker, plan: Plan) -> int:
        usual = self.breadth * ranker.candidates
        is_plain = self.reranker.is_plain and not self.likeness
        return plan.retriever.depth(min(self.k, usual) if is_plain else usual, len(plan.scorers))

    def _enough(self, query: Query) -> int:
        """A tier of this size holds every allowed place."""
        own = 0 if self.allowed.again is None else query.revisitable.lengths.max()
        return int(np.count_nonzero(self.allowed.new) + 2 * own)

    def _tier(self, ranker: Ranker, plan: Plan, query: Query, size: int, listed: Rows) -> Ranked:
        candidates = plan.retriever.retrieve(query, self.allowed, size)
        if self.pools:
            pools, part = map(self.allowed.narrowed, self.pools), -(-size // _POOL_PART)
            candidates = union(
                [candidates, *(plan.retriever.retrieve(query, it, part) for it in pools)]
            )
        terms = [it.score(ranker.signals, query, candidates) for it in plan.scorers]
        scored = everything = Scored.of(candidates, terms)
        if len(listed.columns):
            scored = scored.only(np.flatnonzero(~scored.lists.within(listed)))
        if self.gone is not None:
            scored = scored.only(np.flatnonzero(~self.gone[scored.lists.columns]))
        scored = self.reranker.rerank(query, scored, listed, self.k)
        ranked = scored.ranked(self.shares)
        if ranked.shares is None:
            return ranked
        moved = scored.lists.values - everything.lists.values[scored.cells]
        shares = np.column_stack([ranked.shares, moved])
        return ranked._replace(specs=(*ranked.specs, RERANKING), shares=shares)


def _blocks(users: Ints, candidates: int) -> list[Ints]:
    size = max(CANDIDATES_PER_BLOCK // candidates, 1)
    return [users[start : start + size] for start in range(0, len(users), size)]
