"""Hold out some visits, so that a model learns from labels that none of its paths has seen."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphrec.arrays import Bools
from graphrec.snapshot import NO_TIME, Visits

MOST_WINDOWS = 12
_WINDOW = 0.06
_FIFTHS = 5


class Cut(NamedTuple):
    earlier: Bools
    held: Bools
    is_in_time: bool


def in_time(visits: Visits, count: int) -> list[Cut]:
    """Cuts in time, the latest first. Each holds out a short window, up to the cut after it.

    Many short windows teach better than a few long ones, whose fashions a model learns by heart.
    There are none unless most visits have a time. Those without one count as earlier.
    """
    timed = visits.instant[visits.instant != NO_TIME]
    if 2 * len(timed) <= len(visits):
        return []
    starts = np.quantile(timed, 1 - _WINDOW * np.arange(1, count + 1), method="higher")
    bounds = np.unique([*starts[starts > timed.min()], timed.max() + 1])[::-1]
    return [
        Cut(visits.instant < start, (visits.instant >= start) & (visits.instant < stop), True)
        for stop, start in pairwise(bounds)
    ]


def at_random(visits: Visits, count: int, seed: int) -> Iterator[Cut]:
    """Each cut holds out another fifth of the pairs of a user and a POI, with all their visits."""
    pairs, pair = np.unique(visits.user.astype(np.int64) << 32 | visits.poi, return_inverse=True)
    random = np.random.default_rng(seed)
    for index in range(count):
        if index % _FIFTHS == 0:
            fifth = (random.permutation(len(pairs)) % _FIFTHS)[pair]
        yield Cut(fifth != index % _FIFTHS, fifth == index % _FIFTHS, False)
