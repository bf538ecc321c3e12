"""Which places are open at a time, by their own clocks."""

import logging
import re
import time
from datetime import datetime, timedelta
from functools import lru_cache, partial

import numpy as np
import pandas as pd
from opening_hours import OpeningHours, validate

from graphrec.data.clock import TimeKind, to_clock
from graphrec.data.snapshot import Places
from graphrec.errors import InputError
from graphrec.inputs import read_time
from graphrec.kernels.arrays import Bools, Ints, Texts
from graphrec.pipeline.request import Time

log = logging.getLogger("graphrec")

_EPOCH = datetime(1970, 1, 1)
_NEEDS_POSITION = re.compile("PH|SH|sunrise|sunset|dawn|dusk")
_KEPT_MINUTES = 16


class OpeningTimes:
    """Places with the same hours in the same zone share one timetable."""

    def __init__(self, places: Places) -> None:
        texts = np.asarray(places.hours)
        # The sun and the holidays depend on where a place is, to within a tenth of a degree.
        local = np.array([bool(_NEEDS_POSITION.search(it)) for it in texts], dtype=bool)
        lat, lon = (np.nan_to_num(it).round(1) * local for it in (places.lat, places.lon))
        keys = pd.MultiIndex.from_arrays([texts, np.asarray(places.zone), lat, lon])
        which, distinct = keys.factorize()
        self._which: Ints = which
        self._timetables = [_parsed(hours, (y, x)) for hours, _, y, x in distinct]
        zones = np.array([zone for _, zone, _, _ in distinct], dtype=object)
        self._in_minute = lru_cache(_KEPT_MINUTES)(partial(_open, self._timetables, zones))
        known = np.array([it is not None for it in self._timetables])[self._which]
        if len(unread := texts[~known & (texts != "")]):
            log.warning(
                "%d places never count as open, since their hours are not in OpenStreetMap's "
                "syntax. One is %r.",
                len(unread),
                unread[0][:80],
            )

    def open_at(self, at: Time | None) -> Bools:
        """A time without a zone is each place's own. Unknown hours do not count as open."""
        if not any(self._timetables):
            raise InputError(
                "No place has opening hours in OpenStreetMap's syntax, which `open` needs. Name "
                "their property as `hours` under [poi] in graphrec.toml, or load an `hours` column."
            )
        kind, seconds, offset = (TimeKind.ZONED, time.time(), 0) if at is None else read_time(at)
        if kind == TimeKind.DATE:
            raise InputError(f"`open` needs a time of day, and `at` is only the date {at}.")
        is_open = self._in_minute(int(seconds // 60), offset if kind == TimeKind.ZONED else None)
        return is_open[self._which]


def _open(
    timetables: list[OpeningHours | None], zones: Texts, minute: int, offset: int | None
) -> Bools:
    """Without an offset the minute is a local one. With one, that serves for unknown zones."""
    clocks = np.full(len(zones), 60 * minute)
    if offset is not None:
        clocks = to_clock(clocks, zones) + np.where(zones == "", offset, 0)
    times = {clock: _EPOCH + timedelta(seconds=clock) for clock in set(clocks.tolist())}
    pairs = zip(timetables, clocks.tolist(), strict=True)
    return np.array([it is not None and it.is_open(times[clock]) for it, clock in pairs])


def _parsed(hours: str, position: tuple[float, float]) -> OpeningHours | None:
    if not (hours and validate(hours)):
        return None
    return OpeningHours(hours, coords=position if any(position) else None)
