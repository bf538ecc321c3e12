"""Ranked lists for some users, as a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphrec.data.privacy import CROWD
from graphrec.data.snapshot import Snapshot
from graphrec.kernels.arrays import Bools, Ints, Texts
from graphrec.pipeline.candidates import Pool
from graphrec.pipeline.engine import Engine, Ranked
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.history import HistorySource
from graphrec.pipeline.instances import instances
from graphrec.pipeline.reasons import reasons
from graphrec.runtime.parallel import across, side_by_side
from graphrec.signals.query import Query

_SOURCES = pa.array(["popular", "friends", "history"], pa.large_string())
_TEXT = pd.api.types.pandas_dtype("str")

Columns = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Lister:
    engine: Engine
    evidence: Evidence
    source: HistorySource
    k: int
    reasons: bool
    explain: bool

    def table(
        self, query: Query, groups: list[tuple[Ints, Pool]], users: list[str]
    ) -> pd.DataFrame:
        """`user, rank, poi, score, name, category, source`, and what was asked for beside."""
        ids, shares = np.array(users, dtype=object), self.reasons or self.explain
        if len(users) <= 1:
            [(rows, pool)] = groups
            ranked = self.engine.rank(query, pool, self.k, shares)
            found = self._columns(query, ranked, rows, pool, ids)
        else:
            parts = []
            for rows, pool in groups:
                parts += self._parts(query, rows, pool, ids)
            order = np.argsort(np.concatenate([part["user"] for part in parts]), kind="stable")
            found = {key: np.concatenate([it[key] for it in parts])[order] for key in parts[0]}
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

    def _parts(self, query: Query, rows: Ints, pool: Pool, ids: Texts) -> list[Columns]:
        whole = query if len(rows) == len(query) else query.take(rows)
        blocks, shares = self.engine.blocks(whole, pool, self.k), self.reasons or self.explain
        if len(blocks) == 1:
            ranked = self.engine.rank(whole, pool, self.k, shares)
            return [self._columns(whole, ranked, rows, pool, ids)]
        queries = [whole.take(block) for block in blocks]
        jobs = [(it.visits, it.friends, it.own, it.context, it.profiles) for it in queries]
        lists = across(_rank, [self.engine, query.world, (pool, self.k, shares)], jobs)
        return side_by_side(
            lambda part: self._columns(*part, pool, ids),
            zip(queries, lists, (rows[block] for block in blocks), strict=True),
        )

    def _columns(
        self, query: Query, ranked: Ranked, positions: Ints, pool: Pool, ids: Texts
    ) -> Columns:
        """Here users, POIs and sources are still numbers."""
        ranked = self._without_gone(query, ranked, pool)
        if query.profiles and query.profiles.excluded.any():
            ranked = ranked.where(~query.profiles.excluded[ranked.lists.owners])
        lists, owners = ranked.lists, ranked.lists.owners
        columns = {
            "user": positions[owners],
            "rank": lists.positions + 1,
            "poi": lists.columns,
            "score": lists.values.astype(np.float64),
            "name": lists.columns,
            "category": lists.columns,
            "source": np.where(query.trail().lengths > 0, 2, query.friends.lengths >= CROWD)[
                owners
            ],
        }
        if self.reasons or self.explain:
            columns["reason"] = _objects(reasons(self.evidence, query, ranked))
        if self.explain:
            found = instances(self.evidence, self.source, query, ranked, ids[positions].tolist())
            columns |= {"shares": _objects(_shares(ranked)), "instances": _objects(found)}
        return columns

    def _without_gone(self, query: Query, ranked: Ranked, pool: Pool) -> Ranked:
        """A place that has gone since training gives way to the next, and changes no score."""
        if self._present(ranked.lists.columns).all():
            return ranked
        shares = ranked.shares is not None
        longer = self.engine.rank(query, pool, max(self.k, self.engine.size), shares)
        left = longer.where(self._present(longer.lists.columns))
        if (left.lists.lengths >= ranked.lists.lengths).all():
            return left.where(left.lists.positions < self.k)
        pool = pool.narrowed(self._present(np.arange(len(pool.new))))
        return self.engine.rank(query, pool, self.k, shares)

    def _present(self, pois: Ints) -> Bools:
        distinct, which = np.unique(pois, return_inverse=True)
        return self.source.listable(distinct)[which]


def _rank(engine: Engine, world: Snapshot, request: tuple[Pool, int, bool], job: Any) -> Ranked:
    return engine.rank(Query(world, *job), *request)


def _shares(ranked: Ranked) -> list[dict[str, float]]:
    """Each listed place's shares by name, the largest first. They add up to its score."""
    assert ranked.shares is not None
    names = [recipe.name for recipe in ranked.recipes]
    base = {"base": float(ranked.base)} if ranked.base else {}
    return [
        dict(sorted(zip(names, row, strict=True), key=lambda share: -share[1])) | base
        for row in ranked.shares.tolist()
    ]


def _objects(values: list[Any]) -> Any:
    return np.fromiter(values, dtype=object, count=len(values))
