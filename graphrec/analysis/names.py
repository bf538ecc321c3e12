"""What to call a node in a report or a picture."""

import numpy as np

from graphrec.data.categories import short_name
from graphrec.data.relations import CATEGORY, IN_CATEGORY, POI
from graphrec.data.snapshot import Snapshot


def place_name(world: Snapshot, poi: int) -> str:
    """A place with no name goes by its category and the end of its id."""
    if name := world.places.name[poi]:
        return str(name)
    id, links = str(world.pois.values[poi]), world.links[IN_CATEGORY.name]
    kinds = links.target[slice(*np.searchsorted(links.source, [poi, poi + 1]))]
    if not len(kinds):
        return id
    tail = id if len(id) <= 8 else f"…{id[-7:]}"
    return f"{short_name(world.nodes[CATEGORY].values[kinds[0]])} ({tail})"


def called(world: Snapshot, kind: str, node: str) -> str:
    if kind == POI:
        return place_name(world, world.pois.row(node))
    return short_name(node) if kind == CATEGORY else node
