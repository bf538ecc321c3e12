"""Answer one question about one meta path."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
from neo4j import Record
from scipy.sparse import csr_array

from graphrec.data.ids import UNKNOWN, Id, Ids, id_text
from graphrec.data.relations import POI
from graphrec.data.snapshot import Snapshot
from graphrec.db.mapping.checks import reading_times, repeated_id
from graphrec.db.read.compiler import Adjacency, Compiler, Query, column_of
from graphrec.db.read.histories import matching
from graphrec.db.read.pull import Pull
from graphrec.errors import NotFoundError
from graphrec.kernels.arrays import Bools
from graphrec.paths.cost import Reach, check_size, product_cost
from graphrec.paths.pathsim import check_symmetric
from graphrec.paths.shape import atomic, spell, variables
from graphrec.paths.sparse import hop_matrices, product
from graphrec.paths.terms import MetaPath, Step
from graphrec.runtime.hints import near_matches

MAX_PAIRS = 100_000_000
"""For a whole matrix: about 1.2 GB."""
MULTIPLICATIONS_PER_PAIR = 200
MAX_FOLLOWED = 50_000_000
"""For a question about one node: about a minute of Cypher."""
MAX_PASSED = 1_000_000


@dataclass(frozen=True)
class PathCounts:
    """The instances of a path between each source, a row, and each target, a column."""

    matrix: csr_array
    rows: Ids
    columns: Ids

    def __getitem__(self, pair: tuple[Id, Id]) -> float:
        """The count between two ids."""
        cell = self.rows.row(id_text(pair[0])), self.columns.row(id_text(pair[1]))
        if UNKNOWN in cell:
            raise NotFoundError(f"There is no node {pair[cell.index(UNKNOWN)]!r} at that end.")
        return float(self.matrix[cell])

    def to_frame(self) -> pd.DataFrame:
        """`source, target, instances` for each pair that has any."""
        cells = self.matrix.tocoo()
        source, target = self.rows.values[cells.row], self.columns.values[cells.col]
        return pd.DataFrame({"source": source, "target": target, "instances": cells.data})


class Counting:
    """It pulls from the graph only what Cypher cannot derive, or what an estimate needs."""

    def __init__(self, pull: Pull, path: MetaPath, pasted: bool = False) -> None:
        """A query that is to be `pasted` elsewhere holds no element id."""
        self.pull, self.path, self.pasted = pull, path, pasted
        self.nodes = pull.schema.node_types()
        self.first, self.last = path.steps[0].source, path.steps[-1].target

    def matrix(self, limit: float) -> PathCounts:
        pairs, work = product_cost(self._hops)
        check_size(self.path, pairs, limit, "pairs")
        check_size(self.path, work, limit * MULTIPLICATIONS_PER_PAIR, "multiplications")
        nodes = self._snapshot.nodes
        return PathCounts(product(self._hops), nodes[self.first], nodes[self.last])

    def atomic_instances(self, source: str, target: str | None) -> pd.DataFrame:
        path = _with_sets_as_variables(self.path)
        query = self.instances_query(source, target, path)
        names = list(variables(path))
        rows = [
            (
                record["source"],
                record["target"],
                spell(atomic(path, {name: record[column_of(name)] for name in names})),
                record["instances"],
            )
            for record in self._rows(query)
        ]
        frame = pd.DataFrame(sorted(rows), columns=["source", "target", "path", "instances"])
        whole = (frame["instances"] % 1 == 0).all() and (frame["instances"] < 2**63).all()
        return frame.astype({"instances": np.int64 if whole else np.float64})

    def instances_query(
        self, source: str | None, target: str | None, split: MetaPath | None = None
    ) -> Query:
        """Sums the atomic paths, unless given the path whose variables `split` them."""
        for kind, node in ((self.first, source), (self.last, target)):
            if node is not None:
                self._check_exists(kind, node)
        sources = None if source is None else [source]
        if source is None and self.first not in self.nodes:
            sources = self._snapshot.nodes[self.first].values.tolist()
        # From one node, a step follows each link at most once for each value of the variables.
        if source is not None and len(variables(self.path)) > 1:
            work = self._start(source).after(self._hops).work
            check_size(self.path, work, MAX_FOLLOWED, "steps along links")
        return self._compiler(source).instances(split or self.path, sources, target, bool(split))

    def peers(self, source: str, k: int, hidden: Sequence[str], limit: float) -> pd.DataFrame:
        query = self.peers_query(source, k, hidden, limit)
        records = self._rows(query)
        if any(record["id"] is None for record in records):
            self.pull.list_nodes([self.first])  # which says whose ids are missing
        return pd.DataFrame(
            {
                "id": pd.array([record["id"] for record in records], dtype="str"),
                "rank": np.arange(1, len(records) + 1),
                "score": np.array([record["score"] for record in records], dtype=np.float64),
            }
        )

    def peers_query(self, source: str, k: int, hidden: Sequence[str], limit: float) -> Query:
        check_symmetric(self.path)
        self._check_exists(self.first, source)
        if len(self.path.steps) > 2:  # or else no link is followed more than three times
            reach = self._start(source).after(self._hops)
            halves = Reach.of(reach.arrivals).after(self._half)
            check_size(self.path, reach.work + halves.work, limit, "steps along links")
        return self._compiler(source, round_trips=True).similar(self.path, source, k, hidden)

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self.pull.for_path(self.path)

    @cached_property
    def _hops(self) -> list[csr_array]:
        return hop_matrices(self._snapshot, self.path)

    @property
    def _half(self) -> list[csr_array]:
        return self._hops[: (len(self._hops) + 1) // 2]

    def _rows(self, query: Query) -> list[Record]:
        with reading_times(self.pull.schema.visits):
            return self.pull.runner.read(query.text, **query.parameters)

    def _start(self, source: str) -> Reach:
        chosen = self._snapshot.nodes[self.first].values == source
        return Reach.of(chosen.astype(np.float64))

    def _compiler(self, source: str | None, round_trips: bool = False) -> Compiler:
        """`round_trips` means that half the path is then walked from each node reached."""
        adjacency = cache(
            lambda step: self._adjacency(step, self._leaving(step, source, round_trips))
        )
        compiler = Compiler(self.pull.schema, adjacency)
        if any(term.attribute == "slot" for step in self.path.steps for term in step.constraints):
            if POI not in self.pull.scans:
                self.pull.list_nodes([POI])
            compiler.parameters |= self.pull.slot_parameters()
        return compiler

    def _leaving(self, step: Step, source: str | None, round_trips: bool) -> Bools:
        """The nodes from which the query will take a step. No other's links need be sent."""
        leaving = np.full(len(self._snapshot.nodes[step.source]), source is None)
        if source is None or not len(leaving):
            return leaving
        start = self._start(source)
        walks = [(start, self._hops)]
        if round_trips:
            walks.append((start.after(self._hops), self._half))
        for reach, hops in walks:
            for taken, hop in zip(self.path.steps, hops, strict=False):
                if taken == step:
                    leaving |= reach.arrivals.reshape(len(leaving), -1).any(axis=1)
                reach = reach.after([hop])
        return leaving

    def _adjacency(self, step: Step, leaving: Bools) -> Adjacency:
        [hop] = hop_matrices(self._snapshot, MetaPath((step,)))
        hop = hop[leaving]
        check_size(self.path, hop.nnz, MAX_PASSED, f"{step.relation.name!r} links sent to Neo4j")
        sources, targets = (self._snapshot.nodes[end].values for end in (step.source, step.target))
        scan = None if self.pasted else self.pull.scans.get(step.target)
        if scan and scan.elements:
            element_of = dict(zip(scan.ids, scan.elements, strict=True))
            targets = np.array([element_of[target] for target in targets], dtype=object)
        links = list(zip(targets[hop.indices].tolist(), hop.data.tolist(), strict=True))
        spans = zip(sources[leaving], hop.indptr[:-1], hop.indptr[1:], strict=True)
        neighbours = {source: links[start:stop] for source, start, stop in spans if start < stop}
        return Adjacency(neighbours, by_element=bool(scan and scan.elements))

    def _check_exists(self, kind: str, wanted: str) -> None:
        if kind not in self.nodes:
            if (ids := self._snapshot.nodes[kind]).row(wanted) == UNKNOWN:
                raise NotFoundError(
                    f"There is no {kind} {wanted!r}{near_matches(wanted, ids.values[:5000])}."
                )
            return
        node = self.nodes[kind]
        self.pull.indexes.cover([node], self.pull.progress)
        found = matching(self.pull.runner, node, "true", [wanted])
        if len(found) > 1:
            raise repeated_id(node, wanted)
        if not found:
            self.pull.list_nodes([kind])  # which says so, if the mapping names the wrong property
            raise NotFoundError(
                f"No {node.label!r} node has the id {wanted!r}. Check the id, and that the path "
                "starts and ends at the right type."
            )


def _with_sets_as_variables(path: MetaPath) -> MetaPath:
    """A set of values is a sum of atomic paths too. A variable on it tells them apart."""
    return MetaPath(
        tuple(
            replace(
                step,
                constraints=tuple(
                    replace(term, variable=f"set{index}_{at}") if len(term.values) > 1 else term
                    for at, term in enumerate(step.constraints)
                ),
            )
            for index, step in enumerate(path.steps)
        )
    )
