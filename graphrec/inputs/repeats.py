"""Merge the rows that speak of one thing. No result depends on the order of the rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.kernels.arrays import Ints
from graphrec.kernels.sorting import sorted_runs


def sum_repeats(table: pa.Table, keys: Sequence[str]) -> pd.DataFrame:
    """One row per key, in key order, with `count` summed and the largest of each other value."""
    numbers, texts = {}, {}
    for name in table.column_names:
        if table[name].type == pa.string():
            numbers[name], texts[name] = _codes_in_text_order(table[name])
        else:
            numbers[name] = table[name].to_numpy()
    order, starts = sorted_runs([numbers[name] for name in keys])
    columns = {}
    for name in table.column_names:
        values = numbers.pop(name)[order]
        if len(starts) < len(order):
            merge = np.add if name == "count" else np.fmax
            values = merge.reduceat(values, starts, dtype=values.dtype)
        columns[name] = pd.array(texts[name].take(values), "str") if name in texts else values
    return pd.DataFrame(columns, copy=False)


def tally(table: pa.Table) -> pa.Table:
    """The distinct rows, with how often each occurs in `votes`."""
    counted = table.group_by(table.column_names, use_threads=False).aggregate([([], "count_all")])
    return counted.rename_columns({"count_all": "votes"})


def merged(tallies: pd.DataFrame, key: str, first: str, facts: list[list[str]]) -> pd.DataFrame:
    """One row per key, with each fact's most common value. Rows marked `first` outvote the rest."""
    tallies = tallies.assign(votes=np.where(tallies[first], 2**32, 1) * tallies["votes"])
    rows = tallies[[key]].drop_duplicates().sort_values(key, ignore_index=True)
    for columns in facts:
        rows = rows.merge(_most_common(tallies, key, columns), "left", key)
    return rows.fillna({name: "" for name in rows if rows[name].dtype == "str"})


def _most_common(tallies: pd.DataFrame, key: str, columns: list[str]) -> pd.DataFrame:
    """For each key, the known value of `columns` with the most votes. The smallest wins a tie."""
    value = tallies[columns[0]]
    known = tallies[value.notna() & (value != "")]
    if known[key].duplicated().any():
        known = known.groupby([key, *columns], as_index=False)["votes"].sum()
        known = known.sort_values("votes", ascending=False, kind="stable").drop_duplicates(key)
    return known.set_index(key)[columns]


def _codes_in_text_order(column: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    encoded = column.dictionary_encode().combine_chunks()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    rank = np.argsort(order).astype(np.int32)
    return rank[encoded.indices.to_numpy()], encoded.dictionary.take(order).cast(pa.large_string())
