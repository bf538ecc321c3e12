"""A saved model made ready to answer, and kept in step with the graph's places."""

import logging
import threading
import time
from dataclasses import replace

import numpy as np

from graphrec.data.updating import with_places
from graphrec.db.read.reader import GraphReader
from graphrec.errors import MappingError
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.history import StoredHistories
from graphrec.pipeline.locality import Locality
from graphrec.pipeline.new_places import extended
from graphrec.signals.network import Network
from graphrec.store.saved import SavedModel, privacy_under

STALE_SECONDS = 55.0
QUICKLY_READ = 20_000
"""Up to this many places, reading them all adds little to a command's start."""

log = logging.getLogger("graphrec")


class Served:
    """One state of a model, with all that is derived from it for answering."""

    def __init__(self, trained: SavedModel, generation: int = 0) -> None:
        self.trained, self.generation = trained, generation
        self.network = trained.network()
        self.stored = StoredHistories(trained.snapshot)
        self.evidence = Evidence(self.network, trained.privacy, trained.report.mapping)
        self.locality = Locality(self.network)


class PlaceFollower:
    """Gives a model the places that have opened since training, and today's attributes."""

    def __init__(self, trained: SavedModel) -> None:
        self.trained, self.latest = trained, Served(trained)
        self._count = len(trained.snapshot.pois)
        self._quiet_since, self._read_at = time.monotonic(), -np.inf
        self._lock = threading.Lock()

    def follow(self, graph: GraphReader, *, by_attributes: bool = False) -> Served:
        """Read the places if their number has changed, or if they were last read long ago.

        On a large graph a reading takes seconds, so only time calls for one, and a question does
        not wait for another thread's. A short command is spared the first, unless it picks places
        `by_attributes`.
        """
        now, read_at = time.monotonic(), self._read_at
        if self._count <= QUICKLY_READ:
            is_due = now - read_at > STALE_SECONDS or graph.place_count() != self._count
        elif by_attributes and read_at == -np.inf:
            is_due = True
        else:
            is_due = now - self._quiet_since > STALE_SECONDS and not self._lock.locked()
        return self.read(graph, unless_since=now) if is_due else self.latest

    def read(self, graph: GraphReader, unless_since: float = np.inf) -> Served:
        with self._lock:
            if self._read_at < unless_since:  # or another thread has just done it
                started, count = time.monotonic(), graph.place_count()
                try:
                    self.latest = self._updated(graph)
                except MappingError as error:  # one bad node must not stop everyone's lists
                    log.warning("New places are not served. %s", error)
                self._read_at, self._count, self._quiet_since = started, count, time.monotonic()
        return self.latest

    def _updated(self, graph: GraphReader) -> Served:
        before, trained = self.latest, self.trained
        snapshot = with_places(
            before.trained.snapshot, graph.places(), graph.schema.eligible.min_visitors
        )
        if snapshot is before.trained.snapshot:
            return before
        network = Network(snapshot, trained.report.seed)
        ranker = extended(trained.ranker, trained.snapshot, network)
        privacy = privacy_under(trained.report.mapping, snapshot)
        after = Served(
            replace(trained, snapshot=snapshot, privacy=privacy, ranker=ranker),
            before.generation + 1,
        )
        closed = before.trained.snapshot.pois.values[before.stored.closed]
        after.stored.closed[snapshot.pois.rows(closed)] = True
        after.stored.withdrawn = before.stored.withdrawn
        return after
