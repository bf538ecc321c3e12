"""Turn each kind of input into its table."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.data.clock import TimeKind
from graphrec.errors import InputError
from graphrec.inputs import values
from graphrec.inputs.rejects import Rejects
from graphrec.inputs.repeats import most_common, sum_repeats, tally
from graphrec.inputs.roles import simplify
from graphrec.inputs.rows import SPACES, Rows, Sheet, flags, is_nothing
from graphrec.inputs.source import LIST_SEPARATOR
from graphrec.inputs.times import TimeReader, are_padded_dates

Columns = dict[str, Any]

_PLACE_ROLES = {"name", "lat", "category"}
_SAME_PLACE_DEGREES = 0.01  # about a kilometre


@dataclass
class Reader:
    """Reads the inputs of one load, and gathers what they say about places and items."""

    rejects: Rejects
    day_first: bool | None = None
    readings: list[str] = field(default_factory=list)
    _places: list[pa.Table] = field(default_factory=list)
    _items: list[pa.Table] = field(default_factory=list)

    def checkins(self, sheet: Sheet) -> pd.DataFrame:
        """Also reads a history, which has no user."""
        times = TimeReader(sheet, self.day_first)
        keys = list(sheet.wanted.layout.required)
        has_places = bool(_PLACE_ROLES & sheet.positions.keys())

        def convert(rows: Rows) -> Columns:
            columns = {role: values.ids(rows, role) for role in keys}
            columns |= times.read(rows)._asdict() | {"count": values.counts(rows)}
            return columns | (_place_columns(rows) if has_places else {})

        parts = []
        for table in self.checked(sheet, convert):
            parts.append(table.select([*keys, "kind", "seconds", "offset", "count"]))
            if has_places:
                self._add_places(table, sheet)
        return self._timed(parts, keys, times)

    def events(self, sheet: Sheet) -> pd.DataFrame:
        times = TimeReader(sheet, self.day_first)

        def convert(rows: Rows) -> Columns:
            columns = {role: values.ids(rows, role) for role in ("user", "item")}
            columns["behavior"] = values.behaviors(rows, sheet.wanted.preset.behaviors)
            columns |= times.read(rows)._asdict()
            rows.refuse(times.role, columns["kind"] == TimeKind.NONE, "gives the event no time")
            columns |= {"count": values.counts(rows), "geohash": values.labels(rows, "geohash")}
            return columns | _item_columns(rows)

        parts = []
        for table in self.checked(sheet, convert):
            parts.append(table.drop_columns(["item_geohash", "category"]))
            if {"item_geohash", "category"} & sheet.positions.keys():
                self._add_items(table, target=False)
        return self._timed(parts, ["user", "item", "behavior"], times)

    def friends(self, sheet: Sheet) -> pd.DataFrame:
        table = pa.concat_tables(self.checked(sheet, _friend_columns, _one_friend_a_row))
        user, friend = table["user"], table["friend"]
        pairs = {"user": pc.min_element_wise(user, friend)}
        pairs["friend"] = pc.max_element_wise(user, friend)
        return sum_repeats(pa.table(pairs).filter(pc.not_equal(user, friend)), list(pairs))

    def pois(self, sheet: Sheet) -> pd.DataFrame:
        """The listed ids. The rest goes to `all_pois`."""
        first_seen: dict[str, tuple[float, float]] = {}

        def convert(rows: Rows) -> Columns:
            columns = {"poi": values.listed_ids(rows, "poi")} | _place_columns(rows)
            moved = np.zeros(len(rows), bool)
            known = np.flatnonzero(~np.isnan(columns["lat"]) & rows.good())
            for row, poi in zip(known, columns["poi"].take(known).to_pylist(), strict=True):
                here = columns["lat"][row], columns["lon"][row]
                lat, lon = first_seen.setdefault(poi, here)
                moved[row] = max(abs(lat - here[0]), abs(lon - here[1])) > _SAME_PLACE_DEGREES
            rows.refuse("poi", moved, "is also listed above, at another position")
            return columns

        table = pa.concat_tables(self.checked(sheet, convert))
        self._add_places(table, sheet)
        return table.select(["poi"]).to_pandas()

    def items(self, sheet: Sheet) -> pd.DataFrame:
        """The listed ids. The rest goes to `all_items`."""

        def convert(rows: Rows) -> Columns:
            return {"item": values.listed_ids(rows, "item")} | _item_columns(rows)

        table = pa.concat_tables(self.checked(sheet, convert))
        self._add_items(table, target=True)
        return table.select(["item"]).to_pandas()

    def all_pois(self) -> pd.DataFrame | None:
        """One row per POI. What the POI file says comes before what the check-ins say."""
        if not self._places:
            return None
        tallies = pa.concat_tables(self._places).to_pandas()
        pois = _merged(tallies, "poi", "listed", [["name"], ["lat", "lon"]])
        pois["name"] = pd.array([unicodedata.normalize("NFC", n) for n in pois["name"]], "str")
        categories = _categories(tallies)
        pois["categories"] = pd.Series(
            [categories.get(poi, ()) for poi in pois["poi"]], dtype=object
        )
        return pois

    def all_items(self) -> pd.DataFrame | None:
        if not self._items:
            return None
        tallies = pa.concat_tables(self._items).to_pandas()
        tallies = tallies.rename(columns={"item_geohash": "geohash"})
        items = _merged(tallies, "item", "target", [["geohash"], ["category"]])
        targets = pa.array(tallies["item"][tallies["target"]])
        return items.assign(target=flags(pc.is_in(pa.array(items["item"]), targets)))

    def checked(
        self,
        sheet: Sheet,
        convert: Callable[[Rows], Columns],
        prepare: Callable[[Rows], Rows] = lambda rows: rows,
    ) -> Iterator[pa.Table]:
        """The converted blocks, without their bad rows."""
        rejected_before, kept = self.rejects.count, 0
        for rows in map(prepare, sheet.rows()):
            table = pa.table(convert(rows))
            if rows.bad:
                self.rejects.add(sheet.source, rows.bad)
                table = table.filter(rows.good())
            kept += len(table)
            yield table
        if rejected := self.rejects.count - rejected_before:
            name, path = sheet.source.name, self.rejects.path
            if not kept:
                raise InputError(f"Every row of {name} is bad. The reasons are in {path}.")
            self.readings.append(f"{name}: bad rows skipped: {rejected:,}, listed in {path}")

    def _timed(self, parts: list[pa.Table], keys: list[str], times: TimeReader) -> pd.DataFrame:
        table, name = pa.concat_tables(parts), times.sheet.source.name
        if times.day_first is not None:
            self.readings.append(f"{name}: dates are {'day' if times.day_first else 'month'}-first")
        kind, seconds, offset = (table[name].to_numpy() for name in ("kind", "seconds", "offset"))
        if are_padded_dates(kind, seconds, offset):
            self.readings.append(f"{name}: every time is midnight, so only the dates are read")
            dates = {"kind": np.minimum(kind, np.int8(TimeKind.DATE)), "seconds": seconds + offset}
            dates["offset"] = np.zeros_like(offset)
            table = pa.table({name: dates.get(name, table[name]) for name in table.column_names})
        return sum_repeats(table, [*keys, "seconds", "kind"])

    def _add_places(self, table: pa.Table, sheet: Sheet) -> None:
        places = tally(table.select(["poi", "name", "lat", "lon", "category"]))
        header, category = sheet.source.header, sheet.positions.get("category")
        commas = category is not None and simplify(header[category]) == "categories"
        for name, flag in (("listed", sheet.wanted.layout.kind == "pois"), ("commas", commas)):
            places = places.append_column(name, pa.repeat(flag, len(places)))
        self._places.append(places)

    def _add_items(self, table: pa.Table, target: bool) -> None:
        items = tally(table.select(["item", "item_geohash", "category"]))
        self._items.append(items.append_column("target", pa.repeat(target, len(items))))


def _place_columns(rows: Rows) -> Columns:
    lat, lon = values.coordinates(rows)
    return {"lat": lat, "lon": lon} | {r: values.labels(rows, r) for r in ("name", "category")}


def _item_columns(rows: Rows) -> Columns:
    return {role: values.labels(rows, role) for role in ("item_geohash", "category")}


def _friend_columns(rows: Rows) -> Columns:
    return {role: values.ids(rows, role) for role in ("user", "friend")}


def _one_friend_a_row(rows: Rows) -> Rows:
    """Spread a column of lists, such as Yelp's `friends`, over rows."""
    lists = rows.text("friend")
    if simplify(rows.names["friend"]) in ("friends", "friendids"):
        lists = pc.if_else(
            is_nothing(lists), None, pc.replace_substring(lists, ",", LIST_SEPARATOR)
        )
    lists = pc.split_pattern(lists, LIST_SEPARATOR)
    owners = pc.list_parent_indices(lists).to_numpy()
    cells = {
        "user": rows.text("user").take(owners),
        "friend": pc.utf8_trim(lists.flatten(), SPACES),
    }
    return Rows(cells, rows.names, rows.lines[owners], rows.bad)


def _merged(tallies: pd.DataFrame, key: str, first: str, facts: list[list[str]]) -> pd.DataFrame:
    """One row per key, with each fact's most common value. Rows marked `first` outvote the rest."""
    tallies = tallies.assign(votes=np.where(tallies[first], 2**32, 1) * tallies["votes"])
    merged = tallies[[key]].drop_duplicates().sort_values(key, ignore_index=True)
    for columns in facts:
        merged = merged.merge(most_common(tallies, key, columns), "left", key)
    return merged.fillna({name: "" for name in merged if merged[name].dtype == "str"})


def _categories(tallies: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """Every category that any row gives a POI, so that a sensitive one is never outvoted."""
    known = tallies[tallies["category"] != ""]
    cells = list(zip(known["category"].tolist(), known["commas"].tolist(), strict=True))
    names_in = {cell: values.category_names(*cell) for cell in set(cells)}
    names: dict[str, set[str]] = defaultdict(set)
    for poi, cell in zip(known["poi"].tolist(), cells, strict=True):
        names[poi] |= names_in[cell]
    return {poi: tuple(sorted(found)) for poi, found in names.items()}
