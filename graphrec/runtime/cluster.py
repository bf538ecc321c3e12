"""Run the work of `parallel.across` on a Dask cluster."""

import asyncio
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from graphrec.errors import GraphrecError, MissingExtraError
from graphrec.runtime.parallel import ELSEWHERE

try:
    import distributed
except ImportError as error:
    raise MissingExtraError("--cluster", "cluster") from error

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class ClusterError(GraphrecError):
    """The Dask cluster cannot be reached, or cannot finish the work."""


class _Held(distributed.WorkerPlugin):  # type: ignore[misc]
    """A large input. As a plugin it reaches each worker once, even one that joins later."""

    def __init__(self, value: object) -> None:
        self.value = value


class _Janitor(distributed.SchedulerPlugin):  # type: ignore[misc]
    """Takes a client's inputs off the scheduler and the workers when it goes, even by a kill."""

    name, idempotent = "graphrec-janitor", True

    def __init__(self) -> None:
        self._removals: set[asyncio.Future[Any]] = set()

    def remove_client(self, scheduler: Any, client: str) -> None:
        for name in list(scheduler.worker_plugins):
            if name.startswith(_prefix(client)):
                removal = asyncio.ensure_future(scheduler.unregister_worker_plugin(None, name))
                self._removals.add(removal)  # asyncio alone would let it be collected
                removal.add_done_callback(self._removals.discard)


def _prefix(client: str) -> str:
    return f"graphrec-{client}-"


def _run(item: object, work: Callable[..., Any], names: Sequence[str]) -> Any:
    plugins = distributed.get_worker().plugins
    return work(*(plugins[name].value for name in names), item)


def _one_blas_thread() -> None:
    threadpool_limits(1)


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._held: dict[int, tuple[str, object]] = {}
        """By identity: each input's name, and the input itself, so that its id stays taken."""

    def __call__(
        self,
        work: Callable[..., Any],
        shared: Sequence[object],
        items: Sequence[Any],
        done: Callable[[Any], None],
    ) -> list[Any]:
        self.hold(shared)
        names = [self._held[id(value)][0] for value in shared]
        futures = [self._client.submit(_run, item, work, names, pure=False) for item in items]
        results = []
        try:
            for item, future in zip(items, futures, strict=True):
                results.append(future.result())
                done(item)
        except distributed.KilledWorker as error:
            raise ClusterError("A task killed several workers. Give each more memory.") from error
        finally:
            self._client.cancel(futures)
        return results

    def hold(self, shared: Sequence[object]) -> None:
        """Leave the workers with these inputs, and no others."""
        for key in self._held.keys() - set(map(id, shared)):
            self._client.unregister_worker_plugin(self._held.pop(key)[0])
        for value in shared:
            if id(value) not in self._held:
                name = _prefix(self._client.id) + secrets.token_hex(8)
                self._client.register_plugin(_Held(value), name=name)
                self._held[id(value)] = name, value


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within this block, pulls, path products, SVD++ fits and batch scoring run on the cluster."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {address}. Check the address, like tcp://HOST:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise ClusterError(
                f"No worker has joined {address}. Run: dask worker {address}"
            ) from error
        client.run(_one_blas_thread)
        client.register_plugin(_Janitor())
        cluster = _Cluster(client)
        token = ELSEWHERE.set(cluster)
        try:
            yield
        finally:
            ELSEWHERE.reset(token)
            cluster.hold(())
