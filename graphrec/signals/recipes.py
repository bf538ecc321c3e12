"""A recipe is data that says how to count one signal, so a model can count it again at any cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows
from graphrec.paths.terms import MetaPath
from graphrec.runtime.parallel import across
from graphrec.signals import factors, likeness, moment, spectrum, traits, walk
from graphrec.signals.network import Network
from graphrec.signals.query import Query


class Signal(Protocol):
    def features(self, query: Query, candidates: Rows) -> Floats:
        """[features, candidates], none negative. The first row is the signal's own score."""


KINDS: dict[str, Callable[..., Signal]] = {
    "walk": walk.Walk.count,
    "likeness": likeness.Likeness.count,
    "spectrum": spectrum.Spectrum.count,
    "geography": likeness.Geography.count,
    "factors": factors.Factors.count,
    "popularity": traits.popularity,
    "trend": traits.trend,
    "age": traits.age,
    "density": traits.density,
    "standing": traits.standing,
    "activity": traits.Activity.count,
    "rhythm": traits.Rhythm.count,
    "pause": moment.Pause.count,
    "distance": moment.Distance.count,
    "hours": moment.Hours.count,
    "habits": moment.Habits.count,
}
PATH_KINDS = frozenset({"walk", "likeness", "spectrum", "geography", "factors", "rhythm"})
"""The kinds whose score follows their path. For the others, the path only names the data used."""


@dataclass(frozen=True, eq=False)
class Recipe:
    name: str
    kind: str
    path: MetaPath
    options: dict[str, Any] = field(default_factory=dict)
    vote: float = 0.0
    """The weight of this signal's best POIs in the choice of candidates."""

    @property
    def follows_path(self) -> bool:
        return self.kind in PATH_KINDS

    @property
    def is_per_user(self) -> bool:
        """Whether all of a user's candidates get the same features, which only interact."""
        return self.kind in ("activity", "pause")


def count_signals(recipes: Sequence[Recipe], network: Network) -> dict[str, Signal]:
    distinct = {recipe.name: recipe for recipe in sorted(recipes, key=_turn)}
    return dict(zip(distinct, across(_count, [network], [*distinct.values()]), strict=True))


def _turn(recipe: Recipe) -> int:
    """The longest work starts first, while memory is free. A lower rank would only wait for it."""
    if recipe.kind == "spectrum":
        return 3 if "rank" in recipe.options else 0
    return 1 if recipe.kind == "factors" else 2


def _count(network: Network, recipe: Recipe) -> Signal:
    return KINDS[recipe.kind](network, recipe.path, **recipe.options)
