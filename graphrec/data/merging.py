"""Merge equal rows, and equal links, with their weights."""

from collections.abc import Mapping, Sequence

import numpy as np

from graphrec.data.snapshot import Links
from graphrec.kernels.arrays import Floats, Ints
from graphrec.kernels.sorting import sorted_runs


def merge_rows(
    columns: Sequence[Ints], weight: Floats, combine: np.ufunc = np.add
) -> tuple[Ints, Floats]:
    """One position of each distinct row, in sorted order, and the row's combined weight."""
    order, starts = sorted_runs(columns)
    return order[starts], combine.reduceat(weight[order], starts, dtype=np.float64)


def merged_links(
    source: Ints,
    target: Ints,
    weight: Floats,
    attributes: Mapping[str, Ints] | None = None,
    combine: np.ufunc = np.add,
) -> Links:
    """Links sorted by their ends, with the weights of equal ones combined."""
    attributes = attributes or {}
    rows, total = merge_rows([source, target, *attributes.values()], weight, combine)
    kept = {name: codes[rows] for name, codes in attributes.items()}
    return Links(source[rows].astype(np.int32), target[rows].astype(np.int32), total, kept)
