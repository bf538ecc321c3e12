"""The service's connection to Neo4j, which may come and go."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import anyio
from anyio import CancelScope, CapacityLimiter, to_thread

from graphrec.errors import GraphrecError, UnavailableError
from graphrec.graph import Graph

PAUSE_SECONDS = 0.5
PATIENCE_SECONDS = 5.0
"""A server that takes longer than this over a trivial query counts as gone."""
AWAY = "Neo4j cannot be reached. Try again shortly."

Result = TypeVar("Result")

log = logging.getLogger("graphrec")


class Database:
    """Only `watch` ever waits for a server that is away. Use it from one event loop."""

    def __init__(self, graph: Graph | None, reconnect: Callable[[], Graph]) -> None:
        self.graph = graph
        self._reconnect = reconnect
        self._waiting: set[CancelScope] = set()

    async def run(self, work: Callable[[Graph], Result], threads: CapacityLimiter) -> Result:
        """Do `work` on a thread. Raises `UnavailableError` as soon as the server is known gone."""
        if graph := self.graph:
            with CancelScope() as scope:
                self._waiting.add(scope)
                try:
                    return await to_thread.run_sync(
                        work, graph, abandon_on_cancel=True, limiter=threads
                    )
                except UnavailableError as error:
                    self._lose(graph, str(error))
                finally:
                    self._waiting.discard(scope)
        raise UnavailableError(AWAY)

    async def watch(self, prepare: Callable[[Graph], object]) -> None:
        """Notice an outage, and end it. A new connection also finds a moved or replaced server.

        `prepare` has each new connection before any request does.
        """

        def prepared() -> Graph:
            graph = self._reconnect()
            with suppress(Exception):  # a fault that lasts will show in the next ping or request
                prepare(graph)
            return graph

        thread, graph = CapacityLimiter(1), self.graph
        while True:
            graph = graph or await self._connected(prepared, thread)
            try:
                await self._until_lost(graph, thread)
            finally:
                graph.close()
            graph = None

    async def _connected(self, connect: Callable[[], Graph], thread: CapacityLimiter) -> Graph:
        complaint = None
        while True:
            await anyio.sleep(PAUSE_SECONDS)
            try:
                graph = await to_thread.run_sync(connect, abandon_on_cancel=True, limiter=thread)
            except Exception as error:  # whatever it is, the next try may go better
                if not isinstance(error, UnavailableError) and str(error) != complaint:
                    log.warning(complaint := str(error))
            else:
                log.info("Neo4j answers, so histories are live.")
                self.graph = graph
                return graph

    async def _until_lost(self, graph: Graph, thread: CapacityLimiter) -> None:
        while self.graph is graph:
            try:
                with anyio.fail_after(PATIENCE_SECONDS):
                    await self.run(lambda graph: graph.runner.ping(), thread)
            except TimeoutError:
                self._lose(graph, f"{graph.runner.server} does not answer.")
            except Exception as error:
                self._lose(graph, str(error) if isinstance(error, GraphrecError) else repr(error))
            else:
                await anyio.sleep(PAUSE_SECONDS)

    def _lose(self, graph: Graph, why: str) -> None:
        if self.graph is graph:
            log.warning(
                "%s. Serving the model's own histories meanwhile.",
                why.partition(". ")[0].rstrip("."),
            )
            self.graph = None
            for scope in self._waiting:
                scope.cancel()
