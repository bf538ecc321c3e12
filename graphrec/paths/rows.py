"""Sort rows of integer columns, and merge the equal ones."""

from collections.abc import Mapping, Sequence

import numpy as np

from graphrec.arrays import Floats, Ints
from graphrec.snapshot import Links

_WORD = 2**62


def merge_rows(
    columns: Sequence[Ints], weight: Floats, combine: np.ufunc = np.add
) -> tuple[Ints, Floats]:
    """One position of each distinct row, in sorted order, and the row's combined weight."""
    if not len(weight):
        return np.zeros(0, dtype=np.int64), np.zeros(0)
    words = _packed(columns)
    order = np.argsort(words[0]) if len(words) == 1 else np.lexsort(words[::-1])
    is_new = np.zeros(len(order), dtype=bool)
    is_new[0] = True
    for word in words:
        is_new[1:] |= np.diff(word[order]) != 0
    starts = np.flatnonzero(is_new)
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


def _packed(columns: Sequence[Ints]) -> list[Ints]:
    """The same order in as few columns as hold it: sorting one column is far quicker."""
    words: list[Ints] = []
    used = _WORD
    for column in columns:
        low = int(column.min())
        span = int(column.max()) - low + 1
        if words and used * span < _WORD:
            words[-1] = words[-1] * span + (column.astype(np.int64) - low)
            used *= span
        else:
            words.append(column.astype(np.int64) - low)
            used = span
    return words
