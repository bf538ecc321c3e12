"""Everything that graphrec reads from a graph. Nothing here writes."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphrec.data.relations import Relation
from graphrec.data.snapshot import Snapshot
from graphrec.db.client.cypher import template
from graphrec.db.client.marks import check_finished
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.checks import check_mapping
from graphrec.db.mapping.eligibility import with_eligibility
from graphrec.db.mapping.parts import Node
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.settling import settled
from graphrec.db.proposal.draft import Proposal
from graphrec.db.proposal.propose import propose_mapping
from graphrec.db.read.erasures import Record
from graphrec.db.read.histories import (
    Histories,
    histories_query,
    matching,
    read_histories,
    recheck,
    recheck_query,
)
from graphrec.db.read.node_scan import Indexes
from graphrec.db.read.pull import Pull
from graphrec.db.read.step_rows import attribute_text, hops_of
from graphrec.kernels.arrays import Bools
from graphrec.paths.parse import parse
from graphrec.paths.terms import MetaPath
from graphrec.runtime.home import home as home_folder
from graphrec.runtime.progress import SILENT, Progress


class _Live(NamedTuple):
    """The mapping as the graph now completes it, and the queries that requests ask under it."""

    schema: Schema
    histories: str
    recheck: str


class GraphReader:
    def __init__(
        self, runner: Runner, schema: Schema, home: Path, progress: Progress = SILENT
    ) -> None:
        self.runner, self.schema, self.home, self.progress = runner, schema, home, progress
        self.erasures = Record(runner, schema, home_folder(home, create=False))
        self._indexes = Indexes(runner)
        self._live: _Live | None = None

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
        return with_eligibility(self.erasures.snapshot(snapshot), self.schema.eligible)

    def places(self) -> Snapshot:
        """The places as they are now, with their links, but with no users and no visits.

        `[eligible] min_visitors` is therefore not applied.
        """
        snapshot = Pull(self.runner, self._settle().schema, Indexes(self.runner), SILENT).places()
        rule = self.schema.eligible.model_copy(update={"min_visitors": 0})
        return with_eligibility(snapshot, rule)

    def place_count(self) -> int:
        """Neo4j keeps this number, so it is a cheap sign that a place has opened."""
        [(count,)] = self.runner.read(template("read/node_count", node=self.schema.poi.pattern()))
        return int(count)

    def histories(self, users: Sequence[str], like: Snapshot) -> Histories:
        """These users' current visits and friends. Whatever `like` does not know is left out."""
        schema, query, _ = self._live or self._settle()
        found = read_histories(self.runner, schema, query, list(users), like)
        return self.erasures.histories(found, users, like)

    def recheck(self, users: Sequence[str], pois: Collection[str]) -> tuple[list[str], set[str]]:
        """The `digests` of `histories`, and the `servable` places, for less and in one trip."""
        live = self._live or self._settle()
        return recheck(self.runner, live.schema, live.recheck, users, pois)

    def servable(self, pois: Sequence[str]) -> Bools:
        """Whether each place still exists, and meets the mapping's conditions."""
        return self._meets(self.schema.poi, self.schema.servable("node"), pois)

    def reachable(self, users: Sequence[str]) -> Bools:
        """Whether each user still exists, meets `[user] where`, and has not opted out."""
        present = self._meets(self.schema.user, self.schema.reachable("node"), users)
        return present & self.erasures.reachable(users)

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

    def _settle(self) -> _Live:
        schema = settled(self.runner, self.schema)
        self._live = _Live(schema, histories_query(schema), recheck_query(schema))
        return self._live

    def _pull(self, progress: Progress | None = None) -> Pull:
        progress = progress or self.progress
        check_mapping(self.runner, self.schema, progress)
        return Pull(self.runner, self._settle().schema, self._indexes, progress)

    def _values(self, relation: Relation, attribute: str) -> Iterable[str]:
        for hop in hops_of(self.schema, relation):
            blanks = {
                "pattern": hop.pattern("()", "link", "()"),
                "value": attribute_text(hop, attribute),
            }
            yield from (
                value for (value,) in self.runner.read(template("read/values", **blanks)) if value
            )

    def _meets(self, node: Node, condition: str, ids: Sequence[str]) -> Bools:
        found = set(matching(self.runner, node, condition, list(ids), self.schema.parameters()))
        return np.array([each in found for each in ids], dtype=bool)
