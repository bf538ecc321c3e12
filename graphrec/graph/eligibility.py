"""The parts of the mapping's `eligible` rule that look beyond a place's own properties."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from graphrec.arrays import Bools
from graphrec.errors import MappingError
from graphrec.graph.schema import Eligible, near_matches
from graphrec.graph.snapshots import SUBCATEGORY_MARK
from graphrec.paths.rows import merged_links
from graphrec.paths.terms import CATEGORY, IN_CATEGORY, SUBCATEGORY
from graphrec.snapshot import Snapshot


def with_eligibility(snapshot: Snapshot, rule: Eligible) -> Snapshot:
    eligible = snapshot.places.eligible.copy()
    if rule.categories:
        eligible &= in_categories(snapshot, rule.categories, _not_in_graph)
    if rule.not_categories:
        eligible &= ~in_categories(snapshot, rule.not_categories, _not_in_graph)
    if rule.min_visitors:
        visits = snapshot.visits
        visited = merged_links(visits.user, visits.poi, visits.weight).target
        eligible &= np.bincount(visited, minlength=len(eligible)) >= rule.min_visitors
    return replace(snapshot, places=replace(snapshot.places, eligible=eligible))


def in_categories(
    snapshot: Snapshot, wanted: Sequence[str], blame: Callable[[str, str], Exception]
) -> Bools:
    """The places in these categories or below. `Café` and `Food > Café` both name one.

    `blame` makes the error for an unknown name, from that name and its `near_matches`.
    """
    full = snapshot.nodes[CATEGORY].values.tolist()
    short = [name.rpartition(SUBCATEGORY_MARK)[2] for name in full]
    folded = np.array(
        [[name.casefold() for name in names] for names in (full, short)], dtype=object
    )
    chosen = np.zeros(len(full), dtype=bool)
    for name in wanted:
        if not (named := (folded == name.casefold()).any(axis=0)).any():
            raise blame(name, near_matches(name, {*full, *short}))
        chosen |= named
    tree, own = snapshot.links[SUBCATEGORY.name], snapshot.links[IN_CATEGORY.name]
    while len(below := tree.source[chosen[tree.target] & ~chosen[tree.source]]):
        chosen[below] = True
    return np.bincount(own.source[chosen[own.target]], minlength=len(snapshot.pois)) > 0


def _not_in_graph(name: str, near: str) -> MappingError:
    return MappingError(
        f"[eligible] names the category {name!r}, which the graph lacks{near}. "
        "Correct graphrec.toml."
    )
