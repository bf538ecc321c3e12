"""The best POIs of each user, for models that score every POI."""

import numpy as np

from graphrec.kernels.arrays import UNKNOWN, Floats, Ints, kernel
from graphrec.kernels.rows import Rows

_CHUNK = 64


@kernel
def best_columns(scores: Floats, barred: Rows, k: int) -> Ints:
    """[rows, k]: each row's highest columns, with ties to the lower, padded with `UNKNOWN`.

    A score of -inf is never chosen. The barred cells of `scores` are overwritten with it.
    """
    best = np.full((len(scores), k), UNKNOWN, np.int32)
    columns = np.empty(2 * k + _CHUNK, np.int32)
    for row in range(len(scores)):
        line = scores[row]
        line[barred.columns[barred.starts[row] : barred.starts[row + 1]]] = -np.inf
        size, floor = 0, np.float32(-np.inf)
        for start in range(0, len(line), _CHUNK):
            chunk = line[start : start + _CHUNK]
            above = np.int32(0)
            for at in range(len(chunk)):  # vectorised, and most chunks end here
                above |= np.int32(chunk[at] > floor)
            if above:
                for at in range(len(chunk)):
                    columns[size] = start + at
                    size += chunk[at] > floor
                if size >= 2 * k:
                    size = _keep_best(line, columns[:size], k)
                    floor = line[columns[size - 1]]
        size = _keep_best(line, columns[:size], k)
        best[row, :size] = columns[:size]
    return best


@kernel
def _keep_best(line: Floats, columns: Ints, k: int) -> int:
    order = np.argsort(-line[columns], kind="mergesort")[:k]
    columns[: len(order)] = columns[order]
    return len(order)
