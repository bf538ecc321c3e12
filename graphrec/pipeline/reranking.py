"""The fourth stage: put scored candidates in the order in which they are shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphrec.kernels.arranging import NO_PARTS, NO_TAGS, Parts, Tags, arranged
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows, scratch
from graphrec.pipeline.scorers import Term
from graphrec.signals.query import Query
from graphrec.signals.signal import SignalSpec

_ROTATION = 0.6
"""The most that `rotate` moves a score, in log odds."""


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

    def followed_by(self, more: "Ranked", users: Ints) -> "Ranked":
        """With the lists of `more` at the ends of these users' lists."""
        owners = np.append(self.lists.owners, users[more.lists.owners])
        order = np.argsort(owners, kind="stable")
        _, pois, scores = Rows.stacked([self.lists, more.lists])
        lists = Rows.grouped(owners[order], pois[order], scores[order], self.lists.height)
        if self.shares is None or more.shares is None:
            return self._replace(lists=lists)
        return self._replace(lists=lists, shares=np.vstack([self.shares, more.shares])[order])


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


@dataclass(frozen=True, eq=False)
class Reranker:
    """With no field set, it keeps the scorers' own order. Ties go by id."""

    prices: Floats | None = None
    """By POI: what comes off its score."""
    rotation: Ints | None = None
    """By POI: random bits, from which each user gets a little noise."""
    variety: Tags = NO_TAGS
    caps: Tags = NO_TAGS
    parts: Parts = NO_PARTS

    @property
    def is_plain(self) -> bool:
        ordered = self.variety.width or self.caps.width or len(self.parts.turns)
        return self.prices is None and self.rotation is None and not ordered

    def rerank(self, query: Query, scored: Scored, listed: Rows, k: int) -> Scored:
        """What follows `listed` in each user's list, up to a length of `k`."""
        lists = scored.lists
        if self.prices is not None:
            lists = lists.holding(lists.values - self.prices[lists.columns])
        if self.rotation is not None:
            noise = _noise(self.rotation[lists.columns], query.own[lists.owners])
            lists = lists.holding(lists.values + _ROTATION * noise)
        counts = scratch(self.variety.width + self.caps.width, np.int32)
        order = lists.best(k if self.is_plain else len(lists.columns) + 1)
        rules = self.variety, self.caps, self.parts
        cells, scores = arranged(lists.only(order), listed, k, *rules, counts)
        chosen = scored.only(order[cells])
        return chosen._replace(lists=chosen.lists.holding(scores))


def _noise(of_places: Ints, users: Ints) -> Floats:
    """From -1 to 1, and fixed for a place and a user."""
    bits = of_places + pd.util.hash_array(users.astype(np.int64))
    return np.asarray(pd.util.hash_array(bits) / 2.0**63 - 1)
