"""Turn each kind of input into its table."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.data.clock import TimeKind
from graphrec.errors import InputError
from graphrec.inputs import values
from graphrec.inputs.lists import nested
from graphrec.inputs.places import PLACE_ROLES, PlaceRecords, place_columns
from graphrec.inputs.ratings import LIKED_STARS, Scale, scale_of
from graphrec.inputs.rejects import Rejects
from graphrec.inputs.repeats import merged, sum_repeats, tally
from graphrec.inputs.roles import is_sequence, simplify
from graphrec.inputs.rows import Records, Sheet, flags, is_nothing, matches, title_of
from graphrec.inputs.source import text_of
from graphrec.inputs.times import TimeReader, are_padded_dates, time_role

Columns = dict[str, Any]

_SAME_PLACE_DEGREES = 0.01  # about a kilometre


@dataclass
class Reader:
    """Reads the inputs of one load, and gathers what they say about places and items."""

    rejects: Rejects
    day_first: bool | None = None
    utc: bool = False
    scale: Scale | None = None
    """Of the ratings: as the user gave it, or as `checkins` found it."""
    known_scales: Sequence[Scale] = ()
    places: PlaceRecords = field(default_factory=PlaceRecords)
    readings: list[str] = field(default_factory=list)
    time_kinds: set[int] = field(default_factory=set)
    """Those that were read. With `utc`, a time without a zone is both local and zoned."""
    _items: list[pa.Table] = field(default_factory=list)

    def checkins(self, sheets: list[Sheet]) -> pd.DataFrame:
        """Also reads a history, which has no user."""
        times = TimeReader(sheets, self.day_first, self.utc)
        keys = list(sheets[0].wanted.layout.required)
        rated = ["rating"] if any("rating" in sheet.positions for sheet in sheets) else []

        def convert(rows: Records) -> Columns:
            columns = {role: values.ids(rows, role) for role in keys}
            columns |= times.read(rows)._asdict() | {"count": values.counts(rows)}
            columns |= {role: values.ratings(rows, self.scale) for role in rated}
            return columns | (place_columns(rows) if PLACE_ROLES & rows.cells.keys() else {})

        by_sheet = []
        for sheet in sheets:
            parts = []
            for table in self.checked(sheet, convert, _one_visit_a_row):
                parts.append(table.select([*keys, "kind", "seconds", "offset", "count", *rated]))
                if "lat" in table.column_names:
                    self.places.add(table, sheet)
            by_sheet.append(pa.concat_tables(parts))
        checkins = self._timed(by_sheet, keys, times)
        if not rated:
            return checkins
        if self.scale is None:
            given = [table["rating"].to_numpy() for table in by_sheet]
            self.scale = scale_of(np.concatenate(given), title_of(sheets), self.known_scales)
            for sheet, own in zip(sheets, given, strict=True) if len(sheets) > 1 else ():
                scale_of(own, sheet.source.name, [self.scale] if self.scale else [])
        return self._with_liking(checkins)

    def events(self, sheets: list[Sheet]) -> pd.DataFrame:
        times = TimeReader(sheets, self.day_first, self.utc)

        def convert(rows: Records) -> Columns:
            columns = {role: values.ids(rows, role) for role in ("user", "item")}
            columns["behavior"] = values.behaviors(rows, rows.sheet.wanted.preset.behaviors)
            columns |= times.read(rows)._asdict()
            rows.refuse(
                time_role(rows), columns["kind"] == TimeKind.NONE, "gives the event no time"
            )
            columns |= {"count": values.counts(rows), "geohash": values.labels(rows, "geohash")}
            return columns | _item_columns(rows)

        parts = []
        for sheet in sheets:
            for table in self.checked(sheet, convert):
                parts.append(table.drop_columns(["item_geohash", "category"]))
                if {"item_geohash", "category"} & sheet.positions.keys():
                    self._add_items(table, target=False)
        return self._timed(parts, ["user", "item", "behavior"], times)

    def friends(self, sheets: list[Sheet]) -> pd.DataFrame:
        table = self.whole(sheets, _friend_columns, _one_friend_a_row)
        user, friend = table["user"], table["friend"]
        pairs = {"user": pc.min_element_wise(user, friend)}
        pairs["friend"] = pc.max_element_wise(user, friend)
        return sum_repeats(pa.table(pairs).filter(pc.not_equal(user, friend)), list(pairs))

    def pois(self, sheets: list[Sheet]) -> pd.DataFrame:
        """The listed ids. The rest goes to `places`."""
        first_seen: dict[str, tuple[float, float]] = {}

        def convert(rows: Records) -> Columns:
            columns = {"poi": values.listed_ids(rows, "poi")} | place_columns(rows)
            moved = np.zeros(len(rows), bool)
            known = np.flatnonzero(~np.isnan(columns["lat"]) & rows.good())
            for row, poi in zip(known, columns["poi"].take(known).to_pylist(), strict=True):
                here = columns["lat"][row], columns["lon"][row]
                lat, lon = first_seen.setdefault(poi, here)
                moved[row] = max(abs(lat - here[0]), abs(lon - here[1])) > _SAME_PLACE_DEGREES
            rows.refuse("poi", moved, "is also listed above, at another position")
            return columns

        listed = []
        for sheet in sheets:
            table = self.whole([sheet], convert)
            self.places.add(table, sheet)
            listed.append(table.select(["poi"]))
        return pa.concat_tables(listed).to_pandas()

    def items(self, sheets: list[Sheet]) -> pd.DataFrame:
        """The listed ids. The rest goes to `all_items`."""

        def convert(rows: Records) -> Columns:
            return {"item": values.listed_ids(rows, "item")} | _item_columns(rows)

        table = self.whole(sheets, convert)
        self._add_items(table, target=True)
        return table.select(["item"]).to_pandas()

    def all_items(self) -> pd.DataFrame | None:
        if not self._items:
            return None
        tallies = pa.concat_tables(self._items).to_pandas()
        tallies = tallies.rename(columns={"item_geohash": "geohash"})
        items = merged(tallies, "item", "target", [["geohash"], ["category"]])
        targets = pa.array(tallies["item"][tallies["target"]])
        return items.assign(target=flags(pc.is_in(pa.array(items["item"]), targets)))

    def whole(self, sheets: list[Sheet], *steps: Any) -> pa.Table:
        """What `checked` makes of all the sheets."""
        return pa.concat_tables(table for sheet in sheets for table in self.checked(sheet, *steps))

    def checked(
        self,
        sheet: Sheet,
        convert: Callable[[Records], Columns],
        prepare: Callable[[Records], Records] = lambda rows: rows,
    ) -> Iterator[pa.Table]:
        """The converted blocks, without their bad rows."""
        rejected_before, kept = self.rejects.count, 0
        for rows in map(prepare, sheet.rows()):
            table = pa.table(convert(rows))
            if rows.bad:
                self.rejects.add(sheet.source, rows.bad)
                table = table.take(np.flatnonzero(rows.good()))  # which frees the bad cells
            kept += len(table)
            yield table
        if rejected := self.rejects.count - rejected_before:
            name, path = sheet.source.name, self.rejects.path
            if not kept:
                raise InputError(f"Every row of {name} is bad. The reasons are in {path}.")
            self.readings.append(f"{name}: bad rows skipped: {rejected:,}, listed in {path}")

    def _timed(self, parts: list[pa.Table], keys: list[str], times: TimeReader) -> pd.DataFrame:
        table, name = pa.concat_tables(parts), title_of(times.sheets)
        if times.day_first is not None:
            self.readings.append(f"{name}: dates are {'day' if times.day_first else 'month'}-first")
        kind, seconds, offset = (table[name].to_numpy() for name in ("kind", "seconds", "offset"))
        self.time_kinds |= {*pc.unique(table["kind"]).to_pylist()}
        self.time_kinds |= {TimeKind.LOCAL} if times.had_no_zone else set()
        if are_padded_dates(kind, seconds, offset):
            self.readings.append(f"{name}: every time is midnight, so only the dates are read")
            dates = {"kind": np.minimum(kind, np.int8(TimeKind.DATE)), "seconds": seconds + offset}
            dates["offset"] = np.zeros_like(offset)
            table = pa.table({name: dates.get(name, table[name]) for name in table.column_names})
        summed = sum_repeats(table, [*keys, "seconds", "kind"])
        return summed if (summed["count"] % 1).any() else summed.astype({"count": np.int64})

    def _with_liking(self, checkins: pd.DataFrame) -> pd.DataFrame:
        stars = (self.scale or Scale(0, 5)).stars(checkins["rating"].to_numpy())
        low, scale = stars < LIKED_STARS, self.scale
        rule = f"the scale is {scale}, and a liking starts at {scale.liked_from:g}" if scale else ""
        rated = np.count_nonzero(~np.isnan(stars))
        self.readings.append(
            f"Ratings: {rated:,}, of which {low.sum():,} low{rule and '; '}{rule}."
        )
        return checkins.assign(liked=~low)

    def _add_items(self, table: pa.Table, target: bool) -> None:
        items = tally(table.select(["item", "item_geohash", "category"]))
        self._items.append(items.append_column("target", pa.repeat(target, len(items))))


def _item_columns(rows: Records) -> Columns:
    return {role: values.labels(rows, role) for role in ("item_geohash", "category")}


def _friend_columns(rows: Records) -> Columns:
    return {role: values.ids(rows, role) for role in ("user", "friend")}


def _one_visit_a_row(rows: Records) -> Records:
    """Spread RecBole's sequences of places over rows."""
    if not is_sequence(rows.sheet.names["poi"]):
        return rows
    return rows.spread("poi", pc.utf8_split_whitespace(rows.text("poi")))


def _one_friend_a_row(rows: Records) -> Records:
    """Spread a column of lists, such as Yelp's `friends`, over rows."""
    texts, column = rows.text("friend"), rows.sheet.names["friend"]
    is_plural = simplify(column) in ("friends", "friendids") or is_sequence(column)
    if not (is_plural or matches(texts, r"^\x1f?\[.*\]$").any()):
        return rows
    mark = r"\s+" if is_sequence(column) else "[,;]"

    def members(text: str) -> list[str]:
        held = nested(text)
        return list(map(text_of, held)) if isinstance(held, list) else re.split(mark, text)

    lists = [members(t) if t else [] for t in pc.if_else(is_nothing(texts), "", texts).to_pylist()]
    return rows.spread("friend", pa.array(lists, pa.list_(pa.string())))
