"""The graph in one state, with its links and matrices derived once for all signals."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.derived import FROM_VISITS, has_links, links_of, on_globe
from graphrec.data.merging import merged_links
from graphrec.data.privacy import CROWD, shared_links
from graphrec.data.relations import IN_CATEGORY, NEXT, VISIT, Relation
from graphrec.data.snapshot import NO_TIME, Links, Snapshot, Visits
from graphrec.kernels.arrays import Bools, Floats
from graphrec.paths.parse import parse
from graphrec.paths.shape import as_counted, carried
from graphrec.paths.sparse import hop_matrix, node_sizes
from graphrec.paths.terms import MetaPath, Step
from graphrec.runtime.spill import Spill, spilled
from graphrec.signals.query import Counts, damped

VISITS = MetaPath((Step(VISIT),))
_NEIGHBOURS = 32
_BLOCK_KM = 0.3

Derived = TypeVar("Derived")


class _Memo:
    """Computes each key once, however many threads ask. Large arrays wait on disk between uses."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._values: dict[Hashable, Any] = {}
        self.spill = Spill()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Memo, ()  # a cluster's worker derives what it needs

    def get(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = self.spill.hold(compute())
        value: Derived = self._values[key]
        return value


class table_property(Generic[Derived]):
    """A property that is a `Network.table`. Its owner is a network, or has one as `network`."""

    def __init__(self, compute: Callable[[Any], Derived]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, owner: Any, kind: type | None = None) -> Derived:
        if owner is None:
            return self  # type: ignore[return-value]
        network: Network = getattr(owner, "network", owner)
        table = network.table(self._compute.__qualname__, lambda: self._compute(owner))
        vars(owner)[self._compute.__name__] = table  # the next look-up ends there
        return table


@dataclass(frozen=True, eq=False)
class Network:
    snapshot: Snapshot
    seed: int = 0
    lasting: _Memo = field(default_factory=_Memo)
    """What is the same in every fold."""
    current: _Memo = field(default_factory=_Memo)
    counted: Mapping[Step, Links] = field(default_factory=dict)
    """By `as_counted` step: the links that Cypher counted on the whole graph. No fold has any."""
    tables: dict[str, Any] = field(default_factory=dict)
    """By name: what `table` has derived, or what a model's file held."""

    def table(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Something that follows from the snapshot alone, and that a saved model keeps.

        It must not depend on which places are eligible or private, which a mapping can change.
        """

        def find() -> Any:
            if (name := str(key)) not in self.tables:
                self.tables[name] = self.current.spill.hold(compute())
            return self.tables[name]

        value: Derived = self.current.get(("table", key), find)
        return value

    def having(self, visits: Visits) -> "Network":
        """The same graph with only these visits."""
        return Network(replace(self.snapshot, visits=spilled(visits)), self.seed, self.lasting)

    def path(self, text: str) -> MetaPath:
        relations, values = self.snapshot.relations, self.snapshot.values
        return self.lasting.get(("path", text), lambda: parse(text, relations, values))

    def hop(self, path: MetaPath, index: int, counts: Counts) -> csr_array:
        """The matrix of one step of a path, over the links that may inform other people."""
        step, snapshot = path.steps[index], self.snapshot
        counted = self.counted.get(as_counted(step))
        memo = self.current if counted or step.relation.name in FROM_VISITS else self.lasting

        def build() -> csr_array:
            if counted:
                links = shared_links(counted, step.relation, self.crowded, snapshot.opted_out)
            else:
                links = memo.get(step.relation.name, lambda: self._links(step.relation))
            matrix = hop_matrix(path, index, links, node_sizes(snapshot), snapshot.values)
            matrix.data = damped(matrix.data, counts).astype(np.float32)
            return matrix

        key = _hop_key(path, index)
        if counts != "once":
            return memo.get((key, "log"), build)
        return self.table(key, lambda: memo.get(key, build))

    def hop_back(self, path: MetaPath, index: int) -> csr_array:
        """The same from the step's end, with each link counted once."""
        key = "back", _hop_key(path, index)
        return self.table(key, lambda: self.hop(path, index, "once").T.tocsr())

    def visited(self, counts: Counts = "once") -> csr_array:
        """Users by POIs. The columns of places that are not `crowded` are empty."""
        return self.hop(VISITS, 0, counts)

    @property
    def visitors(self) -> Floats:
        """How many users like each POI."""
        return self._visitor_counts[0]

    @property
    def crowded(self) -> Bools:
        """Whether each POI has so many visitors that none of them shows through it."""
        return self._visitor_counts[1]

    @table_property
    def has_times(self) -> bool:
        return has_links(self.snapshot, NEXT)

    @table_property
    def now(self) -> int:
        """When the data ends. A few visits with a wrong date cannot move it."""
        instants = self.snapshot.visits.instant
        timed = instants[instants != NO_TIME]
        return int(np.quantile(timed, 0.999, method="higher")) if len(timed) else 0

    @table_property
    def usual_zone(self) -> str:
        """The time zone of most POIs."""
        return str(Counter(self.snapshot.places.zone.tolist()).most_common(1)[0][0])

    @property
    def categories(self) -> csr_array:
        """POIs by categories."""
        return self.hop(MetaPath((Step(IN_CATEGORY),)), 0, "once")

    @property
    def neighbours(self) -> tuple[csr_array, Floats]:
        """POIs by their nearest POIs, weighted by closeness, and the km to the 8th and 32nd."""
        return self.lasting.get("neighbours", lambda: _nearest(self.points))

    @table_property
    def points(self) -> Floats:
        """Each POI's place on the globe in km, or NaN."""
        places = self.snapshot.places
        return self.lasting.get("points", lambda: on_globe(places.lat, places.lon))

    @table_property
    def _visitor_counts(self) -> tuple[Floats, Bools]:
        visits, size = self.snapshot.visits, len(self.snapshot.pois)
        liked = visits.liked
        pairs = merged_links(visits.user[liked], visits.poi[liked], visits.weight[liked])
        visitors = np.bincount(pairs.target, damped(pairs.weight, "once"), size)
        return visitors.astype(np.float32), np.bincount(pairs.target, minlength=size) >= CROWD

    def _links(self, relation: Relation) -> Links:
        links = links_of(self.snapshot, relation)
        return shared_links(links, relation, self.crowded, self.snapshot.opted_out)


def _hop_key(path: MetaPath, index: int) -> Hashable:
    return path.steps[index], tuple(carried(path, index)), tuple(carried(path, index + 1))


def _nearest(points: Floats) -> tuple[csr_array, Floats]:
    from scipy.spatial import KDTree

    located = np.flatnonzero(~np.isnan(points[:, 0]))
    count, shape = min(_NEIGHBOURS, len(located)), (len(points), len(points))
    reach = np.zeros((2, len(points)), dtype=np.float32)
    if not count:
        return csr_array(shape, dtype=np.float32), reach
    # A shake of millimetres parts places at one address, which would make the search quadratic.
    shaken = points[located] + np.random.default_rng(0).normal(0, 1e-6, (len(located), 3))
    km, found = KDTree(shaken).query(shaken, k=np.arange(1, count + 1))
    cells = np.repeat(located, count).astype(np.int32), located[found.ravel()].astype(np.int32)
    closeness = (1 / (1 + (km.ravel() / _BLOCK_KM) ** 2)).astype(np.float32)
    reach[:, located] = km[:, [count // 4, count - 1]].T
    return csr_array((closeness, cells), shape), reach


def scaled(
    matrix: csr_array, rows: Floats | None = None, columns: Floats | None = None
) -> csr_array:
    """Multiply each row, and each column, by its own factor."""
    data = matrix.data
    if rows is not None:
        data = data * np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        data = data * columns[matrix.indices]
    return csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def inverse_power(totals: Floats, power: float) -> Floats:
    """totals^-power, and 0 where the total is 0."""
    factors = np.power(totals, -power, out=np.zeros(totals.shape), where=totals > 0, dtype=float)
    return factors.astype(np.float32)
