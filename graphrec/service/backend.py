"""What the endpoints ask: the model that is served now, over the graph while that answers."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import anyio
import numpy as np
from anyio import CapacityLimiter, to_thread

from graphrec.db.client.marks import check_finished
from graphrec.db.mapping.schema import Schema
from graphrec.errors import DatabaseError, GraphrecError, ModelError, UnavailableError
from graphrec.graph import Graph
from graphrec.model import Model, load_model
from graphrec.service.database import Database
from graphrec.service.lanes import Lane
from graphrec.store import kept

PAUSE_SECONDS = 0.5
QUICK_THREADS, SLOW_THREADS = 8, 2
QUICK_CAPACITY, SLOW_CAPACITY = 2000.0, 20_000.0
"""How much work may wait, in milliseconds of one core."""
USUAL_QUICK_COST, MOST_QUICK_COST, USUAL_SLOW_COST = 5.0, 25.0, 250.0
REFRESH_SECONDS = 30.0
_WARM_USERS = 8

Result = TypeVar("Result")

log = logging.getLogger("graphrec")


@dataclass(slots=True)
class Answer(Generic[Result]):
    value: Result
    model: str
    degraded: bool
    """Whether the model's own histories stood in for the graph's."""


class Backend:
    def __init__(self, home: Path, schema: Schema, database: Database) -> None:
        self.home, self.schema, self.database = home, schema, database
        self._seen = _served_file(home)
        self.model = self._load()
        self.warm = False
        self.stale = False
        """Whether a newer model was found unusable."""
        self.refused = False
        """Whether Neo4j answers, but the graph cannot be read whole, as during a load."""
        self._threads = CapacityLimiter(QUICK_THREADS + SLOW_THREADS)
        self._quick = Lane(_one_job, QUICK_CAPACITY, QUICK_THREADS)
        self._slow = Lane(_one_job, SLOW_CAPACITY, SLOW_THREADS)

    @property
    def degraded(self) -> bool:
        return self.refused or not _fits(self.model, self.database.graph)

    def read(
        self, ask: Callable[[Model], Result], slow: bool = False, *, cost: float | None = None
    ) -> Awaitable[Answer[Result]]:
        """Slow questions have a lane of their own, so that quick ones never queue behind them."""
        cost = cost or (USUAL_SLOW_COST if slow else USUAL_QUICK_COST)
        lane = self._slow if cost > MOST_QUICK_COST else self._quick
        return lane.submit(lambda: self.run(self.model, ask, self._threads), cost)

    def write(self, work: Callable[[Graph], Result]) -> Awaitable[Result]:
        """A write is made even if its client has not waited for the answer."""
        job = partial(self.database.run, work, self._threads)
        return self._quick.submit(job, USUAL_QUICK_COST, needs_client=False)

    async def run(
        self, model: Model, ask: Callable[[Model], Result], threads: CapacityLimiter
    ) -> Answer[Result]:
        """Ask on a thread, with no queue: over the graph, or else over the model's own copy."""
        if _fits(model, self.database.graph):
            try:
                live = await self.database.run(lambda graph: ask(model.using(graph)), threads)
                return Answer(live, model.id, degraded=False)
            except DatabaseError as error:
                if not isinstance(error, UnavailableError):
                    log.warning("%s The model's own histories stand in.", error)
        return Answer(await to_thread.run_sync(ask, model, limiter=threads), model.id, True)

    async def watch_database(self) -> None:
        """A server that has just started takes seconds over its first queries, so ask those."""
        await self.database.watch(
            lambda graph: _fits(self.model, graph) and _warmed(self.model.using(graph))
        )

    async def watch_state(self) -> None:
        """Keep learning who has opted out and what has closed, so that an outage undoes neither."""
        thread, due = CapacityLimiter(1), 0.0
        while True:
            await anyio.sleep(PAUSE_SECONDS)
            if _fits(self.model, self.database.graph):
                with suppress(UnavailableError):
                    self.refused = not await self.database.run(_is_readable, thread)
                if anyio.current_time() >= due:
                    await self.run(self.model, Model.refresh, thread)
                    due = anyio.current_time() + REFRESH_SECONDS

    async def watch_models(self) -> None:
        """Follow the served file. A request keeps the model that it began with."""
        thread = CapacityLimiter(1)
        await self._adopt(lambda: self.model, thread)
        while True:
            await anyio.sleep(PAUSE_SECONDS)
            with suppress(ModelError, OSError):  # between two files, or all of them deleted
                if (found := _served_file(self.home)) != self._seen:
                    self._seen = found
                    await self._adopt(self._load, thread)

    def _load(self) -> Model:
        mapping = self.schema if self.schema.model_fields_set else None
        return load_model(self._seen[0], mapping=mapping, verify=True)

    async def _adopt(self, load: Callable[[], Model], thread: CapacityLimiter) -> None:
        try:
            model = await to_thread.run_sync(
                lambda: _warmed(load()), abandon_on_cancel=True, limiter=thread
            )
            await self.run(model, _warmed, thread)  # live histories take other code
        except Exception as error:  # no fault of a new model may stop the old one
            self.stale = True
            unforeseen = not isinstance(error, GraphrecError | OSError)
            log.error("Still serving model %s: %s", self.model.id, error, exc_info=unforeseen)
            return
        self.model, self.warm, self.stale = model, True, False
        log.info("Model %s is ready.", model.id)
        if self.database.graph and not _fits(model, self.database.graph):
            log.warning("It was trained on another database, so it uses its own histories.")


async def _one_job(jobs: list[Callable[[], Awaitable[Any]]]) -> list[Any]:
    return [await jobs[0]()]


def _fits(model: Model, graph: Graph | None) -> bool:
    return graph is not None and graph.database_id() == model.database


def _is_readable(graph: Graph) -> bool:
    try:
        check_finished(graph.runner)
    except UnavailableError:
        raise
    except DatabaseError:
        return False
    return True


def _served_file(home: Path) -> tuple[Path, int, int, int]:
    """The path alone is not enough, since `forget` rewrites a model under its own name."""
    path = kept.current(home)
    status = path.stat()
    return path, status.st_ino, status.st_mtime_ns, kept.erasures_stamp(home)


def _warmed(model: Model) -> Model:
    """Ask each kind of question, so that no client waits for a compiler or a first-use table."""
    model.refresh()
    snapshot, data = model.snapshot, model.report.data
    rows = np.unique(snapshot.visits.user[:: len(snapshot.visits) // _WARM_USERS + 1])
    users = [*snapshot.users.values[rows], ""]  # and a stranger
    at = "now" if data.timed_visits else None
    located = np.flatnonzero(~np.isnan(snapshot.places.lat))[:1]
    near = next(((snapshot.places.lat[it], snapshot.places.lon[it]) for it in located), None)
    for user in users:
        model.recommend(user, explain=True)
        for revisits in (False, True):
            model.recommend(user, at=at, near=near, revisits=revisits, explain=True)
    return model
