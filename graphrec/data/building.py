"""Make a Snapshot from plain columns. Its rows have one order, however the columns came."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.attributes import Attribute, make_attribute
from graphrec.data.categories import SUBCATEGORY_MARK
from graphrec.data.clock import (
    CLOCK_SKEW,
    MOST_AHEAD,
    TimeKind,
    slot_codes,
    to_clock,
    to_instant,
    zones_at,
)
from graphrec.data.derived import BUILT_IN, STORED, area_cells, counts_once
from graphrec.data.hours import opening_hours
from graphrec.data.ids import UNKNOWN, Ids
from graphrec.data.merging import merge_rows, merged_links
from graphrec.data.relations import (
    AREA,
    BLOCK,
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
from graphrec.data.snapshot import (
    DISMISSED,
    NO_TIME,
    NO_VALUE,
    VISITED,
    Links,
    Places,
    Snapshot,
    Visits,
)
from graphrec.kernels.arrays import Bools, Ints, Texts
from graphrec.runtime.progress import SILENT, Progress
from graphrec.runtime.spill import spilled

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
    blocks: Columns | None = None,
    poi_attributes: Columns | None = None,
    user_attributes: Columns | None = None,
    slots: Mapping[str, Slot] = DEFAULT_SLOTS,
    timezone: str | None = None,
    database: str = "",
    progress: Progress = SILENT,
) -> Snapshot:
    """A snapshot from columns of text ids, such as the frames of `inputs.tables.Tables`.

    checkins: `user, poi`, and optionally `count`, `liked`, `means`, each of `attributes` as text,
        and either `time` (local), `kind, seconds, offset`, or only the `slot`.
    pois: `poi`, and optionally `name, lat, lon, eligible, hours`, and `categories` as tuples of
        full names.
    friends: `user, friend`.
    links: for further relations, `source, target`, and optionally `weight` and its attributes.
    users: those to include even without a visit or a friend.
    blocks: `source, target`, two users who are then no friends.
    poi_attributes, user_attributes: by name, a value for each row of `pois` or each of `users`.
    """
    users = list(users)
    pois = {"poi": []} if pois is None else pois
    stored = dict.fromkeys(STORED, _NO_LINKS) | dict(links or {})
    if friends is not None:
        stored[FRIEND] = {"source": friends["user"], "target": friends["friend"]}
    if "categories" in pois:
        stored |= category_links(pois["poi"], pois["categories"])
    visit = replace(VISIT, attributes=("slot", *sorted(attributes)))
    tables = {visit: {"source": checkins["user"], "target": checkins["poi"]}} | stored

    blocks = _NO_LINKS if blocks is None else blocks

    nodes = _nodes(tables | {BLOCK: blocks}, {USER: users, POI: pois["poi"]})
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
    linked = {kind.name: _links(kind, table, nodes, values) for kind, table in stored.items()}
    blocked = _links(BLOCK, blocks, nodes, values)
    linked[FRIEND.name] = _without(linked[FRIEND.name], blocked)
    snapshot = Snapshot(
        nodes=nodes,
        relations=(visit, *BUILT_IN[1:], *further),
        visits=make_visits(user, poi, checkins, codes, places.zone, slot_of_hour, progress),
        links=linked,
        values=values,
        slot_of_hour=slot_of_hour,
        places=places,
        opted_out=refusing,
        database=database,
        blocks=blocked,
        attributes={
            USER: _attributes(user_attributes, users, nodes[USER]),
            POI: _attributes(poi_attributes, pois["poi"], nodes[POI]),
        },
    )
    return spilled(snapshot)


def make_visits(
    user: Ints,
    poi: Ints,
    columns: Columns,
    codes: dict[str, Ints],
    zone: Texts,
    slot_of_hour: Ints,
    progress: Progress = SILENT,
) -> Visits:
    """Sorted, distinct visits, without those that have not happened yet.

    `zone` is by POI row, and `columns` are those of `checkins`.
    """
    instant, clock, is_future = _times(columns, poi, zone)
    means = _column(columns, "means", VISITED, len(poi), np.int8)
    liked = _column(columns, "liked", True, len(poi), bool) & (means != DISMISSED)
    clock[means != VISITED] = NO_TIME
    # A dismissal counts at once, whatever its writer's clock said.
    instant[is_future], is_future = NO_TIME, is_future & (means != DISMISSED)
    timed = instant != NO_TIME
    order = np.where(timed, instant, instant[timed].min(initial=2**40) - 1)
    shift = pd.factorize(np.where(clock == NO_TIME, NO_TIME, clock - order), sort=True)[0]
    keys = [user, order, poi, shift, 2 * means + liked, *codes.values()]
    counts = _column(columns, "count", 1, len(poi), np.float64)
    if future := np.count_nonzero(is_future):
        progress.note(f"Left out {future:,} of the visits, which are dated in the future.")
        past = np.flatnonzero(~is_future)
        rows, weight = merge_rows([key[past] for key in keys], counts[past])
        rows = past[rows]
    else:
        rows, weight = merge_rows(keys, counts)
    attributes = {"slot": slot_codes(clock[rows], slot_of_hour)}
    attributes |= {name: column[rows] for name, column in codes.items()}
    times = instant[rows], clock[rows]
    return Visits(user[rows], poi[rows], weight, *times, liked[rows], attributes, means[rows])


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


def _times(columns: Columns, poi: Ints, zone: Texts) -> tuple[Ints, Ints, Bools]:
    """Each visit's instant, the wall clock at its place, and whether it is still to come."""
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
    latest = int(time.time()) + CLOCK_SKEW
    is_future = instant > latest
    ahead = np.flatnonzero(is_future & (kind != TimeKind.ZONED))
    unplaced = ahead[zone[poi[ahead]] == ""]
    is_future[unplaced] = instant[unplaced] > latest + MOST_AHEAD
    return instant, clock, is_future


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
    hours = np.array([*map(opening_hours, spread("hours", "", object))], dtype=object)
    return Places(spread("name", "", object), lat, lon, zone, spread("eligible", True, bool), hours)


def _attributes(columns: Columns | None, owners: Any, ids: Ids) -> dict[str, Attribute]:
    if columns is None:
        return {}
    given = np.full(len(ids), -1)  # which takes the None that follows each column
    given[_rows(owners, ids)] = np.arange(len(owners))
    return {name: make_attribute([*columns[name], None])[given] for name in sorted(columns)}


def _without(links: Links, others: Links) -> Links:
    pairs = [(it.source.astype(np.int64) << 32) + it.target for it in (links, others)]
    kept = ~np.isin(pairs[0], pairs[1])
    return Links(links.source[kept], links.target[kept], links.weight[kept])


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
