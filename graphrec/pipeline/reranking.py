"""The fourth stage: put scored candidates in the order in which they are shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows
from graphrec.pipeline.scorers import Term
from graphrec.signals.query import Query
from graphrec.signals.signal import SignalSpec


class Ranked(NamedTuple):
    lists: Rows
    """A row of POIs and scores for each user, the best first."""
    specs: tuple[SignalSpec, ...] = ()
    shares: Floats | None = None
    """[listed POIs, specs]. With `base`, a row adds up to its score."""
    base: float = 0.0

    def where(self, keep: Bools) -> "Ranked":
        shares = None if self.shares is None else self.shares[keep]
        return self._replace(lists=self.lists.where(keep), shares=shares)


class Scored(NamedTuple):
    """Some of the candidates, with the terms whose sum is their score."""

    lists: Rows
    cells: Ints
    """Where each stands among all the candidates, which is how the terms know it."""
    terms: Sequence[Term]

    @classmethod
    def of(cls, candidates: Rows, terms: Sequence[Term]) -> "Scored":
        total = np.sum([term.scores for term in terms], axis=0)
        return cls(candidates.holding(total), np.arange(len(total)), terms)

    def only(self, cells: Ints) -> "Scored":
        """These cells of `lists`, which are listed user by user."""
        return Scored(self.lists.only(cells), self.cells[cells], self.terms)

    def ranked(self, shares: bool) -> Ranked:
        """Shares cost more than scores, so only the places that are left get them."""
        if not shares:
            return Ranked(self.lists)
        specs = tuple(spec for term in self.terms for spec in term.specs)
        parts = np.hstack([term.shares(self.cells) for term in self.terms])
        return Ranked(self.lists, specs, parts, sum(term.base for term in self.terms))


class Reranker(Protocol):
    def rerank(self, query: Query, scored: Scored, k: int) -> Scored:
        """Change the scores or the order. The last re-ranker leaves each user's first `k`."""


@dataclass(frozen=True)
class ByScore:
    """The scorers' own order. Ties go by id."""

    def rerank(self, query: Query, scored: Scored, k: int) -> Scored:
        return scored.only(scored.lists.best(k))
