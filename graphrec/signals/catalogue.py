"""The signals that `path-fm` tries on every graph, and those that a user adds."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from graphrec.data.derived import BUILT_IN, has_links
from graphrec.data.relations import ACTIVE, POI, USER
from graphrec.data.snapshot import Snapshot
from graphrec.errors import PathError
from graphrec.paths.parse import parse
from graphrec.paths.shape import spell, variables
from graphrec.paths.terms import MetaPath
from graphrec.signals.recipes import Recipe


class Entry(NamedTuple):
    name: str
    kind: str
    path: str
    options: dict[str, Any]
    vote: float = 0.0


def _entry(name: str, kind: str, path: str, vote: float = 0.0, **options: Any) -> Entry:
    return Entry(name, kind, path, options, vote)


_BUILT_IN = {relation.name for relation in BUILT_IN}
_WALK = {"pathsim": False, "damping": 0.6, "last_damping": 0.6}

SIMPLE = "co-visit walk"
FRIENDS = "friends"
POPULARITY = "popularity"
DISTANCE = "distance from here"
HOUR = "busy at this hour"
HABITS = "own habits"

NEW_PLACES = (
    _entry("like users", "walk", "U-P-U-P", vote=1),
    _entry(SIMPLE, "walk", "U-P-U-P", vote=1, **_WALK),
    _entry(
        "regulars' walk",
        "walk",
        "U-P-U-P",
        counts="log",
        pathsim=False,
        damping=1,
        last_damping=0.3,
    ),
    _entry("long walk", "walk", "U-P-U-P-U-P", pathsim=False, damping=0.7),
    _entry("like users by slot", "walk", "U-[slot=t]-P-[slot=t]-U-P"),
    _entry("like places", "likeness", "U-P-U-P", counts="recent", measure="cosine", damping=0.3),
    _entry("fine spectrum", "spectrum", "U-P-U-P"),
    _entry("coarse spectrum", "spectrum", "U-P-U-P", rank=64),
    _entry("regulars' spectrum", "spectrum", "U-P-U-P", view="regulars"),
    _entry("SVD++", "factors", "U-P-U-P"),
    _entry(FRIENDS, "walk", "U-U-P", vote=0.3, last_damping=0.3),
    _entry("friends of friends", "walk", "U-U-U-P", last_damping=0.3),
    _entry("category", "walk", "U-P-C-P", last_damping=1),
    _entry("like categories", "likeness", "U-P-C-P", counts="log", damping=0.3),
    _entry("sister categories", "walk", "U-P-C->C<-C-P", last_damping=0),
    _entry("users of like categories", "walk", "U-P-C-P-U-P"),
    _entry("nearby", "walk", "U-P-[near]-P", vote=0.2, counts="log"),
    _entry("home ground", "geography", "U-P-[near]-P"),
    _entry("users of like areas", "walk", "U-P-A-P-U-P", vote=0.3),
    _entry("like blocks", "spectrum", "U-P-U-P-[near]-P", rank=128, view="blocks"),
    _entry("next", "walk", "U-P-[next]->P", vote=0.3, counts="recent"),
    _entry("next but one", "walk", "U-P-[next]->P-[next]->P", counts="log"),
    _entry("rhythm", "rhythm", "U-T-P"),
    _entry(POPULARITY, "popularity", "U-P"),
    _entry("trend", "trend", "U-P-[next]->P"),
    _entry("age", "age", "U-P-[next]->P"),
    _entry("density", "density", "U-P-[near]-P"),
    _entry("category's standing", "standing", "U-P-C-P"),
    _entry("user's activity", "activity", "U-P"),
)

_SHARED_WITH_CONTEXT = (
    *("like users", SIMPLE, "like places", "coarse spectrum", FRIENDS, "category", "home ground"),
    *(POPULARITY, "trend", "age", "density", "category's standing", "user's activity"),
)
HERE_AND_NOW = (
    *(entry for entry in NEW_PLACES if entry.name in _SHARED_WITH_CONTEXT),
    _entry(DISTANCE, "distance", "U-P-[near]-P", vote=2),
    _entry(HOUR, "hours", "U-T-P"),
    _entry(HABITS, "habits", "U-P"),
    _entry("time since the last visit", "pause", "U-P-[next]->P"),
    _entry("after the last place", "walk", "U-P-[next]->P", vote=1, counts="last", last_damping=1),
    _entry("before the last place", "walk", "U-P<-[next]-P", counts="last", last_damping=1),
    _entry("soon after the last place", "walk", "U-P-[next]->P-[next]->P", vote=0.5, counts="last"),
    _entry(
        "after the last category",
        "walk",
        "U-P-C-P-[next]->P-C-P",
        counts="last",
        damping=1,
        last_damping=1,
    ),
    _entry("like the last place", "spectrum", "U-P-U-P-[next]->P", counts="last", rank=64),
)


def recipes(entries: Iterable[Entry], snapshot: Snapshot) -> tuple[list[Recipe], list[str]]:
    """The recipes that the graph has data for, and the names of the others."""
    found, absent = [], []
    for entry in entries:
        path = parse(entry.path, snapshot.relations, snapshot.values)
        if has_data(path, snapshot):
            found.append(Recipe(entry.name, entry.kind, path, entry.options, entry.vote))
        else:
            absent.append(entry.name)
    return found, absent


def has_data(path: MetaPath, snapshot: Snapshot) -> bool:
    relations = {step.relation for step in path.steps}
    if "slot" in variables(path).values():
        relations.add(ACTIVE)
    return all(has_links(snapshot, relation) for relation in relations)


def is_foreign(path: MetaPath) -> bool:
    """Whether a path uses a relation that only the graph's own mapping has."""
    return any(step.relation.name not in _BUILT_IN for step in path.steps)


def own_recipe(path: MetaPath) -> Recipe:
    """The recipe for a path that a user gave, or that discovery found."""
    if (path.steps[0].source, path.steps[-1].target) != (USER, POI) or len(path.steps) < 2:
        raise PathError(
            f"{spell(path)} cannot rank places. Give a path of two or more steps from a user to "
            "a place, such as U-P-C-P."
        )
    return Recipe(spell(path), "walk", path, {"counts": "log"}, vote=0.5)
