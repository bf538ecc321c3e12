"""Here and now: where the user is, what hour it is, and what they tend to do then."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from graphrec.data.clock import DAY, HOUR, hour_of_week, is_weekend
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import ACTIVE, BUSY, NEAR, NEXT
from graphrec.data.snapshot import NO_TIME, NO_VALUE
from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.kernels.rows import Rows, scratch
from graphrec.signals.network import Network, inverse_power, scaled
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal
from graphrec.signals.statistics import smoothed, tally

LONGEST_MEMORY = 2000
"""Repeat visits are looked for in this many of a user's latest visits."""
_UNKNOWN_GAP_HOURS = 12.0
_GIVEN_POSITION_HOURS = 0.5
_NEAREST = 300
_AROUND = np.eye(24) + 0.5 * (np.roll(np.eye(24), 1, axis=0) + np.roll(np.eye(24), -1, axis=0))
_HOUR_BLUR = (np.kron([[1, 0.1], [0.1, 1]], _AROUND) / 2.2).astype(np.float32)
"""A visit counts half for the hours beside its own, and a tenth on the other kind of day."""


def hours_since_last(query: Query) -> Floats:
    known = (query.context.instant != NO_TIME) & (query.last_instant != NO_TIME)
    return np.where(known, (query.context.instant - query.last_instant) / HOUR, _UNKNOWN_GAP_HOURS)


@dataclass(frozen=True, eq=False)
class TimeGap(Signal):
    """The time since the last check-in, which tells how much that check-in still matters."""

    tag = "time_gap"
    label = "time gap"
    needs = (NEXT,)
    topic = "popular"
    per_user = True

    def features(self, query: Query, candidates: Rows) -> Floats:
        hours = np.minimum(hours_since_last(query), 30 * 24)
        placed = ~np.isnan(query.context.position[:, 0])
        columns = np.array([hours, 1 / (1 + hours), hours < 0.1, placed], dtype=np.float32)
        return np.repeat(columns, candidates.lengths, axis=1)


@dataclass(frozen=True, eq=False)
class Distance(Signal):
    """How far a candidate is from the given position, or else from the last check-in."""

    tag = "distance"
    label = "distance from here"
    needs = (NEAR,)
    topic = "here"

    points: Floats
    appeal: Floats

    @classmethod
    def fit(cls, network: Network) -> "Distance":
        return cls(network.points, np.sqrt(network.visitors + 1).astype(np.float32))

    def features(self, query: Query, candidates: Rows) -> Floats:
        here, owners = position_of(query, self.points), candidates.owners
        km = np.linalg.norm(self.points[candidates.columns] - here[owners], axis=1)
        km[np.isnan(km)] = np.inf
        given = ~np.isnan(query.context.position[:, 0])
        hours = np.where(given, _GIVEN_POSITION_HOURS, hours_since_last(query))[owners]
        reach = 0.1 + np.minimum(hours, 24)
        return np.array(
            [
                1 / (1 + km / 0.5),
                1 / (1 + (km / 0.1) ** 2),
                1 / (1 + (km / 3) ** 2),
                1 / (1 + (km / reach) ** 2),
                1 / (1 + (km / 0.3) ** 2) / (1 + hours),
            ]
        )

    def propose(self, query: Query, limit: int, allowed: Bools) -> Rows:
        """The allowed POIs among the nearest, with the close and the popular first."""
        here = position_of(query, self.points)
        users = np.flatnonzero(~np.isnan(here[:, 0]))
        tree, located = self._index
        km, found = tree.query(here[users], k=np.arange(1, min(_NEAREST, len(located)) + 1))
        pois = located[found.ravel()]
        votes = self.appeal[pois] / (1 + km.ravel() / 0.2)
        rows = Rows.grouped(np.repeat(users, found.shape[1]), pois, votes, len(query))
        return rows.where(allowed[pois])

    @cached_property
    def _index(self) -> tuple[Any, Ints]:
        from scipy.spatial import KDTree

        located = np.flatnonzero(~np.isnan(self.points[:, 0]))
        return KDTree(self.points[located]), located


def position_of(query: Query, points: Floats) -> Floats:
    """[users, 3]: the given position, or else that of the last check-in, or else NaN."""
    last = np.where((query.last_poi == UNKNOWN)[:, None], np.nan, points[query.last_poi])
    return np.where(np.isnan(query.context.position), last, query.context.position)


def day_hours(clocks: Ints) -> Ints:
    """0 to 23 on weekdays and 24 to 47 at weekends, or `NO_VALUE`."""
    hours = hour_of_week(clocks)
    return np.where(hours == NO_VALUE, NO_VALUE, hours % 24 + 24 * is_weekend(clocks))


@dataclass(frozen=True, eq=False)
class HourLift(Signal):
    """How much busier than others a POI and its category are at this hour."""

    tag = "hour_lift"
    label = "busy at this hour"
    needs = (ACTIVE, BUSY)
    topic = "hour"

    lifts: Floats
    """[2, POIs, 49], by `day_hours`. The last column, all ones, serves an unknown hour."""

    @classmethod
    def fit(cls, network: Network) -> "HourLift":
        visits, categories = network.snapshot.visits, network.categories
        busy = tally(visits.poi, day_hours(visits.clock), (len(network.snapshot.pois), 48))
        busy = busy @ _HOUR_BLUR
        usual = (busy.sum(axis=0) + 1) / (busy.sum() + 48)
        mean = scaled(categories, inverse_power(categories.sum(axis=1), 1))
        kind = smoothed(mean @ smoothed(categories.T @ busy, usual, 20), usual, 1e-3)
        lifts = np.ones((2, len(busy), 49), dtype=np.float16)
        for lift, shares in zip(lifts, (smoothed(busy, kind, 10), kind), strict=True):
            np.minimum(np.divide(shares, usual, out=shares), 100, out=lift[:, :48])
        return cls(lifts)

    def features(self, query: Query, candidates: Rows) -> Floats:
        hours = day_hours(query.context.clock)[candidates.owners]
        return self.lifts[:, candidates.columns, hours]


@dataclass(frozen=True, eq=False)
class RepeatVisits(Signal):
    """The user's own visits to a candidate: how lately, at what hours, and after which place."""

    tag = "repeat_visits"
    label = "repeat visits"
    topic = "habit"

    def features(self, query: Query, candidates: Rows) -> Floats:
        query = query.visited
        visits = query.visits
        now = query.last_instant + (hours_since_last(query) * HOUR).astype(np.int64)
        liked = query.interactions.holding(visits.weight * visits.liked)
        slots = scratch(len(query.world.pois), np.int32)
        clock = query.context.clock
        return _repeat_visits(liked, visits.instant, visits.clock, now, clock, candidates, slots)


@kernel
def _repeat_visits(
    visits: Rows,
    instants: Ints,
    clocks: Ints,
    now: Ints,
    now_clock: Ints,
    candidates: Rows,
    slots: Ints,
) -> Floats:
    found = np.zeros((13, len(candidates.columns)), dtype=np.float32)
    for user in range(len(now)):
        rows = range(candidates.starts[user], candidates.starts[user + 1])
        for row in rows:
            slots[candidates.columns[row]] = row + 1
        stop = visits.starts[user + 1]
        start = max(visits.starts[user], stop - LONGEST_MEMORY)
        for visit in range(start, stop):
            row, weight = slots[visits.columns[visit]] - 1, visits.values[visit]
            if row < 0:
                continue
            found[0, row] += weight
            if instants[visit] == NO_TIME:
                continue
            days = (now[user] - instants[visit]) / DAY
            lately = 1 / (1 + days / 20)
            found[1, row] += weight * lately**2
            found[2, row] += weight / (1 + days / 2) ** 2
            found[3, row] = 1 / (0.02 + days)
            found[4, row] += days < 0.5
            found[5, row] += weight / (stop - visit)
            found[6, row] = visit == stop - 1
            follows = visit > start and visits.columns[visit - 1] == visits.columns[stop - 1]
            follows = follows and instants[visit - 1] != NO_TIME
            if follows:
                pause = 600 + instants[visit] - instants[visit - 1]
                ratio = pause / (600 + now[user] - instants[stop - 1])
                found[7, row] += lately
                found[8, row] += lately * min(ratio, 1 / ratio)
            if clocks[visit] != NO_TIME and now_clock[user] != NO_TIME:
                apart = now_clock[user] - clocks[visit]
                hours = abs((apart + DAY // 2) % DAY - DAY // 2) / HOUR
                same_hour = weight * lately / (1 + (hours / 1.5) ** 2) ** 2
                same_kind = _is_weekend(clocks[visit]) == _is_weekend(now_clock[user])
                found[9, row] += same_hour
                found[10, row] += same_kind * weight * lately / (1 + (hours / 0.4) ** 2) ** 2
                found[11, row] += same_hour * ((apart + DAY // 2) // DAY % 7 == 0)
                found[12, row] += same_hour * follows
        for row in rows:
            slots[candidates.columns[row]] = 0
    return found


_is_weekend = kernel(is_weekend)
