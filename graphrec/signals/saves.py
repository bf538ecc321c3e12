"""The places that a user has saved."""

from dataclasses import dataclass

import numpy as np

from graphrec.data.snapshot import SAVED
from graphrec.kernels.arrays import Bools, Floats
from graphrec.kernels.rows import Rows
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal


@dataclass(frozen=True, eq=False)
class Saved(Signal):
    """Whether the user has saved a candidate. No walk says so, since walks skip the user."""

    tag = "saved"
    label = "saved by the user"
    topic = "habit"

    def features(self, query: Query, candidates: Rows) -> Floats:
        return candidates.within(_saves(query))[None].astype(np.float32)

    def propose(self, query: Query, limit: int, allowed: Bools) -> Rows:
        recent = query.history("recent")
        return recent.where(recent.within(_saves(query)) & allowed[recent.columns])


def _saves(query: Query) -> Rows:
    return query.interactions.where(query.visits.means == SAVED)
