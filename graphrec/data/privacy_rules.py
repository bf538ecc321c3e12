"""Which links may inform other people's lists."""

import numpy as np

from graphrec.data.derived import FROM_VISITS
from graphrec.data.relations import POI, USER, Relation
from graphrec.data.snapshot import Links
from graphrec.kernels.arrays import Bools


def shared_links(links: Links, relation: Relation, crowded: Bools, opted_out: Bools) -> Links:
    """Of visits, those at `crowded` places. Of other links, those of people who consent."""
    kind, allowed = (POI, crowded) if relation.name in FROM_VISITS else (USER, ~opted_out)
    kept = np.ones(len(links.source), dtype=bool)
    for end, rows in ((relation.source, links.source), (relation.target, links.target)):
        if end == kind:
            kept &= allowed[rows]
    if kept.all():
        return links
    attributes = {name: codes[kept] for name, codes in links.attributes.items()}
    return Links(links.source[kept], links.target[kept], links.weight[kept], attributes)


def needs_a_crowd(arrival: Relation, departure: Relation) -> bool:
    """Whether a path that passes through people must find `CROWD` of them behind each next node.

    Anyone can befriend one person, or join their group. The visitors of a place are a crowd
    already, since only crowded places are shared.
    """
    return not {arrival.name, departure.name} <= FROM_VISITS
