"""Run independent pieces of work side by side, with results that ignore the thread count."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from graphrec.errors import InputError
from graphrec.runtime import machine

Item = TypeVar("Item")
Result = TypeVar("Result")

ELSEWHERE: ContextVar[Callable[..., list[Any]] | None] = ContextVar("cluster", default=None)
"""Set by `cluster.on_cluster`."""


def thread_count() -> int:
    """`GRAPHREC_THREADS`, or else one thread for each core that this process may use."""
    setting = os.environ.get("GRAPHREC_THREADS")
    if not setting:
        return machine.cores()
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"GRAPHREC_THREADS is {setting!r}. Set it to a whole number above 0.")
    return int(setting)


def is_wide() -> bool:
    """Whether `across` may run more than two pieces of work at once."""
    return ELSEWHERE.get() is not None or thread_count() > 2


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `work` to each item on threads, and return the results in order."""
    return list(streamed(work, items))


def streamed(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The same, with each result handed over while the threads go on."""
    with one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
        yield from pool.map(work, items)


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS splits its sums by its own thread count, which would change the last bits."""
    limit: AbstractContextManager[Any] = _thread_pools(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _thread_pools(imported_modules: int) -> ThreadpoolController:
    """The search for them takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()


def across(
    work: Callable[..., Result],
    shared: Sequence[object],
    items: Sequence[Item],
    done: Callable[[Item], None] = lambda item: None,
    keep: Callable[[Result], Result] = lambda result: result,
) -> list[Result]:
    """`work(*shared, item)` for each item: on the cluster if there is one, else on threads.

    `work` is a module-level function. Whatever is large belongs in `shared`, which a worker
    receives once. `done` and `keep` are called in this process as each item ends, and what `keep`
    makes of a result takes its place.
    """
    if cluster := ELSEWHERE.get():
        return cluster(work, shared, items, done, keep)

    def here(item: Item) -> Result:
        result = keep(work(*shared, item))
        done(item)
        return result

    return side_by_side(here, items)
