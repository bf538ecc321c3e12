"""A snapshot as if some people had never been in it."""

from dataclasses import replace

import numpy as np

from graphrec.data.attributes import Labels
from graphrec.data.ids import Ids
from graphrec.data.relations import USER
from graphrec.data.snapshot import Links, Snapshot
from graphrec.kernels.arrays import Bools


def without(snapshot: Snapshot, users: Bools, spared: Bools | None = None) -> Snapshot:
    """Take out these users' visits and links. If they have none, the same snapshot comes back.

    `spared` marks visits that stay all the same. Whoever is left with no visit goes altogether.
    """
    visits = snapshot.visits
    kept = ~users[visits.user] if spared is None else ~users[visits.user] | spared
    stays = ~users
    stays[visits.user[kept]] = True
    row = (np.cumsum(stays) - 1).astype(np.int32)
    links, unlinked = dict(snapshot.links), False
    for relation in snapshot.relations:
        ends = {"source": relation.source, "target": relation.target}
        sides = [side for side, kind in ends.items() if kind == USER]
        if sides and relation.name in links:
            own = links[relation.name]
            touched = np.any([users[getattr(own, side)] for side in sides], axis=0)
            own, unlinked = _take(own, ~touched), unlinked or touched.any()
            links[relation.name] = replace(own, **{it: row[getattr(own, it)] for it in sides})
    if kept.all() and stays.all() and not unlinked:
        return snapshot
    visits = visits.take(kept)
    blocks = _take(snapshot.blocks, stays[snapshot.blocks.source] & stays[snapshot.blocks.target])
    attributes = {
        name: it[stays].compacted() if isinstance(it, Labels) else it[stays]
        for name, it in snapshot.attributes[USER].items()
    }
    return replace(
        snapshot,
        nodes=snapshot.nodes | {USER: Ids(snapshot.users.values[stays])},
        visits=replace(visits, user=row[visits.user]),
        links=links,
        opted_out=snapshot.opted_out[stays],
        blocks=replace(blocks, source=row[blocks.source], target=row[blocks.target]),
        attributes=snapshot.attributes | {USER: attributes},
    )


def _take(links: Links, rows: Bools) -> Links:
    attributes = {name: codes[rows] for name, codes in links.attributes.items()}
    return Links(links.source[rows], links.target[rows], links.weight[rows], attributes)
