"""Serve places that are newer than a model, without counting everyone's visits again."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from graphrec.data.derived import FROM_VISITS
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import USER
from graphrec.data.snapshot import Snapshot
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import ProposingSignal, Signal, SignalSpec


def is_collaborative(spec: SignalSpec, network: Network) -> bool:
    """Whether it knows a place by its visitors, and so has nothing to say of a new one."""
    if not spec.path:
        return spec.kind.collaborative
    steps = network.path(spec.path).steps
    return steps[-1].source == USER or any(it.relation.name in FROM_VISITS for it in steps[1:])


@dataclass(frozen=True, eq=False)
class Renumbering:
    """Between the places that signals were fitted on and those of a later snapshot."""

    world: Snapshot
    later: Ints
    """By old row, the new one."""
    earlier: Ints
    """By new row, the old one or `UNKNOWN`."""

    @classmethod
    def between(cls, old: Snapshot, new: Snapshot) -> "Renumbering":
        return cls(old, new.pois.rows(old.pois.values), old.pois.rows(new.pois.values))

    def query(self, query: Query) -> Query:
        def before() -> Query:
            visits = query.visits.take(self.earlier[query.visits.poi] != UNKNOWN)
            return replace(
                query, world=self.world, visits=replace(visits, poi=self.earlier[visits.poi])
            )

        return query.once(self, before)


@dataclass(frozen=True, eq=False)
class Renumbered(Signal):
    """A fitted signal over a later snapshot. A place that it does not know gets zeros."""

    tag = label = "renumbered"

    signal: Signal
    rows: Renumbering

    def features(self, query: Query, candidates: Rows) -> Floats:
        earlier = self.rows.earlier[candidates.columns]
        known = earlier != UNKNOWN
        old = candidates._replace(columns=earlier).where(known)
        found = self.signal.features(self.rows.query(query), old)
        features = np.zeros((len(found), len(known)), dtype=np.float32)
        features[:, known] = found
        return features

    def propose(self, query: Query, limit: int, allowed: Bools) -> Rows:
        signal = cast(ProposingSignal, self.signal)
        found = signal.propose(self.rows.query(query), limit, allowed[self.rows.later])
        return found._replace(columns=self.rows.later[found.columns])
