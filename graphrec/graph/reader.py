"""Everything that graphrec reads from a graph. Nothing here writes."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphrec.arrays import Bools
from graphrec.graph.census import Indexes
from graphrec.graph.checks import check_mapping
from graphrec.graph.counting import MAX_FOLLOWED, MAX_PAIRS, Counting, PathCounts
from graphrec.graph.cypher import template
from graphrec.graph.eligibility import with_eligibility
from graphrec.graph.histories import Histories, histories_query, matching, read_histories
from graphrec.graph.literals import with_literals
from graphrec.graph.marks import check_finished
from graphrec.graph.proposal.draft import Proposal
from graphrec.graph.proposal.propose import propose_mapping
from graphrec.graph.pull import Pull
from graphrec.graph.runner import Runner
from graphrec.graph.schema import Schema
from graphrec.graph.schema_parts import Node
from graphrec.graph.step_rows import attribute_text, hops_of
from graphrec.ids import Id, id_text
from graphrec.limits import checked_k
from graphrec.paths.enumerate import list_paths
from graphrec.paths.parse import parse, parse_node_type
from graphrec.paths.shape import is_symmetric, spell
from graphrec.paths.terms import POI, MetaPath, Relation
from graphrec.progress import SILENT, Progress
from graphrec.snapshot import Snapshot


class GraphReader:
    def __init__(
        self, runner: Runner, schema: Schema, home: Path, progress: Progress = SILENT
    ) -> None:
        self.runner, self.schema, self.home, self.progress = runner, schema, home, progress
        self._indexes = Indexes(runner)

    def database_id(self) -> str:
        """Tells one database from another."""
        return self.runner.database_id

    def query(self, cypher: str, /, **parameters: Any) -> pd.DataFrame:
        """The rows of a query that only reads."""
        return self.runner.frame(cypher, **parameters)

    def propose_mapping(self) -> Proposal:
        """Inspect the graph, and guess its mapping."""
        return propose_mapping(self.runner)

    def snapshot(self, progress: Progress | None = None) -> Snapshot:
        """The whole graph as arrays."""
        check_finished(self.runner)
        snapshot = self._pull(progress).everything()
        check_finished(self.runner)
        return with_eligibility(snapshot, self.schema.eligible)

    def histories(self, users: Sequence[str], like: Snapshot) -> Histories:
        """These users' current visits and friends. Whatever `like` does not know is left out."""
        return read_histories(self.runner, self.schema, self._histories_query, list(users), like)

    def servable(self, pois: Sequence[str]) -> Bools:
        """Whether each place still exists, and its properties make it eligible."""
        return self._meets(self.schema.poi, self.schema.eligible.by_properties("node"), pois)

    def reachable(self, users: Sequence[str]) -> Bools:
        """Whether each user still exists, and has not opted out."""
        return self._meets(self.schema.user, f"NOT {self.schema.user.opted_out('node')}", users)

    def similar(
        self,
        id: Id,
        path: str = "U-P-U",
        k: int = 10,
        *,
        exclude: Iterable[Id] = (),
        limit: float = MAX_FOLLOWED,
    ) -> pd.DataFrame:
        """`id, rank, score`: a node's PathSim peers along a symmetric path, counted in Cypher.

        Ineligible places and people who opted out are left out, as are the ids in `exclude`.
        A path that is estimated to follow more than `limit` links is refused.
        """
        counting = self._counting(path)
        hidden = [*self._hidden(counting.path), *map(id_text, exclude)]
        return counting.peers(id_text(id), checked_k(k), hidden, limit)

    def path_counts(self, path: str, *, limit: float = MAX_PAIRS) -> PathCounts:
        """A path's exact matrix, with its ids. One of over `limit` estimated pairs is refused."""
        return self._counting(path).matrix(limit)

    def path_instances(self, source: Id, target: Id | None = None, *, path: str) -> pd.DataFrame:
        """`source, target, path, instances` for each atomic path, counted in Cypher.

        With no target, they are counted to every node that the path reaches.
        """
        return self._counting(path).atomic_instances(id_text(source), _text(target))

    def path_cypher(self, path: str, source: Id | None = None, target: Id | None = None) -> str:
        """A query that counts a path's instances, and runs as it stands in Neo4j Browser."""
        query = self._counting(path, pasted=True).instances_query(_text(source), _text(target))
        return with_literals(query.text, query.parameters)

    def similar_cypher(self, id: Id, path: str = "U-P-U", k: int = 10) -> str:
        """The query behind `similar`, to run as it stands."""
        counting = self._counting(path, pasted=True)
        hidden = self._hidden(counting.path)
        query = counting.peers_query(id_text(id), checked_k(k), hidden, MAX_FOLLOWED)
        return with_literals(query.text, query.parameters)

    def paths(
        self, length: int = 3, source: str | None = None, target: str | None = None
    ) -> pd.DataFrame:
        """`path, steps, symmetric, pairs, cost`: the graph's paths, with estimated sizes."""
        relations, labels = self.schema.path_relations(), self.schema.labels()
        source, target = (
            None if end is None else parse_node_type(end, relations, labels)
            for end in (source, target)
        )
        rows = [
            (
                spell(it.path),
                len(it.path.steps),
                is_symmetric(it.path),
                round(it.pairs),
                round(it.work),
            )
            for it in list_paths(self.snapshot(), length, source, target)
        ]
        return pd.DataFrame(rows, columns=["path", "steps", "symmetric", "pairs", "cost"])

    def parse_path(self, text: str) -> MetaPath:
        """The path that `text` spells, checked against the mapping and the attributes' values."""
        relations = self.schema.path_relations()
        values: dict[str, set[str]] = {"slot": set(self.schema.slots)}
        for relation in relations:
            for name in relation.attributes:
                if name != "slot" and name.partition("`")[0] in text:
                    values.setdefault(name, set()).update(self._values(relation, name))
        known = {name: sorted(found) for name, found in values.items()}
        return parse(text, relations, known, self.schema.labels())

    @cached_property
    def _histories_query(self) -> str:
        return histories_query(self.schema)

    def _pull(self, progress: Progress | None = None) -> Pull:
        progress = progress or self.progress
        check_mapping(self.runner, self.schema, progress)
        return Pull(self.runner, self.schema, self._indexes, progress)

    def _counting(self, text: str, pasted: bool = False) -> Counting:
        check_finished(self.runner)
        return Counting(self._pull(), self.parse_path(text), pasted)

    def _values(self, relation: Relation, attribute: str) -> Iterable[str]:
        for hop in hops_of(self.schema, relation):
            blanks = {
                "pattern": hop.pattern("()", "link", "()"),
                "value": attribute_text(hop, attribute),
            }
            yield from (
                value for (value,) in self.runner.read(template("read/values", **blanks)) if value
            )

    def _hidden(self, path: MetaPath) -> list[str]:
        """The places that are ineligible for a reason which only the whole graph shows."""
        rule = self.schema.eligible
        if path.steps[0].source == POI and (
            rule.categories or rule.not_categories or rule.min_visitors
        ):
            snapshot = self.snapshot()
            return list(snapshot.pois.values[~snapshot.places.eligible])
        return []

    def _meets(self, node: Node, condition: str, ids: Sequence[str]) -> Bools:
        found = set(matching(self.runner, node, condition, list(ids)))
        return np.array([each in found for each in ids], dtype=bool)


def _text(id: Id | None) -> str | None:
    return None if id is None else id_text(id)
