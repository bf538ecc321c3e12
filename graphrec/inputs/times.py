"""Read a column of times, in any mix of spellings."""

import datetime
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.data.clock import DAY, TimeKind
from graphrec.errors import InputError
from graphrec.inputs.rows import Records, Sheet, flags, is_nothing, matches
from graphrec.inputs.spellings import ANY_ORDER, DAY_AND_MONTH, FIRST_YEAR, LAST_YEAR, parse_time
from graphrec.inputs.tables import EPOCH_UNITS
from graphrec.kernels.arrays import Bools, Ints

NOT_A_TIME = "is not a date or time such as 2024-03-09 18:30, nor epoch seconds or milliseconds"

_EARLIEST, _LATEST = (
    datetime.datetime(year, 1, 1, tzinfo=datetime.UTC).timestamp()
    for year in (FIRST_YEAR, LAST_YEAR + 1)
)
# Seconds, milli-, micro- or nanoseconds. Twelve digits from 19 or 20 are a date and a time.
_EPOCH = r"^(\d{9,10}|[3-9]\d{11}|\d{13}|\d{15,16}|\d{18,19})(\.\d+)?$|^\d\.\d{9,}[eE]\+?\d+$"
_MINUTES = r"^(?P<before>[^:]*\d):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?"
_MINUTES += r"(?P<after>$|[^\d:].*)"
_TIME_OF_DAY = r"^(\d\d?([:.]\d\d\D.*|[:.]\d\d|\s?[aApP].*)?)?$"
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Times(NamedTuple):
    kind: Ints
    seconds: Ints
    offset: Ints


@dataclass
class TimeReader:
    """Reads the times of one input, whose dates all put the day in the same place."""

    sheets: list[Sheet]
    day_first: bool | None = None
    utc: bool = False
    """Whether times without a zone are UTC."""
    had_no_zone: bool = False

    def read(self, rows: Records) -> Times:
        role = time_role(rows)
        if role not in rows.cells:
            return _no_times(len(rows))
        cells = self._cells(rows)
        if cells.type != pa.string():
            times = _from_timestamps(cells)
            bad = np.zeros(len(rows), bool)
        elif uniform := _from_uniform_iso(cells):
            times, bad = uniform, np.zeros(len(rows), bool)
        else:
            if self.day_first is None and matches(cells, DAY_AND_MONTH).any():
                self.day_first = self._survey_dates()
            times, bad = from_texts(cells, bool(self.day_first))
        bad |= (times.seconds < _EARLIEST) | (times.seconds >= _LATEST)
        if bad.any():
            shown = replace(rows, cells={role: cells})
            serial = matches(shown.text(role), r"^[34]\d{4}([.,]\d+)?$")
            shown.refuse(role, serial, "may be a spreadsheet's day number: format it as a date")
            shown.refuse(role, bad, NOT_A_TIME)
        local = times.kind == TimeKind.LOCAL
        self.had_no_zone |= bool(local.any())
        if self.utc or _says_utc(rows.sheet.names[role]):
            times.kind[local] = TimeKind.ZONED
        return times

    def _cells(self, rows: Records) -> pa.Array:
        """The time column, joined to the date column where it holds only the time of day."""
        if not {"time", "date"} <= rows.cells.keys():
            return rows.cells[time_role(rows)]
        clocks = rows.text("time")
        clocks = pc.if_else(is_nothing(clocks), "", clocks)
        partial = matches(clocks, _TIME_OF_DAY) & ~matches(clocks, DAY_AND_MONTH + r"\d\d")
        wanted, names = rows.sheet.wanted, rows.sheet.names
        is_settled = "time" in wanted.chosen or names["date"].lower() in ("day", "invoicedate")
        if not (partial.all() or is_settled or names["date"] in wanted.constants):
            raise InputError(
                f"{rows.sheet.source.name}: the time could be {names['time']!r} or "
                f"{names['date']!r}. Choose with --column time=NAME."
            )
        dates = pc.replace_substring_regex(rows.text("date"), r"[T ]00:00:00(\.0+)?$", "")
        joined = pc.utf8_trim(pc.binary_join_element_wise(dates, clocks, " "), " ")
        return pc.if_else(partial, joined, clocks)

    def _survey_dates(self) -> bool:
        """Whether the day comes first, as some date of the input must show."""
        examples: dict[str, str] = {}
        for rows in (rows for sheet in self.sheets for rows in sheet.rows()):
            source, column = rows.sheet.source, rows.sheet.names.get(time_role(rows))
            if column is None or (texts := self._cells(rows)).type != pa.string():
                continue
            first, second = _day_and_month(texts)
            for order, shown in (
                ("day", (first > 12) & (first <= 31) & (second <= 12)),
                ("month", (second > 12) & (second <= 31) & (first <= 12)),
                ("any", matches(texts, ANY_ORDER)),
                ("either", (first != second) & (first <= 12) & (second <= 12)),
            ):
                if shown.any():
                    row = int(shown.argmax())
                    where = f"{source.name}, {source.unit} {rows.lines[row]}, column {column!r}"
                    examples.setdefault(order, f"{where}: {texts[row].as_py()[:40]!r}")
        if "any" in examples:
            problem = f"{examples['any']} could be year-first, which needs a four-digit year"
        elif "day" in examples and "month" in examples:
            problem = f"{examples['day']} is day-first, but {examples['month']} is month-first"
        elif list(examples) == ["either"]:
            problem = f"{examples['either']} could be day-first or month-first"
        else:
            return "day" in examples
        is_loaded = self.sheets[0].kind != "history"
        cure = "Pass --day-first or --month-first" if is_loaded else "Write the year first"
        raise InputError(f"{problem}. {cure}.")


def time_role(rows: Records) -> str:
    return "time" if "time" in rows.cells else "date"


def _says_utc(column: str) -> bool:
    """As `utcTimestamp` does, but neither `outcome_time` nor `Time (UTC+2)`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower()
    glued = "(?:date|time|stamp|ts|created)*"
    return bool(re.search(rf"(?<![a-z]){glued}utc{glued}(?![a-z]| ?[+-] ?0*[1-9])", words))


def _day_and_month(texts: pa.Array) -> tuple[Ints, Ints]:
    """The first two numbers of dates such as 3/4/2012, and zeros for other text."""
    found = pc.extract_regex(texts, DAY_AND_MONTH)
    return _integers(found, "first"), _integers(found, "second")


def from_texts(texts: pa.Array, day_first: bool) -> tuple[Times, Bools]:
    """The times, and where the text is not one."""
    times = _no_times(len(texts))
    nothing, epoch = is_nothing(texts), matches(texts, _EPOCH)
    if epoch.any():
        numbers = texts.filter(epoch).cast(pa.float64()).to_numpy()
        unit = 1000.0 ** np.searchsorted(EPOCH_UNITS, numbers)
        seconds = np.floor(numbers / unit + 1e-6)
        plausible = seconds < time.time() + 366 * DAY  # else digits such as 2014120602
        times.kind[epoch] = np.where(plausible, TimeKind.ZONED, TimeKind.NONE)
        times.seconds[epoch] = np.where(plausible, seconds, 0)
    if (spelt := ~nothing & ~epoch).any():
        for column, values in zip(times, _from_spelt(texts.filter(spelt), day_first), strict=True):
            column[spelt] = values
    return times, (times.kind == TimeKind.NONE) & ~nothing


def are_padded_dates(kind: Ints, seconds: Ints, offset: Ints) -> bool:
    """Whether the times are all at midnight, as when a program has added 00:00 to bare dates."""
    timed = kind >= TimeKind.LOCAL
    # An instant falls on midnight in some zone or other, so more of them must agree.
    fewest = 20 if (kind == TimeKind.ZONED).any() else 2
    return bool(timed.sum() >= fewest and not ((seconds + offset) % DAY).any())


def _no_times(count: int) -> Times:
    return Times(np.zeros(count, np.int8), np.zeros(count, np.int64), np.zeros(count, np.int32))


def _from_timestamps(stamps: pa.Array) -> Times:
    def seconds_of(stamps: pa.Array) -> Ints:
        ticks: Ints = stamps.cast(pa.int64()).fill_null(0).to_numpy()
        return ticks // _PER_SECOND[stamps.type.unit]

    times = _no_times(len(stamps))
    times.kind[flags(stamps.is_valid())] = TimeKind.ZONED if stamps.type.tz else TimeKind.LOCAL
    times.seconds[:] = seconds_of(stamps)
    if stamps.type.tz not in (None, "UTC"):  # by pandas, as Arrow stops daylight saving in 2037
        clocks = stamps.to_pandas().dt.tz_localize(None)
        times.offset[:] = seconds_of(pa.array(clocks)) - times.seconds
    return times


def _from_uniform_iso(texts: pa.Array) -> Times | None:
    """The usual case, at Arrow's speed: all like 2012-04-03T18:00:09, or all with a Z."""
    lengths = pc.binary_length(texts).to_numpy()
    with suppress(pa.ArrowInvalid):
        if (lengths == 19).all():
            return _from_timestamps(texts.cast(pa.timestamp("s")))
        if (lengths == 20).all() and flags(pc.ends_with(texts, "Z")).all():
            return _from_timestamps(texts.cast(pa.timestamp("s", "UTC")))
    return None


def _from_spelt(texts: pa.Array, day_first: bool) -> Times:
    """With their minutes and seconds set aside, even millions of times have few distinct texts."""
    found = pc.extract_regex(texts, _MINUTES)
    before, after = (pc.struct_field(found, name) for name in ("before", "after"))
    hours = pc.coalesce(pc.binary_join_element_wise(before, after, ":00:00"), texts)
    encoded = hours.dictionary_encode()
    parsed = [parse_time(text, day_first) or (0, 0, 0) for text in encoded.dictionary.to_pylist()]
    kind, seconds, offset = np.array(parsed, np.int64)[encoded.indices.to_numpy()].T
    seconds += _integers(found, "minute") * 60 + _integers(found, "second")
    return Times(kind, seconds, offset)


def _integers(found: pa.Array, group: str) -> Ints:
    digits = pc.utf8_lpad(pc.struct_field(found, group).fill_null(""), 1, "0")
    return np.asarray(digits.cast(pa.int64()))
