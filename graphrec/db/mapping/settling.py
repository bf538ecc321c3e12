"""Fill in what a mapping leaves for the graph itself to say."""

from graphrec.db.client.cypher import template
from graphrec.db.client.marks import LAYOUT_LABEL
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.checks import reading_times
from graphrec.db.mapping.parts import VisitHop
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.time_expressions import is_midnight

FEWEST_MIDNIGHTS = 3
"""Fewer could be chance."""


def settled(runner: Runner, schema: Schema) -> Schema:
    """The mapping with the attributes and ratings that `load` kept, and its padded dates."""
    [(layouts,)] = runner.read(template("read/layout", layout=LAYOUT_LABEL))
    loaded = [name for _, names, _ in layouts for name in names or ()]
    attributes = tuple(dict.fromkeys([*schema.poi.attributes, *loaded]))
    visits = schema.visits
    if "visits" not in schema.model_fields_set and not any(scales for _, _, scales in layouts):
        visits = tuple(hop.model_copy(update={"rating": None}) for hop in visits)
    if not any(owned for owned, _, _ in layouts):  # `load` has told dates from times already
        visits = tuple(_with_dates(runner, schema, hop) for hop in visits)
    poi = schema.poi.model_copy(update={"attributes": attributes})
    return schema.model_copy(update={"poi": poi, "visits": visits})


def _with_dates(runner: Runner, schema: Schema, hop: VisitHop) -> VisitHop:
    if not hop.time or hop.dates is not None:
        return hop
    query = template(
        "read/midnights",
        pattern=hop.pattern(schema.user.pattern(), "link", schema.poi.pattern()),
        time=hop.temporal("link"),
        is_midnight=is_midnight("time"),
    )
    with reading_times([hop]):
        [(times, midnights)] = runner.read(query)
    return hop.model_copy(update={"dates": times == midnights >= FEWEST_MIDNIGHTS})
