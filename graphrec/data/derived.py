"""The links of each relation. Those that follow from visits or coordinates are derived anew."""

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.merging import merged_links
from graphrec.data.relations import (
    ACTIVE,
    AREA,
    BUSY,
    FRIEND,
    IN_AREA,
    IN_CATEGORY,
    NEAR,
    NEXT,
    SUBCATEGORY,
    VISIT,
    Relation,
)
from graphrec.data.snapshot import NO_TIME, NO_VALUE, VISITED, Links, Snapshot, Visits
from graphrec.kernels.arrays import Floats, Texts

AREA_RESOLUTION = 8
"""H3 cells of about 0.7 square kilometres."""
NEAR_KM = 0.5
NEAR_COUNT = 20
EARTH_KM = 6371.0088

STORED = (FRIEND, IN_CATEGORY, SUBCATEGORY)
BUILT_IN = (VISIT, *STORED, IN_AREA, ACTIVE, BUSY, NEAR, NEXT)
FROM_VISITS = frozenset({VISIT.name, ACTIVE.name, BUSY.name, NEXT.name})
"""The relations that change with a cut."""


def counts_once(relation: Relation) -> bool:
    """Whether a link that is stored twice or both ways is still one link, as a friendship is."""
    return relation.symmetric or relation in STORED


def links_of(snapshot: Snapshot, relation: Relation) -> Links:
    """The links of any relation. Replacing the snapshot's visits cuts all that follow from them."""
    places = snapshot.places
    if relation.name in FROM_VISITS:
        return links_from_visits(snapshot.visits, relation)
    if relation.name == NEAR.name:
        return near_links(places.lat, places.lon)
    if relation.name == IN_AREA.name:
        located = np.flatnonzero(~np.isnan(places.lat + places.lon)).astype(np.int32)
        cells = area_cells(places.lat[located], places.lon[located])
        return Links(located, snapshot.nodes[AREA].rows(cells), np.ones(len(located)))
    return snapshot.links[relation.name]


def has_links(snapshot: Snapshot, relation: Relation) -> bool:
    """Whether the snapshot has the data that a relation needs, without deriving its links."""
    visits = snapshot.visits
    match relation.name:
        case VISIT.name:
            return bool(visits.liked.any())
        case ACTIVE.name | BUSY.name:
            return bool((visits.attributes["slot"] != NO_VALUE).any())
        case NEXT.name:
            return bool(((visits.instant != NO_TIME) & (visits.means == VISITED)).any())
        case NEAR.name | IN_AREA.name:
            return len(snapshot.nodes[AREA]) > 0
    return len(snapshot.links[relation.name].source) > 0


def links_from_visits(visits: Visits, relation: Relation) -> Links:
    """The links of a relation in `FROM_VISITS`, for a snapshot's visits or for live histories."""
    if relation.name == NEXT.name:
        return next_links(visits)
    liked = visits if visits.liked.all() else visits.take(visits.liked)
    if relation.name == VISIT.name:
        return merged_links(liked.user, liked.poi, liked.weight, liked.attributes)
    slot = liked.attributes["slot"]  # a slot's code is also its row
    known = slot != NO_VALUE
    source = liked.user if relation.name == ACTIVE.name else liked.poi
    return merged_links(source[known], slot[known], liked.weight[known])


def next_links(visits: Visits) -> Links:
    """One step from each visit to the same user's following one.

    Visits that share their time have no order, so no step leads to them or from them.
    """
    if (visits.means != VISITED).any():
        visits = visits.take(visits.means == VISITED)
    same_user = visits.user[1:] == visits.user[:-1]
    tied = same_user & (visits.instant[1:] == visits.instant[:-1])
    usable = visits.liked & (visits.instant != NO_TIME)
    usable[1:] &= ~tied
    usable[:-1] &= ~tied
    first = np.flatnonzero(same_user & usable[:-1] & usable[1:])
    return merged_links(visits.poi[first], visits.poi[first + 1], np.ones(len(first)))


def near_links(lat: Floats, lon: Floats, km: float = NEAR_KM, count: int = NEAR_COUNT) -> Links:
    """Two places are near if one is among the other's `count` nearest within `km`."""
    import pandas as pd
    from scipy.spatial import KDTree

    located = np.flatnonzero(~np.isnan(lat + lon))
    points = on_globe(lat[located], lon[located])
    # Places at one address are lined up micrometres apart, in id order. Otherwise all of them
    # would choose the same neighbours, and the search would be quadratic.
    points[:, 0] += 1e-9 * pd.DataFrame(points).groupby([0, 1, 2]).cumcount().to_numpy()
    chord = 2 * EARTH_KM * np.sin(km / (2 * EARTH_KM))
    _, found = KDTree(points).query(points, k=count + 1, distance_upper_bound=chord)
    row, column = np.nonzero((found < len(points)) & (found != np.arange(len(points))[:, None]))
    cells = located[row].astype(np.int32), located[found[row, column]].astype(np.int32)
    chosen = csr_array((np.ones(len(row), bool), cells), (len(lat), len(lat)))
    either = (chosen + chosen.T).tocoo()
    return Links(either.row, either.col, np.ones(either.nnz))


def on_globe(lat: Floats, lon: Floats) -> Floats:
    """Positions as (x, y, z) in km, where neither the date line nor a pole is special."""
    north, east = np.radians(lat), np.radians(lon)
    ring, height = EARTH_KM * np.cos(north), EARTH_KM * np.sin(north)
    return np.column_stack([ring * np.cos(east), ring * np.sin(east), height])


def area_cells(lat: Floats, lon: Floats) -> Texts:
    """The H3 cell of each known position."""
    import h3

    positions = zip(lat.tolist(), lon.tolist(), strict=True)
    return np.array([h3.latlng_to_cell(*at, AREA_RESOLUTION) for at in positions], dtype=object)
