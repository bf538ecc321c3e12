"""Put a request's time and position into its query."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphrec.data.clock import to_clock, to_instant, zones_at
from graphrec.data.derived import on_globe
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import AREA
from graphrec.data.snapshot import DISMISSED, NO_TIME
from graphrec.errors import InputError
from graphrec.inputs import TimeKind, read_position, read_time
from graphrec.kernels.arrays import Ints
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

    @property
    def form(self) -> tuple[TimeKind | None, bool]:
        """Moments of one form can share a query."""
        return self.time[0] if self.time else None, self.position is not None

    def apply(self, query: Query) -> Query:
        """Set the context, and end each history strictly before the time."""
        return at_moments(query, [self])


def at_moments(query: Query, moments: Sequence[HereAndNow]) -> Query:
    """`HereAndNow.apply`, with one moment for all users or one for each. They have one `form`."""
    first, context, visits = moments[0], query.context, query.visits
    each = np.arange(len(query)) % len(moments)
    if first.position:
        lat, lon = np.array([it.position for it in moments]).T
        context = replace(context, position=on_globe(lat, lon)[each])
    if not first.time:
        return replace(query, context=context)
    kind = first.time[0]
    _, given, offset = np.array([it.time for it in moments], dtype=np.int64)[each].T.copy()
    if first.position:  # its zone, or else that of each user's last place before the time
        zones = zones_at(lat, lon)[each]
    else:
        by_instant = (visits.clock == NO_TIME) | (kind == TimeKind.ZONED)
        is_earlier = np.where(by_instant, visits.instant, visits.clock) < given[visits.user]
        last = replace(query, visits=visits.take(is_earlier)).last_poi
        zones = np.where(last == UNKNOWN, first.usual_zone, query.world.places.zone[last])
    if kind == TimeKind.ZONED:
        instant, clock = given, to_clock(given, zones) + np.where(zones == "", offset, 0)
    else:
        instant = to_instant(given, zones) - np.where(zones == "", _last_offsets(query, given), 0)
        clock = given if kind == TimeKind.LOCAL else context.clock
    earlier = visits.take((visits.instant < instant[visits.user]) | (visits.means == DISMISSED))
    return replace(query, visits=earlier, context=replace(context, instant=instant, clock=clock))


def _last_offsets(query: Query, clocks: Ints) -> Ints:
    """The offset that each user's last earlier visit came with, for where no zone is known."""
    visits = query.visits
    is_earlier = (visits.clock != NO_TIME) & (visits.clock < clocks[visits.user])
    earlier = replace(query, visits=visits.take(is_earlier))
    return earlier.of_last(earlier.visits.clock - earlier.visits.instant, 0)
