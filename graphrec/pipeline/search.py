"""Order places that something else has found, such as a search engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.ids import UNKNOWN
from graphrec.data.snapshot import DISMISSED
from graphrec.errors import InputError
from graphrec.kernels.arrays import Ints
from graphrec.kernels.rows import Rows
from graphrec.pipeline.likeness import for_each
from graphrec.pipeline.lists import Pipeline
from graphrec.pipeline.request import ListRequest, list_options
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.runtime.limits import MAX_K
from graphrec.signals.query import Query

OPTIONS = ("at", "near", "boost", "revisits", "reasons", "explain")
"""Those that change an order, and leave out no place."""


@dataclass(frozen=True, eq=False)
class _Given:
    pois: Ints

    def depth(self, k: int, scorers: int) -> int:
        return k

    def retrieve(self, query: Query, allowed: AllowedItems, size: int) -> Rows:
        given = for_each(self.pois, len(query))
        return given.where(~given.within(query.interactions.where(query.visits.means == DISMISSED)))


def reranked(pipeline: Pipeline, request: ListRequest, pois: list[str]) -> pd.DataFrame:
    """Each of the places once. Those that get no score come last, in the order given."""
    for option in list_options():
        if option.name not in OPTIONS and getattr(request, option.name) not in (None, False):
            raise InputError(
                f"`rerank` returns every place, so it takes no `{option.name}`. It takes "
                f"history, {', '.join(OPTIONS)}."
            )
    pois = list(dict.fromkeys(pois))
    if len(pois) > MAX_K:
        raise InputError(f"`rerank` takes at most {MAX_K:,} places, and got {len(pois):,}.")
    if len(users := pipeline.users(request)) != 1:
        raise InputError("`rerank` orders places for one user. Name one.")
    snapshot, privacy = pipeline.evidence.network.snapshot, pipeline.evidence.privacy
    asked = replace(request, k=max(len(pois), 1), raw=True, only=[])
    criteria, query = pipeline.asked(pipeline.criteria(asked), users)

    rows = snapshot.pois.rows(pois)
    known = (rows != UNKNOWN) & snapshot.places.eligible[rows]
    known &= ~privacy.home[rows] | np.isin(rows, query.visited.visits.poi)
    known[known] = pipeline.source.listable(rows[known])
    plan = pipeline.ranker.plan(query, criteria.listing.allowed, len(query.history().columns) > 0)
    listing = replace(
        criteria.listing, instead=plan._replace(retriever=_Given(rows[known])), pools=()
    )
    table = pipeline.frame(pipeline.answer(replace(criteria, listing=listing), query, users), users)
    table["known"] = True

    rest = pd.DataFrame({"poi": pd.array(pois, dtype="str"), "known": known})
    rest = rest[~rest["poi"].isin(table["poi"])].sort_values(
        "known", ascending=False, kind="stable"
    )
    if rest.empty:
        return table
    filled: dict[str, Any] = {"user": users[0], "rank": 0, "score": np.nan, "boosted": False}
    filled |= {"shares": [{}] * len(rest), "instances": [[]] * len(rest)}
    rest = rest.assign(**{it: filled.get(it, "") for it in table.columns if it not in rest})
    return pd.concat([table, rest], ignore_index=True).assign(rank=np.arange(1, len(pois) + 1))
