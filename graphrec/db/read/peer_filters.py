"""Which nodes may be peers: tests on the Cypher variable `peer`."""

import math
import numbers
from collections.abc import Iterable
from typing import TypeAlias

from graphrec.data.attributes import texts_of
from graphrec.data.conditions import Condition, parse_conditions
from graphrec.data.derived import EARTH_KM
from graphrec.data.relations import POI
from graphrec.db.client.cypher import template
from graphrec.db.mapping.parts import id_keys, value_of
from graphrec.db.mapping.where import parameters_of
from graphrec.db.read.compiler import Filter
from graphrec.db.read.counting import Counting
from graphrec.db.read.naming import property_names
from graphrec.errors import InputError
from graphrec.inputs import read_position
from graphrec.runtime.hints import near_matches

Conditions: TypeAlias = str | Iterable[str]
Position: TypeAlias = str | tuple[float, float]


def eligibility(counting: Counting) -> tuple[Filter, list[str]]:
    """The mapping's rule for places: a test, and the ids that only the whole graph rules out."""
    schema, rule = counting.pull.schema, counting.pull.schema.eligible
    if counting.first != POI:
        return Filter(), []
    ineligible = []
    if rule.categories or rule.not_categories or rule.min_visitors:
        ineligible = counting.whole.pois.values[~counting.whole.places.eligible].tolist()
    return Filter(schema.servable("peer")), ineligible


def meeting(counting: Counting, where: Conditions) -> Filter:
    if not (conditions := parse_conditions(where)):
        return Filter()
    schema, kind = counting.pull.schema, counting.first
    if kind not in counting.nodes:
        raise InputError(f"The graph stores no {kind} nodes, so no condition can apply to them.")
    for condition in conditions:
        if not schema.linked_type(kind, condition):
            _check_property(counting, condition)
    return Filter(schema.meets(kind, conditions, "peer"), parameters_of(conditions))


def close_by(counting: Counting, source: str, km: float | None, near: Position | None) -> Filter:
    """Places within `km` of a position, which by default is that of the `source`."""
    if km is None:
        if near is not None:
            raise InputError("`near` is where `within` is measured from. Give `within` as well.")
        return Filter()
    if isinstance(km, bool) or not isinstance(km, numbers.Real) or not km > 0:
        raise InputError(f"`within` is {km!r}. Give a distance in km above 0.")
    if counting.first != POI:
        raise InputError("`within` is a distance between places. Give a path that starts at P.")
    north, east = map(math.radians, read_position(near) if near else _position(counting, source))
    lat, lon = (f"radians({it})" for it in counting.pull.schema.poi.coordinates("peer"))
    return Filter(
        f"haversin({lat} - $north) + cos($north) * cos({lat}) * haversin({lon} - $east) <= $reach",
        {"north": north, "east": east, "reach": math.sin(min(km / EARTH_KM, math.pi) / 2) ** 2},
    )


def _position(counting: Counting, poi: str) -> tuple[float, float]:
    node = counting.pull.schema.poi
    facts = ", ".join(node.coordinates("node"))
    query = template("paths/facts", node=node.pattern("node"), key=node.key("node"), facts=facts)
    for north, east in counting.pull.runner.read(query, keys=id_keys([poi])):
        if None not in (north, east) and (north or east):
            return north, east
    raise InputError(f"{poi!r} has no coordinates to measure from. Give a position as `near`.")


def _check_property(counting: Counting, condition: Condition) -> None:
    runner, node, name = counting.pull.runner, counting.nodes[counting.first], condition.name
    query = template("read/some_values", pattern=node.pattern("it"), value=value_of("it", name))
    if not (found := sorted({text for (it,) in runner.read(query) for text in texts_of(it)})):
        names = property_names(runner, node.label)
        hint = near_matches(name, names) or f" (they have {', '.join(names[:12])})"
        raise InputError(f"No {node.label!r} node has the property {name!r}{hint}.")
    if objection := condition.objection(found):
        raise InputError(f"{objection}.")
