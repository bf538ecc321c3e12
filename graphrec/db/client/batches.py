"""Large writes as transactions of bounded size, a few at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from graphrec.db.client.runner import MemoryCapError
from graphrec.kernels.arrays import Ints
from graphrec.runtime.parallel import thread_count

BATCH_ROWS = 10_000
MAX_WRITERS = 4  # more only wait for each other's locks on popular places

Result = TypeVar("Result")


def in_batches(
    work: Callable[[slice], Result],
    size: int,
    *,
    groups: Ints | None = None,
    rows: int = BATCH_ROWS,
    one_at_a_time: bool = False,
) -> list[Result]:
    """Apply `work` to consecutive slices of `size` rows, and return the results in order.

    Rows with the same value in the sorted `groups` share a slice. A slice that passes Neo4j's
    memory cap is halved, whatever its groups.
    """

    def fitted(start: int, stop: int) -> list[Result]:
        try:
            return [work(slice(start, stop))]
        except MemoryCapError:
            if stop - start == 1:
                raise
            middle = (start + stop) // 2
            return fitted(start, middle) + fitted(middle, stop)

    with ThreadPoolExecutor(1 if one_at_a_time else min(thread_count(), MAX_WRITERS)) as pool:
        parts = pool.map(lambda bounds: fitted(*bounds), _bounds(size, groups, rows))
        return [result for part in parts for result in part]


def _bounds(size: int, groups: Ints | None, rows: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < size:
        stop = min(start + rows, size)
        if groups is not None:
            stop = int(np.searchsorted(groups, groups[stop - 1], side="right"))
        yield start, stop
        start = stop
