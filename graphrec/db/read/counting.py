"""Answer one question about one meta path."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
from neo4j import Record
from scipy.sparse import csr_array

from graphrec.data.ids import UNKNOWN, Ids
from graphrec.data.relations import POI
from graphrec.data.snapshot import Snapshot
from graphrec.db.mapping.checks import reading_times
from graphrec.db.read.compiler import Adjacency, Compiler, Statement, column_of
from graphrec.db.read.naming import LEFT_OUT, Naming
from graphrec.db.read.pull import Pull
from graphrec.db.read.reader import GraphReader
from graphrec.errors import NotFoundError
from graphrec.kernels.arrays import Bools
from graphrec.paths.cost import Reach, check_size, product_cost
from graphrec.paths.counts import PathCounts
from graphrec.paths.shape import atomic, spell, variables
from graphrec.paths.sparse import hop_matrices, product
from graphrec.paths.terms import MetaPath, Step
from graphrec.runtime.hints import near_matches
from graphrec.runtime.progress import LOGGED, SILENT

MAX_PAIRS = 100_000_000
"""For a whole matrix: about 1.2 GB."""
MULTIPLICATIONS_PER_PAIR = 200
MAX_FOLLOWED = 50_000_000
"""For a question about one node: about a minute of Cypher."""
MAX_PASSED = 1_000_000


class Counting:
    """It pulls from the graph only what Cypher cannot derive, or what an estimate needs."""

    def __init__(
        self, graph: GraphReader, pull: Pull, path: MetaPath, pasted: bool = False
    ) -> None:
        """A query that is to be `pasted` elsewhere holds no element id."""
        self.graph, self.pull, self.path, self.pasted = graph, pull, path, pasted
        self.nodes = pull.schema.node_types()
        self.first, self.last = path.steps[0].source, path.steps[-1].target
        self.is_zoned = any(
            it.attribute == "slot" for step in path.steps for it in step.constraints
        )
        """Whether the queries know each place's time zone, which takes a scan of the places."""
        self._namings: dict[str, Naming] = {}

    def matrix(self, limit: float) -> PathCounts:
        pairs, work = product_cost(self.hops)
        check_size(self.path, pairs, limit, "pairs")
        check_size(self.path, work, limit * MULTIPLICATIONS_PER_PAIR, "multiplications")
        matrix, ends = product(self.hops), {}
        for kind in {self.first, self.last}:
            ids = self.snapshot.nodes[kind]
            ends[kind] = Ids.of(self.naming(kind).shown(ids.values.tolist()))
        rows, columns = (
            self.snapshot.nodes[kind].rows(ends[kind].values) for kind in (self.first, self.last)
        )
        if (len(rows), len(columns)) != matrix.shape:
            matrix = matrix[rows][:, columns]
        return PathCounts(matrix, ends[self.first], ends[self.last])

    def atomic_instances(self, source: str, target: str | None) -> pd.DataFrame:
        source, target = self.find(self.first, source), target and self.find(self.last, target)
        path = _with_sets_as_variables(self.path)
        records = self.rows(self.instances_query(source, target, path))
        reached = sorted({record["target"] for record in records} - {None})
        is_shown = bool(self.naming(self.first).shown([source]))
        shown = self.naming(self.last).shown(reached) if is_shown else {}
        names = list(variables(path))
        rows = [
            (
                record["source"],
                record["target"],
                spell(atomic(path, {name: record[column_of(name)] for name in names})),
                record["instances"],
            )
            for record in records
            if record["target"] in shown
        ]
        frame = pd.DataFrame(sorted(rows), columns=["source", "target", "path", "instances"])
        whole = (frame["instances"] % 1 == 0).all() and (frame["instances"] < 2**63).all()
        frame = frame.astype({"instances": np.int64 if whole else np.float64})
        if self.naming(self.last).name:
            frame["name"] = frame["target"].map(shown).astype("str")
        if rows:
            return frame
        if reached or not is_shown:
            why = f"{source!r} {LEFT_OUT}" if not is_shown else f"Each node reached {LEFT_OUT}"
            return self.explained(frame, why)
        missed = f"No instance of {spell(self.path)} leads from {source!r} to {target!r}."
        return self.explained(frame, self.dead_end(source) or missed)

    def instances_query(
        self, source: str | None, target: str | None, split: MetaPath | None = None
    ) -> Statement:
        """Sums the atomic paths, unless given the path whose variables `split` them."""
        sources = None if source is None else [source]
        if source is None and self.first not in self.nodes:
            sources = self.snapshot.nodes[self.first].values.tolist()
        # From one node, a step follows each link at most once for each value of the variables.
        if source is not None and len(variables(self.path)) > 1:
            work = self._start(source).after(self.hops).work
            check_size(self.path, work, MAX_FOLLOWED, "steps along links")
        return self.compiler(source).instances(split or self.path, sources, target, bool(split))

    def check_round_trips(self, source: str, limit: float) -> None:
        """Refuse to walk the path from a node, and then half of it from each node reached."""
        if len(self.path.steps) > 2:  # or else no link is followed more than four times
            reach = self._start(source).after(self.hops)
            halves = Reach.of(reach.arrivals).after(self._half)
            check_size(self.path, reach.work + halves.work, limit, "steps along links")

    def dead_end(self, source: str) -> str | None:
        """At which step the path from a node stops, if it does."""
        for steps in range(1, len(self.path.steps) + 1):
            if not self.rows(self.compiler(source).reached(self.path, source, steps))[0][0]:
                step = spell(MetaPath(self.path.steps[steps - 1 : steps]))
                if steps == 1:
                    return f"{source!r} has no link {step}, with which the path starts."
                return f"From {source!r} the path stops at step {steps}: no link {step} goes on."
        return None

    def explained(self, empty: pd.DataFrame, why: str) -> pd.DataFrame:
        """An empty answer, with its cause told to the user and kept in `attrs["why"]`."""
        empty.attrs["why"] = why
        (LOGGED if self.pull.progress is SILENT else self.pull.progress).note(why)
        return empty

    def find(self, kind: str, wanted: str) -> str:
        """The id of the node that has this id or this name."""
        if kind not in self.nodes:
            if (ids := self.snapshot.nodes[kind]).row(wanted) == UNKNOWN:
                raise NotFoundError(
                    f"There is no {kind} {wanted!r}{near_matches(wanted, ids.values[:5000])}."
                )
            return wanted
        node, naming = self.nodes[kind], self.naming(kind)
        self.pull.indexes.cover([node], self.pull.progress)
        if (found := naming.find(wanted)) is None:
            self.pull.list_nodes([kind])  # which says so, if the mapping names the wrong property
            raise NotFoundError(
                f"No {node.label!r} node has the id{' or the name' * bool(naming.name)} {wanted!r}"
                f"{near_matches(wanted, naming.suggestions(wanted))}. Check it, and that the path "
                "starts and ends at the right type."
            )
        return found

    def naming(self, kind: str) -> Naming:
        return self._namings.setdefault(kind, Naming(self.graph, self.pull.schema, kind))

    @cached_property
    def whole(self) -> Snapshot:
        return self.graph.snapshot()

    @cached_property
    def snapshot(self) -> Snapshot:
        """Only what the path needs."""
        return self.pull.for_path(self.path)

    @cached_property
    def hops(self) -> list[csr_array]:
        return hop_matrices(self.snapshot, self.path)

    @property
    def _half(self) -> list[csr_array]:
        return self.hops[: (len(self.hops) + 1) // 2]

    def rows(self, query: Statement) -> list[Record]:
        with reading_times(self.pull.schema.visits):
            return self.pull.runner.read(query.text, **query.parameters)

    def _start(self, source: str) -> Reach:
        chosen = self.snapshot.nodes[self.first].values == source
        return Reach.of(chosen.astype(np.float64))

    def compiler(self, source: str | None, round_trips: bool = False) -> Compiler:
        """`round_trips` means that half the path is then walked from each node reached."""
        adjacency = cache(
            lambda step: self._adjacency(step, self._leaving(step, source, round_trips))
        )
        compiler = Compiler(self.pull.schema, adjacency, self.is_zoned)
        if self.is_zoned:
            if POI not in self.pull.scans:
                self.pull.list_nodes([POI])
            compiler.parameters |= self.pull.slot_parameters()
        return compiler

    def _leaving(self, step: Step, source: str | None, round_trips: bool) -> Bools:
        """The nodes from which the query will take a step. No other's links need be sent."""
        leaving = np.full(len(self.snapshot.nodes[step.source]), source is None)
        if source is None or not len(leaving):
            return leaving
        start = self._start(source)
        walks = [(start, self.hops)]
        if round_trips:
            walks.append((start.after(self.hops), self._half))
        for reach, hops in walks:
            for taken, hop in zip(self.path.steps, hops, strict=False):
                if taken == step:
                    leaving |= reach.arrivals.reshape(len(leaving), -1).any(axis=1)
                reach = reach.after([hop])
        return leaving

    def _adjacency(self, step: Step, leaving: Bools) -> Adjacency:
        [hop] = hop_matrices(self.snapshot, MetaPath((step,)))
        hop = hop[leaving]
        check_size(self.path, hop.nnz, MAX_PASSED, f"{step.relation.name!r} links sent to Neo4j")
        sources, targets = (self.snapshot.nodes[end].values for end in (step.source, step.target))
        scan = None if self.pasted else self.pull.scans.get(step.target)
        if scan and scan.elements:
            element_of = dict(zip(scan.ids, scan.elements, strict=True))
            targets = np.array([element_of[target] for target in targets], dtype=object)
        links = list(zip(targets[hop.indices].tolist(), hop.data.tolist(), strict=True))
        spans = zip(sources[leaving], hop.indptr[:-1], hop.indptr[1:], strict=True)
        neighbours = {source: links[start:stop] for source, start, stop in spans if start < stop}
        return Adjacency(neighbours, by_element=bool(scan and scan.elements))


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
