"""An answer's rows, and the two forms in which they leave the pipeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.reranking import Ranked

SOURCES = ("popular", "friends", "history", "taste", "like", "group")
"""What a list mostly rests on."""
_SOURCES = pa.array(SOURCES, pa.large_string())
_TEXT = pd.api.types.pandas_dtype("str")
_NAMED_IDS = 10

Columns = dict[str, Any]
"""The rows of an answer, in which users, POIs and sources are still numbers."""


def merged(parts: list[Columns]) -> Columns:
    """In the order of the users."""
    if len(parts) == 1:
        return parts[0]
    order = np.argsort(np.concatenate([part["user"] for part in parts]), kind="stable")
    return {key: np.concatenate([it[key] for it in parts])[order] for key in parts[0]}


def marked(columns: Columns, ignored: Sequence[str]) -> Columns:
    """Every row names the ids of the request that the model does not know, if there are any."""
    if not ignored:
        return columns
    text = ", ".join(it[:200] for it in ignored[:_NAMED_IDS])
    text += f" and {len(ignored) - _NAMED_IDS:,} more" * (len(ignored) > _NAMED_IDS)
    return columns | {"ignored": objects([text] * len(columns["rank"]))}


def plain(evidence: Evidence, columns: Columns, users: Sequence[str]) -> dict[str, list[Any]]:
    snapshot, pois = evidence.network.snapshot, columns["poi"]
    texts = {
        "user": objects(users)[columns["user"]],
        "poi": snapshot.pois.values[pois],
        "name": snapshot.places.name[pois],
        "category": evidence.categories[pois],
        "source": objects(SOURCES)[columns["source"]],
    }
    return {name: column.tolist() for name, column in (columns | texts).items()}


def frame(evidence: Evidence, columns: Columns, users: Sequence[str]) -> pd.DataFrame:
    poi_ids, names, categories = evidence.labels
    pois = pa.array(columns["poi"])
    texts = {
        "user": pa.array(users, pa.large_string()).take(columns["user"]),
        "poi": poi_ids.take(pois),
        "name": names.take(pois),
        "category": categories.take(pois),
        "source": _SOURCES.take(columns["source"]),
    }
    shown = columns | {name: _TEXT.__from_arrow__(column) for name, column in texts.items()}
    return pd.DataFrame(shown, copy=False)


def shares(ranked: Ranked) -> list[dict[str, float]]:
    """Each listed place's shares by label, the largest first. They add up to its score."""
    assert ranked.shares is not None
    labels = [spec.label for spec in ranked.specs]
    distinct = list(dict.fromkeys(labels))
    table = np.zeros((len(distinct), len(ranked.shares)))
    np.add.at(table, [*map(distinct.index, labels)], ranked.shares.T)
    base = {"base": float(ranked.base)} if ranked.base else {}
    return [
        dict(sorted(zip(distinct, row, strict=True), key=lambda share: -share[1])) | base
        for row in table.T.tolist()
    ]


def objects(values: Sequence[Any]) -> Any:
    return np.fromiter(values, dtype=object, count=len(values))
