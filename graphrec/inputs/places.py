"""Gather what the inputs of one load say about each place."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from graphrec.inputs import values
from graphrec.inputs.attributes import hours_text, typed
from graphrec.inputs.categories import Separators
from graphrec.inputs.columns import ATTRIBUTE
from graphrec.inputs.repeats import merged, tally
from graphrec.inputs.rows import Records, Sheet

PLACE_ROLES = {"name", "lat", "point", "category"}


def place_columns(rows: Records) -> dict[str, Any]:
    lat, lon = values.coordinates(rows)
    labels = {role: values.labels(rows, role) for role in ("name", "category")}
    details = {role: values.details(rows, role) for role in _details(rows.sheet)}
    return {"lat": lat, "lon": lon} | labels | details


@dataclass
class PlaceRecords:
    separators: Separators = field(default_factory=Separators)
    _tallies: list[pa.Table] = field(default_factory=list)
    _details: dict[str, Sheet] = field(default_factory=dict)
    """The sheet that the hours, and each attribute, came from."""

    def add(self, table: pa.Table, sheet: Sheet) -> None:
        self._details |= dict.fromkeys(_details(sheet), sheet)
        places = tally(table.select(["poi", "name", "lat", "lon", "category", *_details(sheet)]))
        origin = {"listed": sheet.kind == "pois", "column": sheet.names.get("category", "")}
        for name, value in origin.items():
            places = places.append_column(name, pa.repeat(value, len(places)))
        self._tallies.append(places)

    def table(self, readings: list[str]) -> pd.DataFrame | None:
        """One row per POI. What the POI file says comes before what the check-ins say."""
        if not self._tallies:
            return None
        tallies = pa.concat_tables(self._tallies, promote_options="default").to_pandas()
        facts = [["name"], ["lat", "lon"], *([role] for role in self._details)]
        pois = merged(tallies, "poi", "listed", facts)
        pois["name"] = pd.array([unicodedata.normalize("NFC", n) for n in pois["name"]], "str")
        categories = self._categories(tallies)
        pois["categories"] = pd.Series([categories.get(p, ()) for p in pois["poi"]], dtype=object)
        if tallies["column"].ne("").any():
            readings.append(self._summary(Counter(pois["categories"].explode().dropna())))
        for role, sheet in self._details.items():
            cells, name = pois.pop(role).tolist(), role.removeprefix(ATTRIBUTE)
            if role == "hours":
                texts = {cell: hours_text(cell) for cell in set(cells)}
                pois[role] = pd.array([texts[cell] for cell in cells], "str")
                continue
            value_of, kind = typed(set(cells) - {""}, sheet.names[role], sheet.source.is_typed)
            pois[name] = pd.Series([value_of.get(cell) for cell in cells], dtype=object)
            readings.append(f"Attribute {name!r}: {kind}, at {pois[name].count():,} of the places.")
        return pois

    def _categories(self, tallies: pd.DataFrame) -> dict[str, tuple[str, ...]]:
        """Every category that any row gives a POI, so that a sensitive one is never outvoted."""
        names: dict[str, set[str]] = defaultdict(set)
        for column, rows in tallies[tallies["category"] != ""].groupby("column"):
            cells = rows["category"].tolist()
            names_in = self.separators.names(set(cells), str(column))
            for poi, cell in zip(rows["poi"].tolist(), cells, strict=True):
                names[poi] |= names_in[cell]
        return {poi: tuple(sorted(found)) for poi, found in names.items()}

    def _summary(self, places_in: Counter[str]) -> str:
        commonest = sorted(places_in.items(), key=lambda pair: (-pair[1], pair[0]))[:5]
        line = f"Categories: {len(places_in):,}."
        if commonest:
            line += f" The commonest: {', '.join(f'{name!r} ({n:,})' for name, n in commonest)}."
        if not self.separators.between and (whole := [name for name in places_in if "," in name]):
            line += f" If {min(whole)!r} is several, pass --category-separator ','."
        return line


def _details(sheet: Sheet) -> list[str]:
    return [role for role in sheet.positions if role == "hours" or role.startswith(ATTRIBUTE)]
