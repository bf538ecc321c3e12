"""The Cypher that takes one step along a stored relation, from `here` to `there`."""

from collections.abc import Sequence

from graphrec.data.derived import counts_once
from graphrec.data.relations import BLOCK, FRIEND, VISIT, Relation
from graphrec.data.snapshot import MEANINGS
from graphrec.db.mapping import time_expressions
from graphrec.db.mapping.parts import Hop, RelationHop, VisitHop, as_text, number_of, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.where import ALWAYS, all_of
from graphrec.paths.terms import Step

UNION = "\nUNION ALL\n"


def hops_of(schema: Schema, relation: Relation) -> Sequence[Hop]:
    """The ways in which the graph stores a relation: none, if Python derives it."""
    if relation.name == VISIT.name:
        return schema.visits
    if relation == BLOCK:
        return [schema.blocks]
    if relation == FRIEND and schema.follows:
        return [schema.friends, schema.follows]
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
    means = {"means": "means"} if any(hop.means != "visited" for hop in schema.visits) else {}
    return {"packed": time_expressions.packed("time"), "count": "weight"} | liked | means


def visit_rows(schema: Schema) -> str:
    """Every visit of the user `here`: `there, time, weight, liked, means` and its attributes."""
    attributes = schema.visit().attributes[1:]
    return UNION.join(
        f"{_match(schema, hop, Step(VISIT))}\n"
        f"WITH there, link, {hop.strength('link')} AS weight WHERE weight > 0\n"
        f"RETURN there, weight, {hop.temporal('link')} AS time, {hop.liked('link')} AS liked, "
        f"{MEANINGS.index(hop.means)} AS means"
        f"{_values([attribute_text(hop, name) for name in attributes])}"
        for hop in schema.visits
    )


def step_rows(schema: Schema, step: Step, attributes: Sequence[str], zoned: bool = False) -> str:
    """The links that a path may follow: `there, weight` and the `value_names` of `attributes`.

    They need `Schema.parameters`. The slot needs `Pull.slot_parameters` too, and so does `zoned`,
    by which each place's own clock tells whether a local time has passed.
    """
    if step.relation.name == VISIT.name:
        hops = [hop for hop in schema.visits if hop.means != "dismissed"]
        zoned = zoned or "slot" in attributes
        return UNION.join(_liked_rows(schema, hop, step, attributes, zoned) for hop in hops)
    if step.relation == FRIEND:
        return _friend_rows(schema)
    [hop] = hops_of(schema, step.relation)
    weight = number_of("link", hop.weight if isinstance(hop, RelationHop) else None)
    kept = "weight > 0 AND there <> here" if step.relation.symmetric else "weight > 0"
    return (
        f"{_match(schema, hop, step)}\n"
        f"WITH there, link, {weight} AS weight WHERE {kept}\n"
        f"RETURN there, {'max(weight) AS weight' if counts_once(step.relation) else 'weight'}"
        f"{_values([attribute_text(hop, name) for name in attributes])}"
    )


def _friend_rows(schema: Schema) -> str:
    def exists(hop: Hop) -> str:
        pattern = hop.pattern("(there)", "back", "(here)")
        return f"EXISTS {{ MATCH {pattern} WHERE {hop.holds('back')} }}"

    return "\nUNION\n".join(
        f"{_match(schema, hop, Step(FRIEND))}\n"
        f"WITH DISTINCT here, there WHERE there <> here AND NOT {exists(schema.blocks)}"
        f"{f' AND {exists(hop)}' if hop is schema.follows else ''}\n"
        "RETURN there, 1.0 AS weight"
        for hop in hops_of(schema, FRIEND)
    )


def _liked_rows(
    schema: Schema, hop: VisitHop, step: Step, attributes: Sequence[str], zoned: bool
) -> str:
    place = schema.poi.text_id("there" if step.forward else "here")
    zone = f"nullIf(coalesce($zones[{place}], $zone), '')" if zoned else "null"
    tests = ["weight > 0", hop.liked("link")]
    if hop.time:
        has_passed = time_expressions.has_passed("moment", zone)
        exact = f"any(moment IN [{hop.temporal('link')}] WHERE {has_passed})"
        tests.append(time_expressions.unless_long_past(value_of("link", hop.time), exact))
    lines = [
        _match(schema, hop, step),
        f"WITH here, there, link, {hop.strength('link')} AS weight WHERE {all_of(*tests)}",
    ]
    values = {name: attribute_text(hop, name) for name in attributes}
    if "slot" in attributes and hop.time and hop.means == "visited":
        lines.append(f"WITH *, {hop.temporal('link')} AS time")
        lines.append(f"WITH *, {time_expressions.wall_clock('time', zone)} AS clock")
        values["slot"] = f"$slots[$slot_of_hour[{time_expressions.hour_of_week('clock')}]]"
    return "\n".join([*lines, f"RETURN there, weight{_values(list(values.values()))}"])


def _match(schema: Schema, hop: Hop, step: Step) -> str:
    ends = ["(here)", schema.node_types()[step.target].pattern("there")]
    source, target = ends if step.forward else ends[::-1]
    kept = all_of(
        schema.keeps(step.source, "here"), hop.holds("link"), schema.keeps(step.target, "there")
    )
    return (
        f"MATCH {hop.pattern(source, 'link', target)}{'' if kept == ALWAYS else f' WHERE {kept}'}"
    )


def _values(expressions: Sequence[str]) -> str:
    named = zip(expressions, value_names(expressions), strict=True)
    return "".join(f", {expression} AS {name}" for expression, name in named)
