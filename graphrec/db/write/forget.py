"""Remove people from the graph, as far as the graph is graphrec's to change."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphrec.db.client.batches import in_batches
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.marks import read_marks
from graphrec.db.client.runner import Run, Runner
from graphrec.db.mapping.parts import id_keys
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading import summaries

LINKS_PER_TRANSACTION = 2_000
PEOPLE_PER_TRANSACTION = 500


@dataclass(frozen=True)
class Forgotten:
    found: int
    """How many of the people were in the graph."""
    deleted: int
    """How many went from it, which happens only in a graph that graphrec loaded."""
    relationships: int
    models: int = 0
    """How many saved models held any of them."""


def remove_people(runner: Runner, schema: Schema, users: Sequence[str]) -> Forgotten:
    owned, users = read_marks(runner).owned, sorted(users)  # the order in which a load locks
    blanks = {
        "user": schema.user.pattern("user"),
        "key": schema.user.key("user"),
        "visit": quote(schema.visits[0].type),
        "poi_key": schema.poi.key("other"),
    }

    def remove_some(run: Run, keys: list[str | int]) -> tuple[int, int]:
        if not (found := len(run(template("check_in/user", **blanks), keys=keys))):
            return 0, 0
        query = template("forget/links", **blanks)
        [(count, pois)] = run(query, keys=keys, all=owned, most=LINKS_PER_TRANSACTION)
        if pois and schema.visits[0].slot:  # a place's counts per slot held their visits too
            summaries.recount(run, schema, schema.poi, pois)
        if owned and count < LINKS_PER_TRANSACTION:
            run(template("forget/person", **blanks), keys=keys)
        return found, count

    def remove(rows: slice) -> tuple[int, int]:
        keys, counts = id_keys(users[rows]), list[tuple[int, int]]()
        while not counts or counts[-1][1] == LINKS_PER_TRANSACTION:
            counts.append(runner.transaction(lambda run: remove_some(run, keys)))
        return counts[0][0], sum(count for _, count in counts)

    pages = in_batches(remove, len(users), rows=PEOPLE_PER_TRANSACTION, one_at_a_time=True)
    found = sum(people for people, _ in pages)
    return Forgotten(found, found if owned else 0, sum(links for _, links in pages))
