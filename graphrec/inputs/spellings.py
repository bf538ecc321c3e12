"""The ways that people write one date or time."""

import datetime
import re
from functools import lru_cache

from graphrec.data.clock import TimeKind

FIRST_YEAR, LAST_YEAR = 1900, 2199
DAY_AND_MONTH = r"^(?:[A-Za-z]+,? )?(?P<first>\d\d?)[./-] ?(?P<second>\d\d?)[./-] ?\d\d"
"""The start of a date that may be day-first or month-first."""
ANY_ORDER = r"^\d\d-\d\d-\d\d(\D|$)"
"""The start of a date that may also be year-first."""

_MONTH_NAMES = "january february march april may june july august september october november"
_MONTHS = {
    name[:length]: number
    for number, name in enumerate([*_MONTH_NAMES.split(), "december"], 1)
    for length in (3, 4, 9)
}
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[t _-]?(\d\d)(\d\d)(\d\d)?(\D.*)?)?")
_HOUR_ALONE = re.compile(r"(?<=^\d{4}-\d\d-\d\d[ t])\d\d?$|(?<=\s)\d\d?(?= ?[ap]\.?m)")
_DOTTED_CLOCK = re.compile(r"(?<=\d{4} )(\d\d?)[.h](\d\d)(?:\.(\d\d))?$")
_CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?(?!\d)"
    r" ?(?:(?P<half>[ap])\.? ?m\b\.?)?"
    rf" ?(?:(?P<zone>{'|'.join(_ZONE_HOURS)})(?![a-z]))?"
    r" ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?(?!\d)(?: utc| ?\[.*\]| \(.*\))?)?"
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|at|of)\b"
    r"|(?<=\d)(?:st|nd|rd|th|t)\b|[年月日,./_-]"
)
_EPOCH = datetime.datetime(1970, 1, 1)


@lru_cache(maxsize=1 << 16)
def parse_time(text: str, day_first: bool) -> tuple[TimeKind, int, int] | None:
    """The kind, seconds and offset of a time, or None if it is not one."""
    if len(text) > 100:
        return None
    text = " ".join(text.lower().replace("\N{MINUS SIGN}", "-").split())
    if compact := _COMPACT.fullmatch(text):
        year, month, day, hour, minute, second, zone = compact.groups("")
        text = f"{year}-{month}-{day}" + (hour and f" {hour}:{minute}:{second or '00'}{zone}")
    text = _HOUR_ALONE.sub(r"\g<0>:00", text)
    text = _DOTTED_CLOCK.sub(lambda found: ":".join(found.groups("00")), text)
    try:
        clock = _CLOCK.search(text)
        if clock is None:
            return TimeKind.DATE, _midnight(text, day_first), 0
        seconds = _midnight(f"{text[: clock.start()]} {text[clock.end() :]}", day_first)
        seconds += _time_of_day(clock)
        if not (clock["zone"] or clock["sign"]):
            return TimeKind.LOCAL, seconds, 0
        offset = _offset(clock)
    except ValueError:
        return None
    return TimeKind.ZONED, seconds - offset, offset


def _midnight(text: str, day_first: bool) -> int:
    parts = re.findall(r"\d+|[^\s\d]+", _FILLER.sub(" ", text))
    if named := [part for part in parts if part in _MONTHS]:
        month = str(_MONTHS[named[0]])
        parts.remove(named[0])
        day, year = sorted(parts, key=lambda part: len(part) == 4)
    elif len(parts) == 3 and len(parts[0]) == 4:
        year, month, day = parts
    elif re.match(DAY_AND_MONTH, text):
        day, month, year = parts
        if not day_first:
            day, month = month, day
    else:
        raise ValueError(text)
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    if not FIRST_YEAR <= int(year) <= LAST_YEAR or len(day) > 2 or len(month) > 2:
        raise ValueError(text)
    return int((datetime.datetime(int(year), int(month), int(day)) - _EPOCH).total_seconds())


def _time_of_day(clock: re.Match[str]) -> int:
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if hour > (12 if clock["half"] else 23) or minute > 59 or second > 60:
        raise ValueError(clock[0])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    return hour * 3600 + minute * 60 + second


def _offset(clock: re.Match[str]) -> int:
    if not clock["sign"]:
        return _ZONE_HOURS[clock["zone"]] * 3600
    offset = int(clock["hours"]) * 3600 + int(clock["minutes"] or 0) * 60
    if offset > 18 * 3600:
        raise ValueError(clock[0])
    return -offset if clock["sign"] == "-" else offset
