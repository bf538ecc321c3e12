"""The Cypher that takes one step along a stored relation, from `here` to `there`."""

from collections.abc import Sequence

from graphrec.data.derived import counts_once
from graphrec.data.relations import VISIT, Relation
from graphrec.db.mapping import time_expressions
from graphrec.db.mapping.parts import Hop, RelationHop, VisitHop, as_text, number_of, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.paths.terms import Step

UNION = "\nUNION ALL\n"


def hops_of(schema: Schema, relation: Relation) -> Sequence[Hop]:
    """The ways in which the graph stores a relation: none, if Python derives it."""
    if relation.name == VISIT.name:
        return schema.visits
    hop = schema.hops().get(relation)
    return [hop] if hop else []


def value_names(attributes: Sequence[str]) -> list[str]:
    """The variables that hold these attributes."""
    return [f"value{number}" for number in range(len(attributes))]


def attribute_text(hop: Hop, attribute: str) -> str:
    """An attribute of `link` as text, or null."""
    stored = hop.attributes.get(attribute) if isinstance(hop, VisitHop | RelationHop) else None
    return f"nullIf({as_text(value_of('link', stored))}, '')" if stored else "null"


def visit_columns(schema: Schema) -> dict[str, str]:
    """What `make_visits` needs once `packed` is unpacked, as expressions over `visit_rows`."""
    liked = {"liked": "liked"} if any(hop.rating for hop in schema.visits) else {}
    return {"packed": time_expressions.packed("time"), "count": "weight"} | liked


def visit_rows(schema: Schema) -> str:
    """Every visit of the user `here`: `there, time, weight, liked` and its stored attributes."""
    attributes = schema.visit().attributes[1:]
    return UNION.join(
        f"{_match(schema, hop, Step(VISIT))}\n"
        f"WITH there, link, {hop.strength('link')} AS weight WHERE weight > 0\n"
        f"RETURN there, weight, {hop.temporal('link')} AS time, {hop.liked('link')} AS liked"
        f"{_values([attribute_text(hop, name) for name in attributes])}"
        for hop in schema.visits
    )


def step_rows(schema: Schema, step: Step, attributes: Sequence[str]) -> str:
    """The links that a path may follow: `there, weight` and the `value_names` of `attributes`.

    The slot needs the parameters `$slots`, `$slot_of_hour`, `$zone` and `$zones`.
    """
    if step.relation.name == VISIT.name:
        return UNION.join(_liked_rows(schema, hop, step, attributes) for hop in schema.visits)
    hop = schema.hops()[step.relation]
    weight = number_of("link", hop.weight if isinstance(hop, RelationHop) else None)
    kept = "weight > 0 AND there <> here" if step.relation.symmetric else "weight > 0"
    return (
        f"{_match(schema, hop, step)}\n"
        f"WITH there, link, {weight} AS weight WHERE {kept}\n"
        f"RETURN there, {'max(weight) AS weight' if counts_once(step.relation) else 'weight'}"
        f"{_values([attribute_text(hop, name) for name in attributes])}"
    )


def _liked_rows(schema: Schema, hop: VisitHop, step: Step, attributes: Sequence[str]) -> str:
    kept = f"weight > 0 AND {hop.liked('link')}" if hop.rating else "weight > 0"
    lines = [
        _match(schema, hop, step),
        f"WITH here, there, link, {hop.strength('link')} AS weight WHERE {kept}",
    ]
    values = {name: attribute_text(hop, name) for name in attributes}
    if "slot" in attributes and hop.time:
        place = schema.poi.text_id("there" if step.forward else "here")
        zone = f"nullIf(coalesce($zones[{place}], $zone), '')"
        lines.append(f"WITH *, {hop.temporal('link')} AS time")
        lines.append(f"WITH *, {time_expressions.wall_clock('time', zone)} AS clock")
        values["slot"] = f"$slots[$slot_of_hour[{time_expressions.hour_of_week('clock')}]]"
    return "\n".join([*lines, f"RETURN there, weight{_values(list(values.values()))}"])


def _match(schema: Schema, hop: Hop, step: Step) -> str:
    ends = ["(here)", schema.node_types()[step.target].pattern("there")]
    source, target = ends if step.forward else ends[::-1]
    return f"MATCH {hop.pattern(source, 'link', target)}"


def _values(expressions: Sequence[str]) -> str:
    named = zip(expressions, value_names(expressions), strict=True)
    return "".join(f", {expression} AS {name}" for expression, name in named)
