"""Cypher expressions for times, however a graph stores them.

`temporal` turns a stored value into a date, a local or a zoned time. The others take a variable
that holds its result.
"""

from datetime import UTC, datetime, timedelta

import numpy as np

from graphrec.data.clock import CLOCK_SKEW, MOST_AHEAD, TimeKind
from graphrec.db.client.literals import literal
from graphrec.inputs.tables import EPOCH_UNITS
from graphrec.kernels.arrays import Ints

_KINDS, _OFFSETS = 4, 2**18
_SECOND = _KINDS * _OFFSETS
_UTC = _KINDS * _OFFSETS // 2


def temporal(value: str) -> str:
    """A temporal value as it is, ISO text or 20240131 parsed, or an epoch in any usual unit."""
    text = f"trim({value})"
    clock = f"replace(replace(substring({text}, 11), ' ', ''), 'UTC', 'Z')"
    iso = f"left({text}, 10) + 'T' + {clock}"
    number = f"toFloat({value})"
    unit = f"1000 ^ size([limit IN {literal(EPOCH_UNITS)} WHERE abs({number}) >= limit])"
    return f"""CASE
    WHEN {value} IS :: LOCAL DATETIME | ZONED DATETIME | DATE THEN {value}
    WHEN {value} IS :: INTEGER AND 19000101 <= {value} <= 21001231 THEN date(toString({value}))
    WHEN {value} IS :: INTEGER | FLOAT OR {value} =~ '[0-9.]{{9,}}'
      THEN datetime({{epochSeconds: toInteger({number} / {unit}), timezone: 'Z'}})
    WHEN {text} IN ['', 'NULL'] THEN null
    WHEN size({text}) <= 10 THEN date({text})
    WHEN {clock} =~ '.*[-+Z\\\\[].*' THEN datetime({iso})
    ELSE localdatetime({iso})
  END"""


def is_midnight(time: str) -> str:
    """For a time with a time of day, on its own clock."""
    return f"{time}.hour + {time}.minute + {time}.second = 0"


def unpadded(time: str) -> str:
    """An expression's time, or its date where that was padded to midnight."""
    padded = f"CASE WHEN {is_midnight('it')} THEN date(it) ELSE it END"
    return f"[it IN [{time}] | CASE WHEN it IS :: DATE THEN it ELSE {padded} END][0]"


def unless_long_past(value: str, test: str) -> str:
    """A test that a stored time passes by itself, and far sooner, if it is some days old."""
    day = (datetime.now(UTC) - timedelta(days=2)).date()
    past = f"{value} <= localdatetime('{day}T00:00')", f"{value} <= datetime('{day}T00:00Z')"
    return f"CASE WHEN {past[0]} THEN true WHEN {past[1]} THEN true ELSE {test} END"


def has_passed(time: str, zone: str = "null") -> str:
    """As `make_visits` judges it. Without the place's `zone`, a local time gets the latest one."""
    latest = f"datetime() + duration({{seconds: {CLOCK_SKEW}}})"
    ahead = f"'+{MOST_AHEAD // 3600}:00'"
    zone = ahead if zone == "null" else f"coalesce({zone}, {ahead})"
    there = f"datetime({{datetime: {latest}, timezone: {zone}}})"
    surely = "localdatetime({timezone: '-12:00'})"  # spares nearly every visit its zone
    return (
        f"CASE WHEN {time} IS NULL OR {time} <= {surely} THEN true "
        f"WHEN {time} IS :: ZONED DATETIME THEN {time} <= {latest} "
        f"WHEN {time} IS :: DATE THEN {time} <= date({there}) "
        f"ELSE {time} <= localdatetime({there}) END"
    )


def kind(time: str) -> str:
    """The number of the time's `TimeKind`."""
    return (
        f"CASE WHEN {time} IS NULL THEN {TimeKind.NONE:d} "
        f"WHEN {time} IS :: LOCAL DATETIME THEN {TimeKind.LOCAL:d} "
        f"WHEN {time} IS :: DATE THEN {TimeKind.DATE:d} ELSE {TimeKind.ZONED:d} END"
    )


def seconds(time: str) -> str:
    """Seconds since 1970, where a time without a zone is read as UTC. No time is 0."""
    return (
        f"CASE WHEN {time} IS NULL THEN 0 "
        f"WHEN {time} IS :: ZONED DATETIME THEN {time}.epochSeconds "
        f"ELSE duration.inSeconds(localdatetime('1970-01-01T00:00'), {time}).seconds END"
    )


def offset(time: str) -> str:
    """Seconds east of UTC, or 0 without a zone."""
    return f"CASE WHEN {time} IS :: ZONED DATETIME NOT NULL THEN {time}.offsetSeconds ELSE 0 END"


def packed(time: str) -> str:
    """`kind`, `seconds` and `offset` in one integer, which a large read gets much sooner."""
    local = f"duration.inSeconds(localdatetime('1970-01-01T00:00'), {time}).seconds * {_SECOND}"
    zoned = f"{time}.epochSeconds * {_SECOND} + {time}.offsetSeconds * {_KINDS}"
    return (
        f"CASE WHEN {time} IS NULL THEN {_UTC + TimeKind.NONE} "
        f"WHEN {time} IS :: LOCAL DATETIME THEN {local} + {_UTC + TimeKind.LOCAL} "
        f"WHEN {time} IS :: DATE THEN {local} + {_UTC + TimeKind.DATE} "
        f"ELSE {zoned} + {_UTC + TimeKind.ZONED} END"
    )


def unpacked(times: Ints) -> dict[str, Ints]:
    whole_seconds, rest = np.divmod(np.asarray(times, dtype=np.int64), _SECOND)
    offsets, kinds = np.divmod(rest.astype(np.int32) - _UTC, _KINDS)
    return {"kind": kinds.astype(np.int8), "seconds": whole_seconds, "offset": offsets}


def wall_clock(time: str, zone: str) -> str:
    """The time as the clock in `zone` showed it, or null without a time of day.

    Where `zone` is null, a zoned time keeps its own offset.
    """
    return (
        f"CASE WHEN {time} IS :: LOCAL DATETIME THEN {time} WHEN {time} IS :: DATE THEN null "
        f"ELSE datetime({{epochSeconds: {time}.epochSeconds, "
        f"timezone: coalesce({zone}, {time}.offset)}}) END"
    )


def hour_of_week(clock: str) -> str:
    """Hours from Monday 00:00 to a `wall_clock`."""
    return f"24 * ({clock}.dayOfWeek - 1) + {clock}.hour"
