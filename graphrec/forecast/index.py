"""The log, indexed so that the events of any pair, user, item or shelf lie side by side.

A pair is a user and an item. A shelf is a user and a category: the pairs that compete.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from graphrec.forecast.log import HOURS, EventLog, Events
from graphrec.forecast.settings import ForecastSettings
from graphrec.kernels.arrays import Bools, Ints, kernel

NEVER = np.iinfo(np.int32).max
NO_EVENT = np.iinfo(np.int32).min


@dataclass(frozen=True)
class Timeline:
    """The events of owner `n` are the rows from `starts[n]` up to `starts[n + 1]`."""

    starts: Ints
    user: Ints
    behavior: Ints
    hour: Ints
    count: Ints
    repeated: Ints
    """The hour of the same pair's next event of the same behavior, or `NEVER`."""
    opens_day: Bools
    """Whether this is the pair's first event of its day."""


class EventIndex:
    """Pairs are numbered in the order of user, category and item."""

    def __init__(self, log: EventLog) -> None:
        self.log = log
        items = len(log.items)
        item_rank = np.empty(items, dtype=np.int32)
        item_rank[np.argsort(log.category, kind="stable")] = np.arange(items)
        pair_key = log.events.user.astype(np.int64) * items + item_rank[log.events.item]
        order = np.lexsort((log.events.hour, pair_key))
        self.events = events = log.events.take(order)
        opens_pair = _changes(pair_key[order])
        first_rows = np.flatnonzero(opens_pair)
        self.pair = np.cumsum(opens_pair, dtype=np.int32) - 1
        """Of each event."""
        self.pair_user, self.pair_item = events.user[first_rows], events.item[first_rows]
        self.pair_born = events.hour[first_rows]
        opens_shelf = _changes(self.pair_user) | _changes(log.category[self.pair_item])
        self.pair_shelf = np.cumsum(opens_shelf, dtype=np.int32) - 1
        self.user_pairs = _starts(self.pair_user, len(log.users))

        repeated = _next_of_same_behavior(self.pair, events, len(log.behaviors))
        opens_day = opens_pair | _changes(events.hour // HOURS)
        columns = (events.user, events.behavior, events.hour, events.count, repeated, opens_day)
        end = len(order)
        self.by_pair = Timeline(np.append(first_rows, end), *columns)
        self.by_shelf = Timeline(np.append(first_rows[opens_shelf], end), *columns)
        self.by_user = Timeline(_starts(events.user, len(log.users)), *columns)
        by_item = np.argsort(events.item, kind="stable")
        reordered: list[Any] = [column[by_item] for column in columns]
        self.by_item = Timeline(_starts(events.item, items), *reordered)

        self._days, self._volume = np.unique(events.hour // HOURS, return_counts=True)

    def days_before(self, day: int | None = None) -> Ints:
        """The days with at least a hundredth as many events as the third busiest.

        The others are gaps in the feed or stray dates, such as 1970 or 2037.
        """
        past = slice(None if day is None else np.searchsorted(self._days, day))
        days, volume = self._days[past], self._volume[past]
        busy = min(np.sort(volume)[-3:], default=0)
        return np.asarray(days[volume * 100 >= busy])

    def pairs_acting(self, day: int, days: int = 1, goal_only: bool = True) -> Bools:
        """Which pairs buy (or do anything) in the `days` days from `day`."""
        hour = self.events.hour
        rows = (hour >= day * HOURS) & (hour < (day + days) * HOURS)
        if goal_only:
            rows &= self.events.behavior == self.log.goal
        acting = np.zeros(len(self.pair_user), dtype=bool)
        acting[self.pair[rows]] = True
        return acting

    def listable(self, pairs: Ints) -> Bools:
        """Whether a forecast may name each pair."""
        return self.log.target[self.pair_item[pairs]] & ~self.log.opted_out[self.pair_user[pairs]]

    def answers(self, day: int) -> Ints:
        """All purchases of a day that a forecast may name, with an earlier event or without."""
        pairs = np.flatnonzero(self.pairs_acting(day))
        return pairs[self.listable(pairs)]


def _changes(values: Ints) -> Bools:
    changes = np.ones(len(values), dtype=bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _starts(owner: Ints, owners: int) -> Ints:
    return np.append(0, np.cumsum(np.bincount(owner, minlength=owners)))


def _next_of_same_behavior(pair: Ints, events: Events, behaviors: int) -> Ints:
    repeated = np.full(len(pair), NEVER, dtype=np.int32)
    for behavior in range(behaviors):
        rows = np.flatnonzero(events.behavior == behavior)
        same_pair = pair[rows[:-1]] == pair[rows[1:]]
        repeated[rows[:-1][same_pair]] = events.hour[rows[1:][same_pair]]
    return repeated


@dataclass(frozen=True)
class AsOfView:
    """The events as they stood when `day` began. Every feature is computed through this."""

    index: EventIndex
    day: int
    settings: ForecastSettings

    @property
    def cutoff(self) -> int:
        """The first hour that no feature may see."""
        return self.day * HOURS

    @cached_property
    def crawlers(self) -> Bools:
        """Users who look far more than anyone shops. They are neither counted nor forecast."""
        events, log = self.index.events, self.index.log
        if "view" not in log.behaviors:
            return np.zeros(len(log.users), dtype=bool)
        past = events.hour < self.cutoff

        def total(behavior: int) -> Ints:
            counts = events.count * (past & (events.behavior == behavior))
            return np.bincount(events.user, counts, minlength=len(log.users))

        views = total(log.behaviors.index("view"))
        return views > self.settings.crawler_views * (total(log.goal) + 1)

    @cached_property
    def candidates(self) -> Ints:
        """The pairs with an earlier event."""
        index = self.index
        return np.flatnonzero((index.pair_born < self.cutoff) & ~self.crawlers[index.pair_user])

    @cached_property
    def pair_matrix(self) -> sparse.csr_array:
        """Users by items, with a 1 for each candidate."""
        index, pairs = self.index, self.candidates
        cells = (index.pair_user[pairs], index.pair_item[pairs])
        shape = (len(index.log.users), len(index.log.items))
        return sparse.csr_array((np.ones(len(pairs), dtype=np.float32), cells), shape=shape)

    def last_hours(self, pairs: Ints) -> Ints:
        """Pairs by behaviors: the hour of the latest event, or `NO_EVENT`."""
        line = self.index.by_pair
        last = np.full((len(pairs), len(self.index.log.behaviors)), NO_EVENT, dtype=np.int64)
        _fill_last_hours(line.starts, line.behavior, line.hour, pairs, self.cutoff, last)
        return last


@kernel
def _fill_last_hours(
    starts: Ints, behavior: Ints, hour: Ints, pairs: Ints, cutoff: int, last: Ints
) -> None:
    for n, pair in enumerate(pairs):
        for row in range(starts[pair], starts[pair + 1]):
            if hour[row] < cutoff:
                last[n, behavior[row]] = hour[row]
