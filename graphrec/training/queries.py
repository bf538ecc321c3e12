"""Held-out visits as questions to the scorer, each with its right answers."""

from dataclasses import dataclass, replace

import numpy as np

from graphrec.data.clock import HOUR
from graphrec.data.snapshot import NO_TIME
from graphrec.kernels.arrays import Bools, Ints
from graphrec.kernels.rows import Rows, pair_keys
from graphrec.signals.network import Network
from graphrec.signals.query import Context, Query
from graphrec.training.folds import Fold

_MOST_PER_USER = 40
_WITHOUT_TIME = 0.1
_WITH_POSITION = 0.2
_STILL_THERE = 3 * HOUR


@dataclass(frozen=True, eq=False)
class LabelledQueries:
    everyone: Query
    users: Ints
    stops: Ints
    """Each case's history ends before this row of `everyone.visits`."""
    context: Context
    answers: Rows

    def __len__(self) -> int:
        return len(self.users)

    def query(self, cases: Ints) -> Query:
        return self.everyone.upto(self.users[cases], self.stops[cases], self.context.take(cases))


def new_places(
    earlier: Network, whole: Query, fold: Fold, allowed: Bools, limit: int
) -> LabelledQueries:
    """Given the earlier part of a user's history, which new places do they go on to like?"""
    everyone = Query.everyone(earlier.snapshot)
    return _asked(everyone, everyone.history().lengths > 0, earlier, whole, fold, allowed, limit)


def newcomers(
    earlier: Network, whole: Query, fold: Fold, allowed: Bools, limit: int
) -> LabelledQueries:
    """The same with the history hidden, so that every user can stand for one who has none."""
    everyone = Query.everyone(earlier.snapshot)
    been = everyone.visited.visits
    hidden = replace(everyone, visits=replace(been, liked=np.zeros(len(been), bool)))
    return _asked(hidden, ~earlier.snapshot.opted_out, earlier, whole, fold, allowed, limit)


def _asked(
    everyone: Query,
    may_ask: Bools,
    earlier: Network,
    whole: Query,
    fold: Fold,
    allowed: Bools,
    limit: int,
) -> LabelledQueries:
    visits = whole.visits
    held = fold.held & visits.liked & allowed[visits.poi]
    pairs = np.unique(pair_keys(visits.user[held], visits.poi[held]))
    later = Rows.grouped(pairs >> 32, pairs & 0xFFFFFFFF, np.ones(len(pairs)), len(everyone))
    later = later.where(~later.within(everyone.seen))
    users = np.flatnonzero((later.lengths > 0) & may_ask)
    random = np.random.default_rng([earlier.seed, len(pairs)])
    users = np.sort(random.permutation(users)[:limit])
    stops = everyone.starts[users + 1]
    everyone = replace(everyone)  # without the histories of all users, which it has cached
    return LabelledQueries(everyone, users, stops, Context.absent(len(users)), later.take(users))


def next_visits(earlier: Network, whole: Query, wanted: Bools, limit: int) -> LabelledQueries:
    """Given all that a user did before one of the wanted visits, and its time, where is it?

    Some cases hide the time, and some give a position in place of the last check-in, since
    requests come in those forms too.
    """
    visits = whole.visits
    random = np.random.default_rng([earlier.seed, int(wanted.sum())])
    stops = visits.history_ends()
    rows = random.permutation(np.flatnonzero(wanted & (stops > whole.starts[visits.user])))
    by_user = rows[np.argsort(visits.user[rows], kind="stable")]
    turn = np.arange(len(rows)) - np.searchsorted(visits.user[by_user], visits.user[by_user])
    rows = np.sort(random.permutation(by_user[turn < _MOST_PER_USER])[:limit])
    users, stops = visits.user[rows], stops[rows]

    position = earlier.points[visits.poi[stops - 1]]
    placed = (
        (random.random(len(rows)) < _WITH_POSITION)
        & (visits.instant[stops - 1] > visits.instant[rows] - _STILL_THERE)
        & (stops - 1 > whole.starts[users])
        & ~np.isnan(position[:, 0])
    )
    position[~placed] = np.nan
    hidden = random.random(len(rows)) < _WITHOUT_TIME
    instant, clock = (np.where(hidden, NO_TIME, at[rows]) for at in (visits.instant, visits.clock))
    answers = Rows.grouped(np.arange(len(rows)), visits.poi[rows], np.ones(len(rows)), len(rows))
    everyone = Query(earlier.snapshot, visits, whole.friends, whole.own, whole.context)
    return LabelledQueries(
        everyone, users, stops - placed, Context(instant, clock, position), answers
    )
