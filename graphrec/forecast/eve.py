"""The history as it stood on the eve of one day. Every feature is computed through this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from graphrec.forecast.history import History
from graphrec.forecast.log import HOURS
from graphrec.forecast.settings import Settings
from graphrec.kernels.arrays import Bools, Ints, kernel

NO_EVENT = np.iinfo(np.int32).min


@dataclass(frozen=True)
class Eve:
    history: History
    day: int
    settings: Settings

    @property
    def cut(self) -> int:
        """The first hour that no feature may see."""
        return self.day * HOURS

    @cached_property
    def crawlers(self) -> Bools:
        """Users who look far more than anyone shops. They are neither counted nor forecast."""
        events, log = self.history.events, self.history.log
        if "view" not in log.behaviors:
            return np.zeros(len(log.users), dtype=bool)
        past = events.hour < self.cut

        def total(behavior: int) -> Ints:
            counts = events.count * (past & (events.behavior == behavior))
            return np.bincount(events.user, counts, minlength=len(log.users))

        views = total(log.behaviors.index("view"))
        return views > self.settings.crawler_views * (total(log.goal) + 1)

    @cached_property
    def candidates(self) -> Ints:
        """The pairs with an earlier event."""
        history = self.history
        return np.flatnonzero((history.pair_born < self.cut) & ~self.crawlers[history.pair_user])

    @cached_property
    def pair_matrix(self) -> sparse.csr_array:
        """Users by items, with a 1 for each candidate."""
        history, pairs = self.history, self.candidates
        cells = (history.pair_user[pairs], history.pair_item[pairs])
        shape = (len(history.log.users), len(history.log.items))
        return sparse.csr_array((np.ones(len(pairs), dtype=np.float32), cells), shape=shape)

    def last_hours(self, pairs: Ints) -> Ints:
        """Pairs by behaviors: the hour of the latest event, or `NO_EVENT`."""
        line = self.history.by_pair
        last = np.full((len(pairs), len(self.history.log.behaviors)), NO_EVENT, dtype=np.int64)
        _fill_last_hours(line.starts, line.behavior, line.hour, pairs, self.cut, last)
        return last


@kernel
def _fill_last_hours(
    starts: Ints, behavior: Ints, hour: Ints, pairs: Ints, cut: int, last: Ints
) -> None:
    for n, pair in enumerate(pairs):
        for row in range(starts[pair], starts[pair + 1]):
            if hour[row] < cut:
                last[n, behavior[row]] = hour[row]
