"""Make a Snapshot from plain columns. Its rows have one order, however the columns came."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.categories import SUBCATEGORY_MARK
from graphrec.data.clock import TimeKind, slot_codes, to_clock, to_instant, zones_at
from graphrec.data.derived import BUILT_IN, STORED, area_cells, counts_once
from graphrec.data.ids import UNKNOWN, Ids
from graphrec.data.merging import merge_rows, merged_links
from graphrec.data.relations import (
    AREA,
    FRIEND,
    IN_CATEGORY,
    POI,
    SLOT,
    SUBCATEGORY,
    USER,
    VISIT,
    Relation,
)
from graphrec.data.slots import DEFAULT_SLOTS, Slot, slot_table
from graphrec.data.snapshot import NO_TIME, NO_VALUE, Links, Places, Snapshot, Visits
from graphrec.kernels.arrays import Ints, Texts

Columns = Mapping[str, Any]
"""Arrays or lists by name. A DataFrame will do."""

_NO_LINKS: Columns = {"source": [], "target": []}


def build_snapshot(
    checkins: Columns,
    pois: Columns | None = None,
    friends: Columns | None = None,
    *,
    links: Mapping[Relation, Columns] | None = None,
    attributes: Sequence[str] = (),
    users: Iterable[str] = (),
    opted_out: Iterable[str] = (),
    slots: Mapping[str, Slot] = DEFAULT_SLOTS,
    timezone: str | None = None,
    database: str = "",
) -> Snapshot:
    """A snapshot from columns of text ids, such as the frames of `inputs.tables.Tables`.

    checkins: `user, poi`, and optionally `count`, `liked`, each of `attributes` as text, and
        either `time` (local), `kind, seconds, offset`, or only the `slot`.
    pois: `poi`, and optionally `name, lat, lon, eligible` and `categories`, tuples of full names.
    friends: `user, friend`.
    links: for further relations, `source, target`, and optionally `weight` and its attributes.
    users: those to include even without a visit or a friend.
    """
    pois = {"poi": []} if pois is None else pois
    stored = dict.fromkeys(STORED, _NO_LINKS) | dict(links or {})
    if friends is not None:
        stored[FRIEND] = {"source": friends["user"], "target": friends["friend"]}
    if "categories" in pois:
        stored |= category_links(pois["poi"], pois["categories"])
    visit = replace(VISIT, attributes=("slot", *sorted(attributes)))
    tables = {visit: {"source": checkins["user"], "target": checkins["poi"]}} | stored

    nodes = _nodes(tables, {USER: list(users), POI: pois["poi"]})
    places = make_places(pois, nodes[POI], timezone)
    located = ~np.isnan(places.lat)
    nodes[AREA] = Ids.of(area_cells(places.lat[located], places.lon[located]))
    slot_names, slot_of_hour = slot_table(slots)
    nodes[SLOT] = Ids.of(slot_names)
    values = _values({visit: checkins} | stored) | {"slot": slot_names}
    user, poi = _rows(checkins["user"], nodes[USER]), _rows(checkins["poi"], nodes[POI])
    given = [name for name in visit.attributes if name in checkins]
    codes = {name: value_codes(checkins[name], values[name]) for name in given}
    refusing = np.zeros(len(nodes[USER]), dtype=bool)
    refusing[[row for row in nodes[USER].rows(opted_out) if row != UNKNOWN]] = True
    further = sorted(stored.keys() - set(STORED), key=lambda relation: relation.name)
    return Snapshot(
        nodes=nodes,
        relations=(visit, *BUILT_IN[1:], *further),
        visits=make_visits(user, poi, checkins, codes, places.zone, slot_of_hour),
        links={kind.name: _links(kind, table, nodes, values) for kind, table in stored.items()},
        values=values,
        slot_of_hour=slot_of_hour,
        places=places,
        opted_out=refusing,
        database=database,
    )


def make_visits(
    user: Ints, poi: Ints, columns: Columns, codes: dict[str, Ints], zone: Texts, slot_of_hour: Ints
) -> Visits:
    """Sorted, distinct visits. `zone` is by POI row, and `columns` are those of `checkins`."""
    instant, clock = _times(columns, poi, zone)
    liked = _column(columns, "liked", True, len(poi), bool)
    timed = instant != NO_TIME
    order = np.where(timed, instant, instant[timed].min(initial=2**40) - 1)
    shift = pd.factorize(np.where(clock == NO_TIME, NO_TIME, clock - order), sort=True)[0]
    rows, weight = merge_rows(
        [user, order, poi, shift, liked.view(np.int8), *codes.values()],
        _column(columns, "count", 1, len(poi), np.float64),
    )
    attributes = {"slot": slot_codes(clock[rows], slot_of_hour)}
    attributes |= {name: column[rows] for name, column in codes.items()}
    return Visits(
        user[rows], poi[rows], weight, instant[rows], clock[rows], liked[rows], attributes
    )


def value_codes(column: Any, values: Sequence[str]) -> Ints:
    """The position of each text in `values`, or `NO_VALUE`."""
    return _rows(column, Ids(np.array(values, dtype=object)))


def category_links(pois: Iterable[str], names: Iterable[Iterable[str]]) -> dict[Relation, Columns]:
    """The links that full names spell out: `Food > Café` is a subcategory of `Food`."""
    pairs = [(poi, name) for poi, own in zip(pois, names, strict=True) for name in own]
    parents: dict[str, str] = {}
    for name in {name for _, name in pairs}:
        while parent := name.rpartition(SUBCATEGORY_MARK)[0]:
            parents[name], name = parent, parent
    return {
        IN_CATEGORY: {"source": [p for p, _ in pairs], "target": [c for _, c in pairs]},
        SUBCATEGORY: {"source": list(parents), "target": list(parents.values())},
    }


def _times(columns: Columns, poi: Ints, zone: Texts) -> tuple[Ints, Ints]:
    """Each visit's instant, and the wall clock at its place."""
    if "time" in columns:
        seconds = np.asarray(columns["time"], dtype="datetime64[s]").view(np.int64)
        kind = np.where(seconds == NO_TIME, TimeKind.NONE, TimeKind.LOCAL)
    else:
        seconds = _column(columns, "seconds", 0, len(poi), np.int64)
        kind = _column(columns, "kind", TimeKind.NONE, len(poi), np.int8)
    instant = np.where(kind == TimeKind.NONE, NO_TIME, seconds)
    clock = np.where(kind == TimeKind.LOCAL, seconds, NO_TIME)
    if len(local := np.flatnonzero((kind == TimeKind.LOCAL) | (kind == TimeKind.DATE))):
        instant[local] = to_instant(seconds[local], zone[poi[local]])
    if len(zoned := np.flatnonzero(kind == TimeKind.ZONED)):
        zones = zone[poi[zoned]]
        offset = _column(columns, "offset", 0, len(poi), np.int64)[zoned]
        clock[zoned] = to_clock(seconds[zoned], zones) + np.where(zones == "", offset, 0)
    return instant, clock


def _column(columns: Columns, name: str, default: object, size: int, dtype: Any) -> Any:
    return np.asarray(columns[name], dtype) if name in columns else np.full(size, default, dtype)


def _coded(column: Any) -> tuple[Ints, list[str]]:
    """Codes and distinct texts. A Categorical has them already, which spares a large pull."""
    if isinstance(column, pd.Categorical):
        return column.codes, column.categories.tolist()
    codes, texts = pd.factorize(np.asarray(column, dtype=object))
    return codes, texts.tolist()


def _rows(column: Any, ids: Ids) -> Ints:
    codes, texts = _coded(column)
    return np.append(ids.rows(texts), np.int32(NO_VALUE))[codes]


def _nodes(tables: Mapping[Relation, Columns], listed: Columns) -> dict[str, Ids]:
    found = {node_type: set(_coded(ids)[1]) for node_type, ids in listed.items()}
    for relation, table in tables.items():
        found.setdefault(relation.source, set()).update(_coded(table["source"])[1])
        found.setdefault(relation.target, set()).update(_coded(table["target"])[1])
    return {node_type: Ids.of(ids) for node_type, ids in found.items()}


def _values(tables: Mapping[Relation, Columns]) -> dict[str, tuple[str, ...]]:
    found: dict[str, set[str]] = {}
    for relation, table in tables.items():
        for name in set(relation.attributes) - {"slot"}:
            found.setdefault(name, set()).update(_coded(table[name])[1])
    return {name: tuple(sorted(found[name])) for name in sorted(found)}


def make_places(pois: Columns, ids: Ids, timezone: str | None) -> Places:
    """What `pois` tells of each id. An impossible position, or 0,0, is an unknown one."""
    rows = _rows(pois["poi"], ids)

    def spread(name: str, default: object, dtype: Any) -> Any:
        column = np.full(len(ids), default, dtype)
        column[rows] = _column(pois, name, default, len(rows), dtype)
        return column

    lat, lon = spread("lat", np.nan, np.float64), spread("lon", np.nan, np.float64)
    known = (np.abs(lat) <= 90) & (np.abs(lon) <= 180) & ((lat != 0) | (lon != 0))
    lat[~known] = lon[~known] = np.nan
    zone = zones_at(lat, lon)
    zone[zone == ""] = timezone or ""
    return Places(spread("name", "", object), lat, lon, zone, spread("eligible", True, bool))


def _links(
    relation: Relation,
    table: Columns,
    nodes: Mapping[str, Ids],
    values: Mapping[str, Sequence[str]],
) -> Links:
    source = _rows(table["source"], nodes[relation.source])
    target = _rows(table["target"], nodes[relation.target])
    weight = _column(table, "weight", 1, len(source), np.float64)
    codes = {name: value_codes(table[name], values[name]) for name in relation.attributes}
    if relation.symmetric:
        both = np.tile(np.flatnonzero(source != target), 2)
        half = both[: len(both) // 2]
        source, target = (
            np.append(source[half], target[half]),
            np.append(target[half], source[half]),
        )
        weight, codes = weight[both], {name: column[both] for name, column in codes.items()}
    combine = np.maximum if counts_once(relation) else np.add
    return merged_links(source, target, weight, codes, combine)
