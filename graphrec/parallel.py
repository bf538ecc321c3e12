"""Run independent pieces of work side by side, with results that ignore the thread count."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from graphrec.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """`GRAPHREC_THREADS`, or else one thread per core."""
    setting = os.environ.get("GRAPHREC_THREADS")
    if not setting:
        return os.cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"GRAPHREC_THREADS is {setting!r}. Set it to a whole number above 0.")
    return int(setting)


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `work` to each item on threads, and return the results in order."""
    # BLAS splits its sums by its own thread count, which would change the last bits.
    with threadpool_limits(1), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, items))
