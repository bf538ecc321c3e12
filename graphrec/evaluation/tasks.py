"""The two questions of a test, and each model's and baseline's lists for them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from itertools import product

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphrec.data.clock import DAY
from graphrec.data.ids import UNKNOWN
from graphrec.data.snapshot import NO_TIME
from graphrec.evaluation.baselines import RP3beta, Scorer, top_lists
from graphrec.evaluation.metrics import accuracy
from graphrec.evaluation.splits import Split
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import ranges
from graphrec.model import Model
from graphrec.signals.query import Query

_RP3BETA_GRID = [RP3beta(alpha, beta) for alpha, beta in product((0.6, 1.0), (0.0, 0.2, 0.4))]
_TUNING_USERS = 2000

Advance = Callable[[int], None]


@dataclass(frozen=True, eq=False)
class NewPlaces:
    """Given all that a user did in training, which new places do they go on to like?"""

    split: Split
    users: Ints
    truth: csr_array

    @classmethod
    def of(cls, split: Split, limit: int, seed: int) -> "NewPlaces":
        users, truth = split.new_places
        sample = _sample(len(users), limit, seed)
        return cls(split, users[sample], truth[sample])

    def by_model(self, model: Model, k: int, advance: Advance) -> Ints:
        ranked = model.recommend(self.split.train.users.values[self.users].tolist(), k, raw=True)
        advance(len(self.users))
        return self.split.lists(ranked, k, self.users)

    def by_baseline(self, score: Scorer, home: Bools, k: int) -> Ints:
        split, users = self.split, self.users
        allowed = split.train.places.eligible & ~home
        return top_lists(lambda at: score(split.counts[users[at]]), split.seen[users], allowed, k)


@dataclass(frozen=True, eq=False)
class NextVisits:
    """Given the time of a check-in and the user's earlier ones, held out or not, where is it?"""

    split: Split
    rows: Ints
    """Of `split.test`: liked check-ins less than a day after the user's previous one."""
    stops: Ints
    """The row at which each case's earlier held-out visits end."""

    @classmethod
    def of(cls, split: Split, limit: int, seed: int) -> "NextVisits":
        test = split.test
        trained = Query.everyone(split.train).last_instant[test.user]
        is_first, stops = np.diff(test.user, prepend=UNKNOWN) != 0, test.history_ends()
        previous = np.maximum(trained, np.where(is_first[stops], NO_TIME, test.instant[stops - 1]))
        usable = test.liked & (test.clock != NO_TIME) & (trained < test.instant)
        rows = np.flatnonzero(usable & (previous > test.instant - DAY))
        rows = rows[_sample(len(rows), limit, seed)]
        return cls(split, rows, stops[rows])

    @property
    def users(self) -> Ints:
        return self.split.test.user[self.rows]

    @property
    def truth(self) -> csr_array:
        pois, count = self.split.test.poi[self.rows], len(self.rows)
        shape = count, max(len(self.split.train.pois), pois.max(initial=0) + 1)
        return csr_array((np.ones(count, bool), pois, np.arange(count + 1)), shape)

    def by_model(self, model: Model, k: int, advance: Advance, revisits: bool = True) -> Ints:
        train, test = self.split.train, self.split.test
        lists = np.full((len(self.rows), k), UNKNOWN, np.int32)
        for case, (row, earlier) in enumerate(zip(self.rows, self.earlier(), strict=True)):
            history = pd.DataFrame(
                {
                    "poi": train.pois.values[test.poi[earlier]],
                    "time": [self._time(it) for it in earlier],
                    "count": np.ceil(test.weight[earlier]).astype(int),
                }
            )
            user = train.users.values[test.user[row]]
            at = self._time(row)
            ranked = model.recommend(user, k, history=history, at=at, revisits=revisits, raw=True)
            lists[case, : len(ranked)] = train.pois.rows(ranked["poi"].tolist())
            advance(1)
        return lists

    def by_baseline(self, score: Scorer, home: Bools, k: int) -> Ints:
        split, earlier = self.split, self.earlier()
        owners = np.repeat(np.arange(len(earlier)), [len(rows) for rows in earlier])
        added = split.test.take(np.concatenate(earlier))
        shape = len(earlier), len(home)
        histories = split.counts[self.users] + csr_array((added.weight, (owners, added.poi)), shape)

        def scores_of(block: slice) -> Floats:
            own = histories[block]
            return np.where(home & (own.toarray() == 0), -np.inf, score(own))

        return top_lists(scores_of, csr_array(shape), split.train.places.eligible, k)

    def earlier(self) -> list[Ints]:
        """For each case, the held-out visits before it that a history can name."""
        test = self.split.test
        known = test.liked & (test.poi < len(self.split.train.pois)) & (test.clock != NO_TIME)
        starts, rows = ranges(np.searchsorted(test.user, self.users), self.stops)
        return [own[known[own]] for own in np.split(rows, starts[1:-1])]

    def _time(self, row: int) -> str:
        instant, clock = int(self.split.test.instant[row]), int(self.split.test.clock[row])
        zone = timezone(timedelta(minutes=(clock - instant) // 60))
        return datetime.fromtimestamp(instant, zone).isoformat()


def tuned_rp3beta(split: Split, home: Bools, k: int, seed: int) -> RP3beta:
    """The settings that do best on a further split of the training part."""
    inner = Split.of(split.train, seed=seed)
    task = NewPlaces.of(inner, _TUNING_USERS, seed)
    if not len(task.users):
        return RP3beta()

    def recall(settings: RP3beta) -> float:
        lists = task.by_baseline(settings(inner.counts), home, k)
        return float(accuracy(lists, task.truth)["recall"].mean())

    return max(_RP3BETA_GRID, key=recall)


def _sample(count: int, limit: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(count)[:limit])
