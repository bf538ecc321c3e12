"""Hold out some visits, so that a model learns from labels that none of its paths has seen."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphrec.data.snapshot import NO_TIME, Visits
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import pair_keys
from graphrec.signals.network import Network
from graphrec.signals.query import Query, first_visits
from graphrec.training.settings import TrainSettings

MOST_WINDOWS = 12
VALIDATION_EVERY = 5
_FEWEST_FOLDS, _MOST_RANDOM_FOLDS = 2, 7
_COUNTED_VISITS = 3_000_000
_WINDOW = 0.06
_FIFTHS = 5
_DISTRICT_KM = 0.7
_MOST_USER_FOLDS, _USER_WINDOW, _EARLIEST_START = 6, 0.15, 0.55
_LEAST_RETURNING = 0.75


class Fold(NamedTuple):
    earlier: Bools
    held: Bools
    is_in_time: bool
    """Whether one moment parts all users' visits."""
    is_ordered: bool = True
    """Whether each user's held-out visits come after their earlier ones."""


def in_time(visits: Visits, count: int) -> list[Fold]:
    """Folds in time, the latest first. Each holds out a short window, up to the fold after it.

    Many short windows teach better than a few long ones, whose fashions a model learns by heart.
    There are none unless most visits have a time. Those without one count as earlier.
    """
    timed = visits.instant[visits.instant != NO_TIME]
    if 2 * len(timed) <= len(visits):
        return []
    starts = np.quantile(timed, 1 - _WINDOW * np.arange(1, count + 1), method="higher")
    bounds = np.unique([*starts[starts > timed.min()], timed.max() + 1])[::-1]
    return [
        Fold(visits.instant < start, (visits.instant >= start) & (visits.instant < stop), True)
        for stop, start in pairwise(bounds)
    ]


def by_user(visits: Visits, count: int) -> list[Fold]:
    """Each fold holds out a window of every user's own visits, the latest first.

    Its signals see other users' later visits, so it can teach but cannot test.
    """
    first, stop = (np.searchsorted(visits.user, visits.user, side) for side in ("left", "right"))
    folds = []
    for start in np.linspace(1 - _USER_WINDOW, _EARLIEST_START, _MOST_USER_FOLDS)[:count]:
        # Visits at one time stay together.
        kept = np.maximum(((stop - first) * start).astype(int), 1)
        held = np.ceil((stop - first) * _USER_WINDOW).astype(int)
        last_kept = visits.instant[first + kept - 1]
        last_held = visits.instant[np.minimum(first + kept + held, stop) - 1]
        earlier = visits.instant <= last_kept
        folds.append(Fold(earlier, ~earlier & (visits.instant <= last_held), False))
    return folds


def at_random(
    visits: Visits, count: int, seed: int, points: Floats | None = None
) -> Iterator[Fold]:
    """Each fold holds out another fifth of the pairs of a user and a POI, with all their visits.

    Given the POIs' `points`, it holds out a trip whole, as a fold in time would. Otherwise half a
    holiday would foretell the other half, and a model would expect people to go back there.
    """
    keys = pair_keys(visits.user, visits.poi)
    units, unit = np.unique(keys, return_inverse=True)
    if points is not None:
        returns = np.bincount(unit, visits.weight)[unit] > 1
        units, unit = np.unique(_with_trips(visits, returns, points, keys), return_inverse=True)
    random = np.random.default_rng(seed)
    for index in range(count):
        if index % _FIFTHS == 0:
            fifth = (random.permutation(len(units)) % _FIFTHS)[unit]
        yield Fold(fifth != index % _FIFTHS, fifth == index % _FIFTHS, False, False)


def _with_trips(visits: Visits, returns: Bools, points: Floats, keys: Ints) -> Ints:
    """A trip is a user's visits to one district, if they return to places, but to none there."""
    _, district = np.unique(np.nan_to_num(points // _DISTRICT_KM), axis=0, return_inverse=True)
    stay_keys = pair_keys(visits.user, district[visits.poi])
    _, stay = np.unique(stay_keys, return_inverse=True)
    is_trip = (np.bincount(stay, returns)[stay] == 0) & ~np.isnan(points[visits.poi, 0])
    is_trip &= np.bincount(visits.user, returns)[visits.user] > 0
    return np.where(is_trip, ~stay_keys, keys)


def make_folds(network: Network, settings: TrainSettings) -> list[Fold]:
    """Folds in time where users return across them, else by user, and without times at random.

    Each fold counts every path again, so a large graph gets few.
    """
    visits = network.snapshot.visits
    affordable = max(_COUNTED_VISITS // len(visits), _FEWEST_FOLDS)
    timed = in_time(visits, min(affordable, MOST_WINDOWS))
    if len(timed) >= _FEWEST_FOLDS and _users_return(network, timed):
        return timed
    users = len(np.unique(visits.user))
    needed = -(-settings.cases // users)
    count = max(min(needed, affordable, _MOST_RANDOM_FOLDS), _FEWEST_FOLDS)
    if timed:
        own = by_user(visits, count)
        # Where each user's visits all bear one time, they have no order.
        if 4 * len(np.unique(visits.user[own[0].held])) >= users:
            return own
    return list(at_random(visits, count, settings.seed, network.points))


def validating(network: Network) -> Bools:
    """The users whose cases validate, where the folds' order in time does not decide it."""
    order = np.random.default_rng(network.seed).permutation(len(network.snapshot.users))
    return np.asarray(order % VALIDATION_EVERY == 0)


def _users_return(network: Network, folds: list[Fold]) -> bool:
    """Whether the new places of a window are mostly found by users who were known before it."""
    whole = Query.everyone(network.snapshot)
    user, is_first = whole.visits.user, first_visits(whole)
    known = [fold.earlier[whole.starts[user[fold.held & is_first]]] for fold in folds]
    return bool(sum(map(np.sum, known)) >= _LEAST_RETURNING * sum(map(len, known)))
