"""A snapshot whose places are those that the graph holds now."""

from dataclasses import fields, is_dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from graphrec.data.attributes import Attribute, Labels, make_attribute, texts_of
from graphrec.data.ids import UNKNOWN, Ids
from graphrec.data.merging import merged_links
from graphrec.data.relations import POI, USER, Relation
from graphrec.data.snapshot import NO_VALUE, Links, Places, Snapshot
from graphrec.kernels.arrays import Bools, Ints


def with_places(old: Snapshot, now: Snapshot, min_visitors: int = 0) -> Snapshot:
    """`now` has no users. If it tells nothing new, `old` itself comes back.

    A place that has gone stays as it was, since histories name it. Live reads keep it out of lists.
    """
    nodes = {kind: _union(ids, now.nodes.get(kind)) for kind, ids in old.nodes.items()}
    of_old, of_now = (
        {kind: nodes[kind].rows(ids.values) for kind, ids in it.nodes.items() if kind in nodes}
        for it in (old, now)
    )
    gone = np.ones(len(nodes[POI]), dtype=bool)
    gone[of_now[POI]] = False
    links = dict(old.links)
    for relation in old.relations:
        if relation.name in links:
            links[relation.name] = kept = _moved(links[relation.name], relation, of_old)
            if USER not in (relation.source, relation.target) and relation in now.relations:
                fresh = _recoded(_moved(now.links[relation.name], relation, of_now), now, old)
                links[relation.name] = _joined(fresh, _of_gone(kept, relation, gone))
    # For each place, its row among the old ones and then today's.
    latest = np.empty(len(gone), dtype=np.int64)
    latest[of_old[POI]] = np.arange(len(old.pois))
    latest[of_now[POI]] = len(old.pois) + np.arange(len(now.pois))
    columns = {
        it.name: np.concatenate([getattr(old.places, it.name), getattr(now.places, it.name)])[
            latest
        ]
        for it in fields(Places)
    }
    columns["eligible"] &= not min_visitors  # whether one has them is known only at training
    columns["eligible"][of_old[POI]] |= old.places.eligible
    attributes = {
        name: _stacked(column, now.attributes[POI].get(name), len(now.pois))[latest]
        for name, column in old.attributes[POI].items()
    }
    places = Places(**columns)
    if _same(
        (nodes, links, places, attributes), (old.nodes, old.links, old.places, old.attributes[POI])
    ):
        return old
    return replace(
        old,
        nodes=nodes,
        visits=replace(old.visits, poi=of_old[POI][old.visits.poi]),
        links=links,
        places=places,
        attributes=old.attributes | {POI: attributes},
    )


def _union(ids: Ids, others: Ids | None) -> Ids:
    if others is None or (ids.rows(others.values) != UNKNOWN).all():
        return ids
    return Ids.of([*ids.values, *others.values])


def _moved(links: Links, relation: Relation, rows: dict[str, Ints]) -> Links:
    if not len(links.source):
        return links
    source, target = rows[relation.source][links.source], rows[relation.target][links.target]
    return replace(links, source=source, target=target)


def _recoded(links: Links, now: Snapshot, old: Snapshot) -> Links:
    """With the codes that the model's paths were counted with."""
    codes = {
        name: np.append(Ids.of(old.values[name]).rows(now.values[name]), NO_VALUE)[column]
        for name, column in links.attributes.items()
    }
    return replace(links, attributes=codes)


def _of_gone(links: Links, relation: Relation, gone: Bools) -> Links:
    kept = np.zeros(len(links.source), dtype=bool)
    for kind, rows in ((relation.source, links.source), (relation.target, links.target)):
        kept |= kind == POI and gone[rows]
    codes = {name: column[kept] for name, column in links.attributes.items()}
    return Links(links.source[kept], links.target[kept], links.weight[kept], codes)


def _joined(one: Links, other: Links) -> Links:
    ends = (
        np.append(getattr(one, it), getattr(other, it)) for it in ("source", "target", "weight")
    )
    codes = {name: np.append(it, other.attributes[name]) for name, it in one.attributes.items()}
    return merged_links(next(ends), next(ends), next(ends), codes)


def _stacked(old: Attribute, now: Attribute | None, count: int) -> Attribute:
    """The old places' values and then today's, as numbers or as labels as they were before."""
    cells = [None] * count if now is None else _cells(now)
    if isinstance(old, Labels):
        return Labels.of([*_cells(old), *map(texts_of, cells)])
    return np.append(old, np.asarray(make_attribute(cells, like=old)))


def _cells(attribute: Attribute) -> list[Any]:
    if not isinstance(attribute, Labels):
        return list(attribute)
    texts, starts = attribute.values[attribute.codes].tolist(), attribute.starts.tolist()
    return [texts[a:b] for a, b in pairwise(starts)]


def _same(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if is_dataclass(one):
        return all(_same(getattr(one, it.name), getattr(other, it.name)) for it in fields(one))
    if isinstance(one, dict):
        return all(_same(value, other[key]) for key, value in one.items())
    if isinstance(one, tuple):
        return all(map(_same, one, other))
    return np.array_equal(one, other, equal_nan=one.dtype.kind == "f")
