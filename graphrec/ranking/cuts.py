"""Hold out some visits, so that a model learns from labels that none of its paths has seen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphrec.arrays import Bools
from graphrec.snapshot import NO_TIME, Visits

_WINDOW = 0.2
_EARLIEST, _LATEST = 0.45, 0.88
_FIFTHS = 5


class Cut(NamedTuple):
    earlier: Bools
    held: Bools


def in_time(visits: Visits, count: int) -> list[Cut]:
    """Cuts in time, the latest first, each followed by a fifth of the visits.

    There are none unless most visits have a time. Those without one count as earlier.
    """
    timed = visits.instant[visits.instant != NO_TIME]
    if 2 * len(timed) <= len(visits):
        return []
    starts = np.linspace(_LATEST, _EARLIEST, count)
    bounds = np.quantile(timed, [starts, np.minimum(starts + _WINDOW, 1)], method="lower")
    return [
        Cut(visits.instant < start, (visits.instant >= start) & (visits.instant <= stop))
        for start, stop in dict.fromkeys(zip(*bounds.tolist(), strict=True))
        if start > timed.min()
    ]


def at_random(visits: Visits, count: int, seed: int) -> Iterator[Cut]:
    """Each cut holds out another fifth of the pairs of a user and a POI, with all their visits."""
    pairs, pair = np.unique(visits.user.astype(np.int64) << 32 | visits.poi, return_inverse=True)
    random = np.random.default_rng(seed)
    for index in range(count):
        if index % _FIFTHS == 0:
            fifth = (random.permutation(len(pairs)) % _FIFTHS)[pair]
        yield Cut(fifth != index % _FIFTHS, fifth == index % _FIFTHS)
