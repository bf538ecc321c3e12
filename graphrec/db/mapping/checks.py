"""Check that a mapping describes the graph, and say what is close where it does not."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from neo4j.exceptions import Neo4jError

from graphrec.data.attributes import texts_of
from graphrec.data.conditions import ORDERINGS, Condition
from graphrec.data.relations import FRIEND, IN_CATEGORY, POI, SUBCATEGORY
from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import Hop, Node, RelationHop, Table, TimedHop, VisitHop, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.where import on_property
from graphrec.errors import DatabaseError, MappingError
from graphrec.runtime.hints import near_matches
from graphrec.runtime.progress import Progress

DATA_EXCEPTION = "22"  # a class of GQL status codes
CURE = "Correct graphrec.toml, or let `graphrec init` propose a mapping."


def check_mapping(runner: Runner, schema: Schema, progress: Progress) -> None:
    """Whatever the mapping spells out must match something. A default may match nothing."""
    graph = _Probe(runner, schema.parameters())
    if _is_foreign(graph, schema) or "visits" in schema.model_fields_set:
        for visit in schema.visits:
            if visit.means == "visited":
                graph.need_hop(schema.user, visit, schema.poi)
            else:
                graph.expect_hop(schema.user, visit, schema.poi, progress)
    if schema.follows:
        graph.need_hop(schema.user, schema.follows, schema.user)
    if "blocks" in schema.model_fields_set:
        graph.expect_hop(schema.user, schema.blocks, schema.user, progress)
    if "follow" in schema.friends.type.lower():
        progress.note(
            f"[friends] makes friends of any two users whom one {schema.friends.type!r} joins. "
            "Map it under [follows], so that only those who follow each other are."
        )
    nodes = schema.node_types()
    for node in (schema.user, schema.poi, *schema.nodes.values()):
        if "label" in node.model_fields_set:
            graph.need_label(node.label)
    is_spelt_out = {
        FRIEND: "friends" in schema.model_fields_set,
        IN_CATEGORY: "categories" in schema.model_fields_set,
        SUBCATEGORY: "parent" in schema.categories.model_fields_set,
    }
    for relation, hop in schema.hops().items():
        if is_spelt_out.get(relation, True):
            graph.need_hop(nodes[relation.source], hop, nodes[relation.target])
    if schema.categories.by_name:
        graph.need_hop(schema.poi, schema.categories, schema.categories.node())
    graph.need_properties(_properties(graph, schema))
    _check_conditions(graph, schema, progress)
    graph.expect_flags(schema.user, _given(schema.user, "opt_out"), progress)
    graph.expect_flags(schema.poi, schema.eligible.unless, progress)


def check_event_mapping(runner: Runner, schema: Schema, progress: Progress) -> None:
    """The same for shopping events, on a graph that need hold no visit."""
    graph, item = _Probe(runner, schema.parameters()), schema.item
    for hop in schema.events if "events" in schema.model_fields_set else ():
        graph.need_hop(schema.user, hop, item)
        names = _given(hop, "time", "count", "behavior", "geohash")
        graph.need_properties((hop.pattern("()", "it", "()"), name) for name in names)
        graph.check_conditions(hop.pattern("()", "it", "()"), hop.conditions(), progress)
    graph.check_conditions(item.pattern("it"), item.conditions(), progress)
    if "label" in item.model_fields_set:
        graph.need_label(item.label)
    if "categories" in item.model_fields_set and not item.categories.property:
        graph.need_hop(item, item.categories, item.categories.node())
    names = _given(item, "geohash", "target") + _given(item.categories, "property")
    graph.need_properties((item.pattern("it"), name) for name in names)
    graph.expect_flags(schema.user, _given(schema.user, "opt_out"), progress)


def _check_conditions(graph: "_Probe", schema: Schema, progress: Progress) -> None:
    for kind, node in schema.node_types().items():
        conditions = node.conditions() + (schema.eligible.conditions() if kind == POI else ())
        for condition in conditions:
            if schema.linked_type(kind, condition):
                graph.need_match(
                    node.pattern("it"), condition, schema.meets(kind, [condition], "it")
                )
            # `unless` may name a flag that no place has yet.
            elif condition not in schema.eligible.exclusions() or graph.has_property(
                node.pattern("it"), condition.name
            ):
                graph.check_conditions(node.pattern("it"), [condition], progress)
    for hop in schema.stored_hops():
        if hop.where and hop not in schema.events and graph.has(hop.pattern("()", "", "()")):
            is_needed = hop in schema.visits and getattr(hop, "means", "") == "visited"
            pattern = hop.pattern("()", "it", "()")
            graph.check_conditions(pattern, hop.conditions(), progress, is_needed)


class _Probe:
    def __init__(self, runner: Runner, parameters: Mapping[str, object] | None = None) -> None:
        self.runner, self.parameters = runner, parameters or {}

    def names(self) -> tuple[list[str], list[str]]:
        [(labels, types)] = self.runner.read(template("read/names"))
        return labels, types

    def has(self, pattern: str, condition: str = "true") -> bool:
        query = template("read/any", pattern=pattern, condition=condition)
        [(found,)] = self.runner.read(query, **self.parameters)
        return bool(found)

    def has_property(self, pattern: str, name: str) -> bool:
        return self.has(pattern, f"{value_of('it', name)} IS NOT NULL")

    def properties(self, pattern: str) -> list[str]:
        return [name for (name,) in self.runner.read(template("read/properties", pattern=pattern))]

    def lacks_property(self, pattern: str, name: str) -> str:
        hint = _hint(name, self.properties(pattern))
        return f"No {_readable(pattern)} has the property {name!r}{hint}"

    def need_properties(self, properties: Iterable[tuple[str, str]]) -> None:
        for pattern, name in properties:
            if not self.has_property(pattern, name):
                raise MappingError(f"{self.lacks_property(pattern, name)}. {CURE}")

    def expect_flags(self, node: Node, names: Iterable[str], progress: Progress) -> None:
        """Nobody may have opted out yet, and nothing closed. But a misspelling would show all."""
        pattern = node.pattern("it")
        for name in names:
            if not self.has_property(pattern, name):
                # A flag may be on very few nodes, so a sample of them could miss its right name.
                query = template("read/all_properties", node=pattern)
                if hint := near_matches(name, [key for (key,) in self.runner.read(query)], 0.8):
                    raise MappingError(f"No {node.label!r} has the property {name!r}{hint}. {CURE}")
                progress.note(f"No {node.label!r} has the property {name!r}: it keeps none out.")

    def check_conditions(
        self,
        pattern: str,
        conditions: Iterable[Condition],
        progress: Progress,
        is_needed: bool = True,
    ) -> None:
        """Each names a property, and suits its values. If `is_needed`, something meets it."""
        for condition in conditions:
            name, test = condition.name, on_property(condition, "it")
            query = template("read/some_values", pattern=pattern, value=value_of("it", name))
            found = sorted({text for (it,) in self.runner.read(query) for text in texts_of(it)})
            if not found:
                self._lacking(pattern, condition, progress)
            elif (objection := condition.objection(found)) and not self.has(
                pattern, f"NOT ({test})" if condition.is_negated else test
            ):
                raise MappingError(f"{objection}, as a condition under `where` in graphrec.toml.")
            elif is_needed:
                self.need_match(pattern, condition, test, found)
            elif condition.operator == "=" and not self.has(pattern, test):
                progress.note(f"No {_readable(pattern)} meets {str(condition)!r} yet.")

    def need_match(
        self, pattern: str, condition: Condition, test: str, values: Iterable[str] = ()
    ) -> None:
        if condition.operator in ("=", *ORDERINGS) and not self.has(pattern, test):
            hint = _hint(condition.values[0], values)
            raise MappingError(f"No {_readable(pattern)} meets {str(condition)!r}{hint}. {CURE}")

    def _lacking(self, pattern: str, condition: Condition, progress: Progress) -> None:
        """Nothing may be deleted just now, but then the database still knows the property."""
        name, keys = condition.name, self.runner.read(template("read/property_keys"))
        is_known = name in (key for (key,) in keys)
        misspelt = near_matches(name, set(self.properties(pattern)) - {name}, 0.85)
        if not (condition.is_negated and is_known) or misspelt:
            raise MappingError(f"{self.lacks_property(pattern, name)}. {CURE}")
        progress.note(f"No {_readable(pattern)} has a value in {name!r}: it keeps none out.")

    def expect_hop(self, source: Node, hop: Hop, target: Node, progress: Progress) -> None:
        """Nobody may have blocked, saved or dismissed yet. But a misspelling would hide it."""
        types = self.names()[1]
        missing = [name for name in hop.types() if name not in types]
        if missing and not near_matches(missing[0], types, 0.8):
            progress.note(f"No relationship has the type {missing[0]!r} yet.")
        else:
            self.need_hop(source, hop, target)

    def need_label(self, label: str) -> None:
        if not self.has(Node(label=label).pattern()):
            hint = _hint(label, self.names()[0])
            raise MappingError(f"No node has the label {label!r}{hint}. {CURE}")

    def need_hop(self, source: Node, hop: Hop, target: Node) -> None:
        pattern = hop.pattern(source.pattern(), "", target.pattern())
        if self.has(pattern):
            return
        for label in (source.label, target.label, *(step.label for step in hop.steps())):
            self.need_label(label)
        types = self.names()[1]
        for name in hop.types():
            if name not in types:
                hint = _hint(name, types)
                raise MappingError(f"No relationship has the type {name!r}{hint}. {CURE}")
        raise MappingError(f"Nothing matches {_readable(pattern)}: check each direction. {CURE}")


def _is_foreign(graph: _Probe, schema: Schema) -> bool:
    """Whether the graph has relationships of a type that the mapping does not know."""
    ours = {name for hop in schema.stored_hops() for name in hop.types()}
    ours |= {schema.summaries.in_area, schema.summaries.active_in, schema.summaries.busy_in}
    ours |= {schema.publish.recommended, schema.publish.similar, schema.publish.forecast}
    return bool(set(graph.names()[1]) - ours)


def _properties(graph: _Probe, schema: Schema) -> Iterator[tuple[str, str]]:
    """Each property that the mapping spells out, after the pattern that binds its owner to `it`."""
    names = _given(schema.poi, "name", "location", "hours", "attributes")
    for name in names + _given(schema.categories, "property"):
        yield schema.poi.pattern("it"), name
    for name in schema.user.attributes:
        yield schema.user.pattern("it"), name
    visits = schema.visits if "visits" in schema.model_fields_set else ()
    hops: list[VisitHop | RelationHop] = [*visits, *schema.relations.values()]
    for hop in hops:
        keys = ("time", "count", "rating") if isinstance(hop, VisitHop) else ("weight",)
        names, pattern = (
            [*_given(hop, *keys), *hop.attributes.values()],
            hop.pattern("()", "it", "()"),
        )
        if names and graph.has(pattern):
            yield from ((pattern, name) for name in names)


def _given(table: Table, *keys: str) -> list[str]:
    values = [getattr(table, key) for key in keys if key in table.model_fields_set]
    names = [name for value in values for name in (value if type(value) is tuple else [value])]
    return [name for name in names if name]


def _readable(pattern: str) -> str:
    return pattern.replace("(it:", "(:").replace("[it:", "[:").replace("`", "")


def _hint(name: str, names: Iterable[str]) -> str:
    known = sorted(names)
    listing = f" (the graph has {', '.join(map(repr, known[:12]))})" if known else ""
    return near_matches(name, known) or listing


@contextmanager
def reading_times(hops: Iterable[TimedHop]) -> Iterator[None]:
    """Explain a query that fails on the data. Of all that it converts, only a time can do that."""
    try:
        yield
    except DatabaseError as error:
        cause = error.__cause__
        if not (isinstance(cause, Neo4jError) and cause.gql_status.startswith(DATA_EXCEPTION)):
            raise
        names = " or ".join(sorted({repr(hop.time) for hop in hops if hop.time}))
        detail = " ".join((cause.message or "").split()).rstrip(" ^")
        raise MappingError(
            f"A value of {names} is not a time ({detail}). Store times as temporal values, "
            "ISO text or epoch numbers."
        ) from error


def missing_ids(runner: Runner, node: Node, missing: int, total: int) -> MappingError:
    """The error for nodes without a usable id."""
    names = _Probe(runner).properties(node.pattern("it"))
    return MappingError(
        f"{missing:,} of the {total:,} {node.label!r} nodes have no text or whole number in the id "
        f"property {node.id!r}{_hint(node.id, set(names) - {node.id})}. Give each an id, or name "
        "another property in graphrec.toml."
    )


def repeated_id(node: Node, repeated: str) -> MappingError:
    return MappingError(
        f"Several {node.label!r} nodes have {repeated!r} in the id property {node.id!r}. "
        "Merge them, or name a unique property in graphrec.toml."
    )
