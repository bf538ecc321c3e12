"""What the graph says about some users right now, in a trained model's terms."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np
from pydantic_core import to_json

from graphrec.data.attributes import Attribute, make_attribute
from graphrec.data.building import make_visits, value_codes
from graphrec.data.clock import MOST_AHEAD
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import FRIEND, USER
from graphrec.data.snapshot import Links, Snapshot, Visits
from graphrec.db.client.cypher import collect_each, template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.checks import reading_times, repeated_id
from graphrec.db.mapping.parts import Node, id_keys, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.time_expressions import unpacked
from graphrec.db.read.paging import DTYPES
from graphrec.db.read.step_rows import step_rows, value_names, visit_columns, visit_rows
from graphrec.kernels.arrays import Bools, Ints, Texts
from graphrec.paths.terms import Step
from graphrec.runtime.parallel import side_by_side

PAGE_IDS = 200_000
PAGE_USERS = 2000
MOST_PAGES = 32
"""Without an index each page scans the users, so the number of pages must not grow with them."""
_ABSENT = "absent"


@dataclass(frozen=True)
class Histories:
    """A user is a position in the asked list. Places and friends are a model's rows."""

    exists: Bools
    opted_out: Bools
    visits: Visits
    friends: Links
    """Without those who have opted out."""
    blocked: Links
    """Those whom the user blocked, or who blocked the user."""
    excluded: Bools
    """Whether the user exists but fails `[user] where`, and so is to get nothing."""
    attributes: dict[str, Attribute]
    """Each of the model's attributes of users, in its form and with its codes."""
    digests: Texts
    """Of all that was read about each user, so that it changes whenever that does."""
    is_past: Bools
    """Whether all the user's visits have surely happened, so that time alone changes nothing."""


class _Record(NamedTuple):
    """A row of the query. The driver's own records are slow to index."""

    user: str
    is_kept: bool
    opted_out: bool
    visits: list[list[Any]]
    attributes: list[Any]
    friends: list[str]
    blocked: list[str]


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
        lists=collect_each(columns),
        names=", ".join(f"c{at}" for at in range(len(columns))),
        is_kept=schema.keeps(USER, "here"),
        attributes=", ".join(value_of("here", name) for name in user.attributes),
        friends=step_rows(schema, Step(FRIEND), ()),
        block=schema.blocks.pattern("(here)", "link", user.pattern("there")),
        is_block=f"there <> here AND {schema.blocks.holds('link')}",
        other=user.text_id("there"),
        other_opted_out=user.opted_out("there"),
    )


def read_histories(
    runner: Runner, schema: Schema, query: str, users: Sequence[str], like: Snapshot
) -> Histories:
    stored: dict[str, list[Any]] = {}
    size = max(PAGE_USERS, -(-len(users) // MOST_PAGES))

    def page(start: int) -> Histories:
        asked = users[start : start + size]
        records = _records(runner, schema, query, asked)
        kept = [record for record in records if record.is_kept]
        found = {record.user: record for record in kept}
        if len(found) < len(kept):
            raise repeated_id(schema.user, next(r.user for r in kept if found[r.user] is not r))
        stored.update((user, it.attributes) for user, it in found.items() if not it.opted_out)
        present = {record.user for record in records}
        exists = np.array([user in present for user in asked], dtype=bool)
        return _histories([found.get(user) for user in asked], exists, start, schema, like)

    if len(users) <= size:
        whole = page(0)
    else:
        whole = cast(Histories, _joined(side_by_side(page, range(0, len(users), size))))
    named = [dict(zip(schema.user.attributes, stored.get(it, ()), strict=False)) for it in users]
    attributes = {
        name: make_attribute([own.get(name) for own in named], known)
        for name, known in like.attributes[USER].items()
    }
    return replace(whole, attributes=attributes)


def recheck_query(schema: Schema) -> str:
    return template(
        "read/recheck",
        histories=histories_query(schema),
        columns=", ".join(_Record._fields),
        condition=schema.servable("node"),
        **_node_blanks(schema.poi),
    )


def recheck(
    runner: Runner, schema: Schema, query: str, users: Sequence[str], pois: Collection[str]
) -> tuple[list[str], set[str]]:
    """A few users' `Histories.digests` as they are now, and which of the places are servable."""
    keys = {"keys": id_keys(users), "places": id_keys(pois)}
    with reading_times(schema.visits):
        [(rows, places)] = runner.read(query, **keys, **schema.parameters())
    found = {row[0]: _digest(row) for row in rows}
    if len(found) < len(rows):  # an id is repeated, which only the whole read can judge
        found = dict.fromkeys(users, "repeated")
    return [found.get(user, _ABSENT) for user in users], set(places)


def matching(
    runner: Runner,
    node: Node,
    condition: str,
    ids: Sequence[str],
    parameters: Mapping[str, object] | None = None,
) -> list[str]:
    """The id of each node that has one of `ids`, and meets a condition on `node`."""
    query = template("read/present", condition=condition, **_node_blanks(node))
    pages = (id_keys(ids[start : start + PAGE_IDS]) for start in range(0, len(ids), PAGE_IDS))
    return [it for keys in pages for it in runner.read(query, keys=keys, **parameters or {})[0][0]]


def _node_blanks(node: Node) -> dict[str, str]:
    return {"node": node.pattern("node"), "key": node.key("node"), "id": node.text_id("node")}


def _records(runner: Runner, schema: Schema, query: str, users: Sequence[str]) -> list[_Record]:
    with reading_times(schema.visits):
        rows = runner.read(query, keys=id_keys(users), **schema.parameters())
    return [_Record(*row) for row in rows]


def _digest(record: Sequence[Any]) -> str:
    return blake2b(to_json(record, fallback=str), digest_size=16).hexdigest()


def _histories(
    records: list[_Record | None], exists: Bools, first: int, schema: Schema, like: Snapshot
) -> Histories:
    positions = np.arange(first, first + len(records), dtype=np.int32)

    def links(name: str) -> Links:
        others = [
            sorted(set(map(like.users.row, getattr(record, name) if record else ())) - {UNKNOWN})
            for record in records
        ]
        other = np.fromiter(chain(*others), np.int32)
        return Links(_owners(positions, others), other, np.ones(len(other)))

    digests = [
        _digest(record) if record else "excluded" if is_there else _ABSENT
        for record, is_there in zip(records, exists, strict=True)
    ]
    latest = [max(record.visits[1], default=0) if record else 0 for record in records]
    return Histories(
        exists=exists,
        opted_out=np.array([bool(it and it.opted_out) for it in records], dtype=bool),
        visits=_visits(records, positions, schema, like),
        friends=links("friends"),
        blocked=links("blocked"),
        excluded=exists & np.array([record is None for record in records], dtype=bool),
        attributes={},
        digests=np.array(digests, dtype=object),
        is_past=unpacked(np.array(latest))["seconds"] < time.time() - MOST_AHEAD,
    )


def _visits(
    records: list[_Record | None], positions: Ints, schema: Schema, like: Snapshot
) -> Visits:
    names = ("poi", *visit_columns(schema), *schema.visit().attributes[1:])
    visits: list[Any] = [record.visits if record else [[]] * len(names) for record in records]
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
