"""Let a path use labels and relationship types that the mapping does not name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graphrec.data.relations import ACTIVE, BUSY, FRIEND, IN_AREA, Relation
from graphrec.db.client import marks
from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import Hop, Node, RelationHop, User
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.naming import name_property, property_names
from graphrec.db.read.node_scan import Indexes
from graphrec.db.read.paging import DTYPES
from graphrec.db.read.step_rows import attribute_text, hops_of
from graphrec.paths.parse import LABELS, names_in, parse
from graphrec.paths.terms import MetaPath
from graphrec.runtime.progress import Progress

_NO_LABEL = "graphrec: no such label"
_RESERVED = {"slot", "source", "target", *DTYPES}


class Keyless(Node):
    """A label with no property that tells its nodes apart. Neo4j's element id does."""

    def key(self, node: str) -> str:
        return f"elementId({node})"

    def text_id(self, node: str) -> str:
        return self.key(node)


class KeylessIndexes(Indexes):
    """Gives no advice to index what is no property."""

    def cover(self, nodes: Sequence[Node], progress: Progress) -> list[bool]:
        keyed = iter(super().cover([it for it in nodes if not isinstance(it, Keyless)], progress))
        return [isinstance(node, Keyless) or next(keyed) for node in nodes]


@dataclass(frozen=True, order=True)
class Join:
    source: str
    type: str
    target: str


def possible_joins(runner: Runner) -> tuple[list[str], list[Join]]:
    """The labels, and those that each type may join. graphrec's bookkeeping is left out."""
    [(nodes, relationships)] = runner.read(template("paths/joins"))
    labels = {  # an index or a constraint lists its label even with no node
        label
        for label in {node["name"] for node in nodes} - set(marks.LABELS)
        if runner.read(template("read/node_count", node=Node(label=label).pattern()))[0][0]
    }
    joins = {Join(it.start_node["name"], it.type, it.end_node["name"]) for it in relationships}
    return sorted(labels), sorted(it for it in joins if {it.source, it.target} <= labels)


class Unmapped:
    """`schema` is the mapping, or None for a graph that has no users or places."""

    def __init__(self, runner: Runner, schema: Schema | None) -> None:
        self.runner, self.is_mapped = runner, schema is not None
        self.schema = schema or Schema(user=User(label=_NO_LABEL))
        labels, joins = possible_joins(runner)
        known = self.schema.labels() if schema else {}
        self.further = {
            f":{label}" if label in LABELS.values() else label: label
            for label in labels
            if label not in known
        }
        """The label of each node type that the mapping lacks."""
        self.kinds = known | {label: kind for kind, label in self.further.items()}
        stored = {*self.further, *self.schema.node_types()}
        self.joins = [
            join
            for join in joins
            if {self.kinds.get(join.source), self.kinds.get(join.target)} <= stored
        ]

    def parse(self, text: str) -> tuple[Schema, MetaPath]:
        """The path, and the mapping with whatever else the path needs."""
        names = names_in(text)
        aliases, hops = self._aliases(), {}
        for name, hop in self._hops(names):
            aliases[hop.type].add(name)
            hops[name] = hop
        nodes = {kind: Node(label=label) for kind, label in self.further.items()}
        wide = self._with(nodes, hops)
        relations = [it for it in wide.path_relations() if self.is_mapped or it.name in hops]
        path = parse(text, relations, self._values(wide, relations, names), self.kinds, aliases)
        ends = {end for step in path.steps for end in (step.source, step.target)}
        used = {step.relation.name for step in path.steps}
        nodes = {kind: self._node(label) for kind, label in self.further.items() if kind in ends}
        return self._with(nodes, {name: hops[name] for name in used & hops.keys()}), path

    def _with(self, nodes: dict[str, Node], hops: dict[str, RelationHop]) -> Schema:
        wider = {"nodes": self.schema.nodes | nodes, "relations": self.schema.relations | hops}
        return self.schema.model_copy(update=wider)

    def _mapped(self) -> Iterator[tuple[Relation, Hop]]:
        """The relations that are exactly one relationship type."""
        for relation in self.schema.path_relations() if self.is_mapped else ():
            hops = hops_of(self.schema, relation)
            if not hops or hops[0].through or (len(hops) > 1 and relation != FRIEND):
                continue
            # Within one node type, the mapping's arrow would be the opposite of the graph's.
            if relation.source != relation.target or hops[0].direction != "in":
                yield relation, hops[0]

    def _aliases(self) -> dict[str, set[str]]:
        """A type that the mapping reads means the mapping's relation, with its counts."""
        summaries, aliases = self.schema.summaries, defaultdict(set)
        derived = {summaries.in_area: IN_AREA, summaries.active_in: ACTIVE, summaries.busy_in: BUSY}
        for name, relation in [*derived.items(), *((h.type, r) for r, h in self._mapped())]:
            aliases[name].add(relation.name)
        return aliases

    def _hops(self, names: set[str]) -> Iterator[tuple[str, RelationHop]]:
        """The further relations of the node types that are named. With none named, all of them."""
        mapped = {(hop.type, frozenset((it.source, it.target))) for it, hop in self._mapped()}
        named = {self.kinds[name] for name in names if name in self.kinds}
        direct = [hop for hop in self.schema.stored_hops() if not hop.through]
        uses = Counter(join.type for join in self.joins)
        uses.update(relation.name for relation in self.schema.path_relations())
        for join in self.joins:
            source, target = self.kinds[join.source], self.kinds[join.target]
            ends = frozenset((source, target))
            if (join.type, ends) in mapped or (named and named.isdisjoint(ends)):
                continue
            where = next((it.where for it in direct if it.type == join.type), ())
            hop = RelationHop(type=join.type, source=source, target=target, where=where)
            patterns = (Node(label=label).pattern() for label in (join.source, join.target))
            pattern = hop.pattern(next(patterns), "link", next(patterns))
            if samples := self.runner.read(template("paths/join", pattern=pattern)):
                keys = {key for (keys,) in samples for key in keys} & names - _RESERVED
                hop = hop.model_copy(update={"attributes": {key: key for key in keys}})
                name = join.type if uses[join.type] == 1 else f"{source}.{join.type}.{target}"
                yield name, hop
                if source == target:
                    yield f"{name}.both", hop.model_copy(update={"direction": "both"})

    def _values(
        self, schema: Schema, relations: Sequence[Relation], names: set[str]
    ) -> dict[str, list[str]]:
        values: dict[str, set[str]] = defaultdict(set, slot=set(schema.slots))
        for relation in relations:
            for name in names & set(relation.attributes) - {"slot"}:
                for hop in hops_of(schema, relation):
                    pattern, value = hop.pattern("()", "link", "()"), attribute_text(hop, name)
                    found = self.runner.read(template("read/values", pattern=pattern, value=value))
                    values[name].update(value for (value,) in found if value)
        return {name: sorted(found) for name, found in values.items()}

    def _node(self, label: str) -> Node:
        """The label, keyed by the likeliest property that tells all its nodes apart."""
        properties = property_names(self.runner, label)
        spelt = {name.casefold().replace("_", ""): name for name in properties}
        likely = ("id", f"{label.casefold().replace('_', '')}id", "uuid", "key", "code")
        candidates = [*map(spelt.get, likely), name_property(label, properties)]
        candidates += [name for plain, name in spelt.items() if plain.endswith("id")]
        for name in filter(None, dict.fromkeys(candidates)):
            node = Node(label=label, id=name)
            query = template("survey/is_id", node=node.pattern("it"), id=node.text_id("it"))
            if self.runner.read(query)[0][0]:
                return node
        return Keyless(label=label)
