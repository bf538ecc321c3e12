"""Time zones and time slots. Times are whole seconds since 1970."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.snapshot import NO_TIME, NO_VALUE
from graphrec.kernels.arrays import Floats, Ints, Texts

HOUR = 3600
DAY = 24 * HOUR
CLOCK_SKEW = 15 * 60
"""How far a writer's clock may run ahead of ours."""
MOST_AHEAD = 14 * HOUR
"""How far a wall clock anywhere is ahead of UTC."""
_EPOCH_WEEKDAY = 3  # 1970-01-01 was a Thursday


class TimeKind(IntEnum):
    """How a time was given, which decides what its `seconds` mean."""

    NONE = 0
    DATE = 1
    """Midnight of a date without a time of day, read as UTC."""
    LOCAL = 2
    """A wall-clock time without a zone, read as UTC."""
    ZONED = 3
    """An instant. `offset` holds the seconds east of UTC that it was written with."""


def zones_at(lat: Floats, lon: Floats) -> Texts:
    """The IANA time zone at each position, or empty text where the position is unknown."""
    zones = np.full(len(lat), "", dtype=object)
    known = np.flatnonzero(~np.isnan(lat + lon))
    if len(known):
        from tzfpy import get_tz

        zones[known] = [get_tz(x, y) for x, y in zip(lon[known], lat[known], strict=True)]
    return zones


def to_clock(instants: Ints, zones: Texts) -> Ints:
    """What the wall clock shows at each instant. An unknown zone is read as UTC."""
    return _per_zone(
        instants,
        zones,
        lambda times, zone: times.tz_localize("UTC").tz_convert(zone).tz_localize(None),
    )


def to_instant(clocks: Ints, zones: Texts) -> Ints:
    """The instant of each wall-clock time. A time that occurs twice means the first."""
    return _per_zone(
        clocks,
        zones,
        lambda times, zone: times.tz_localize(
            zone, ambiguous=np.ones(len(times), dtype=bool), nonexistent="shift_forward"
        ),
    )


def hour_of_week(clocks: Ints) -> Ints:
    """Hours since Monday 00:00, or `NO_VALUE` without a time of day."""
    hours = (clocks // HOUR + _EPOCH_WEEKDAY * 24) % (7 * 24)
    return np.where(clocks == NO_TIME, NO_VALUE, hours)


def is_weekend(clocks: Any) -> Any:
    """For an array of wall-clock times, or in a compiled loop for one."""
    return (clocks // DAY + _EPOCH_WEEKDAY) % 7 >= 5


def slot_codes(clocks: Ints, slot_of_hour: Ints) -> Ints:
    """The slot of each wall-clock time, or `NO_VALUE` without a time of day."""
    hours = hour_of_week(clocks)
    return np.where(hours == NO_VALUE, NO_VALUE, slot_of_hour[hours]).astype(np.int32)


def _per_zone(
    seconds: Ints, zones: Texts, convert: Callable[[pd.DatetimeIndex, str], pd.DatetimeIndex]
) -> Ints:
    converted = seconds.astype(np.int64)
    codes, names = pd.factorize(zones)
    for code, zone in enumerate(names):
        if zone:
            rows = np.flatnonzero((codes == code) & (seconds != NO_TIME))
            times = pd.DatetimeIndex(converted[rows].astype("datetime64[s]"))
            converted[rows] = convert(times, zone).as_unit("s").asi8
    return converted
