"""Write one live check-in, in whatever shape and types the graph keeps its visits."""

from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property
from typing import Any

import numpy as np

from graphrec.data.clock import TimeKind, zones_at
from graphrec.data.erasures import earliest
from graphrec.data.relations import POI
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.marks import read_marks
from graphrec.db.client.runner import Run, Runner
from graphrec.db.mapping import time_expressions
from graphrec.db.mapping.parts import VisitHop, id_keys, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.where import on_property
from graphrec.db.read.erasures import Record
from graphrec.db.write.admission import add_users
from graphrec.db.write.forget import remove_people
from graphrec.db.write.loading import summaries
from graphrec.db.write.loading.links import with_properties
from graphrec.db.write.loading.nodes import by_id
from graphrec.db.write.loading.timed import slot_names, time_columns
from graphrec.errors import InputError, MappingError, NotFoundError
from graphrec.inputs.tables import EPOCH_UNITS
from graphrec.inputs.values import id_problem


class CheckIns:
    """Writes visits as the first hop of the mapping that means a visit and has a time."""

    def __init__(self, runner: Runner, schema: Schema, erasures: Record) -> None:
        hop = next((hop for hop in schema.visits if hop.time and hop.means == "visited"), None)
        if hop is None:
            raise MappingError(
                "A check-in needs a [visits] table in the mapping that has a `time` property, "
                "and is neither saved nor dismissed."
            )
        if len(hop.steps()) > 1:
            raise MappingError(
                "A check-in cannot be written through several nodes. Write it with your own Cypher."
            )
        self.runner, self.schema, self.hop, self.erasures = runner, schema, hop, erasures
        self._time_sample = self._sample(
            hop.pattern("()", "link", "()"), value_of("link", hop.time)
        )

    def add(self, user: str, poi: str, time: tuple[TimeKind, int, int]) -> bool:
        if problem := id_problem(user):
            raise InputError(f"The user's id {user[:80]!r} {problem}.")
        schema, hop = self.schema, self.hop
        lat, lon = schema.poi.coordinates("poi")
        find = template(
            "check_in/place",
            poi=schema.poi.pattern("poi"),
            lat=lat,
            lon=lon,
            key=schema.poi.key("poi"),
            kept=schema.keeps(POI, "poi"),
        )
        places = self.runner.read(find, keys=id_keys([poi]), **schema.parameters())
        if not places:
            raise NotFoundError(f"There is no place {poi!r} in the graph. Load it first.")
        poi_key, *position = places[0]
        zones = zones_at(*np.array(position, dtype=np.float64)[:, None])
        given = dict(zip(("kind", "seconds", "offset"), np.array(time)[:, None], strict=True))
        times = time_columns(given, zones == "", schema.timezone, lambda _: _no_zone(poi))
        stored, kind, seconds = self._as_stored(times)
        found = self.erasures.current().find([user])
        zone = np.where(zones == "", schema.timezone or "", zones)
        if not found.admits(np.array([0]), earliest([kind], [seconds], zone))[0]:
            return False
        [slot] = slot_names(times, zones, schema)
        properties = {**self._required, hop.time: stored, hop.count: 1, hop.slot: slot}
        parameters = {
            "poi": poi_key,
            "kind": kind,
            "seconds": seconds,
            "properties": {name: value for name, value in properties.items() if name},
        }

        def write(run: Run) -> bool:
            user_key = self._locked_user(run, user, opted_out=bool(found.opted_out[0]))
            added = bool(run(self._add_query, user=user_key, **parameters))
            if added and slot and self._has_summaries:
                summaries.count_one(run, schema, user_key, poi_key, slot)
            return added

        added = self.runner.transaction(write)
        if self.erasures.current().find([user]).at[0] != found.at[0]:
            remove_people(self.runner, schema, [user])  # they were forgotten while this was written
            return False
        return added

    def _locked_user(self, run: Run, user: str, *, opted_out: bool) -> Any:
        """The user's id as stored. One who is new gets an id of the type that others have."""
        node, keys = self.schema.user, id_keys([user])
        find = template("check_in/user", user=node.pattern("user"), key=node.key("user"))
        if found := run(find, keys=keys):
            return found[0][0]
        numbered = isinstance(self._sample(node.pattern("node"), node.key("node")), int)
        if numbered and len(keys) == 1:
            raise InputError(f"The users of this graph have integer ids, and {user!r} is not one.")
        add_users(run, node, [keys[numbered]], opted_out=opted_out)
        return run(find, keys=keys)[0][0]

    def _as_stored(self, times: dict[str, Any]) -> tuple[Any, int, int]:
        """The time in the type of the graph's other times, and the key that this reads back as."""
        kind, seconds, offset = (int(times[name][0]) for name in ("kind", "seconds", "offset"))
        if isinstance(self._time_sample, int | float):
            if kind != TimeKind.ZONED:
                raise InputError("This graph stores epoch times, so give the time with its zone.")
            unit = 1000 ** sum(abs(self._time_sample) >= limit for limit in EPOCH_UNITS)
            return seconds * unit, kind, seconds
        moment = datetime.fromtimestamp(seconds, UTC).astimezone(
            timezone(timedelta(seconds=offset))
        )
        value = {TimeKind.DATE: moment.date(), TimeKind.LOCAL: moment.replace(tzinfo=None)}.get(
            TimeKind(kind), moment
        )
        return value.isoformat() if isinstance(self._time_sample, str) else value, kind, seconds

    def _sample(self, pattern: str, value: str) -> Any:
        rows = self.runner.read(
            template("sample", pattern=pattern, value=value), **self.schema.parameters()
        )
        return rows[0][0] if rows else None

    @cached_property
    def _required(self) -> dict[str | None, Any]:
        """The properties without which a new visit would fail the hop's own `where`."""
        hop, required = self.hop, dict[str | None, Any]()
        for condition in hop.conditions():
            if condition.operator == "=":  # in the type and spelling that the graph uses
                holds, value = on_property(condition, "link"), value_of("link", condition.name)
                sample = self._sample(
                    hop.pattern("()", "link", "()"), f"CASE WHEN {holds} THEN {value} END"
                )
                is_plain = isinstance(sample, str | int | float)
                required[condition.name] = sample if is_plain else condition.values[0]
            elif not condition.is_negated and condition.name not in (hop.time, hop.count):
                raise MappingError(
                    f"A check-in has no value that meets {str(condition)!r} in the mapping. "
                    "Write such visits with your own Cypher."
                )
        return required

    @cached_property
    def _has_summaries(self) -> bool:
        return bool(
            self.hop is self.schema.visits[0] and self.hop.slot and read_marks(self.runner).layout
        )

    @cached_property
    def _add_query(self) -> str:
        return template(
            "check_in/add",
            user=by_id(self.schema.user, "user", "$user"),
            poi=by_id(self.schema.poi, "poi", "$poi"),
            visit=self.hop.pattern("(user)", "visit", "(poi)"),
            time=self.hop.temporal("visit"),
            kind=time_expressions.kind("time"),
            seconds=time_expressions.seconds("time"),
            new_visit=_new_visit(self.hop),
        )


def _new_visit(hop: VisitHop) -> str:
    if not hop.through:
        return with_properties(hop, "(user)", "$properties", "(poi)")
    middle = with_properties(hop, "(user)", "", f"(:{quote(hop.through.label)} $properties)")
    return with_properties(hop.through, middle, "", "(poi)")


def _no_zone(poi: str) -> str:
    return (
        f"The local hour is unknown for a UTC time at {poi!r}, which has no coordinates. "
        "Give the time with its local offset, or set `timezone` in the mapping."
    )
