"""Run the work of `parallel.across` on a Dask cluster."""

import asyncio
import gc
import pickle
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from graphrec.errors import GraphrecError, MissingExtraError
from graphrec.runtime import spill
from graphrec.runtime.parallel import ELSEWHERE

try:
    import cloudpickle
    import distributed
except ImportError as error:
    raise MissingExtraError("--cluster", "cluster") from error

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_UNPACKING = threading.Lock()


class ClusterError(GraphrecError):
    """The Dask cluster cannot be reached, or cannot finish the work."""


class _Buffer(distributed.WorkerPlugin):  # type: ignore[misc]
    """One large array of an input. Dask copies a message several times, so each travels alone."""

    def __init__(self, content: pickle.PickleBuffer) -> None:
        self.content = np.frombuffer(content.raw(), np.uint8)

    def setup(self, worker: Any) -> None:
        self.content = spill.spilled(self.content)


class _Held(distributed.WorkerPlugin):  # type: ignore[misc]
    """A large input. As a plugin it reaches each worker once, even one that joins later."""

    def __init__(self, pickled: bytes, buffers: Sequence[str]) -> None:
        self._pickled, self._buffers = pickled, buffers
        self._value: object = None

    def value(self, plugins: Mapping[str, Any]) -> object:
        with _UNPACKING:
            if self._pickled:
                buffers = [plugins[name].content for name in self._buffers]
                self._value, self._pickled = pickle.loads(self._pickled, buffers=buffers), b""
        return self._value

    def teardown(self, worker: Any) -> None:
        self._value = None
        gc.collect()  # numba's compiler leaves cycles that hold its callers' arrays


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
    try:
        return work(*(plugins[name].value(plugins) for name in names), item)
    finally:
        spill.release_pages()


def _one_blas_thread() -> None:
    threadpool_limits(1)


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._held: dict[int, tuple[list[str], object]] = {}
        """By identity: each input's plugins, and the input itself, so that its id stays taken."""

    def __call__(
        self,
        work: Callable[..., Any],
        shared: Sequence[object],
        items: Sequence[Any],
        done: Callable[[Any], None],
        keep: Callable[[Any], Any],
    ) -> list[Any]:
        self.hold(shared)
        names = [self._held[id(value)][0][-1] for value in shared]
        waiting = {
            self._client.submit(_run, item, work, names, pure=False, priority=-at): at
            for at, item in enumerate(items)
        }
        results = [None] * len(items)
        try:
            for future in distributed.as_completed(waiting, loop=self._client.loop):
                result = future.result()
                at = waiting.pop(future)
                future.release()  # or its worker would hold each result until the last
                results[at] = keep(result)
                del result
                done(items[at])
        except distributed.KilledWorker as error:
            raise ClusterError("A task killed several workers. Give each more memory.") from error
        finally:
            self._client.cancel([*waiting])
        return results

    def hold(self, shared: Sequence[object]) -> None:
        """Leave the workers with these inputs, and no others."""
        for key in self._held.keys() - set(map(id, shared)):
            for name in self._held.pop(key)[0]:
                self._client.unregister_worker_plugin(name)
        for value in shared:
            if id(value) not in self._held:
                self._send(value)

    def _send(self, value: object) -> None:
        names: list[str] = []
        self._held[id(value)] = names, value

        def register(plugin: object) -> None:
            name = _prefix(self._client.id) + secrets.token_hex(8)
            self._client.register_plugin(plugin, name=name)
            names.append(name)

        def is_sent_inline(content: pickle.PickleBuffer) -> bool:
            if content.raw().nbytes < spill.SMALLEST:
                return True
            register(_Buffer(content))
            spill.release_pages()
            return False

        pickled = cloudpickle.dumps(value, protocol=5, buffer_callback=is_sent_inline)
        register(_Held(pickled, tuple(names)))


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
