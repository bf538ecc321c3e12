"""What holds of a POI for every user, and of a user for every POI."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from graphrec.data.clock import DAY
from graphrec.data.relations import ACTIVE, BUSY, IN_CATEGORY, NEAR, NEXT
from graphrec.data.snapshot import NO_TIME
from graphrec.kernels.arrays import Floats, Ints
from graphrec.kernels.rows import Rows, pair_keys
from graphrec.signals.network import Network, inverse_power
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal


@dataclass(frozen=True, eq=False)
class ItemStatistics(Signal):
    """Features that are the same for every user. A subclass counts them in `fit`."""

    topic: ClassVar[str | None] = "popular"

    table: Floats
    """[features, POIs]"""

    @classmethod
    def of(cls, *features: Floats | Ints) -> Self:
        return cls(np.array(features, dtype=np.float32))

    def features(self, query: Query, candidates: Rows) -> Floats:
        return self.table[:, candidates.columns]


class Popularity(ItemStatistics):
    """How many come, how often they come back, and whether they go out much."""

    tag = label = "popularity"

    @classmethod
    def fit(cls, network: Network) -> Self:
        visited = network.visited()
        visitors = visited.sum(axis=0)
        returns = network.visited("log").sum(axis=0) - visitors
        places = visited.sum(axis=1)
        outgoing = np.log1p(places)
        return cls.of(
            network.visitors,
            returns,
            (returns + 2 * returns.sum() / max(visitors.sum(), 1)) / (visitors + 2),
            np.exp((outgoing @ visited + outgoing.mean()) / (visitors + 1)),
            inverse_power(places, 1) @ visited,
        )


class Trend(ItemStatistics):
    """Recent visitors, and recent newcomers, at several half-lives."""

    tag = label = "trend"
    needs = (NEXT,)
    topic = "trend"

    @classmethod
    def fit(cls, network: Network) -> Self:
        poi, first, last = first_and_last_visits(network)
        count = len(network.snapshot.pois)
        spans = [(last, 30), (last, 7), (first, 60), (first, 14), (first, 3)]
        return cls.of(*(np.bincount(poi, 0.5 ** (days / half), count) for days, half in spans))


class Age(ItemStatistics):
    """How long a POI has been known, how long it has been quiet, and how steadily it draws."""

    tag = "age"
    label = "place's age"
    needs = (NEXT,)

    @classmethod
    def fit(cls, network: Network) -> Self:
        poi, first, last = first_and_last_visits(network)
        count, span = len(network.snapshot.pois), first.max(initial=1)
        known, quiet, busiest = np.zeros(count), np.full(count, span), np.zeros(count)
        np.maximum.at(known, poi, first / span)
        np.minimum.at(quiet, poi, last)
        weeks, newcomers = np.unique(
            (first // 7).astype(np.int64) * count + poi, return_counts=True
        )
        np.maximum.at(busiest, weeks % count, newcomers)
        return cls.of(np.bincount(weeks % count, np.ones(len(weeks)), count), busiest, known, quiet)


class Density(ItemStatistics):
    """How busy and how crowded with places a POI's surroundings are."""

    tag = "density"
    label = "neighbourhood density"
    needs = (NEAR,)

    @classmethod
    def fit(cls, network: Network) -> Self:
        closeness, reach = network.neighbours
        return cls.of(closeness @ network.visitors, closeness.sign() @ network.visitors, *reach)


class CategoryPopularity(ItemStatistics):
    """How many visitors a place of this category usually has, and how often they come back."""

    tag = "category_popularity"
    label = "category popularity"
    needs = (IN_CATEGORY,)

    @classmethod
    def fit(cls, network: Network) -> Self:
        categories, visitors = network.categories, network.visitors
        places, crowd = categories.sum(axis=0), visitors @ categories
        visits = network.visited("log").sum(axis=0) @ categories
        returners = network.visited().sum(axis=0) @ categories
        usual = crowd * inverse_power(places, 1), visits * inverse_power(returners, 1)
        share = inverse_power(categories.sum(axis=1), 1)
        return cls.of(*(categories @ column * share for column in usual))


def first_and_last_visits(network: Network) -> tuple[Ints, Floats, Floats]:
    """For each pair of a user and a liked POI: the POI, and days since the first and last visit."""

    def find() -> tuple[Ints, Floats, Floats]:
        visits = network.snapshot.visits
        rows = np.flatnonzero(visits.liked & (visits.instant != NO_TIME))
        pair = pair_keys(visits.user[rows], visits.poi[rows])
        order = np.argsort(pair, kind="stable")
        edges = np.flatnonzero(np.diff(pair[order], prepend=-1, append=-1))
        first, last = rows[order[edges[:-1]]], rows[order[edges[1:] - 1]]
        days = (np.maximum(network.now - visits.instant[ends], 0) / DAY for ends in (first, last))
        return visits.poi[first], next(days), next(days)

    return network.current.get("first_and_last_visits", find)


@dataclass(frozen=True, eq=False)
class UserActivity(Signal):
    """The same for all of a user's candidates, so it acts only through interactions."""

    tag = "user_activity"
    label = "user activity"
    topic = "popular"
    per_user = True

    fame: Floats
    now: int

    @classmethod
    def fit(cls, network: Network) -> "UserActivity":
        return cls(np.log1p(network.visitors).astype(np.float32), network.now)

    def features(self, query: Query, candidates: Rows) -> Floats:
        history = query.history("log")
        places = np.maximum(history.lengths, 1)
        last = np.where(query.last_instant == NO_TIME, self.now, query.last_instant)
        columns = [
            history.lengths,
            history.sums(history.values) / places,
            np.exp(history.sums(self.fame[history.columns]) / places),
            query.friends.lengths,
            np.maximum(self.now - last, 0) / DAY,
        ]
        return np.repeat(np.array(columns, dtype=np.float32), candidates.lengths, axis=1)


@dataclass(frozen=True, eq=False)
class SlotLift(Signal):
    """Whether a POI is busy in the slots in which the user goes out."""

    tag = "slot_lift"
    label = "slot lift"
    needs = (ACTIVE, BUSY)
    topic = "slot"

    lift: Floats
    """[POIs, slots]: a slot's part of the POI's visits, over its part of all visits."""
    usual: Floats

    @classmethod
    def fit(cls, network: Network) -> "SlotLift":
        visits = network.snapshot.visits
        shape = len(network.snapshot.pois), len(network.snapshot.values["slot"])
        busy = tally(visits.poi, visits.attributes["slot"], shape)
        usual = (busy.sum(axis=0) + 1) / (busy.sum() + shape[1])
        return cls((smoothed(busy, usual) / usual).astype(np.float32), usual)

    def features(self, query: Query, candidates: Rows) -> Floats:
        shape = len(query), len(self.usual)
        own = smoothed(tally(query.visits.user, query.visits.attributes["slot"], shape), self.usual)
        match: Floats = (own[candidates.owners] * self.lift[candidates.columns]).sum(axis=1)
        return match[None] ** 3


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Floats:
    """A dense table of how often each cell is named. Negative columns are unknown."""
    cells = (rows.astype(np.int64) * shape[1] + columns)[columns >= 0]
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)


def smoothed(counts: Floats, prior: Floats, strength: float = 4.0) -> Floats:
    """Each row as shares, drawn towards the prior's as if by a few more visits."""
    shares: Floats = (counts + strength * prior) / (counts.sum(axis=1, keepdims=True) + strength)
    return shares
