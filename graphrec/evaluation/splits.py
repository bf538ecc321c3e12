"""Visits set aside for a test, and what a model should have listed given them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphrec.data.building import Columns, make_visits
from graphrec.data.ids import UNKNOWN, Ids
from graphrec.data.snapshot import NO_TIME, SAVED, Snapshot, Visits
from graphrec.errors import InputError
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.runtime.progress import Progress
from graphrec.training.folds import at_random, in_time

WAYS = ("time", "user", "random")
FEWEST_USERS = 20
"""With fewer, a figure gets no interval."""
_ENOUGH_USERS = 100
_HELD = 0.2
_TOO_FEW = "The split by {} has only {:,} users to test new places on"


@dataclass(frozen=True, eq=False)
class Split:
    train: Snapshot
    """All that a model may see."""
    test: Visits
    """POIs that `train` lacks have rows past its last. No list holds them, so they are misses."""
    way: str = ""
    """One of `WAYS`, or empty where the visits to test on were given."""

    @classmethod
    def of(cls, snapshot: Snapshot, by: str | None = None, seed: int = 0) -> "Split":
        """Hold out a fifth: the latest by `time`, each `user`'s latest, or pairs at `random`.

        The default is by time where most visits have one.
        """
        visits = snapshot.visits
        is_timed = bool(in_time(visits, 1))
        if by not in (None, *WAYS):
            raise InputError(f"There is no split {by!r}. Choose from: {', '.join(WAYS)}.")
        if by == "time" and not is_timed:
            raise InputError("Too few visits have distinct times to split by. Use --split random.")
        if by == "random" or not is_timed:
            return cls.holding(snapshot, next(at_random(visits, 1, seed)).held, "random")
        if by == "user":
            first, stop = (
                np.searchsorted(visits.user, visits.user, side) for side in ("left", "right")
            )
            last_kept = visits.instant[stop - 1 - ((stop - first) * _HELD).astype(int)]
        else:
            timed = visits.instant[visits.instant != NO_TIME]
            last_kept = np.quantile(timed, 1 - _HELD, method="lower")
        return cls.holding(snapshot, visits.instant > last_kept, by or "time")

    @classmethod
    def chosen(cls, snapshot: Snapshot, by: str | None, seed: int, progress: Progress) -> "Split":
        """By default the strictest split with enough cases. Of another, it says if they are few."""
        ways = list(WAYS if in_time(snapshot.visits, 1) else WAYS[-1:])
        asked, first = by or ways[0], cls.of(snapshot, by, seed)
        if len(first.new_places[0]) >= _ENOUGH_USERS:
            return first
        users = {way: len(cls.of(snapshot, way, seed).new_places[0]) for way in {*ways, asked}}
        least = next(it for it in (_ENOUGH_USERS, FEWEST_USERS, 1, 0) if it <= max(users.values()))
        if users[asked] >= least:
            return first
        better, few = (
            next(it for it in ways if users[it] >= least),
            _TOO_FEW.format(asked, users[asked]),
        )
        if by:
            progress.note(f"{few}. --split {better} has {users[better]:,}.")
            return first
        progress.note(
            f"{few}, so --split {better} is used, which has {users[better]:,}. The model then "
            "sees some later visits, and looks better than it would in service."
        )
        return cls.of(snapshot, better, seed)

    @classmethod
    def holding(cls, snapshot: Snapshot, held: Bools, way: str = "") -> "Split":
        return cls(
            replace(snapshot, visits=snapshot.visits.take(~held)), snapshot.visits.take(held), way
        )

    @classmethod
    def against(cls, snapshot: Snapshot, checkins: Columns) -> "Split":
        """Test on check-ins from outside the snapshot. Those of unknown users are left out."""
        user, poi = snapshot.users.rows(checkins["user"]), snapshot.pois.rows(checkins["poi"])
        missing = np.asarray(checkins["poi"], dtype=object)[poi == UNKNOWN]
        others = Ids.of(missing)
        poi[poi == UNKNOWN] = len(snapshot.pois) + others.rows(missing)
        zone = np.append(snapshot.places.zone, np.full(len(others), "", dtype=object))
        test = make_visits(user + 1, poi, checkins, {}, zone, snapshot.slot_of_hour)
        return cls(snapshot, replace(test, user=test.user - 1).take(test.user > 0))

    @cached_property
    def counts(self) -> csr_array:
        """Users by POIs: the liked visits in `train`."""
        visits = self.train.visits
        return self._matrix(visits, visits.weight * visits.liked, len(self.train.pois))

    @cached_property
    def seen(self) -> csr_array:
        """Users by POIs: what is not new to each in `train`. A saved place still is."""
        visits = self.train.visits
        return self._matrix(visits, (visits.means != SAVED).astype(float), len(self.train.pois))

    @cached_property
    def new_places(self) -> tuple[Ints, csr_array]:
        """The users with a history who go on to like a new place, and a row of those for each."""
        width = max(len(self.train.pois), int(self.test.poi.max(initial=0)) + 1)
        later = self._matrix(self.test, self.test.liked.astype(float), width) > 0
        seen = csr_array((self.seen.data, self.seen.indices, self.seen.indptr), later.shape) > 0
        truth = later > seen
        is_known = np.bincount(self.train.visits.user, minlength=truth.shape[0]) > 0
        users = np.flatnonzero((np.diff(truth.indptr) > 0) & is_known)
        return users, truth[users]

    def lists(self, ranked: pd.DataFrame, k: int, users: Ints | None = None) -> Ints:
        """A model's `user, rank, poi` rows as lists, for sorted users: by default `new_places`."""
        users = self.new_places[0] if users is None else users
        lists = np.full((len(users), k), UNKNOWN, np.int32)
        rows = np.searchsorted(users, self.train.users.rows(ranked["user"].tolist()))
        lists[rows, ranked["rank"].to_numpy(int) - 1] = self.train.pois.rows(ranked["poi"].tolist())
        return lists

    def _matrix(self, visits: Visits, values: Floats, width: int) -> csr_array:
        cells = visits.user, visits.poi
        matrix = csr_array((values.astype(np.float32), cells), (len(self.train.users), width))
        matrix.eliminate_zeros()
        return matrix
