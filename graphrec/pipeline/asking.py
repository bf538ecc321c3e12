"""Turn a request's users, history, time and position into a query for the scorer."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np

from graphrec.data.building import make_visits
from graphrec.data.clock import to_clock, to_instant, zones_at
from graphrec.data.derived import on_globe
from graphrec.data.ids import UNKNOWN
from graphrec.data.snapshot import NO_TIME, NO_VALUE, Visits
from graphrec.inputs import Input, TimeKind, read_history
from graphrec.kernels.arrays import Ints, Texts
from graphrec.kernels.rows import Rows
from graphrec.signals.query import Context, Query

if TYPE_CHECKING:
    from graphrec.db.read.reader import GraphReader


def query(everyone: Query, users: Sequence[str], graph: "GraphReader | None") -> Query:
    """The users as the graph knows them now, or without one, as the model does."""
    world, context = everyone.world, Context.absent(len(users))
    rows = world.users.rows(users)
    if graph is None:
        return everyone.upto(rows, everyone.starts[rows + 1], context)
    found = graph.histories(users, world)
    links = found.friends
    friends = Rows.grouped(links.source, links.target, links.weight, len(users))
    return Query(world, found.visits, friends, rows, context)


def with_history(query: Query, history: Input) -> Query:
    """One user, with further check-ins. One that they have already is not counted twice."""
    world, rows = query.world, read_history(history)
    poi = world.pois.rows(rows["poi"].tolist())
    known = poi != UNKNOWN
    columns = {
        name: rows[name].to_numpy()[known] for name in ("kind", "seconds", "offset", "count")
    }
    unknown = np.full(known.sum(), NO_VALUE, dtype=np.int32)
    codes = {name: unknown for name in world.visits.attributes if name != "slot"}
    user = np.zeros(known.sum(), dtype=np.int32)
    added = make_visits(user, poi[known], columns, codes, world.places.zone, world.slot_of_hour)
    return replace(query, visits=_merged(query.visits, added))


def _merged(visits: Visits, added: Visits) -> Visits:
    columns = {
        it.name: np.append(getattr(visits, it.name), getattr(added, it.name))
        for it in fields(Visits)
        if it.name != "attributes"
    }
    codes = {
        name: np.append(own, added.attributes[name]) for name, own in visits.attributes.items()
    }
    both = Visits(**columns, attributes=codes)
    order = np.lexsort((-both.weight, both.poi, both.instant))
    both, is_added = both.take(order), order >= len(visits)
    repeats = (both.poi[1:] == both.poi[:-1]) & (both.instant[1:] == both.instant[:-1])
    return both.take(
        np.flatnonzero(~np.append(False, repeats & (is_added[1:] | is_added[:-1]))[: len(both)])
    )


@dataclass(frozen=True)
class Moment:
    """When and where a request is made."""

    time: tuple[TimeKind, int, int] | None
    position: tuple[float, float] | None
    usual_zone: str

    def apply(self, query: Query) -> Query:
        """Set the context, and end each history strictly before the time."""
        context = query.context
        if self.position:
            point = on_globe(*np.array(self.position)[:, None])
            context = replace(context, position=np.repeat(point, len(query), axis=0))
        if not self.time:
            return replace(query, context=context)
        kind, seconds, offset = self.time
        given, visits = np.full(len(query), seconds), query.visits
        if kind == TimeKind.ZONED:
            zones = self._zones(query, visits.instant)
            instant, clock = given, to_clock(given, zones) + np.where(zones == "", offset, 0)
        else:
            zones = self._zones(
                query, np.where(visits.clock == NO_TIME, visits.instant, visits.clock)
            )
            instant = to_instant(given, zones) - self._offsets(query, zones)
            clock = given if kind == TimeKind.LOCAL else context.clock
        earlier = visits.take(visits.instant < instant[visits.user])
        return replace(
            query, visits=earlier, context=replace(context, instant=instant, clock=clock)
        )

    def _zones(self, query: Query, times: Ints) -> Texts:
        """The zone of the position, or else of each user's last place before the time."""
        if self.position:
            return np.repeat(zones_at(*np.array(self.position)[:, None]), len(query))
        assert self.time
        earlier = replace(query, visits=query.visits.take(times < self.time[1]))
        last = earlier.last_poi
        return np.where(last == UNKNOWN, self.usual_zone, query.world.places.zone[last])

    def _offsets(self, query: Query, zones: Texts) -> Ints:
        """Where no zone is known, the offset that the user's last earlier visit came with."""
        assert self.time
        visits = query.visits
        earlier = replace(
            query, visits=visits.take((visits.clock != NO_TIME) & (visits.clock < self.time[1]))
        )
        return np.where(
            zones == "", earlier.of_last(earlier.visits.clock - earlier.visits.instant, 0), 0
        )
