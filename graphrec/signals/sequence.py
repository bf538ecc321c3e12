"""Places that people discover at about the same point of their histories."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.relations import NEXT
from graphrec.data.snapshot import NO_TIME
from graphrec.kernels.arrays import Bools, Floats
from graphrec.kernels.hops import gather
from graphrec.kernels.rows import Rows, pair_keys, scratch, strongest
from graphrec.signals.network import Network, inverse_power, scaled
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal
from graphrec.signals.walk import FAN_OUT, Transition

_WINDOW = 15
_MOST_VISITS = 500_000


@dataclass(frozen=True, eq=False)
class Sequence(Signal):
    """How often a candidate was discovered shortly after or before the user's latest places."""

    tag = "sequence"
    label = "discovered together"
    needs = (NEXT,)
    topic = "together"
    collaborative = True

    after: Transition
    """From each POI to those that were discovered after it."""
    before: Rows

    @classmethod
    def fit(cls, network: Network) -> Self:
        visits, size = network.snapshot.visits, len(network.snapshot.pois)
        rows = np.flatnonzero(
            visits.liked & (visits.instant != NO_TIME) & network.crowded[visits.poi]
        )
        rows = rows[np.unique(pair_keys(visits.user[rows], visits.poi[rows]), return_index=True)[1]]
        rows = rows[np.argsort(visits.instant[rows], kind="stable")[-_MOST_VISITS:]]
        # Visits at one time are stored in the order of their ids, which means nothing.
        shuffled = np.random.default_rng(network.seed).permutation(len(rows))
        rows = rows[np.lexsort((shuffled, visits.instant[rows], visits.user[rows]))]
        user, poi = visits.user[rows], visits.poi[rows]
        firsts = [np.flatnonzero(user[gap:] == user[:-gap]) for gap in range(1, _WINDOW + 1)]
        gaps = np.repeat(np.arange(1, _WINDOW + 1, dtype=np.int8), [len(it) for it in firsts])
        first = np.concatenate(firsts)
        cells = poi[first], poi[first + gaps]
        pairs = csr_array((np.float32(3) / (2 + gaps), cells), (size, size))
        damping = inverse_power(pairs.sum(axis=0) + pairs.sum(axis=1), 0.5)
        pairs = scaled(pairs, damping, damping**0.5)
        return cls(Transition.of(pairs), strongest(Rows.of(pairs.T), FAN_OUT))

    def features(self, query: Query, candidates: Rows) -> Floats:
        latest, ever = query.history("latest"), query.history()
        follows, precedes, follows_any = (
            gather(history, links, candidates, scratch(self.after.width))
            for history, links in (
                (latest, self.before),
                (latest, self.after.links),
                (ever, self.before),
            )
        )
        return np.array([follows[0], follows[2], precedes[0], follows_any[0]])

    def propose(self, query: Query, limit: int, allowed: Bools) -> Rows:
        return self.after.take(query.history("latest"), query.own, limit, allowed)
