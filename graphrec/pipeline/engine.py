"""The one scorer: frozen signals, and a ranker for each kind of question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graphrec.data.snapshot import NO_TIME
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows
from graphrec.pipeline.candidates import Favourites, Pool, shortlist
from graphrec.pipeline.latent import Latent
from graphrec.pipeline.ranker import Ranker
from graphrec.signals import catalogue
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.recipes import Recipe, Signal, count_signals
from graphrec.signals.walk import Walk

RULES = {
    catalogue.SIMPLE: (1.0, 1e-6),
    catalogue.FRIENDS: (2.0, 1e-4),
    catalogue.POPULARITY: (0.5, 1.0),
    catalogue.DISTANCE: (1.5, 1e-6),
    catalogue.HOUR: (1.0, 0.05),
    catalogue.HABITS: (2.0, 0.1),
}
"""The weight and unit of each signal that serves untrained, where no ranker could be learnt."""
_LATENT_CANDIDATES = 2000
_CANDIDATES_PER_BLOCK = 8192


class Ranked(NamedTuple):
    lists: Rows
    """A row of POIs and scores for each user, the best first."""
    recipes: tuple[Recipe, ...] = ()
    shares: Floats | None = None
    """[listed POIs, recipes]. With `base`, a row adds up to its score."""
    base: float = 0.0

    def where(self, keep: Bools) -> "Ranked":
        shares = None if self.shares is None else self.shares[keep]
        return self._replace(lists=self.lists.where(keep), shares=shares)


@dataclass(frozen=True, eq=False)
class Engine:
    signals: dict[str, Signal]
    favourites: Favourites
    size: int
    rules: dict[str, Ranker]
    new_places: Ranker | None = None
    next_new: Ranker | None = None
    next_any: Ranker | None = None
    latent: Latent | None = None

    @classmethod
    def untrained(cls, recipes: Sequence[Recipe], network: Network, size: int) -> "Engine":
        """Before `recount`, it has no signals."""
        rules = {
            recipe.name: Ranker.rule([(recipe, *RULES[recipe.name])])
            for recipe in recipes
            if recipe.name in RULES
        }
        return cls({}, Favourites.of(network.visitors), size, rules)

    def recount(self, network: Network) -> "Engine":
        """The same weights over another graph. Paths that no ranker uses are not counted."""
        rankers = (*self.rules.values(), self.new_places, self.next_new, self.next_any)
        recipes = [r for ranker in rankers if ranker for r in ranker.recipes + ranker.voters]
        latent = self.latent and _recounted(self.latent, network)
        signals, favourites = count_signals(recipes, network), Favourites.of(network.visitors)
        return replace(self, signals=signals, favourites=favourites, latent=latent)

    @property
    def latent_recipes(self) -> tuple[Recipe, ...]:
        matrices = self.latent.matrices if self.latent else ()
        return tuple(Recipe(matrix.name, "factors", matrix.path) for matrix in matrices)

    def blocks(self, query: Query, pool: Pool, k: int) -> list[Ints]:
        """Split users for `rank`, which takes either users with a trail or users without."""
        has_trail = query.trail().lengths > 0
        blocks: list[Ints] = []
        for kind in (True, False):
            users = np.flatnonzero(has_trail == kind)
            size = max(_CANDIDATES_PER_BLOCK // self._depth(query, pool, k, kind), 1)
            blocks += [users[start : start + size] for start in range(0, len(users), size)]
        return blocks

    def rank(self, query: Query, pool: Pool, k: int, shares: bool = False) -> Ranked:
        has_trail = len(query.trail().columns) > 0
        latent, route = self.latent if has_trail else None, self._route(query, pool, has_trail)
        depth = self._depth(query, pool, k, has_trail)
        if latent:
            candidates = latent.shortlist(query, pool, depth)
        else:
            voters = [voter for ranker in route for voter in ranker.voters]
            candidates = shortlist(query, voters, self.signals, self.favourites, pool, depth)
        tables = [(ranker.fm, ranker.features(self.signals, query, candidates)) for ranker in route]
        scores = [fm.score(x) for fm, x in tables] + ([candidates.values] if latent else [])
        scored = candidates.holding(np.sum(scores, axis=0))
        best = scored.best(k)
        lists = scored.only(best)
        if not shares:
            return Ranked(lists)
        recipes = tuple(recipe for ranker in route for recipe in ranker.recipes)
        parts = [fm.shares(x[best]) for fm, x in tables]
        if latent:
            parts.append(latent.shares(query, lists))
            return Ranked(lists, recipes + self.latent_recipes, np.hstack(parts), latent.fm.bias)
        return Ranked(lists, recipes, np.hstack(parts))

    def _depth(self, query: Query, pool: Pool, k: int, has_trail: bool) -> int:
        """How many candidates each user gets."""
        if not (self.latent and has_trail):
            return max(k, self.size)
        return max(k, _LATENT_CANDIDATES) if self._route(query, pool, has_trail) else k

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
        names = [name for name, wanted in asked.items() if wanted]
        if not has_trail:
            names += [catalogue.FRIENDS, catalogue.POPULARITY]
        elif not trained and not self.latent:
            names += [catalogue.SIMPLE, catalogue.POPULARITY]
        return trained + [self.rules[name] for name in names if name in self.rules]


def _recounted(latent: Latent, network: Network) -> Latent:
    matrices = tuple(
        replace(
            it,
            walk=it.walk and Walk.count(network, it.path, it.walk.counts),
            crowded=network.crowded,
        )
        for it in latent.matrices
    )
    models = tuple(model.only(network.crowded) for model in latent.models)
    blank = replace(latent, matrices=matrices, models=models, known=latent.known[:0])
    return blank.remembering(Query.everyone(network.snapshot))
