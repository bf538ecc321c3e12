"""Remove one person from the graph, as far as the graph is graphrec's to change."""

from dataclasses import dataclass

from graphrec.graph.cypher import template
from graphrec.graph.loading import summaries
from graphrec.graph.marks import read_marks
from graphrec.graph.runner import Run, Runner
from graphrec.graph.schema import Schema
from graphrec.graph.schema_parts import id_keys


@dataclass(frozen=True)
class Forgotten:
    found: bool
    deleted: bool
    """Whether the person went too, which happens only in a graph that graphrec loaded."""
    relationships: int


def forget(runner: Runner, schema: Schema, user: str) -> Forgotten:
    owned = read_marks(runner).owned
    blanks = {
        "user": schema.user.pattern("user"),
        "key": schema.user.key("user"),
        "visit": schema.visits[0].pattern("(user)", "", schema.poi.pattern("poi")),
        "poi_key": schema.poi.key("poi"),
    }

    def remove(run: Run) -> Forgotten:
        keys = id_keys([user])
        if not run(template("check_in/user", **blanks), keys=keys):
            return Forgotten(found=False, deleted=False, relationships=0)
        if not owned:
            [(removed,)] = run(template("forget/published", **blanks), keys=keys)
            return Forgotten(found=True, deleted=False, relationships=removed)
        [(removed, pois)] = run(template("forget/person", **blanks), keys=keys)
        if schema.visits[0].slot:  # a place's counts per slot held their visits too
            summaries.recount(run, schema, schema.poi, pois)
        return Forgotten(found=True, deleted=True, relationships=removed)

    return runner.transaction(remove)
