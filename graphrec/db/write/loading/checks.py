"""Refuse a load that would not fit the graph, before anything is written."""

from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import Hop, Node, TimedHop, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.errors import InputError, MappingError
from graphrec.inputs.tables import Tables

_CURE = "Load into an empty database without this mapping, or add the data with your own Cypher."


def check_mapping(schema: Schema, tables: Tables) -> None:
    """`load` writes graphrec's layout under any names, but in no other shape."""
    hops: dict[str, Hop] = {}
    if tables.checkins is not None:
        hops["visits"] = schema.visits[0]
        conditions = [str(condition) for condition in schema.visits[0].where]
        if schema.visits[0].means != "visited" or not all(
            c.endswith(" is null") for c in conditions
        ):
            raise MappingError(
                "load writes the first [[visits]] of the mapping, whose `means` or `where` would "
                "keep the new check-ins from counting as visits. Put a plain one first."
            )
        if "rating" in tables.checkins and not schema.visits[0].rating:
            raise MappingError(
                'The check-ins have ratings, but [visits] has no `rating`. Add rating = "rating" '
                "to the mapping, or count every visit as a liking with --column rating="
            )
    location = schema.poi.location
    own = {schema.poi.id, schema.poi.name, *([location] if isinstance(location, str) else location)}
    for name in tables.attributes:
        if name in own or name.startswith("graphrec_"):
            raise InputError(
                f"--attribute {name}: graphrec writes that property. Rename the column."
            )
    if tables.events is not None:
        hops["events"] = schema.events[0]
        if not schema.events[0].behavior:
            raise MappingError(f"load needs a `behavior` property in [events]. {_CURE}")
    if tables.friends is not None:
        hops["friends"] = schema.friends
    for table, categories in (
        (tables.pois, schema.categories),
        (tables.items, schema.item.categories),
    ):
        if table is not None:
            hops["categories"] = categories
            if categories.property:
                raise MappingError(f"load stores categories as nodes, not as a property. {_CURE}")
    for name, hop in hops.items():
        if hop.through:
            raise MappingError(f"load cannot write [{name}] through a node. {_CURE}")
        if isinstance(hop, TimedHop) and not (hop.time and hop.count):
            raise MappingError(f"load needs `time` and `count` properties in [{name}]. {_CURE}")


def check_existing(runner: Runner, schema: Schema) -> bool:
    """Whether a graph that graphrec has never loaded has users, places or items already.

    Their ids must be text and their times temporal values, or the load would double them.
    """

    def sample(pattern: str, value: str) -> list[object]:
        return [row[0] for row in runner.read(template("sample", pattern=pattern, value=value))]

    found = False
    nodes: list[Node] = [schema.user, schema.poi, schema.item]
    for node in nodes:
        ids = sample(node.pattern("node"), node.key("node"))
        found = found or bool(ids)
        if not all(isinstance(stored, str) for stored in ids):
            raise MappingError(f"load writes text ids, but {node.label}.{node.id} is not. {_CURE}")
    for hop in (schema.visits[0], schema.events[0]) if found else ():
        pattern = hop.pattern(schema.user.pattern(), "link", "()")
        if any(
            isinstance(t, str | int | float) for t in sample(pattern, value_of("link", hop.time))
        ):
            raise MappingError(
                f"load writes temporal values, but {hop.type}.{hop.time} holds others. {_CURE}"
            )
    return found
