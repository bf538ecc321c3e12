"""The pipeline itself: history, retrieve, score, re-rank and explain, joined by plain calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphrec.data.privacy import CROWD
from graphrec.data.snapshot import Snapshot
from graphrec.errors import InputError
from graphrec.kernels.arrays import Bools, Ints, Texts
from graphrec.pipeline.allowed import allowed_items, listed
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.here_and_now import HereAndNow
from graphrec.pipeline.history import HistorySource, with_history
from graphrec.pipeline.instances import instances
from graphrec.pipeline.locality import Locality
from graphrec.pipeline.ranker import Ranker
from graphrec.pipeline.reasons import reasons
from graphrec.pipeline.request import ListRequest
from graphrec.pipeline.reranking import Ranked
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.runtime.limits import checked_k
from graphrec.runtime.parallel import across, side_by_side
from graphrec.signals.query import Query

_ROWS_PER_PAGE = 50_000
SOURCES = np.array(["popular", "friends", "history"], dtype=object)
_SOURCES = pa.array(SOURCES, pa.large_string())
_TEXT = pd.api.types.pandas_dtype("str")

Columns = dict[str, Any]
"""The rows of an answer, in which users, POIs and sources are still numbers."""


@dataclass(frozen=True, eq=False)
class Criteria:
    """A request's options, checked against the model."""

    request: ListRequest
    here_and_now: HereAndNow
    allowed: AllowedItems


@dataclass(frozen=True, eq=False)
class Pipeline:
    """A model's stages, over one source of histories."""

    source: HistorySource
    ranker: Ranker
    evidence: Evidence
    locality: Locality

    def lists(self, request: ListRequest) -> Iterator[pd.DataFrame]:
        """The answer, a page of users at a time."""
        size = _ROWS_PER_PAGE // checked_k(request.k)
        users, criteria = self._users(request), self.criteria(request)
        for start in range(0, max(len(users), 1), size):
            page = users[start : start + size]
            query = self.source.query(page)
            if request.history is not None:
                query = with_history(query, request.history)
            yield self.frame(self.answer(criteria, criteria.here_and_now.apply(query), page), page)

    def criteria(self, request: ListRequest) -> Criteria:
        """Check a request's options. The result serves any users, and can be kept."""
        network = self.evidence.network
        here_and_now = HereAndNow.of(request, network)
        allowed = allowed_items(network, self.evidence.privacy, request, here_and_now.position)
        return Criteria(request, here_and_now, allowed)

    def answer(self, criteria: Criteria, query: Query, users: Sequence[str]) -> Columns:
        """The lists of a query that has its context, ordered by user and rank."""
        request, ids = criteria.request, np.array(users, dtype=object)
        parts = [
            part
            for rows, own in self._by_area(request, query, criteria.allowed)
            for part in self._answer(request, query, rows, own, ids)
        ]
        if len(parts) == 1:
            return parts[0]
        order = np.argsort(np.concatenate([part["user"] for part in parts]), kind="stable")
        return {key: np.concatenate([it[key] for it in parts])[order] for key in parts[0]}

    def plain(self, columns: Columns, users: Sequence[str]) -> dict[str, list[Any]]:
        """An answer as lists of Python's own values, with ids and names for the numbers."""
        snapshot, pois = self.evidence.network.snapshot, columns["poi"]
        texts = {
            "user": np.array(users, dtype=object)[columns["user"]],
            "poi": snapshot.pois.values[pois],
            "name": snapshot.places.name[pois],
            "category": self.evidence.categories[pois],
            "source": SOURCES[columns["source"]],
        }
        return {name: column.tolist() for name, column in (columns | texts).items()}

    def _users(self, request: ListRequest) -> list[str]:
        user, history, known = request.user, request.history, self.evidence.network.snapshot.users
        if request.all:
            if user is not None or history is not None:
                raise InputError("Ask either for all users or for some, not for both.")
            return list(known.values[self.source.active(np.arange(len(known)))])
        if user is None and history is None:
            raise InputError("Name a user, give a history, or ask for all users.")
        users = [""] if user is None else list(dict.fromkeys(listed(user)))
        if history is not None and len(users) != 1:
            raise InputError("A history belongs to one user. Name one, or none for a visitor.")
        return users

    def _by_area(
        self, request: ListRequest, query: Query, allowed: AllowedItems
    ) -> list[tuple[Ints, AllowedItems]]:
        says_where = request.within is not None or request.only is not None
        if says_where or (request.raw and request.near is None):
            return [(np.arange(len(query)), allowed)]
        groups = self.locality.groups(query)
        return [(rows, allowed if it is None else allowed.narrowed(it)) for rows, it in groups]

    def _answer(
        self, request: ListRequest, query: Query, rows: Ints, allowed: AllowedItems, ids: Texts
    ) -> list[Columns]:
        """Rank these rows of the query, in blocks side by side if there are many."""
        query = query if len(rows) == len(query) else query.take(rows)
        asked = allowed, request.k, request.reasons or request.explain
        if len(rows) <= 1 or len(blocks := self.ranker.blocks(query, allowed, request.k)) == 1:
            return [
                self._columns(request, query, self.ranker.rank(query, *asked), rows, allowed, ids)
            ]
        queries = [query.take(block) for block in blocks]
        jobs = [(it.visits, it.friends, it.own, it.context, it.profiles) for it in queries]
        lists = across(_rank, [self.ranker, query.world, asked], jobs)
        return side_by_side(
            lambda part: self._columns(request, *part, allowed, ids),
            zip(queries, lists, (rows[block] for block in blocks), strict=True),
        )

    def _columns(
        self,
        request: ListRequest,
        query: Query,
        ranked: Ranked,
        positions: Ints,
        allowed: AllowedItems,
        ids: Texts,
    ) -> Columns:
        ranked = self._without_gone(query, ranked, allowed, request.k)
        if query.profiles and query.profiles.excluded.any():
            ranked = ranked.where(~query.profiles.excluded[ranked.lists.owners])
        lists, owners = ranked.lists, ranked.lists.owners
        source = np.where(query.history().lengths > 0, 2, query.friends.lengths >= CROWD)
        columns = {
            "user": positions[owners],
            "rank": lists.positions + 1,
            "poi": lists.columns,
            "score": lists.values.astype(np.float64),
            "name": lists.columns,
            "category": lists.columns,
            "source": source[owners],
        }
        if request.reasons or request.explain:
            columns["reason"] = _objects(reasons(self.evidence, self.ranker.signals, query, ranked))
        if request.explain:
            found = instances(self.evidence, self.source, query, ranked, ids[positions].tolist())
            columns |= {"shares": _objects(_shares(ranked)), "instances": _objects(found)}
        return columns

    def _without_gone(self, query: Query, ranked: Ranked, allowed: AllowedItems, k: int) -> Ranked:
        """A place that has gone since training gives way to the next, and changes no score."""
        if self._present(ranked.lists.columns).all():
            return ranked
        shares = ranked.shares is not None
        longer = self.ranker.rank(query, allowed, max(k, self.ranker.candidates), shares)
        left = longer.where(self._present(longer.lists.columns))
        if (left.lists.lengths >= ranked.lists.lengths).all():
            return left.where(left.lists.positions < k)
        allowed = allowed.narrowed(self._present(np.arange(len(allowed.new))))
        return self.ranker.rank(query, allowed, k, shares)

    def _present(self, pois: Ints) -> Bools:
        distinct, which = np.unique(pois, return_inverse=True)
        return self.source.listable(distinct)[which]

    def frame(self, found: Columns, users: Sequence[str]) -> pd.DataFrame:
        poi_ids, names, categories = self.evidence.labels
        pois = pa.array(found["poi"])
        texts = {
            "user": pa.array(users, pa.large_string()).take(found["user"]),
            "poi": poi_ids.take(pois),
            "name": names.take(pois),
            "category": categories.take(pois),
            "source": _SOURCES.take(found["source"]),
        }
        columns = found | {name: _TEXT.__from_arrow__(column) for name, column in texts.items()}
        return pd.DataFrame(columns, copy=False)


def _rank(
    ranker: Ranker, world: Snapshot, asked: tuple[AllowedItems, int, bool], job: Any
) -> Ranked:
    return ranker.rank(Query(world, *job), *asked)


def _shares(ranked: Ranked) -> list[dict[str, float]]:
    """Each listed place's shares by label, the largest first. They add up to its score."""
    assert ranked.shares is not None
    labels = [spec.label for spec in ranked.specs]
    base = {"base": float(ranked.base)} if ranked.base else {}
    return [
        dict(sorted(zip(labels, row, strict=True), key=lambda share: -share[1])) | base
        for row in ranked.shares.tolist()
    ]


def _objects(values: list[Any]) -> Any:
    return np.fromiter(values, dtype=object, count=len(values))
