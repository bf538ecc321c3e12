"""Generate the synthetic city: its places, its people, and their days."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphrec.data.clock import DAY, HOUR
from graphrec.demo.catalogue import CENTRE, HOME, KINDS, NAME_ENDS, NAME_STARTS, NEIGHBOURHOODS
from graphrec.demo.details import details
from graphrec.errors import InputError
from graphrec.kernels.arrays import Bools, Floats, Ints

MAX_USERS, MAX_PLACES, MAX_DAYS = 5_000, 5_000, 730

_FIRST_MONDAY = np.datetime64("2024-04-01T00:00:00")
_KM_PER_DEGREE = 111.2
_DISTRICTS = np.array(list(NEIGHBOURHOODS.values()))
_SCENES = 6  # crowds that like the same places, whatever the category or neighbourhood
_OUTINGS = ((8.5, 0.2, 0.1), (13.0, 0.2, 0.35), (19.0, 0.25, 0.35))
"""The usual hour, and the chance on a weekday and at the weekend."""


class City(NamedTuple):
    checkins: pd.DataFrame
    """`user, poi, time`, in order of local time."""
    pois: pd.DataFrame
    """`poi, name, lat, lon, category, hours`, and then the `ATTRIBUTES`."""
    friends: pd.DataFrame
    """`user, friend`."""


@dataclass(frozen=True)
class _Places:
    kind: Ints
    scene: Ints
    position: Floats
    """Kilometres east and north of the centre."""
    appeal: Floats


@dataclass(frozen=True)
class _People:
    home: Floats
    work: Floats
    activity: Floats
    friends: Bools
    liking: Floats
    """The log odds that each person picks each place, before time, distance and habit."""


def generate_city(seed: int = 0, users: int = 400, places: int = 600, days: int = 91) -> City:
    """A city whose people follow their tastes, friends, habits and the hour.

    The same arguments give the same city.
    """
    sizes = ("users", users, MAX_USERS), ("places", places, MAX_PLACES), ("days", days, MAX_DAYS)
    for name, size, limit in sizes:
        if not 1 <= size <= limit:
            raise InputError(f"The synthetic city takes 1 to {limit:,} {name}, not {size:,}.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give a whole number from 0 up.")
    rng = np.random.default_rng(seed)
    town = _build_places(rng, places)
    people = _settle_people(rng, users, town)
    user, poi, seconds = _Life(rng, town, people).live(days)
    user_ids = np.array([f"user-{n + 1:04}" for n in range(users)])
    poi_ids = np.array([f"place-{n + 1:04}" for n in range(places)])
    times = _FIRST_MONDAY + seconds.astype("timedelta64[s]")
    checkins = pd.DataFrame({"user": user_ids[user], "poi": poi_ids[poi], "time": times})
    east, north = town.position.T / _KM_PER_DEGREE
    pois = {
        "poi": poi_ids,
        "name": _names(rng, town.kind),
        "lat": (CENTRE[0] + north).round(6),
        "lon": (CENTRE[1] + east / np.cos(np.radians(CENTRE[0]))).round(6),
        "category": [KINDS[kind].category for kind in town.kind],
    }
    first, second = np.nonzero(np.triu(people.friends))
    return City(
        checkins.sort_values(["time", "user"], ignore_index=True),
        pd.DataFrame(pois | details(seed, town.kind)),
        pd.DataFrame({"user": user_ids[first], "friend": user_ids[second]}),
    )


def _build_places(rng: np.random.Generator, count: int) -> _Places:
    shares = np.array([kind.share for kind in KINDS])
    # Kinds in their exact shares, so that even a small city has its homes and clinics.
    kind = np.searchsorted(np.cumsum(shares) / shares.sum(), (np.arange(count) + 0.5) / count)
    return _Places(
        kind=rng.permutation(kind),
        scene=rng.integers(_SCENES, size=count),
        position=rng.normal(rng.choice(_DISTRICTS, count), 0.35),
        appeal=rng.normal(0, 0.7, count),
    )


def _settle_people(rng: np.random.Generator, count: int, places: _Places) -> _People:
    district = rng.integers(len(_DISTRICTS), size=count)
    scene = rng.integers(_SCENES, size=count)
    closeness = (1 + 6 * (district[:, None] == district)) * (1 + 10 * (scene[:, None] == scene))
    friends = np.triu(rng.random((count, count)) < 8 * closeness / closeness.sum(1), 1)
    friends |= friends.T
    tastes = rng.normal(0, 0.7, (_SCENES, len(KINDS)))[scene]
    tastes += rng.normal(0, 0.7, tastes.shape)
    liking = places.appeal + tastes[:, places.kind] + 1.6 * (scene[:, None] == places.scene)
    home = rng.normal(_DISTRICTS[district], 0.4)
    for house in np.flatnonzero(places.kind == HOME):  # its owner and their friends alone come
        owner = _distances(places.position[[house]], home).argmin()
        liking[:, house] = np.where(friends[owner], 1.0, -50.0)
        liking[owner, house] = 3.0
    work = rng.normal(rng.choice(_DISTRICTS[:4], count), 0.3)
    return _People(home, work, rng.lognormal(-0.35, 0.6, count), friends, liking)


class _Life:
    """Plays the city's days in order, so that each visit shapes the later ones."""

    def __init__(self, rng: np.random.Generator, places: _Places, people: _People) -> None:
        self.rng, self.places, self.people = rng, places, people
        self.own_visits = np.zeros(people.liking.shape)
        self.friends_there = np.zeros(people.liking.shape)
        self.rhythm = np.stack([_rhythm(kind.hours) for kind in KINDS], axis=1)[:, places.kind]
        self.weekend_pull = np.log([kind.weekend for kind in KINDS])[places.kind]
        follows = np.array([[a.leads_to == b.category for b in KINDS] for a in KINDS])
        self.follows = follows[:, places.kind]
        self.visits: list[Ints] = []

    def live(self, days: int) -> Ints:
        """The visits, as three rows: users, places and seconds."""
        for day in range(days):
            for hour, *chances in _OUTINGS:
                self._go_out(day, hour, chances[day % 7 >= 5])
        return np.concatenate(self.visits, axis=1)

    def _go_out(self, day: int, usual_hour: float, chance: float) -> None:
        people, rng, is_weekend = self.people, self.rng, day % 7 >= 5
        users = np.flatnonzero(rng.random(len(people.home)) < chance * people.activity)
        hours = rng.normal(usual_hour + is_weekend, 1.0, len(users))
        start = people.work if 11 < usual_hour < 17 and not is_weekend else people.home
        pull = -1.1 * _distances(start[users], self.places.position)
        for _ in range(3):
            pois = self._pick(users, hours, pull + is_weekend * self.weekend_pull)
            self.visits.append(np.stack([users, pois, (day * DAY + hours * HOUR).astype(int)]))
            go_on = rng.random(len(users)) < 0.3
            users, pois = users[go_on], pois[go_on]
            hours = hours[go_on] + rng.uniform(0.7, 2.0, len(users))
            pull = -2.5 * _distances(self.places.position[pois], self.places.position)
            pull += 2.5 * self.follows[self.places.kind[pois]]
            pull[np.arange(len(pois)), pois] = -20

    def _pick(self, users: Ints, hours: Floats, pull: Floats) -> Ints:
        odds = pull + self.people.liking[users] + self.rhythm[hours.astype(int) % 24]
        odds += 0.9 * np.log1p(self.own_visits[users]) + 0.8 * np.log1p(self.friends_there[users])
        pois: Ints = (odds + self.rng.gumbel(size=odds.shape)).argmax(axis=1)
        is_first = self.own_visits[users, pois] == 0
        visitor, friend = np.nonzero(self.people.friends[users[is_first]])
        np.add.at(self.friends_there, (friend, pois[is_first][visitor]), 1)
        self.own_visits[users, pois] += 1
        return pois


def _rhythm(busiest: tuple[float, ...]) -> Floats:
    """The log odds of each hour of the day."""
    gaps = (np.arange(24)[:, None] + 0.5 - np.array(busiest) + 12) % 24 - 12
    return np.asarray(np.log(0.003 + np.exp(-0.5 * (gaps / 1.4) ** 2).sum(axis=1)))


def _distances(starts: Floats, ends: Floats) -> Floats:
    return np.asarray(np.hypot(starts[:, :1] - ends[:, 0], starts[:, 1:] - ends[:, 1]))


def _names(rng: np.random.Generator, kinds: Ints) -> list[str]:
    stems = [f"{start} {end}" for start in NAME_STARTS.split() for end in NAME_ENDS.split()]
    chosen = np.resize(rng.permutation(stems), len(kinds))
    return [KINDS[kind].name.format(stem) for kind, stem in zip(kinds, chosen, strict=True)]
