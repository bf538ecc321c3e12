"""What the graph says about some users right now, in a trained model's terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import numpy as np

from graphrec.data.building import make_visits, value_codes
from graphrec.data.ids import UNKNOWN
from graphrec.data.snapshot import Links, Snapshot, Visits
from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.checks import reading_times, repeated_id
from graphrec.db.mapping.parts import Node, id_keys
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.time_expressions import unpacked
from graphrec.db.read.paging import DTYPES
from graphrec.db.read.step_rows import value_names, visit_columns, visit_rows
from graphrec.kernels.arrays import Bools, Ints
from graphrec.runtime.parallel import side_by_side

PAGE_IDS = 200_000
PAGE_USERS = 2000
MOST_PAGES = 32
"""Without an index each page scans the users, so the number of pages must not grow with them."""


@dataclass(frozen=True)
class Histories:
    """A user is a position in the asked list. Places and friends are a model's rows."""

    exists: Bools
    opted_out: Bools
    visits: Visits
    friends: Links


def histories_query(schema: Schema) -> str:
    user, attributes = schema.user, value_names(schema.visit().attributes[1:])
    poi, *texts = (f"coalesce({it}, '')" for it in (schema.poi.text_id("there"), *attributes))
    columns = [poi, *visit_columns(schema).values(), *texts]
    return template(
        "read/histories",
        here=user.pattern("here"),
        key=user.key("here"),
        id=user.text_id("here"),
        opted_out=user.opted_out("here"),
        visits=visit_rows(schema),
        lists=", ".join(f"collect({text}) AS c{at}" for at, text in enumerate(columns)),
        names=", ".join(f"c{at}" for at in range(len(columns))),
        friendship=schema.friends.pattern("(here)", "", user.pattern("friend")),
        friend=user.text_id("friend"),
    )


def read_histories(
    runner: Runner, schema: Schema, query: str, users: Sequence[str], like: Snapshot
) -> Histories:
    size = max(PAGE_USERS, -(-len(users) // MOST_PAGES))

    def page(start: int) -> Histories:
        asked = users[start : start + size]
        with reading_times(schema.visits):
            records = runner.read(query, keys=id_keys(asked))
        found = {record[0]: record for record in records}
        if len(found) < len(records):
            raise repeated_id(schema.user, next(r[0] for r in records if found[r[0]] is not r))
        return _histories([found.get(user) for user in asked], start, schema, like)

    if len(users) <= size:
        return page(0)
    return cast(Histories, _joined(side_by_side(page, range(0, len(users), size))))


def matching(runner: Runner, node: Node, condition: str, ids: Sequence[str]) -> list[str]:
    """The id of each node that has one of `ids`, and meets a condition on `node`."""
    blanks = {"node": node.pattern("node"), "key": node.key("node"), "id": node.text_id("node")}
    query = template("read/present", condition=condition, **blanks)
    pages = (ids[start : start + PAGE_IDS] for start in range(0, len(ids), PAGE_IDS))
    return [found for page in pages for found in runner.read(query, keys=id_keys(page))[0][0]]


def _histories(records: list[Any], first: int, schema: Schema, like: Snapshot) -> Histories:
    positions = np.arange(first, first + len(records), dtype=np.int32)
    friends = [
        sorted(set(map(like.users.row, record["friends"] if record else ())) - {UNKNOWN})
        for record in records
    ]
    friend = np.array([row for own in friends for row in own], dtype=np.int32)
    return Histories(
        exists=np.array([record is not None for record in records], dtype=bool),
        opted_out=np.array(
            [bool(record and record["opted_out"]) for record in records], dtype=bool
        ),
        visits=_visits(records, positions, schema, like),
        friends=Links(_owners(positions, friends), friend, np.ones(len(friend))),
    )


def _visits(records: list[Any], positions: Ints, schema: Schema, like: Snapshot) -> Visits:
    names = ("poi", *visit_columns(schema), *schema.visit().attributes[1:])
    visits: list[Any] = [record["visits"] if record else [[]] * len(names) for record in records]
    lists = {name: [*chain(*(own[at] for own in visits))] for at, name in enumerate(names)}
    poi = like.pois.rows(lists.pop("poi"))
    known = poi != UNKNOWN
    columns: dict[str, Any] = {
        name: np.array(values, DTYPES.get(name, object))[known] for name, values in lists.items()
    }
    columns |= unpacked(columns.pop("packed"))
    unknown = np.full(known.sum(), None)  # for an attribute that has since left the mapping
    codes = {
        name: value_codes(columns.get(name, unknown), like.values[name])
        for name in like.visits.attributes
        if name != "slot"
    }
    user = _owners(positions, [own[0] for own in visits])[known]
    return make_visits(user, poi[known], columns, codes, like.places.zone, like.slot_of_hour)


def _owners(positions: Ints, lists: list[list[Any]]) -> Ints:
    return np.repeat(positions, np.array([len(own) for own in lists], dtype=np.int64))


def _joined(parts: Sequence[Any]) -> Any:
    """Dataclasses, dicts or arrays of the same form, with their arrays end to end."""
    first = parts[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)
    if isinstance(first, dict):
        return {name: _joined([part[name] for part in parts]) for name in first}
    return type(first)(**_joined([vars(part) for part in parts]))
