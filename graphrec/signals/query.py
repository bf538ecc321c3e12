"""What the scorer is asked about: a block of histories and friends, perhaps in a context."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from graphrec.data.attributes import Attribute
from graphrec.data.clock import DAY
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import FRIEND
from graphrec.data.snapshot import DISMISSED, NO_TIME, SAVED, VISITED, Snapshot, Visits
from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.kernels.rows import Rows, least_kept, pair_keys, ranges
from graphrec.kernels.sorting import ascending

Counts = Literal["once", "log", "recent", "latest", "last"]
"""How visits weigh: once a place, by their log, by the days since they were made, by the number of
visits made since, or the last alone."""

LONGEST_HISTORY = 300
MEMORY_DAYS = 45.0
MEMORY_VISITS, LATEST_VISITS = 5.0, 40

Shared = TypeVar("Shared")


def damped(weights: Floats, counts: Counts) -> Floats:
    """Weights below 1, such as a mere view's, stay as they are."""
    once = np.minimum(weights, 1)
    return once if counts == "once" else once + np.log(np.maximum(weights, 1))


@dataclass(frozen=True)
class Context:
    """When and where each user asks."""

    instant: Ints
    clock: Ints
    """The local wall clock. Like `instant`, it is `NO_TIME` where the time is not given."""
    position: Floats
    """[users, 3]: a given position on the globe in km, or NaN for the last place visited."""

    @classmethod
    def absent(cls, users: int) -> "Context":
        return cls(np.full(users, NO_TIME), np.full(users, NO_TIME), np.full((users, 3), np.nan))

    def take(self, users: Ints) -> "Context":
        return Context(self.instant[users], self.clock[users], self.position[users])


@dataclass(frozen=True, eq=False)
class Profiles:
    """What a live read tells of each user, beside their visits and friends."""

    blocked: Rows
    excluded: Bools
    """Those who fail the mapping's `[user] where`, and get no list."""
    attributes: dict[str, Attribute]

    def take(self, users: Ints) -> "Profiles":
        attributes = {name: column[users] for name, column in self.attributes.items()}
        return Profiles(self.blocked.take(users), self.excluded[users], attributes)


@dataclass(frozen=True, eq=False)
class Query:
    world: Snapshot
    """The graph that the signals were counted on."""
    visits: Visits
    """Here `user` is the position in the block."""
    friends: Rows
    own: Ints
    """Each user's row in `world`, which paths must skip, or `UNKNOWN`."""
    context: Context
    profiles: Profiles | None = None
    """None where they are those that `world` holds at `own`."""
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def everyone(cls, world: Snapshot) -> "Query":
        """All users, with the histories and friends that the snapshot holds."""
        friends, count = world.links[FRIEND.name], len(world.users)
        rows = Rows.grouped(friends.source, friends.target, friends.weight, count)
        rows = rows.where(~(world.opted_out[friends.source] | world.opted_out[friends.target]))
        own = np.arange(count, dtype=np.int32)
        return cls(world, world.visits, rows, own, Context.absent(count))

    def __len__(self) -> int:
        return len(self.own)

    def once(self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        """Share a result between the signals that need it."""
        if key not in self._shared:
            self._shared[key] = compute()
        result: Shared = self._shared[key]
        return result

    def branch(self) -> "Query":
        """A copy that shares the histories. What signals leave with `once` goes when it goes."""
        for counts in get_args(Counts):
            self.history(counts)
        other = copy(self)
        object.__setattr__(other, "_shared", dict(self._shared))
        return other

    @cached_property
    def starts(self) -> Ints:
        """Where each user's visits begin."""
        return np.searchsorted(self.visits.user, np.arange(len(self) + 1))

    @cached_property
    def last_instant(self) -> Ints:
        return self.visited.of_last(self.visited.visits.instant, NO_TIME)

    @cached_property
    def last_poi(self) -> Ints:
        """Where each user was last, or `UNKNOWN` without a timed visit."""
        last = self.visited.of_last(self.visited.visits.poi, 0)
        return np.where(self.last_instant == NO_TIME, UNKNOWN, last)

    def of_last(self, column: Ints, missing: int) -> Ints:
        """A column of `visits` at each user's last one."""
        if not len(column):
            return np.full(len(self), missing)
        return np.where(self.starts[1:] > self.starts[:-1], column[self.starts[1:] - 1], missing)

    def history(self, counts: Counts = "once") -> Rows:
        """The places that each user likes, in id order. Of a very long history, the strongest."""

        def weigh() -> Rows:
            if counts == "last":
                known = np.flatnonzero(self.last_poi != UNKNOWN)
                return Rows.grouped(known, self.last_poi[known], np.ones(len(known)), len(self))
            if counts == "latest":
                return self._latest()
            places, recent = self._places
            return places.holding(damped(recent if counts == "recent" else places.values, counts))

        return self.once(("history", counts), weigh)

    @property
    def visited(self) -> "Query":
        """The same without saves and dismissals."""
        if not self.visits.means.any():
            return self
        visits = self.visits
        return self.once(
            "visited", lambda: replace(self, visits=visits.take(visits.means == VISITED))
        )

    @property
    def interactions(self) -> Rows:
        """The place and the weight of each row of `visits`."""
        return Rows(self.starts, self.visits.poi, self.visits.weight.astype(np.float32))

    @cached_property
    def seen(self) -> Rows:
        """The places that are not new to each user: visited, liked or not, or dismissed."""
        rows, means = self.interactions, self.visits.means
        return rows.where(means != SAVED) if means.any() else rows

    @cached_property
    def revisitable(self) -> Rows:
        """The places of the recent history that each user has been to, and has not dismissed."""
        own, means = self.history("recent"), self.visits.means
        if not means.any():
            return own
        dismissed = self.interactions.where(means == DISMISSED)
        return own.where(own.within(self.visited.history()) & ~own.within(dismissed))

    @cached_property
    def blocked(self) -> Rows:
        """Whom each user has blocked, or is blocked by."""
        if self.profiles:
            return self.profiles.blocked
        links = self.world.blocks
        firsts, stops = (np.searchsorted(links.source, self.own, it) for it in ("left", "right"))
        starts, cells = ranges(firsts, stops)
        return Rows(starts, links.target[cells], np.ones(len(cells), np.float32))

    def take(self, users: Ints) -> "Query":
        """The same question for some of the users, each as often as listed."""
        return self.upto(users, self.starts[users + 1], self.context.take(users))

    def upto(self, users: Ints, stops: Ints, context: Context) -> "Query":
        """Some users, with histories that end before these rows of `visits`. -1 is a stranger."""
        starts, rows = ranges(self.starts[users], stops)
        owners = np.repeat(np.arange(len(users), dtype=np.int32), np.diff(starts))
        visits = replace(self.visits.take(rows), user=owners)
        own = np.full(len(users), UNKNOWN, dtype=np.int32)
        own[users != UNKNOWN] = self.own[users[users != UNKNOWN]]
        return Query(
            self.world,
            visits,
            self.friends.take(users),
            own,
            context,
            self.profiles and self.profiles.take(users),
        )

    def _latest(self) -> Rows:
        """Visits at one time have no order, so they weigh the same."""
        visits = self.visits
        first = visits.history_ends()
        tied = np.bincount(first, minlength=1)[first]
        later = self.starts[visits.user + 1] - first - tied
        weight = np.minimum(visits.weight, 1) * (visits.liked & (later < LATEST_VISITS))
        weight = weight / (1 + (later + (tied - 1) / 2) / MEMORY_VISITS) ** 2
        return _distinct(self.starts, visits.poi.astype(np.int64), weight, weight)[0]

    @cached_property
    def _places(self) -> tuple[Rows, Floats]:
        visits = self.visits
        timed = visits.instant != NO_TIME
        latest = self.of_last(visits.instant, NO_TIME)[visits.user]
        age = np.where(timed, latest - visits.instant, 0) / DAY
        weight = visits.weight * visits.liked
        recent = weight / (1 + age / MEMORY_DAYS) ** 2
        return _distinct(self.starts, visits.poi.astype(np.int64), weight, recent)


@kernel
def _distinct(starts: Ints, pois: Ints, weight: Floats, recent: Floats) -> tuple[Rows, Floats]:
    new_starts = np.zeros(len(starts), dtype=np.int64)
    places = np.empty(len(pois), dtype=np.int32)
    sums = np.zeros((2, len(pois)), dtype=np.float32)
    for user in range(len(starts) - 1):
        first = size = new_starts[user]
        for at in ascending(pois[starts[user] : starts[user + 1]]):
            visit = starts[user] + at
            if weight[visit] > 0:
                if size == first or places[size - 1] != pois[visit]:
                    places[size] = pois[visit]
                    sums[0, size] = sums[1, size] = 0
                    size += 1
                sums[0, size - 1] += weight[visit]
                sums[1, size - 1] += recent[visit]
        if size - first > LONGEST_HISTORY:
            keys = np.empty(size - first, np.int64)
            for at in range(len(keys)):  # by recent weight, and then the lower POI first
                keys[at] = np.int64(np.float32(sums[1, first + at]).view(np.int32)) << 32
                keys[at] += len(keys) - at
            weakest, size = least_kept(keys, int(np.int64(LONGEST_HISTORY))), first
            for at in range(first, first + len(keys)):
                places[size], sums[0, size], sums[1, size] = places[at], sums[0, at], sums[1, at]
                size += keys[at - first] >= weakest
        new_starts[user + 1] = size
    size = new_starts[-1]
    return Rows(new_starts, places[:size], sums[0, :size]), sums[1, :size]


def first_visits(query: Query) -> Bools:
    """Whether each row is the user's first visit to its place, or a save that comes before it."""
    visits = query.visits
    keys, first = pair_keys(visits.user, visits.poi), np.zeros(len(visits), dtype=bool)
    been = np.flatnonzero(visits.means == VISITED)
    first[been[np.unique(keys[been], return_index=True)[1]]] = True
    if len(been) < len(visits):
        rows = np.unique(keys, return_index=True)[1]
        first[rows[visits.means[rows] == SAVED]] = True
    return first
