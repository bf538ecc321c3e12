"""Read shopping events. Cypher sums them by the hour, a page of users at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphrec.data.clock import HOUR
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import USER
from graphrec.db.client.batches import in_batches
from graphrec.db.client.cypher import template
from graphrec.db.client.marks import check_finished, read_marks
from graphrec.db.mapping import time_expressions
from graphrec.db.mapping.checks import check_event_mapping, reading_times
from graphrec.db.mapping.parts import EventHop, Item, as_text, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.where import all_of
from graphrec.db.read.node_scan import Indexes, NodeScan, scan_nodes
from graphrec.db.read.paging import PAGE_LINKS
from graphrec.db.read.reader import GraphReader
from graphrec.db.read.step_rows import UNION
from graphrec.errors import MappingError
from graphrec.inputs.tables import BEHAVIORS
from graphrec.runtime.progress import Progress

LAST_HOUR = 23
"""Where an event with a date alone is put: every window that touches its day then holds it."""
_NO_HOUR = np.iinfo(np.int32).min
_FUTURE_HOUR = np.iinfo(np.int32).max


class EventTables(NamedTuple):
    events: pd.DataFrame
    """`user, item, behavior, hour, count, geohash, opted_out`. Hours count from 1970."""
    items: pd.DataFrame
    """`item, geohash, target`, all of its `categories`, and the last of them as `category`."""


def read_events(graph: GraphReader) -> EventTables | None:
    """The graph's events and items, or None if it has no events. Unknown text is empty."""
    runner, schema, progress = graph.runner, graph.schema, graph.progress
    check_finished(runner)
    check_event_mapping(runner, schema, progress)
    if not _any_event(graph):
        return None
    # `load` stores local offsets. Elsewhere, UTC says nothing of where a day ends.
    if not (schema.timezone or read_marks(runner).layout) and _any_event(graph, _is_bare_utc):
        raise MappingError(
            "The local day of events with UTC or epoch times is unknown. Set `timezone` in "
            'graphrec.toml, such as timezone = "Asia/Shanghai" or "UTC".'
        )
    user_indexed, _ = Indexes(runner).cover([schema.user, schema.item], progress)
    size = " + ".join(hop.degree("node") for hop in schema.events)
    facts = {"size": size, "opted_out": schema.user.opted_out("node")}
    values, item = schema.parameters(), schema.item
    users = scan_nodes(runner, schema.user, facts, user_indexed, schema.keeps(USER, "node"), values)
    items = scan_nodes(runner, item, _item_facts(item), True, item.holds("node"), values)
    query, sizes = _hours_query(schema, users), np.array(users.facts["size"])
    with progress.task("Reading events", int(sizes.sum())) as advance:

        def read_page(rows: slice) -> pd.DataFrame:
            page = {**users.page(rows), **values}
            with reading_times(schema.events):
                [lists] = runner.read(query, **page, zone=schema.timezone, no_hour=_NO_HOUR)
            advance(int(sizes[rows].sum()))
            return _compact(lists, users, items)

        pages = in_batches(read_page, len(sizes), groups=np.cumsum(sizes + 1) // PAGE_LINKS, rows=1)
    check_finished(runner)
    events = _usable(pd.concat(pages, ignore_index=True), progress)
    events["opted_out"] = np.array(users.facts["opted_out"])[events["user"]]
    events["user"], events["item"] = users.named(events["user"]), items.named(events["item"])
    events = graph.erasures.events(events)
    known = pd.DataFrame({"item": items.ids, **items.facts})
    known["category"] = [max(names, default="") for names in items.facts["category"]]
    return EventTables(events, known)


def _any_event(graph: GraphReader, condition: Callable[[EventHop], str] = lambda _: "true") -> bool:
    user, item = graph.schema.user.pattern(), graph.schema.item.pattern()
    queries = (
        template("read/any", pattern=hop.pattern(user, "link", item), condition=condition(hop))
        for hop in graph.schema.events
    )
    return any(graph.runner.read(query)[0][0] for query in queries)


def _is_bare_utc(hop: EventHop) -> str:
    is_utc = f"time IS :: ZONED DATETIME NOT NULL AND {time_expressions.offset('time')} = 0"
    return f"any(time IN [{hop.temporal('link')}] WHERE {is_utc})"


def _item_facts(item: Item) -> dict[str, str]:
    target = f"toLower({as_text(value_of('node', item.target))})"
    return {
        "geohash": f"coalesce({as_text(value_of('node', item.geohash))}, '')",
        "category": item.categories.names("node"),
        "categories": item.categories.lineage("node"),
        "target": f"coalesce({target} IN ['true', '1', 'yes'], false)",
    }


def _hours_query(schema: Schema, users: NodeScan) -> str:
    rows = UNION.join(
        f"MATCH {hop.pattern('(user)', 'link', schema.item.pattern('item'))}\n"
        f"WHERE {all_of(hop.holds('link'), schema.item.holds('item'))}\n"
        f"RETURN item, {hop.behavior_text('link')} AS behavior, {hop.temporal('link')} AS time, "
        f"{hop.repeats('link')} AS repeats, "
        f"nullIf(toStringOrNull({value_of('link', hop.geohash)}), '') AS geohash"
        for hop in schema.events
    )
    seconds = f"{time_expressions.seconds('clock')} + {time_expressions.offset('clock')}"
    hour = f"toInteger(floor(({seconds}) / {HOUR:.1f}))"
    has_passed = time_expressions.has_passed("time", "$zone")
    return template(
        "events/hours",
        user=schema.user.pattern("user"),
        on_page=users.on_page("user"),
        rows=rows,
        clock=time_expressions.wall_clock("time", "$zone"),
        hour=f"CASE WHEN time IS NULL THEN null WHEN NOT {has_passed} THEN {_FUTURE_HOUR} "
        f"WHEN time IS :: DATE THEN {hour} + {LAST_HOUR} ELSE {hour} END",
        user_key=schema.user.key("user"),
        item_key=schema.item.key("item"),
    )


def _compact(lists: Any, users: NodeScan, items: NodeScan) -> pd.DataFrame:
    user, item, behavior, hour, count, geohash = lists
    columns = {
        "user": users.rows(user),
        "item": items.rows(item),
        "behavior": pd.array(behavior, dtype="str"),
        "hour": np.array(hour, dtype=np.int32),
        "count": np.ceil(count).astype(np.int32),
        "geohash": pd.array(geohash, dtype="str"),
    }
    return pd.DataFrame(columns)[columns["item"] != UNKNOWN]  # an item newer than the scan


def _usable(events: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    timed, named = events["hour"] != _NO_HOUR, events["behavior"].isin(BEHAVIORS)
    if not timed.all():
        progress.note(f"{events['count'][~timed].sum():,} events have no time, and are left out.")
    if not named.all():
        words = ", ".join(map(repr, sorted(events["behavior"][~named].unique())[:10]))
        progress.note(
            f"{events['count'][~named].sum():,} events are left out for their behavior ({words}). "
            f"`behaviors` in graphrec.toml can say which of {', '.join(BEHAVIORS)} each means."
        )
    if (future := events["hour"] == _FUTURE_HOUR).any():
        progress.note(
            f"{events['count'][future].sum():,} events are dated in the future, and are left out."
        )
    return events[timed & named & ~future].reset_index(drop=True)
