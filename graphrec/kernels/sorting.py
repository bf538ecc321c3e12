"""Sort rows of integer columns, and find the runs of equal ones."""

from collections.abc import Sequence

import numpy as np

from graphrec.kernels.arrays import Ints, kernel

_WORD = 2**62


def sorted_runs(columns: Sequence[Ints]) -> tuple[Ints, Ints]:
    """The order of the rows, and where in it each run of equal rows starts."""
    if not len(columns[0]):
        return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)
    words = _packed(columns)
    order = np.argsort(words[0]) if len(words) == 1 else np.lexsort(words[::-1])
    is_new = np.zeros(len(order), dtype=bool)
    is_new[0] = True
    for word in words:
        is_new[1:] |= np.diff(word[order]) != 0
    return order, np.flatnonzero(is_new)


def _packed(columns: Sequence[Ints]) -> list[Ints]:
    """The same order in as few columns as hold it: sorting one column is far quicker."""
    words: list[Ints] = []
    used = _WORD
    for column in columns:
        low = int(column.min())
        span = int(column.max()) - low + 1
        shifted = np.subtract(column, low, dtype=np.int64)
        if words and used * span < _WORD:
            words[-1] *= span
            words[-1] += shifted
            used *= span
        else:
            words.append(shifted)
            used = span
    return words


@kernel
def ascending(keys: Ints) -> Ints:
    """A stable `argsort` for kernels, by merging. It compiles far sooner than NumPy's sorts."""
    order, merged = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    for at in range(len(keys)):
        order[at] = at
    width = 1
    while width < len(keys):
        for start in range(0, len(keys), 2 * width):
            middle, stop = min(start + width, len(keys)), min(start + 2 * width, len(keys))
            left, right, at = start, middle, start
            while left < middle and right < stop:  # without a branch, which would be mispredicted
                one, other = order[np.uint64(left)], order[np.uint64(right)]
                is_right = keys[np.uint64(other)] < keys[np.uint64(one)]
                merged[np.uint64(at)] = other if is_right else one
                left, right, at = left + 1 - is_right, right + is_right, at + 1
            rest = left if left < middle else right
            for step in range(stop - at):
                merged[np.uint64(at + step)] = order[np.uint64(rest + step)]
        order, merged, width = merged, order, 2 * width
    return order
