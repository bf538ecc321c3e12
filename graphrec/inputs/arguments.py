"""The inputs of one request: a history, a time, a position and a list of POIs."""

import re
from collections.abc import Iterable
from time import time as now

import pandas as pd
import pyarrow as pa

from graphrec.data.clock import TimeKind
from graphrec.errors import InputError
from graphrec.inputs import values
from graphrec.inputs.columns import Wanted
from graphrec.inputs.parts import Input
from graphrec.inputs.ratings import Scale
from graphrec.inputs.readers import Reader
from graphrec.inputs.rejects import Rejects
from graphrec.inputs.roles import HISTORY, ID_LISTS
from graphrec.inputs.rows import Sheet
from graphrec.inputs.source import text_of
from graphrec.inputs.spellings import ANY_ORDER, DAY_AND_MONTH, parse_time
from graphrec.inputs.times import NOT_A_TIME, from_texts

_HISTORY = Wanted(HISTORY)
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def read_history(history: Input) -> pd.DataFrame:
    """One visitor's `poi, time` rows as `poi, kind, seconds, offset, count`, by POI and time.

    A `rating` gives `liked` too. It is out of five stars, since a few ratings cannot show a scale.
    """
    if isinstance(history, pd.DataFrame) and history.shape == (0, 0):
        history = pd.DataFrame({"poi": []})
    return Reader(Rejects(), scale=Scale(0, 5)).checkins(Sheet.open_all(history, _HISTORY))


def read_time(value: object) -> tuple[TimeKind, int, int]:
    """The kind, seconds and offset of one time: text, a date, a datetime or an epoch number."""
    text = text_of(value).strip()
    if text.lower() == "now":
        return TimeKind.ZONED, int(now()), 0
    orders = (True, False) if re.match(DAY_AND_MONTH, text) else (True,)
    readings = {time for day_first in orders if (time := parse_time(text, day_first))}
    if len(readings) > 1 or re.match(ANY_ORDER, text):
        raise InputError(f"{text!r} could be day-first or month-first. Write it as 2024-03-09.")
    if readings:
        return readings.pop()
    (kind, seconds, _), _ = from_texts(pa.array([text]), day_first=True)
    if kind[0] == TimeKind.NONE:
        raise InputError(f"{text[:80]!r} {NOT_A_TIME}.")
    return TimeKind.ZONED, int(seconds[0]), 0


def read_position(value: str | Iterable[object]) -> tuple[float, float]:
    """The latitude and longitude in `"40.73,-74.0"` or a pair."""
    if isinstance(value, str):
        text = value.strip(" ()[]")
        splits = (re.split(mark, text) for mark in (";", r",\s", ",", r"\s+"))
        parts = next((parts for parts in splits if len(parts) == 2), [])
    else:
        parts = [text_of(part) for part in value] if isinstance(value, Iterable) else []
    if len(parts) != 2:
        raise InputError(f"{value!r} is not a position. Give LAT,LON, such as 40.73,-74.0.")
    return _degrees(parts[0].strip(), "lat"), _degrees(parts[1].strip(), "lon")


def _degrees(text: str, role: str) -> float:
    # Most are plain, and the reader of columns costs more than the rest of a request's checks.
    if _DECIMAL.fullmatch(text) and abs(float(text)) <= values.MOST_DEGREES[role]:
        return float(text)
    [number], [impossible], problem = values.degrees(pa.array([text]), role)
    if impossible or pd.isna(number):
        raise InputError(f"{text!r} {problem}. Give the position as LAT,LON.")
    return float(number)


def read_ids(file: Input, role: str = "poi") -> list[str]:
    """The distinct ids in a file of one a line, or in a table's `poi` or `user` column."""
    sheets = Sheet.open_all(file, Wanted(ID_LISTS[role]))
    table = Reader(Rejects()).whole(sheets, lambda rows: {role: values.ids(rows, role)})
    return list(dict.fromkeys(table[role].to_pylist()))
