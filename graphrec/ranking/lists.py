"""Ranked lists for a block of users, as a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphrec.arrays import Ints
from graphrec.parallel import side_by_side
from graphrec.ranking.candidates import Pool
from graphrec.ranking.engine import Engine, Ranked
from graphrec.ranking.evidence import Evidence
from graphrec.ranking.instances import instances
from graphrec.ranking.query import Query
from graphrec.ranking.reasons import reasons

_CANDIDATES_PER_BLOCK = 8192
_LATENT_LISTS_PER_BLOCK = 5120

Columns = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Lister:
    engine: Engine
    evidence: Evidence
    k: int
    reasons: bool
    explain: bool

    def table(self, query: Query, pool: Pool, users: list[str]) -> pd.DataFrame:
        """`user, rank, poi, score, name, category, source`, and what was asked for beside."""
        ids = np.array(users, dtype=object)
        size = _CANDIDATES_PER_BLOCK // max(self.engine.size, self.k)
        if self.engine.latent and np.isnan(query.context.position).all():
            size = _LATENT_LISTS_PER_BLOCK // self.k
        blocks = [
            alike[start : start + max(size, 1)]
            for alike in self.engine.alike(query) or [np.zeros(0, dtype=np.int64)]
            for start in range(0, max(len(alike), 1), max(size, 1))
        ]
        if len(blocks) == 1:
            columns = self._columns(query, blocks[0], pool, ids)
        else:
            parts = side_by_side(lambda at: self._columns(query.take(at), at, pool, ids), blocks)
            order = np.argsort(np.concatenate([part["user"] for part in parts]), kind="stable")
            columns = {key: np.concatenate([it[key] for it in parts])[order] for key in parts[0]}
        return pd.DataFrame(columns | {"user": ids[columns["user"]]}, copy=False)

    def _columns(self, query: Query, positions: Ints, pool: Pool, ids: Any) -> Columns:
        ranked = self.engine.rank(query, pool, self.k, shares=self.reasons or self.explain)
        lists, world = ranked.lists, query.world
        owners = lists.owners
        source = np.where(
            query.trail().lengths > 0,
            "history",
            np.where(query.friends.lengths > 0, "friends", "popular"),
        )
        columns = {
            "user": positions[owners],
            "rank": lists.positions + 1,
            "poi": world.pois.values[lists.columns],
            "score": lists.values.astype(np.float64),
            "name": world.places.name[lists.columns],
            "category": self.evidence.categories[lists.columns],
            "source": source.astype(object)[owners],
        }
        if self.reasons or self.explain:
            columns["reason"] = _objects(reasons(self.evidence, query, ranked))
        if self.explain:
            found = instances(self.evidence.network, query, ranked, ids[positions].tolist())
            columns |= {"shares": _objects(_shares(ranked)), "instances": _objects(found)}
        return columns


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
