"""What the explorer's routes share."""

from typing import Annotated, Any

import numpy as np
from fastapi import Query

from graphrec.analysis.names import place_name
from graphrec.data.categories import short_name
from graphrec.data.relations import CATEGORY, IN_CATEGORY
from graphrec.data.snapshot import Snapshot
from graphrec.db.read.path_reader import PathReader
from graphrec.errors import UnavailableError
from graphrec.model import Model

MATCHES = 12

Typed = Annotated[str, Query(max_length=1000)]
"""What has been typed into a search field so far."""


def described(world: Snapshot, row: int) -> dict[str, Any]:
    """What the page needs to list and draw a place. It always has a name."""
    links, categories = world.links[IN_CATEGORY.name], world.nodes[CATEGORY].values
    own = links.target[slice(*np.searchsorted(links.source, np.array([row, row + 1], np.int32)))]
    return {
        "poi": world.pois.values[row],
        "name": place_name(world, row),
        "category": ", ".join(map(short_name, categories[own])),
        "lat": world.places.lat.item(row),
        "lon": world.places.lon.item(row),
    }


def live_graph(model: Model, what: str) -> PathReader:
    if not model.graph:
        raise UnavailableError(f"{what} is counted in Neo4j, and the graph cannot be read now.")
    return model.graph
