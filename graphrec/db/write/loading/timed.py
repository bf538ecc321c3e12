"""Check-ins and events as links: keyed by their time, and counted."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.clock import TimeKind, slot_codes, to_clock
from graphrec.data.slots import slot_table
from graphrec.data.snapshot import NO_TIME
from graphrec.db.client.cypher import template
from graphrec.db.mapping import time_expressions
from graphrec.db.mapping.parts import Node, TimedHop, VisitHop, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading.links import Columns, End, LinkKind, NewLinks
from graphrec.errors import InputError
from graphrec.inputs.ratings import Scale
from graphrec.inputs.tables import Tables
from graphrec.kernels.arrays import Bools, Floats, Ints, Texts

_GIVE_ZONE = "Give the zone with --timezone, such as --timezone America/New_York"


class TimedLinks(NewLinks):
    """The graph keeps the larger of the stored and the new count, and the newer rating."""

    def parameters(self, columns: Columns) -> dict[str, list[Any]]:
        offsets, offset_row = np.unique(columns["offset"], return_inverse=True)
        zones = np.array([offset_text(offset) for offset in offsets.tolist()], dtype=object)
        lists = {name: columns[name].tolist() for name in columns.keys() - {"offset", "rezoned"}}
        for name in ("count", "rating"):
            if name in columns and columns[name].dtype.kind == "f":
                lists[name] = [_stored_number(number) for number in lists[name]]
        return lists | {"zone": zones[offset_row].tolist()}

    def outdated(self, columns: Columns, stored: Columns) -> Bools:
        corrected = columns["rezoned"] & (columns["offset"] != stored["offset"])
        outdated: Bools = (columns["count"] > stored["count"]) | corrected
        if "rating" in columns:
            outdated |= self.revised(columns, stored)["rating"] != stored["rating"]
        return outdated

    def revised(self, columns: Columns, stored: Columns) -> Columns:
        kept = {"count": np.maximum(columns["count"], stored["count"])}
        if "rating" in columns:
            is_rated = np.isfinite(columns["rating"])
            kept["rating"] = np.where(is_rated, columns["rating"], stored["rating"])
        return {**columns, **kept}

    def date_range(self) -> list[date]:
        """The first and the last day, or nothing without times."""
        timed = self.columns["kind"] != TimeKind.NONE
        clocks = (self.columns["seconds"] + self.columns["offset"])[timed].astype("datetime64[s]")
        return [end().item().date() for end in (clocks.min, clocks.max) if len(clocks)]


def visit_links(tables: Tables, poi: End, zones: Texts, schema: Schema) -> TimedLinks:
    """`zones` is by `poi.ids`, and empty where the place has no coordinates."""
    checkins, timezone = tables.checkins, tables.timezone
    assert checkins is not None
    unplaced = (zones == "")[poi.rows]

    def refusal(rows: Ints) -> str:
        return (
            f"The local hour is unknown for {len(rows):,} UTC or epoch times at places without "
            f"coordinates, such as {poi.ids[poi.rows[rows[0]]]!r}. {_GIVE_ZONE}, or the "
            "coordinates with --pois."
        )

    columns = time_columns(checkins, unplaced, timezone or schema.timezone, refusal)
    columns["count"] = checkins["count"].to_numpy()
    columns["slot"] = slot_names(columns, zones[poi.rows], schema)
    hop = schema.visits[0]
    kind = _kind(schema.user, hop, schema.poi, {}, {hop.slot: "$slot[row]"})
    if "rating" in checkins and hop.rating:
        columns["rating"] = stored_ratings(checkins["rating"].to_numpy(), tables.rating_scale, hop)
        stored = f"coalesce(toFloatOrNull({value_of('link', hop.rating)}), Infinity)"
        kind = replace(
            kind,
            values={**kind.values, "rating": stored},
            properties={**kind.properties, hop.rating: "$rating[row]"},
        )
    return TimedLinks(kind, End.of(checkins["user"]), poi, columns)


def stored_ratings(given: Floats, scale: Scale | None, hop: VisitHop) -> Floats:
    """Stars out of five, unless the mapping's `liked_from` shows that it has a scale of its own."""
    if 1 < hop.liked_from <= 5:
        return (scale or Scale(0, 5)).stars(given)
    return np.nan_to_num(given, nan=np.nan, posinf=hop.liked_from, neginf=hop.liked_from - 1)


def _stored_number(number: float) -> float | None:
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() else number


def event_links(events: pd.DataFrame, schema: Schema, timezone: str | None) -> TimedLinks:
    everywhere = np.ones(len(events), dtype=bool)
    refusal = f"The local day of UTC or epoch times is unknown. {_GIVE_ZONE}."
    columns = time_columns(events, everywhere, timezone or schema.timezone, lambda _: refusal)
    columns["count"] = events["count"].to_numpy()
    for name in ("behavior", "geohash"):
        texts = End.of(events[name])
        columns[name] = np.where(texts.ids == "", np.array(None), texts.ids)[texts.rows]
    hop = schema.events[0]
    key = {"behavior": f"coalesce({hop.behavior_text('link')}, '')"}
    properties = {hop.behavior: "$behavior[row]", hop.geohash: "$geohash[row]"}
    kind = _kind(schema.user, hop, schema.item, key, properties)
    return TimedLinks(kind, End.of(events["user"]), End.of(events["item"]), columns)


def slot_names(times: Columns, zones: Texts, schema: Schema) -> Texts:
    """The slot of each time by the clock in its zone, or at its own offset. None for no slot."""
    if schema.timezone:
        zones = np.where(zones == "", schema.timezone, zones)
    clocks = np.where(times["kind"] == TimeKind.LOCAL, times["seconds"], NO_TIME)
    zoned = np.flatnonzero(times["kind"] == TimeKind.ZONED)
    own_offsets = np.where(zones[zoned] == "", times["offset"][zoned], 0)
    clocks[zoned] = to_clock(times["seconds"][zoned], zones[zoned]) + own_offsets
    names, slot_of_hour = slot_table(schema.slots)
    return np.array([*names, None], dtype=object)[slot_codes(clocks, slot_of_hour)]


@cache
def offset_text(seconds: int) -> str:
    hours, minutes = divmod(abs(seconds) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"


def time_columns(
    table: Columns, unplaced: Bools, timezone: str | None, refusal: Callable[[Ints], str]
) -> dict[str, Any]:
    """Where no coordinates tell the zone, the stored offset must, so `timezone` sets it.

    Without one, bare UTC times are refused, with the message that `refusal` makes of their rows.
    """
    kind, offset = np.asarray(table["kind"], np.int8), np.array(table["offset"], np.int32)
    seconds = np.where(kind == TimeKind.NONE, 0, np.asarray(table["seconds"], np.int64))
    zoneless = unplaced & (kind == TimeKind.ZONED)
    if timezone:
        instants = seconds[zoneless]
        shift = to_clock(instants, np.full(len(instants), timezone, dtype=object)) - instants
        offset[zoneless] = shift // 60 * 60
    elif len(bare := np.flatnonzero(zoneless & (offset == 0))):
        raise InputError(refusal(bare))
    rezoned = zoneless & bool(timezone)
    return {"kind": kind, "seconds": seconds, "offset": offset, "rezoned": rezoned}


def _kind(
    source: Node,
    hop: TimedHop,
    target: Node,
    key: Mapping[str, str],
    properties: Mapping[str | None, str],
) -> LinkKind:
    time = value_of("link", hop.time)
    stored = {hop.time: template("load/time"), hop.count: "$count[row]", **properties}
    return LinkKind(
        source,
        hop,
        target,
        key={"kind": time_expressions.kind(time), "seconds": time_expressions.seconds(time), **key},
        values={"count": hop.repeats("link"), "offset": time_expressions.offset(time)},
        properties={name: value for name, value in stored.items() if name},
    )
