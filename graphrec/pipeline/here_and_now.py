"""Put a request's time and position into its query."""

from dataclasses import dataclass, replace

import numpy as np

from graphrec.data.clock import to_clock, to_instant, zones_at
from graphrec.data.derived import on_globe
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import AREA
from graphrec.data.snapshot import DISMISSED, NO_TIME
from graphrec.errors import InputError
from graphrec.inputs import TimeKind, read_position, read_time
from graphrec.kernels.arrays import Ints, Texts
from graphrec.pipeline.request import ListRequest
from graphrec.signals.network import Network
from graphrec.signals.query import Query


@dataclass(frozen=True)
class HereAndNow:
    """When and where a request is made."""

    time: tuple[TimeKind, int, int] | None
    position: tuple[float, float] | None
    usual_zone: str

    @classmethod
    def of(cls, request: ListRequest, network: Network) -> "HereAndNow":
        if request.at is not None and not network.has_times:
            raise InputError("The model's visits have no times, so `at` means nothing. Omit it.")
        if request.near is not None and not len(network.snapshot.nodes[AREA]):
            raise InputError("The model's places have no coordinates. Load some, or omit `near`.")
        time = None if request.at is None else read_time(request.at)
        position = None if request.near is None else read_position(request.near)
        return cls(time, position, network.usual_zone if time else "")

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
        earlier = visits.take((visits.instant < instant[visits.user]) | (visits.means == DISMISSED))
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
