"""The second stage: choose the candidates that are worth scoring, from among the allowed POIs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, cast

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.kernels.rows import Rows, least_kept, pair_keys, scratch, strength_keys
from graphrec.signals.query import Query
from graphrec.signals.signal import ProposingSignal, Signal, SignalSpec

_PROPOSALS_PER_CANDIDATE = 3
_POPULARITY_VOTE = 0.05
OWN_PLACES = 60


@dataclass(frozen=True, eq=False)
class AllowedItems:
    """The POIs that a request may list."""

    new: Bools
    """By POI: whether it may go to a user who has not been there."""
    again: Bools | None = None
    """The same for one who has. None lists new places only."""
    required: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    """POIs to score whether or not any path proposes them."""

    def narrowed(self, passing: Bools) -> "AllowedItems":
        return AllowedItems(
            self.new & passing, None if self.again is None else self.again & passing
        )


@dataclass(frozen=True, eq=False)
class PopularityFallback:
    """All POIs, the most popular first, to fill a list that the paths leave short."""

    order: Ints
    votes: Floats

    @classmethod
    def of(cls, popularity: Floats) -> "PopularityFallback":
        order = np.argsort(-popularity, kind="stable").astype(np.int32)
        relative = (popularity[order] + 0.01) / (popularity.max(initial=0) + 0.01)
        return cls(order, (_POPULARITY_VOTE * np.sqrt(relative)).astype(np.float32))

    def retrieve(self, query: Query, allowed: AllowedItems, size: int) -> Rows:
        return Voting((), {}, self, size).retrieve(query, allowed, size)


class Retriever(Protocol):
    def depth(self, k: int, scorers: int) -> int:
        """How many candidates each user needs for a list of `k`, summed over so many scorers."""

    def retrieve(self, query: Query, allowed: AllowedItems, size: int) -> Rows:
        """For each user, `size` new places where that many exist, and perhaps their own places."""


@dataclass(frozen=True, eq=False)
class Voting:
    """Some signals each propose their best places, and popularity fills up."""

    specs: Sequence[SignalSpec]
    signals: Mapping[str, Signal]
    fallback: PopularityFallback
    candidates: int

    def depth(self, k: int, scorers: int) -> int:
        return max(k, self.candidates)

    def retrieve(self, query: Query, allowed: AllowedItems, size: int) -> Rows:
        limit, fallback = _PROPOSALS_PER_CANDIDATE * size, self.fallback
        proposals = [
            cast(ProposingSignal, self.signals[it.key]).propose(query, limit, allowed.new)
            for it in self.specs
        ]
        votes = np.array([spec.vote for spec in self.specs], dtype=np.float32)
        own = query.revisitable
        own = own.where(
            np.zeros(len(own.columns), bool)
            if allowed.again is None
            else allowed.again[own.columns]
        )
        return _elect(
            Rows.stacked(proposals),
            votes,
            query.seen,
            own,
            fallback.order,
            fallback.votes,
            allowed.new,
            allowed.required,
            size,
            max(OWN_PLACES, size // 2),
            scratch(len(allowed.new)),
        )


def union(parts: Sequence[Rows]) -> Rows:
    """Each row's columns in any of the parts."""
    keys = np.unique(np.concatenate([pair_keys(part.owners, part.columns) for part in parts]))
    return Rows.grouped(keys >> 32, keys & 0xFFFFFFFF, np.ones(len(keys)), parts[0].height)


@kernel
def _elect(
    proposals: Rows,
    votes: Floats,
    seen: Rows,
    own: Rows,
    popular: Ints,
    popular_votes: Floats,
    allowed: Bools,
    required: Ints,
    size: int,
    own_size: int,
    totals: Floats,
) -> Rows:
    """`proposals` holds all users' rows for one signal, then for the next. `totals` is scratch."""
    users = len(seen.starts) - 1
    starts = np.zeros(users + 1, dtype=np.int64)
    capacity = users * (min(size, len(allowed)) + len(required)) + len(own.columns)
    columns, values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
    reached = np.empty(len(proposals.columns) + size + len(required) + 1, dtype=np.int32)
    alike = np.ones(len(required), np.float32)
    for user in range(users):
        been = seen.columns[seen.starts[user] : seen.starts[user + 1]]
        for poi in been:
            totals[poi] = -np.inf
        count = int(np.int64(0))  # a bare 0 is a type of its own, so `_vote` would compile twice
        for place in range(len(popular)):
            if count == size:
                break
            if allowed[popular[place]] and totals[popular[place]] == 0:
                reached[count], totals[popular[place]] = popular[place], popular_votes[place]
                count += 1
        for signal in range(len(votes)):
            span = slice(
                proposals.starts[signal * users + user], proposals.starts[signal * users + user + 1]
            )
            count = _vote(
                proposals.columns[span],
                proposals.values[span],
                votes[signal],
                totals,
                reached,
                count,
            )
        count = _vote(required, alike, np.float32(1e3), totals, reached, count)
        scores = np.empty(count, np.float32)
        for cell in range(count):
            scores[cell], totals[reached[cell]] = totals[reached[cell]], 0
        at = _keep(reached[:count], scores, size, columns, values, starts[user])
        for poi in been:
            totals[poi] = 0
        again = own.columns[own.starts[user] : own.starts[user + 1]]
        scores = np.empty(len(again), np.float32)
        for cell in range(len(again)):
            scores[cell] = own.values[own.starts[user] + cell] + np.float32(1e4)
        starts[user + 1] = _keep(again, scores, own_size, columns, values, at)
    return Rows(starts, columns[: starts[-1]], values[: starts[-1]])


@kernel
def _vote(
    pois: Ints, scores: Floats, vote: np.float32, totals: Floats, reached: Ints, count: int
) -> int:
    """Add scores to the totals, scaled so that the best new place gets the whole vote."""
    best = np.float32(0)
    for cell in range(len(pois)):
        if totals[pois[cell]] >= 0:
            best = max(best, scores[cell])
    for cell in range(len(pois)):
        gain = np.float32(vote * scores[cell] / best)
        if totals[pois[cell]] >= 0 and gain > 0:
            reached[count] = pois[cell]
            count += totals[pois[cell]] == 0
            totals[pois[cell]] += gain
    return count


@kernel
def _keep(pois: Ints, scores: Floats, limit: int, columns: Ints, values: Floats, at: int) -> int:
    """Write the best POIs from position `at` on, and return where they end."""
    keys = strength_keys(pois, scores)
    weakest = least_kept(keys, limit)
    for cell in range(len(keys)):
        if keys[cell] >= weakest:
            columns[at], values[at] = pois[cell], scores[cell]
            at += 1
    return at
