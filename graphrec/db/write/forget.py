"""Remove one person from the graph, as far as the graph is graphrec's to change."""

from dataclasses import dataclass

from graphrec.db.client.cypher import quote, template
from graphrec.db.client.marks import read_marks
from graphrec.db.client.runner import Run, Runner
from graphrec.db.mapping.parts import id_keys
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading import summaries

LINKS_PER_TRANSACTION = 2_000


@dataclass(frozen=True)
class Forgotten:
    found: bool
    deleted: bool
    """Whether the person went too, which happens only in a graph that graphrec loaded."""
    relationships: int
    models: int = 0
    """How many saved models held the person."""


def forget(runner: Runner, schema: Schema, user: str) -> Forgotten:
    owned, keys = read_marks(runner).owned, id_keys([user])
    blanks = {
        "user": schema.user.pattern("user"),
        "key": schema.user.key("user"),
        "visit": quote(schema.visits[0].type),
        "poi_key": schema.poi.key("other"),
    }

    def remove_some(run: Run) -> int | None:
        if not run(template("check_in/user", **blanks), keys=keys):
            return None
        query = template("forget/links", **blanks)
        [(count, pois)] = run(query, keys=keys, all=owned, most=LINKS_PER_TRANSACTION)
        if pois and schema.visits[0].slot:  # a place's counts per slot held their visits too
            summaries.recount(run, schema, schema.poi, pois)
        if owned and count < LINKS_PER_TRANSACTION:
            run(template("forget/person", **blanks), keys=keys)
        return int(count)

    counts = [runner.transaction(remove_some)]
    while counts[-1] == LINKS_PER_TRANSACTION:
        counts.append(runner.transaction(remove_some))
    found = counts[0] is not None
    return Forgotten(found, found and owned, sum(filter(None, counts)))
