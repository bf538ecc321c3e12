"""The pipeline itself: history, retrieve, score, re-rank and explain, joined by plain calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.ids import UNKNOWN
from graphrec.data.privacy import CROWD
from graphrec.data.snapshot import Snapshot
from graphrec.errors import InputError
from graphrec.inputs import read_history
from graphrec.kernels.arranging import WINDOW
from graphrec.kernels.arrays import Bools, Ints, Texts
from graphrec.pipeline import answers
from graphrec.pipeline.allowed import listed
from graphrec.pipeline.answers import SOURCES, Columns
from graphrec.pipeline.cohorts import cohorts, for_group
from graphrec.pipeline.criteria import Criteria
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.history import HistorySource, with_history
from graphrec.pipeline.instances import instances
from graphrec.pipeline.listing import Listing
from graphrec.pipeline.locality import Locality
from graphrec.pipeline.ranker import Ranker
from graphrec.pipeline.reasons import reasons
from graphrec.pipeline.request import ListRequest
from graphrec.pipeline.reranking import Ranked
from graphrec.pipeline.screens import Screens, resolved
from graphrec.pipeline.together import as_one
from graphrec.runtime.parallel import across, side_by_side
from graphrec.signals.query import Query

_ROWS_PER_PAGE = 50_000
_USERS_ON_ONE_THREAD = 64


@dataclass(frozen=True, eq=False)
class Pipeline:
    """A model's stages, over one source of histories."""

    source: HistorySource
    ranker: Ranker
    evidence: Evidence
    locality: Locality
    screens: Screens = field(default_factory=dict)

    def lists(self, request: ListRequest) -> Iterator[pd.DataFrame]:
        """The answer, a page of users at a time."""
        criteria = self.criteria(request)
        users = self.users(criteria.request)
        size = (
            max(len(users), 1)
            if criteria.request.together
            else _ROWS_PER_PAGE // criteria.listing.k
        )
        for start in range(0, max(len(users), 1), size):
            page = users[start : start + size]
            yield self.frame(self.answer(*self.asked(criteria, page), page), page)

    def criteria(self, request: ListRequest) -> Criteria:
        """Check a request's options. The result serves any users, and can be kept."""
        request = resolved(request, self.screens)
        return Criteria.of(request, self.ranker, self.evidence, self.locality.reach_km)

    def users(self, request: ListRequest) -> list[str]:
        """Whose lists are wanted. A visitor's id is empty."""
        user, history, known = request.user, request.history, self.evidence.network.snapshot.users
        if request.all:
            if user is not None or history is not None:
                raise InputError("Ask either for all users or for some, not for both.")
            return list(known.values[self.source.active(np.arange(len(known)))])
        if user is None and history is None:
            request = resolved(request, self.screens)
            if not (listed(request.like) or listed(request.taste)):
                raise InputError(
                    "Name a user, give a history, `like` or `taste`, or ask for all users."
                )
        users = [""] if user is None else list(dict.fromkeys(listed(user)))
        if history is not None and len(users) != 1:
            raise InputError("A history belongs to one user. Name one, or none for a visitor.")
        return users

    def asked(self, criteria: Criteria, users: Sequence[str]) -> tuple[Criteria, Query]:
        """The users' query, with the request's own history and context."""
        query = self.source.query(users)
        if criteria.request.history is not None:
            rows = read_history(criteria.request.history)
            pois = rows["poi"].unique().tolist()
            unknown = [poi for poi in pois if query.world.pois.row(poi) == UNKNOWN]
            criteria = replace(criteria, ignored=(*criteria.ignored, *unknown))
            query = with_history(query, rows)
        return criteria, criteria.here_and_now.apply(query)

    def answer(self, criteria: Criteria, query: Query, users: Sequence[str]) -> Columns:
        """The lists of a query that has its context, ordered by user and rank."""
        ids, catalogue = answers.objects(users), self.evidence.catalogue
        if criteria.request.together:
            listing = for_group(criteria, query, self.locality, self.ranker, catalogue)
            [columns] = self._answer(criteria, listing, as_one(query), np.arange(1), ids)
            strangers = (query.world.users.rows(users) == UNKNOWN) & (np.diff(query.starts) == 0)
            return answers.marked(columns, [*criteria.ignored, *ids[strangers]])
        parts = [
            part
            for rows, listing in cohorts(criteria, query, self.locality, catalogue)
            for part in self._answer(criteria, listing, _some(query, rows), rows, ids)
        ]
        return answers.marked(answers.merged(parts), criteria.ignored)

    def plain(self, columns: Columns, users: Sequence[str]) -> dict[str, list[Any]]:
        """An answer as lists of Python's own values, with ids and names for the numbers."""
        return answers.plain(self.evidence, columns, users)

    def frame(self, columns: Columns, users: Sequence[str]) -> pd.DataFrame:
        return answers.frame(self.evidence, columns, users)

    def _answer(
        self, criteria: Criteria, listing: Listing, query: Query, rows: Ints, ids: Texts
    ) -> list[Columns]:
        """Rank a cohort, in blocks side by side if it is large. `rows` are its users in `ids`."""
        is_small = len(query) * listing.k <= _USERS_ON_ONE_THREAD * self.ranker.candidates
        is_small &= len(query) <= _USERS_ON_ONE_THREAD
        if is_small or len(blocks := listing.blocks(self.ranker, query)) == 1:
            return [
                self._columns(criteria, listing, query, listing.rank(self.ranker, query), rows, ids)
            ]
        queries = [query.take(block) for block in blocks]
        jobs = [(it.visits, it.friends, it.own, it.context, it.profiles) for it in queries]
        lists = across(_rank, [self.ranker, query.world, listing], jobs)
        return side_by_side(
            lambda part: self._columns(criteria, listing, *part, ids),
            zip(queries, lists, (rows[block] for block in blocks), strict=True),
        )

    def _columns(
        self,
        criteria: Criteria,
        listing: Listing,
        query: Query,
        ranked: Ranked,
        rows: Ints,
        ids: Texts,
    ) -> Columns:
        request, ranked = criteria.request, self._without_gone(listing, query, ranked)
        if query.profiles and query.profiles.excluded.any():
            ranked = ranked.where(~query.profiles.excluded[ranked.lists.owners])
        # Reasons vary within each run of ranks, so a page's depend on the start of its first run.
        skipped, inside = divmod(request.offset or 0, WINDOW)
        if skipped:
            ranked = ranked.where(ranked.lists.positions >= skipped * WINDOW)
        lists, owners, positions = ranked.lists, ranked.lists.owners, ranked.lists.positions
        columns: Columns = {
            "user": rows[owners],
            "rank": positions + (skipped * WINDOW + 1),
            "poi": lists.columns,
            "score": lists.values.astype(np.float64),
            "name": lists.columns,
            "category": lists.columns,
            "source": _sources(criteria, query)[owners],
        }
        if criteria.boosts is not None:
            columns["boosted"] = criteria.boosts[lists.columns] > 0
        if listing.shares:
            seeds = listing.likeness.seeds if listing.likeness else None
            told = reasons(
                self.evidence, self.ranker.signals, query, ranked, seeds, criteria.tastes
            )
            columns["reason"] = answers.objects(told)
        if request.explain:
            found = instances(self.evidence, self.source, query, ranked, ids[rows].tolist())
            columns |= {
                "shares": answers.objects(answers.shares(ranked)),
                "instances": answers.objects(found),
                "ranker": answers.objects(
                    [listing.plan(self.ranker, query).question] * len(owners)
                ),
            }
        return {key: it[positions >= inside] for key, it in columns.items()} if inside else columns

    def _without_gone(self, listing: Listing, query: Query, ranked: Ranked) -> Ranked:
        """A place that has gone since training gives way to the next, and changes no score."""
        if self._present(ranked.lists.columns).all():
            return ranked
        longer = replace(listing, k=listing.k + self.ranker.candidates // 2, shares=False)
        gone, doubted = (
            np.zeros_like(listing.allowed.new),
            longer.rank(self.ranker, query).lists.columns,
        )
        gone[doubted] = ~self._present(doubted)
        ranked = replace(listing, gone=gone).rank(self.ranker, query)
        if self._present(ranked.lists.columns).all():
            return ranked
        return replace(listing, gone=~self._present(np.arange(len(gone)))).rank(self.ranker, query)

    def _present(self, pois: Ints) -> Bools:
        distinct, which = np.unique(pois, return_inverse=True)
        return self.source.listable(distinct)[which]


def _rank(ranker: Ranker, world: Snapshot, listing: Listing, job: Any) -> Ranked:
    return listing.rank(ranker, Query(world, *job))


def _some(query: Query, rows: Ints) -> Query:
    return query if len(rows) == len(query) else query.take(rows)


def _sources(criteria: Criteria, query: Query) -> Ints:
    if criteria.request.together or criteria.listing.likeness:
        return np.full(len(query), SOURCES.index("group" if criteria.request.together else "like"))
    without_history = SOURCES.index("taste") if criteria.tastes else query.friends.lengths >= CROWD
    return np.where(query.history().lengths > 0, SOURCES.index("history"), without_history)
