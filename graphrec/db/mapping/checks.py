"""Check that a mapping describes the graph, and say what is close where it does not."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from neo4j.exceptions import Neo4jError

from graphrec.data.relations import FRIEND, IN_CATEGORY, POI, SUBCATEGORY
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import Node, RelationHop, Table, TimedHop, VisitHop
from graphrec.db.mapping.probe import Probe, hint_for
from graphrec.db.mapping.schema import Schema
from graphrec.errors import DatabaseError, MappingError
from graphrec.runtime.progress import Progress

DATA_EXCEPTION = "22"  # a class of GQL status codes


def check_mapping(runner: Runner, schema: Schema, progress: Progress) -> None:
    """Whatever the mapping spells out must match something. A default may match nothing."""
    graph = Probe(runner, schema.parameters())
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
    graph, item = Probe(runner, schema.parameters()), schema.item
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


def _check_conditions(graph: Probe, schema: Schema, progress: Progress) -> None:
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


def _is_foreign(graph: Probe, schema: Schema) -> bool:
    """Whether the graph has relationships of a type that the mapping does not know."""
    ours = {name for hop in schema.stored_hops() for name in hop.types()}
    ours |= {schema.summaries.in_area, schema.summaries.active_in, schema.summaries.busy_in}
    ours |= {schema.publish.recommended, schema.publish.similar, schema.publish.forecast}
    of_screens = f"{schema.publish.recommended}_"
    return any(not name.startswith(of_screens) for name in set(graph.names()[1]) - ours)


def _properties(graph: Probe, schema: Schema) -> Iterator[tuple[str, str]]:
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
    names = Probe(runner).properties(node.pattern("it"))
    return MappingError(
        f"{missing:,} of the {total:,} {node.label!r} nodes have no text or whole number in the id "
        f"property {node.id!r}{hint_for(node.id, set(names) - {node.id})}. Give each an id, or "
        "name another property in graphrec.toml."
    )


def repeated_id(node: Node, repeated: str) -> MappingError:
    return MappingError(
        f"Several {node.label!r} nodes have {repeated!r} in the id property {node.id!r}. "
        "Merge them, or name a unique property in graphrec.toml."
    )
