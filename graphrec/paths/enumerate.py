"""List the paths that a graph offers, with what each would cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from scipy.sparse import csr_array

from graphrec.data.derived import has_links, links_of
from graphrec.data.relations import POI, USER, Relation
from graphrec.data.snapshot import NO_VALUE, Snapshot
from graphrec.errors import PathError
from graphrec.paths.cost import from_everywhere
from graphrec.paths.shape import carried, reverse, spell, steps_from
from graphrec.paths.sparse import hop_matrix, node_sizes
from graphrec.paths.terms import Constraint, MetaPath, Step

MAX_LISTED_STEPS = 5
MAX_LISTED_PATHS = 20_000
MOST_VALUES = 32
"""An attribute with more values than this is not offered as a variable."""


@dataclass(frozen=True)
class PricedPath:
    path: MetaPath
    pairs: float
    """About how many pairs of nodes it joins."""
    work: float
    """About how many links are followed to count it from every node."""


def list_paths(
    snapshot: Snapshot, max_steps: int = 3, source: str | None = USER, target: str | None = POI
) -> list[PricedPath]:
    """The paths that have data, shortest and then cheapest first. None means any node type."""
    if not 1 <= max_steps <= MAX_LISTED_STEPS:
        raise PathError(f"Paths are listed up to a length of 1 to {MAX_LISTED_STEPS} steps.")
    relations = [relation for relation in snapshot.relations if has_links(snapshot, relation)]
    links = cache(lambda relation: links_of(snapshot, relation))
    matrices: dict[object, csr_array] = {}

    def hop(path: MetaPath, index: int) -> csr_array:
        step = path.steps[index]
        key = (step, *(tuple(carried(path, at)) for at in (index, index + 1)))
        if key not in matrices:
            sizes = node_sizes(snapshot)
            matrices[key] = hop_matrix(path, index, links(step.relation), sizes, snapshot.values)
        return matrices[key]

    varied = {
        relation: [
            name
            for name, codes in links(relation).attributes.items()
            if len(snapshot.values[name]) <= MOST_VALUES and (codes != NO_VALUE).any()
        ]
        for relation in relations
        if relation.attributes
    }
    paths = (
        path
        for start in ([source] if source else sorted(snapshot.nodes))
        for steps in _walks(start, relations, max_steps)
        if target in (None, steps[-1].target)
        for path in _variants(steps, varied)
    )
    listed = list(islice(paths, MAX_LISTED_PATHS + 1))
    if len(listed) > MAX_LISTED_PATHS:
        raise PathError(f"There are over {MAX_LISTED_PATHS:,} such paths. Ask for fewer steps.")
    priced = []
    for path in listed:
        reach = from_everywhere([hop(path, index) for index in range(len(path.steps))])
        if reach.pairs:
            priced.append(PricedPath(path, reach.pairs, reach.work))
    return sorted(priced, key=lambda it: (len(it.path.steps), round(it.work), spell(it.path)))


def _walks(start: str, relations: Sequence[Relation], most: int) -> Iterator[tuple[Step, ...]]:
    for step in steps_from(start, relations) if most else ():
        yield (step,)
        yield from ((step, *rest) for rest in _walks(step.target, relations, most - 1))


def _variants(steps: tuple[Step, ...], varied: dict[Relation, list[str]]) -> Iterator[MetaPath]:
    """The plain path, and each weighted one that goes there and back with an attribute equal."""
    yield MetaPath(steps)
    for at, step in enumerate(steps[:-1]):
        if reverse(MetaPath((step,))).steps == (steps[at + 1],):
            for attribute in varied.get(step.relation, ()):
                same = (Constraint(attribute, variable="t"),)
                pair = [replace(each, constraints=same) for each in steps[at : at + 2]]
                yield MetaPath((*steps[:at], *pair, *steps[at + 2 :]))
