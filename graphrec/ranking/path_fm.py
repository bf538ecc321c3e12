"""`path-fm` as it serves: frozen signals, and a ranker for each kind of question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphrec.arrays import Ints
from graphrec.ranking import catalogue
from graphrec.ranking.candidates import Favourites, Pool, shortlist
from graphrec.ranking.engine import Ranked
from graphrec.ranking.network import Network
from graphrec.ranking.query import Query
from graphrec.ranking.ranker import Ranker
from graphrec.ranking.recipes import Recipe, Signal, count_signals
from graphrec.snapshot import NO_TIME

RULES = {
    catalogue.SIMPLE: (1.0, 1e-6),
    catalogue.FRIENDS: (2.0, 1e-4),
    catalogue.POPULARITY: (0.5, 1.0),
    catalogue.DISTANCE: (1.5, 1e-6),
    catalogue.HOUR: (1.0, 0.05),
    catalogue.HABITS: (2.0, 0.1),
}
"""The weight and unit of each signal that serves untrained, where no ranker could be learnt."""


@dataclass(frozen=True, eq=False)
class PathFM:
    signals: dict[str, Signal]
    favourites: Favourites
    size: int
    rules: dict[str, Ranker]
    new_places: Ranker | None = None
    next_new: Ranker | None = None
    next_any: Ranker | None = None

    @classmethod
    def untrained(cls, recipes: Sequence[Recipe], network: Network, size: int) -> "PathFM":
        """Before `recount`, it has no signals."""
        rules = {
            recipe.name: Ranker.rule([(recipe, *RULES[recipe.name])])
            for recipe in recipes
            if recipe.name in RULES
        }
        return cls({}, favourites(network), size, rules)

    def recount(self, network: Network) -> "PathFM":
        """The same rankers over another graph. Paths that none of them uses are not counted."""
        rankers = (*self.rules.values(), self.new_places, self.next_new, self.next_any)
        recipes = [r for ranker in rankers if ranker for r in ranker.recipes + ranker.voters]
        return replace(
            self, signals=count_signals(recipes, network), favourites=favourites(network)
        )

    def rank(self, query: Query, pool: Pool, k: int, shares: bool = False) -> list[Ranked]:
        has_trail = query.trail().lengths > 0
        parts = []
        for known in np.unique(has_trail):
            users = np.flatnonzero(has_trail == known)
            some = query if len(users) == len(query) else query.take(users)
            parts.append(self._rank(self._route(some, pool, known), some, users, pool, k, shares))
        return parts

    def _route(self, query: Query, pool: Pool, has_trail: bool) -> list[Ranker]:
        """The rankers whose scores add up to the answer."""
        asked = {
            catalogue.DISTANCE: not np.isnan(query.context.position).all(),
            catalogue.HOUR: bool((query.context.instant != NO_TIME).any()),
            catalogue.HABITS: pool.again is not None,
        }
        in_context = self.next_new if pool.again is None else self.next_any
        if has_trail and in_context and any(asked.values()):
            return [in_context]
        trained = [self.new_places] if has_trail and self.new_places else []
        first = catalogue.SIMPLE if has_trail else catalogue.FRIENDS
        names = [] if trained else [first, catalogue.POPULARITY]
        names += [name for name, wanted in asked.items() if wanted]
        return trained + [self.rules[name] for name in names if name in self.rules]

    def _rank(
        self, route: list[Ranker], query: Query, users: Ints, pool: Pool, k: int, shares: bool
    ) -> Ranked:
        voters = [voter for ranker in route for voter in ranker.voters]
        candidates = shortlist(
            query, voters, self.signals, self.favourites, pool, max(self.size, k)
        )
        tables = [(ranker.fm, ranker.features(self.signals, query, candidates)) for ranker in route]
        scored = candidates.holding(np.sum([fm.score(x) for fm, x in tables], axis=0))
        best = scored.best(k)
        ranked = Ranked(users, scored.only(best))
        if not shares:
            return ranked
        return ranked._replace(
            recipes=tuple(recipe for ranker in route for recipe in ranker.recipes),
            shares=np.hstack([fm.shares(x[best]) for fm, x in tables]),
        )


def favourites(network: Network) -> Favourites:
    return Favourites.of(network.visitors)
