"""The paths that a graph offers beyond the built-in ones."""

from collections.abc import Iterator, Set

import numpy as np

from graphrec.data.derived import BUILT_IN, has_links
from graphrec.data.privacy import CROWD
from graphrec.data.relations import AREA, CATEGORY, IN_CATEGORY, POI, SLOT, USER, VISIT
from graphrec.data.snapshot import Snapshot
from graphrec.paths.enumerate import list_paths
from graphrec.paths.shape import reverse, steps_from
from graphrec.paths.terms import MetaPath, Step

DISCOVERY_STEPS = 3
MOST_PATHS = 12
_BUILT_IN_TYPES = frozenset({USER, POI, CATEGORY, AREA, SLOT})


def through_own_types(snapshot: Snapshot) -> list[MetaPath]:
    """The shortest through each mapped node type: `U-P-Brand-P`, `U-Group-U-P`, `U-City-P`."""
    visit = (Step(VISIT),)
    of_places, of_users = list(_routes(snapshot, POI)), list(_routes(snapshot, USER))
    paths = [visit + route + _back(route) for route in of_places]
    paths += [route + _back(route) + visit for route in of_users]
    paths += [
        ours + _back(theirs)
        for ours in of_users
        for theirs in of_places
        if ours[-1].target == theirs[-1].target and len(ours + theirs) <= DISCOVERY_STEPS
    ]
    return [MetaPath(steps) for steps in sorted(paths, key=len)[: 2 * MOST_PATHS]]


def discovered(snapshot: Snapshot, tried: Set[MetaPath]) -> list[MetaPath]:
    """Further short paths, first those through the graph's own relations."""
    listed = [it.path for it in list_paths(snapshot, DISCOVERY_STEPS)]
    found = [path for path in listed if len(path.steps) > 1 and path not in tried]
    return sorted(found, key=lambda path: not is_foreign(path))[:MOST_PATHS]


def is_foreign(path: MetaPath) -> bool:
    """Whether a path uses a relation that only the graph's own mapping has."""
    return not {step.relation.name for step in path.steps} <= {it.name for it in BUILT_IN}


def _routes(snapshot: Snapshot, start: str) -> Iterator[tuple[Step, ...]]:
    """The ways of one step to a mapped node type, and of two steps to those that lie further."""
    relations = [it for it in snapshot.relations if it == IN_CATEGORY or it not in BUILT_IN]
    relations = [it for it in relations if has_links(snapshot, it)]
    closed = _BUILT_IN_TYPES | _personal_types(snapshot)
    firsts = steps_from(start, relations)
    yield from ((step,) for step in firsts if step.target not in closed)
    near = closed | {step.target for step in firsts}
    for first in firsts:
        if first.target == CATEGORY or first.target not in closed:
            seconds = steps_from(first.target, relations)
            yield from ((first, step) for step in seconds if step.target not in near)


def _personal_types(snapshot: Snapshot) -> set[str]:
    """Those such as trips or wish lists, through which one person's places would show."""
    personal = set()
    for step in steps_from(USER, [it for it in snapshot.relations if it not in BUILT_IN]):
        links = snapshot.links[step.relation.name]
        people = np.bincount(links.target if step.forward else links.source)
        few = np.count_nonzero((people > 0) & (people < CROWD))
        if 10 * few > 9 * len(snapshot.nodes[step.target]):
            personal.add(step.target)
    return personal


def _back(route: tuple[Step, ...]) -> tuple[Step, ...]:
    return reverse(MetaPath(route)).steps
