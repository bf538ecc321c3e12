"""What every format is read into: named columns, in blocks of text cells."""

import datetime
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.errors import InputError
from graphrec.kernels.arrays import Ints

BLOCK_ROWS = 250_000
NESTED = "\x1f"
"""Starts a cell that was a list or an object, and is now JSON. No id may hold it."""
_MAX_EXACT = 1e15  # a spreadsheet keeps 15 digits


class BadRow(NamedTuple):
    line: int
    column: str
    value: str
    problem: str


@dataclass(frozen=True)
class Block:
    columns: list[pa.Array]
    """Text without nulls, or timestamps."""
    lines: Ints
    broken: list[BadRow] = field(default_factory=list)
    """Rows that could not be split into cells."""


@dataclass(frozen=True)
class Source:
    name: str
    header: list[str]
    blocks: Callable[[Sequence[int]], Iterator[Block]]
    """Reads the columns at these positions, from the start each time."""
    unit: str = "line"
    has_header: bool = True
    is_typed: bool = True
    """Whether its numbers were numbers, and not text in some country's manner."""
    cure: str = ""
    """What to do about a missing column, where the format knows best."""


def text_of(value: object) -> str:
    """A cell as someone would type it. A whole number has no decimal point."""
    match value:
        case str():
            return value
        case _ if value is None or value is pd.NA or value is pd.NaT:
            return ""
        case float() | np.floating():
            if np.isnan(value):
                return ""
            if abs(float(value)) >= (2**24 if isinstance(value, np.float32) else _MAX_EXACT):
                return f"{value:.15E}"  # shows that digits are lost, so no id is made of it
            return str(int(value)) if float(value).is_integer() else str(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta() if value.days == 0:  # how databases hand over a time of day
            return text_of((datetime.datetime.min + datetime.timedelta(0, value.seconds)).time())
        case list() | tuple() | set() | np.ndarray() | dict():
            return NESTED + json.dumps(value, ensure_ascii=False, skipkeys=True, default=_for_json)
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)


def _for_json(value: object) -> object:
    return list(value) if isinstance(value, set | np.ndarray) else text_of(value)


def column_of(values: Iterable[object]) -> pa.Array:
    try:
        return pa.array([text_of(value) for value in values], pa.string())
    except UnicodeEncodeError as error:
        raise InputError(
            f"{error.object[:80]!a} is not valid Unicode. Check its source."
        ) from error


def column_of_arrow(array: pa.Array) -> pa.Array:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    kind = array.type
    if pa.types.is_timestamp(kind):
        return array
    if pa.types.is_floating(kind):
        numbers = array.to_numpy(zero_copy_only=False)
        if (np.abs(numbers) >= 2**24).any():
            return column_of(numbers)
        array = pc.if_else(np.isnan(numbers), None, array)
    elif not (pa.types.is_integer(kind) or kind in (pa.string(), pa.large_string(), pa.date32())):
        return column_of(array.to_pylist())
    return array.cast(pa.string()).fill_null("")


def column_of_series(series: pd.Series) -> pa.Array:
    if isinstance(series.dtype, pd.CategoricalDtype | pd.PeriodDtype | pd.SparseDtype):
        series = series.astype(object)
    if series.dtype == object or series.dtype.kind == "c":
        return column_of(series.tolist())
    return column_of_arrow(pa.array(series.array, from_pandas=True))


def frame_source(frame: pd.DataFrame, name: str) -> Source:
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    if levels:
        frame = frame.reset_index(levels)

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        series = [column for _, column in frame.items()]
        for start in range(0, len(frame), BLOCK_ROWS):
            end = min(start + BLOCK_ROWS, len(frame))
            whole = end - start == len(frame)
            parts = [series[n] if whole else series[n].iloc[start:end] for n in positions]
            yield Block([column_of_series(part) for part in parts], np.arange(start, end) + 1)

    return Source(name, [str(label) for label in frame.columns], blocks, "row")
