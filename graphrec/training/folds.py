"""Hold out some visits, so that a model learns from labels that none of its paths has seen."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphrec.data.snapshot import NO_TIME, Visits
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import pair_keys
from graphrec.signals.network import Network
from graphrec.training.settings import TrainSettings

MOST_WINDOWS = 12
_FEWEST_FOLDS, _MOST_RANDOM_FOLDS = 2, 7
_COUNTED_VISITS = 3_000_000
_WINDOW = 0.06
_FIFTHS = 5
_DISTRICT_KM = 0.7


class Fold(NamedTuple):
    earlier: Bools
    held: Bools
    is_in_time: bool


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
        yield Fold(fifth != index % _FIFTHS, fifth == index % _FIFTHS, False)


def _with_trips(visits: Visits, returns: Bools, points: Floats, keys: Ints) -> Ints:
    """A trip is a user's visits to one district, if they return to places, but to none there."""
    _, district = np.unique(np.nan_to_num(points // _DISTRICT_KM), axis=0, return_inverse=True)
    stay_keys = pair_keys(visits.user, district[visits.poi])
    _, stay = np.unique(stay_keys, return_inverse=True)
    is_trip = (np.bincount(stay, returns)[stay] == 0) & ~np.isnan(points[visits.poi, 0])
    is_trip &= np.bincount(visits.user, returns)[visits.user] > 0
    return np.where(is_trip, ~stay_keys, keys)


def make_folds(network: Network, settings: TrainSettings) -> list[Fold]:
    """Each fold counts every path again, so a large graph gets few."""
    visits = network.snapshot.visits
    affordable = max(_COUNTED_VISITS // len(visits), _FEWEST_FOLDS)
    if len(timed := in_time(visits, min(affordable, MOST_WINDOWS))) >= _FEWEST_FOLDS:
        return timed
    needed = -(-settings.cases // len(np.unique(visits.user)))
    count = max(min(needed, affordable, _MOST_RANDOM_FOLDS), _FEWEST_FOLDS)
    return list(at_random(visits, count, settings.seed, network.points))
