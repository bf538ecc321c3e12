"""Keep a list where its user is, or asks from."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial

import numpy as np

from graphrec.data.ids import UNKNOWN
from graphrec.data.snapshot import NO_TIME
from graphrec.kernels import pairs
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.signals.network import Network, table_property
from graphrec.signals.query import Query

LEAST_REACH_KM = 60.0
TRIPS_PER_REACH = 4
_CELL_KM = 25.0
"""Users in one cube of this size share their surroundings, so that they can be ranked together."""
_KEPT_CELLS = 64
_SAMPLED_TRIPS = 10_000


class Locality:
    def __init__(self, network: Network) -> None:
        self.network = network

    @table_property
    def reach_km(self) -> float:
        """A city and its surroundings, or more where people travel far, as they do to hotels."""
        visits, points = self.network.snapshot.visits, self.network.points
        rows = np.arange(0, len(visits) - 1, len(visits) // _SAMPLED_TRIPS + 1)
        rows = rows[visits.user[rows] == visits.user[rows + 1]]
        km = np.linalg.norm(points[visits.poi[rows]] - points[visits.poi[rows + 1]], axis=1)
        return max(LEAST_REACH_KM, TRIPS_PER_REACH * np.median(km[km > 0]) if any(km > 0) else 0)

    def groups(self, query: Query) -> Iterator[tuple[Ints, Bools | None]]:
        """Users with the same surroundings, and those places. None stands for all places."""
        if self._is_one_area and np.isnan(query.context.position).all():
            yield np.arange(len(query)), None
            return
        cells = np.nan_to_num(self.whereabouts(query) // _CELL_KM, nan=np.inf)
        distinct, which = np.unique(cells, axis=0, return_inverse=True)
        anywhere = np.zeros(len(query), dtype=bool)
        for index, cell in enumerate(distinct.tolist()):
            if np.inf in cell or (places := self._around(tuple(cell))) is None:
                anywhere |= which == index
            else:
                yield np.flatnonzero(which == index), places
        if anywhere.any() or not len(query):
            yield np.flatnonzero(anywhere), None

    def whereabouts(self, query: Query) -> Floats:
        """[users, 3]: the given position, or else at a given time the last visit's.

        Otherwise it is where most of the user's recent life goes on, so that one stray check-in
        moves no list. Without any of these, it is NaN.
        """
        points, context = self.network.points, query.context
        history = query.history("recent")
        history = history.where(~np.isnan(points[history.columns, 0]))
        close = (pairs.distances(history, history, points) <= self.reach_km).astype(np.float32)
        main = history.holding(pairs.summed(close, history, history) + history.values).best(1)
        found = np.full((len(query), 3), np.nan)
        found[history.owners[main]] = points[history.columns[main]]
        is_now = (context.instant != NO_TIME) & (query.last_poi != UNKNOWN)
        for better in (np.where(is_now[:, None], points[query.last_poi], np.nan), context.position):
            found = np.where(np.isnan(better), found, better)
        return found

    def is_abroad(self, query: Query) -> Bools:
        """Whether each user gives a position, and has a history, but none of it is in reach."""
        history, position = query.history(), query.context.position
        if np.isnan(position).all():
            return np.zeros(len(query), dtype=bool)
        apart = self.network.points[history.columns] - position[history.owners]
        km = np.linalg.norm(apart, axis=1)
        far, close = history.sums(km > self.reach_km), history.sums(km <= self.reach_km)
        return np.asarray((far > 0) & (close == 0))

    def centres(self, query: Query) -> Floats:
        """[users, 3]: the middle of each user's recent places around their whereabouts, or NaN."""
        history, points = query.history("recent"), self.network.points
        apart = points[history.columns] - self.whereabouts(query)[history.owners]
        history = history.where(np.linalg.norm(apart, axis=1) <= self.reach_km)
        weights = history.matrix(len(points)).astype(np.float64)
        totals = weights.sum(axis=1)[:, None]
        return np.asarray(weights @ points / np.where(totals > 0, totals, np.nan))

    def within_reach(self, query: Query, poi: int) -> Bools:
        """For each user, whether they have been around the place, or it is unknown where."""
        history, points = query.history(), self.network.points
        km = np.linalg.norm(points[history.columns] - points[poi], axis=1)
        is_close = history.sums(km <= self.reach_km + _CELL_KM) > 0
        return np.asarray(is_close | (history.sums(~np.isnan(km)) == 0))

    @table_property
    def _is_one_area(self) -> bool:
        located = self.network.points[~np.isnan(self.network.points[:, 0])]
        return not len(located) or bool(np.linalg.norm(np.ptp(located, axis=0)) <= self.reach_km)

    @cached_property
    def _around(self) -> Callable[[tuple[float, ...]], Bools | None]:
        return lru_cache(_KEPT_CELLS)(partial(_around, self.network.points, self.reach_km))


def _around(points: Floats, reach_km: float, cell: tuple[float, ...]) -> Bools | None:
    """The places within reach of any point of the cell, and those with no position."""
    apart = points - (np.array(cell) + 0.5) * _CELL_KM
    far = np.einsum("ij,ij->i", apart, apart) > (reach_km + _CELL_KM) ** 2
    return ~far if far.any() else None
