"""The parts of the mapping's `eligible` rule that look beyond a place's own properties."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphrec.data.categories import named, short_name, under
from graphrec.data.merging import merged_links
from graphrec.data.relations import CATEGORY
from graphrec.data.snapshot import VISITED, Snapshot
from graphrec.db.mapping.tables import Eligible
from graphrec.errors import MappingError
from graphrec.kernels.arrays import Bools
from graphrec.runtime.hints import near_matches


def with_eligibility(snapshot: Snapshot, rule: Eligible) -> Snapshot:
    eligible = snapshot.places.eligible.copy()
    if rule.categories:
        eligible &= _in_categories(snapshot, rule.categories)
    if rule.not_categories:
        eligible &= ~_in_categories(snapshot, rule.not_categories)
    if rule.min_visitors:
        visits = snapshot.visits.take(snapshot.visits.means == VISITED)
        visited = merged_links(visits.user, visits.poi, visits.weight).target
        eligible &= np.bincount(visited, minlength=len(eligible)) >= rule.min_visitors
    return replace(snapshot, places=replace(snapshot.places, eligible=eligible))


def _in_categories(snapshot: Snapshot, wanted: Sequence[str]) -> Bools:
    known = snapshot.nodes[CATEGORY].values
    chosen = np.zeros(len(known), dtype=bool)
    for name in wanted:
        if not (meant := named(snapshot, name)).any():
            raise MappingError(
                f"[eligible] names the category {name!r}, which the graph lacks"
                f"{near_matches(name, {*known, *map(short_name, known)})}. Correct graphrec.toml."
            )
        chosen |= meant
    return under(snapshot, chosen)
