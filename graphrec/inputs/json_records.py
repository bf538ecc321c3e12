"""JSON Lines, a JSON array of objects, and GeoJSON in either form."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from pydantic_core import from_json

from graphrec.errors import InputError
from graphrec.inputs.delimited import MAX_LINE, OpenText, lines_of
from graphrec.inputs.roles import HOURS, simplify
from graphrec.inputs.source import BadRow, Block, Source, column_of

Record = dict[str, Any]

_BLOCK_RECORDS = 20_000  # a record may carry long text that is not used
_OSM_KINDS = ("amenity", "healthcare", "shop", "tourism", "leisure", "office", "historic", "craft")


def json_source(open_text: OpenText, name: str) -> Source:
    whole = _document(open_text, name)

    def records() -> Iterator[tuple[int, Any]]:
        for number, record in _lines(open_text, name) if whole is None else enumerate(whole, 1):
            yield number, _row(record) if isinstance(record, dict) else record

    # Writers leave out empty fields, so any record may be the first with some key.
    samples: Record = {}
    for _, record in records():
        if isinstance(record, dict) and not record.keys() <= samples.keys():
            samples = {**samples, **record}
    parents = {key.rpartition(".")[0] for key in samples}
    keys = [key for key, value in samples.items() if value is not None or key not in parents]

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        numbered = records()
        while batch := list(islice(numbered, _BLOCK_RECORDS)):
            good = {line: record for line, record in batch if isinstance(record, dict)}
            broken = [
                BadRow(line, "", str(record), "is not a JSON object")
                for line, record in batch
                if line not in good
            ]
            columns = [column_of(row.get(keys[n]) for row in good.values()) for n in positions]
            yield Block(columns, np.fromiter(good, int), broken)

    unit = "line" if whole is None else "record"
    return Source(name, keys, blocks, unit, cure=_unnesting(samples, whole))


def _document(open_text: OpenText, name: str) -> list[Any] | None:
    """The records of a file that is one JSON value. None if it has a record a line."""
    with open_text() as text:
        start = text.readline(MAX_LINE).lstrip("\ufeff")
        if _is_record(start):
            return None
        content = start + text.read()
    try:
        value = from_json(content.strip())
    except ValueError as error:
        lines = content.lstrip()[:100_000].splitlines()
        if lines[0].strip() != "{" and lines[0][0] != "[" and any(map(_is_record, lines[1:3])):
            return None
        raise InputError(
            f"{name} is not valid JSON: {error}. Export one array, or one object on each line."
        ) from error
    if isinstance(value, dict):
        return list(value["features"]) if _is_collection(value) else [value]
    return list(value)


def _lines(open_text: OpenText, name: str) -> Iterator[tuple[int, Any]]:
    with open_text() as text:
        for number, line in enumerate(lines_of(text, name), 1):
            if line := line.lstrip("\ufeff").strip():
                try:
                    yield number, from_json(line)
                except ValueError:
                    yield number, line


def _is_record(line: str) -> bool:
    with suppress(ValueError):
        return isinstance(value := from_json(line.strip()), dict) and not _is_collection(value)
    return False


def _is_collection(value: Record) -> bool:
    features = value.get("features")
    return isinstance(features, list) and (
        value.get("type") == "FeatureCollection" or any(map(_is_feature, features))
    )


def _is_feature(value: Any) -> bool:
    if not isinstance(value, dict) or "geometry" not in value:
        return False
    return "properties" in value or value.get("type") == "Feature"


def _row(record: Record) -> Record:
    if _is_feature(record):
        record = _feature(record)
    return dict(_flat(record)) if dict in map(type, record.values()) else record


def _flat(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Inner objects become columns such as `venue.id`. A table of opening hours stays whole."""
    for key, value in record.items():
        if isinstance(value, dict) and simplify(key) not in HOURS[0]:
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _feature(feature: Record) -> Record:
    """A GeoJSON feature's properties. An outline stands at the middle of its bounding box."""
    row = dict(feature["properties"]) if isinstance(feature.get("properties"), dict) else {}
    if "id" in feature and "id" not in map(simplify, row):
        row = {"id": feature["id"]} | row
    if points := list(_points(feature["geometry"])):
        lon, lat = map(_middle, zip(*points, strict=True))
        row |= {"geometry.lat": lat, "geometry.lon": lon}
    if kinds := [row[key] for key in _OSM_KINDS if row.get(key) and row[key] != "yes"]:
        row["OSM tags (amenity, shop, ...)"] = ";".join(map(str, kinds))
    return row


def _points(shape: Any) -> Iterator[list[Any]]:
    if isinstance(shape, dict):
        yield from _points(shape.get("coordinates") or shape.get("geometries"))
    elif isinstance(shape, list) and shape:
        if not isinstance(shape[0], list | dict):
            yield [*shape, None][:2]
        for part in shape:
            yield from _points(part)


def _middle(axis: tuple[Any, ...]) -> Any:
    """What is no number is left for the check of degrees to refuse."""
    try:
        return (min(map(float, axis)) + max(map(float, axis))) / 2
    except (TypeError, ValueError, OverflowError):
        return axis[0] if len(axis) == 1 else str(axis)


def _unnesting(samples: Record, whole: list[Any] | None) -> str:
    """How to take out the rows, where they seem to be a list inside the file's objects."""
    inner = {
        key: len(value) * len(value[0])
        for key, value in samples.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    key = max(inner, key=inner.__getitem__, default="")
    if inner.get(key, 0) < len(samples) or not key.replace(".", "").isidentifier():
        return ""
    opening = "" if whole is None else "[.] | flatten[] | "
    return (
        f"Its rows seem to be nested in the list {key!r}. Save that list as a file of its own, "
        f"as with: jq -c '{opening}.{key}[]' FILE > rows.json"
    )
