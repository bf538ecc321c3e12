"""Compile a meta path to one Cypher query.

A row is a node `here`, the values of the variables that are still needed, and a number of
`instances`. A node type that the graph does not store, such as a slot, is carried as text.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from graphrec.db.client.cypher import collect_each, template
from graphrec.db.client.literals import literal
from graphrec.db.mapping.parts import id_keys
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.step_rows import hops_of, step_rows, value_names
from graphrec.paths.shape import carried, is_mirrored, reverse, variables
from graphrec.paths.terms import MetaPath, Step


@dataclass(frozen=True)
class Adjacency:
    """The links of a step that Cypher cannot derive: by id, each neighbour and its weight."""

    neighbours: Mapping[str, Sequence[tuple[str, float]]]
    by_element: bool = False
    """Whether a neighbour is given by its element id, for want of an index."""


@dataclass(frozen=True)
class Statement:
    text: str
    parameters: dict[str, object]


@dataclass(frozen=True)
class Filter:
    """A condition on one variable."""

    text: str = "true"
    parameters: dict[str, object] = field(default_factory=dict)

    def __and__(self, other: "Filter") -> "Filter":
        texts = [text for text in (self.text, other.text) if text != "true"]
        return Filter(" AND ".join(texts) or "true", self.parameters | other.parameters)


def column_of(variable: str) -> str:
    return f"by_{variable}"


class Compiler:
    """Builds one query, and gathers its parameters."""

    def __init__(
        self, schema: Schema, adjacency: Callable[[Step], Adjacency], zoned: bool = False
    ) -> None:
        self.schema, self.adjacency, self.zoned = schema, adjacency, zoned
        self.nodes = schema.node_types()
        self.parameters = schema.parameters()

    def instances(
        self, path: MetaPath, sources: Sequence[str] | None, target: str | None, atomic: bool
    ) -> Statement:
        """`source, target, instances`, and if `atomic` a row for each value of the variables."""
        first, last = path.steps[0].source, path.steps[-1].target
        kept = list(variables(path)) if atomic else []
        self.parameters["target"] = target
        text = template(
            "paths/instances",
            start=self._start(first, sources),
            walk=self._walk("start", path, len(path.steps), kept),
            kept="".join(f"{column_of(variable)}, " for variable in kept),
            source=self._id(first, "start"),
            target=self._id(last, "end"),
            filter="" if target is None else " WHERE target = $target",
        )
        return Statement(text, self.parameters)

    def similar(
        self, path: MetaPath, source: str, k: int, shown: Filter, hidden: Sequence[str]
    ) -> Statement:
        """`id, score` of the best `k` peers along a symmetric path. `shown` tests `peer`."""
        text = template(
            "paths/similar",
            **self._to_peers(path, source, k, shown, hidden),
            start_round_trips=self._round_trips("start", path),
            # By Cauchy and Schwarz, M[y,y] is at least M[x,y]² / M[x,x].
            ceiling="2 * shared * own / (own * own + shared * shared)"
            if is_mirrored(path)
            else "Infinity",
            peer_round_trips=self._round_trips("peer", path),
        )
        return Statement(text, self.parameters)

    def likeliest(
        self, path: MetaPath, source: str, k: int, shown: Filter, hidden: Sequence[str]
    ) -> Statement:
        """The ids of the `k` peers with the most instances, and those counts, as two lists.

        It counts only through `$part` of the `$parts` into which the first step's ends are split.
        """
        first, rest = MetaPath(path.steps[:1]), path.steps[1:]
        assert not variables(path)
        text = template(
            "paths/likeliest",
            **self._to_peers(first, source, k, shown, hidden),
            rest="\n".join(self._step(step, [], []) for step in rest),
        )
        return Statement(text, self.parameters)

    def half(self, path: MetaPath, steps: int, kept: Sequence[str], on_page: str) -> Statement:
        """The first `steps` from a page of `start` nodes, as lists: ends, instances, values."""
        first, last = self.nodes[path.steps[0].source], self.nodes[path.steps[steps - 1].target]
        columns = [first.key("start"), last.key("end"), "instances", *map(column_of, kept)]
        text = template(
            "paths/half",
            start=first.pattern("start"),
            on_page=on_page,
            walk=self._walk("start", path, steps, kept),
            kept="".join(f"{column_of(variable)}, " for variable in kept),
            end=last.key("end"),
            columns=collect_each(columns),
        )
        return Statement(text, self.parameters)

    def reached(self, path: MetaPath, source: str, steps: int) -> Statement:
        """How many nodes the first `steps` lead to, with and without the start itself."""
        text = template(
            "paths/reached",
            start=self._start(path.steps[0].source, [source]),
            walk=self._walk("start", path, steps),
        )
        return Statement(text, self.parameters)

    def _to_peers(
        self, path: MetaPath, source: str, k: int, shown: Filter, hidden: Sequence[str]
    ) -> dict[str, str]:
        kind = path.steps[0].source
        if hidden:
            shown &= Filter(f"NOT {self._id(kind, 'peer')} IN $hidden", {"hidden": list(hidden)})
        self.parameters |= {"k": k, **shown.parameters}
        return {
            "start": self._start(kind, [source]),
            "walk": self._walk("start", path, len(path.steps)),
            "id": self._id(kind, "peer"),
            "shown": shown.text,
        }

    def _start(self, kind: str, ids: Sequence[str] | None) -> str:
        if kind not in self.nodes:
            self.parameters["sources"] = ids
            return "UNWIND $sources AS start"
        match = f"MATCH {self.nodes[kind].pattern('start')}"
        if ids is None:
            return match
        self.parameters["sources"] = id_keys(ids)
        return f"{match} WHERE {self.nodes[kind].key('start')} IN $sources"

    def _id(self, kind: str, node: str) -> str:
        return self.nodes[kind].text_id(node) if kind in self.nodes else node

    def _round_trips(self, node: str, path: MetaPath) -> str:
        """M[x,x], which never needs more than half the path."""
        middle, back = len(path.steps) // 2, reverse(path)
        first_half = self._walk(node, path, middle)
        if is_mirrored(path):
            return f"{first_half}\nRETURN sum(instances * instances) AS round_trips"
        return template(
            "paths/round_trips",
            node=node,
            first_half=first_half,
            second_half=self._walk(node, back, len(path.steps) - middle),
            middle=", ".join(["here", *map(column_of, carried(path, middle))]),
        )

    def _walk(self, node: str, path: MetaPath, steps: int, kept: Collection[str] = ()) -> str:
        lines = [f"WITH {node} AS here, 1.0 AS instances"]
        bound: list[str] = []
        for index, step in enumerate(path.steps[:steps]):
            known = variables(MetaPath(path.steps[: index + 1]))
            needed = [name for name in known if name in carried(path, index + 1) or name in kept]
            lines.append(self._step(step, bound, needed))
            bound = needed
        return "\n".join(lines)

    def _step(self, step: Step, bound: Sequence[str], needed: Sequence[str]) -> str:
        attributes = [term.attribute for term in step.constraints]
        columns, tests = ["there", "instances", "weight", *map(column_of, bound)], []
        for term, value in zip(step.constraints, value_names(attributes), strict=True):
            if term.values:
                tests.append(f"{value} IN {literal(term.values)}")
            if term.variable and term.variable in bound:
                tests.append(f"{value} = {column_of(term.variable)}")
            elif term.variable:
                tests.append(f"{value} IS NOT NULL")
                columns.append(f"{value} AS {column_of(term.variable)}")
        is_stored = hops_of(self.schema, step.relation)
        return template(
            "paths/step",
            rows=step_rows(self.schema, step, attributes, self.zoned)
            if is_stored
            else self._passed_rows(step),
            columns=", ".join(columns),
            filter=f" WHERE {' AND '.join(tests)}" if tests else "",
            groups="".join(f"{column_of(variable)}, " for variable in needed),
        )

    def _passed_rows(self, step: Step) -> str:
        name = f"{step.relation.name}_{'out' if step.forward else 'in'}"
        adjacency = self.adjacency(step)
        self.parameters[name] = adjacency.neighbours
        links = f"UNWIND ${name}[{self._id(step.source, 'here')}] AS link"
        if step.target not in self.nodes:
            return f"{links}\nRETURN link[0] AS there, link[1] AS weight"
        node = self.nodes[step.target]
        by_element = "elementId(there) = link[0]"
        found = by_element if adjacency.by_element else node.has_id("there", "link[0]")
        return (
            f"{links}\nMATCH {node.pattern('there')} WHERE {found}\nRETURN there, link[1] AS weight"
        )
