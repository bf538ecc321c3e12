"""Tables about a venue's visitors in which no figure is about fewer than three people."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from graphrec.data.privacy import CROWD

Rows: TypeAlias = list[dict[str, Any]]
OTHER = "other"


def partition(visits: pd.DataFrame, column: str, order: Sequence[str] | None = None) -> Rows:
    """Split `visits`, which have a `user` and a `weight`, by a column of text.

    The rows add up to the report's totals, so a small group could be had by subtraction. Small
    groups therefore go into `other`, and so do more groups until that is a crowd too.
    """
    labels = visits[column].fillna(OTHER)
    people = visits["user"].groupby(labels).nunique().drop(OTHER, errors="ignore")
    shown = people[people >= CROWD].sort_values(ascending=False, kind="stable").index.tolist()
    while shown and 0 < visits["user"][~labels.isin(shown)].nunique() < CROWD:
        shown.pop()
    if not shown:
        return []
    groups = visits.groupby(labels.where(labels.isin(shown), OTHER))
    table = groups.agg(visitors=("user", "nunique"), visits=("weight", "sum"))
    return [
        {
            column: label,
            "visitors": int(table.at[label, "visitors"]),
            "visits": round(table.at[label, "visits"]),
        }
        for label in dict.fromkeys([*(sorted(shown) if order is None else order), OTHER])
        if label in table.index
    ]


def banded(
    visits: pd.DataFrame,
    column: str,
    values: pd.Series,
    cuts: Sequence[float],
    name: Callable[[float, float], str],
) -> Rows:
    """A `partition` by a number that each user has. A small band joins the next one."""
    people = values.groupby(visits["user"]).first()
    tops = [0.0]
    for cut in cuts:
        inside = people.le(cut).sum() - people.le(tops[-1]).sum() * (len(tops) > 1)
        if inside >= CROWD and not 0 < people.gt(cut).sum() < CROWD:
            tops.append(cut)
    names = [name(*ends) for ends in pairwise([*tops, np.inf])]
    bands = pd.cut(values, [-np.inf, *tops[1:], np.inf], labels=names).astype(object)
    if 0 < people.isna().sum() < CROWD and people.notna().any():
        last = next(it for it in reversed(names) if (bands == it).any())
        names.append(f"{last}, or unknown")
        bands = bands.mask(bands.isna() | (bands == last), names[-1])
    return partition(visits.assign(**{column: bands}), column, names)


def commonest(users: Any, values: Any, everyone: int, most: int) -> list[tuple[Any, int]]:
    """The values that most people have, with how many do. Those who lack one are a crowd too."""
    people = pd.Series(users).groupby(values).nunique()
    people = people[(people >= CROWD) & ~(everyone - people).between(1, CROWD - 1)]
    best = people.sort_values(ascending=False, kind="stable").head(most)
    return list(zip(best.index.tolist(), best.tolist(), strict=True))
