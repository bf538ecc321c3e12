"""The event log: all that a forecast reads. Hours and days count from 1970, on the local clock."""

import time
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphrec.data.clock import DAY, HOUR, MOST_AHEAD, to_clock
from graphrec.data.derived import on_globe
from graphrec.data.ids import Ids
from graphrec.data.relations import FRIEND, IN_CATEGORY
from graphrec.data.snapshot import NO_TIME, NO_VALUE, VISITED, Snapshot
from graphrec.db.read.events import LAST_HOUR
from graphrec.inputs.tables import BEHAVIORS
from graphrec.kernels.arrays import Bools, Floats, Ints, Texts

HOURS = DAY // HOUR
VISIT = "visit"
_GEOHASH_LENGTH = 12
_FAR_KM = 100


@dataclass(frozen=True)
class Coordinates:
    lat: Floats
    lon: Floats

    def closeness(self, a: Ints, b: Ints) -> Floats:
        """Falls with the log of the distance, to 0 at 100 km."""
        gap = on_globe(self.lat[a], self.lon[a]) - on_globe(self.lat[b], self.lon[b])
        km = np.linalg.norm(gap, axis=1)
        return np.asarray(np.maximum(np.log(_FAR_KM / (km + 0.1)), 0))


@dataclass(frozen=True)
class Geohashes:
    """They are never decoded: Tianchi's are scrambled, and only their prefixes mean anything."""

    letters: Ints
    """One row of code points for each geohash, padded with zeros."""

    @classmethod
    def of(cls, texts: Texts) -> Self:
        return cls(texts.astype(f"U{_GEOHASH_LENGTH}").view(np.uint32).reshape(-1, _GEOHASH_LENGTH))

    def closeness(self, a: Ints, b: Ints) -> Floats:
        """The length of the shared prefix."""
        same = (self.letters[a] == self.letters[b]) & (self.letters[a] != 0)
        return np.asarray(np.logical_and.accumulate(same, axis=1).sum(axis=1), dtype=np.float32)


def date_text(day: int) -> str:
    return str(np.datetime64(int(day), "D"))


@dataclass(frozen=True)
class Events:
    """How often each user did something to an item in one hour."""

    user: Ints
    item: Ints
    behavior: Ints
    hour: Ints
    count: Ints
    position: Ints
    """Where the user was: a row of `EventLog.positions`, or `NO_VALUE`."""

    def take(self, rows: Bools | Ints) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})


@dataclass(frozen=True)
class EventLog:
    users: Ids
    items: Ids
    behaviors: tuple[str, ...]
    """The last one is forecast."""
    events: Events
    positions: Geohashes | Coordinates
    item_position: Ints
    category: Ints
    """Of each item, or `NO_VALUE`."""
    target: Bools
    """Which items a forecast may list."""
    opted_out: Bools
    friends: sparse.csr_array

    @property
    def goal(self) -> int:
        """The code of the behavior to forecast."""
        return len(self.behaviors) - 1

    @property
    def of_places(self) -> bool:
        return self.behaviors == (VISIT,)

    @classmethod
    def of_events(cls, events: pd.DataFrame, items: pd.DataFrame) -> Self:
        """From `user, item, behavior, hour, count, geohash` and `item, geohash, category, target`.

        An `opted_out` column in `events` marks users to leave out. Unknown text is empty.
        Events on a day that has begun nowhere on Earth are left out.
        """
        events = events[events["hour"] // HOURS <= (time.time() + MOST_AHEAD) // DAY]
        user, user_ids = _coded(events["user"])
        item, item_ids = _coded(events["item"])
        known = items.set_index("item").reindex(item_ids.values)
        hashes = pd.concat([known["geohash"].fillna(""), events["geohash"]])
        position, geohashes = _coded(hashes)
        opted_out = np.zeros(len(user_ids), dtype=bool)
        if "opted_out" in events:
            opted_out[user[events["opted_out"].to_numpy(bool)]] = True
        columns = Events(
            user,
            item,
            pd.Index(BEHAVIORS).get_indexer(events["behavior"]).astype(np.int8),
            events["hour"].to_numpy(np.int32),
            events["count"].to_numpy(np.int32),
            position[len(known) :],
        )
        # A graph in which no item is marked as a target has no subset: every item counts.
        target = known["target"].eq(True).to_numpy() | (not items["target"].any())
        return cls(
            user_ids,
            item_ids,
            BEHAVIORS,
            columns,
            Geohashes.of(geohashes.values),
            item_position=position[: len(known)],
            category=_coded(known["category"].fillna(""))[0],
            target=target,
            opted_out=opted_out,
            friends=sparse.csr_array((len(user_ids),) * 2, dtype=np.float32),
        )

    @classmethod
    def of_visits(cls, snapshot: Snapshot) -> Self:
        """Check-ins as events of one behavior. Those without a date are left out."""
        visits = snapshot.visits
        visits = visits.take((visits.instant != NO_TIME) & (visits.means == VISITED))
        places, users = snapshot.places, len(snapshot.users)
        hour, dated = visits.clock // HOUR, visits.clock == NO_TIME
        midnights = to_clock(visits.instant[dated], places.zone[visits.poi[dated]])
        hour[dated] = midnights // DAY * HOURS + LAST_HOUR
        position = np.where(np.isnan(places.lat), NO_VALUE, np.arange(len(places.lat)))
        events = Events(
            visits.user.astype(np.int32),
            visits.poi.astype(np.int32),
            np.zeros(len(visits), dtype=np.int8),
            hour.astype(np.int32),
            np.ceil(visits.weight).astype(np.int32),
            position[visits.poi].astype(np.int32),
        )
        category = np.full(len(position), NO_VALUE, dtype=np.int32)
        if links := snapshot.links.get(IN_CATEGORY.name):
            np.maximum.at(category, links.source, links.target)  # one of several, by name
        friends = sparse.csr_array((users, users), dtype=np.float32)
        if links := snapshot.links.get(FRIEND.name):
            ones = np.ones(len(links.source), dtype=np.float32)
            friends = sparse.csr_array((ones, (links.source, links.target)), shape=friends.shape)
        return cls(
            snapshot.users,
            snapshot.pois,
            (VISIT,),
            events,
            Coordinates(places.lat, places.lon),
            item_position=position.astype(np.int32),
            category=category,
            target=places.eligible,
            opted_out=snapshot.opted_out,
            friends=friends,
        )


def _coded(texts: pd.Series) -> tuple[Ints, Ids]:
    """Each text's row among the distinct ones, or `NO_VALUE` where it is empty."""
    codes, distinct = pd.factorize(texts)
    ids = Ids.of(text for text in distinct if text)
    return ids.rows(distinct)[codes], ids
