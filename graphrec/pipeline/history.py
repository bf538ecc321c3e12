"""The first stage: what is known of the users who ask, and of who and what may still be shown."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pandas as pd

from graphrec.data.building import make_visits
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import FRIEND
from graphrec.data.snapshot import DISMISSED, NO_VALUE, Snapshot, Visits
from graphrec.errors import UnavailableError
from graphrec.kernels.arrays import Bools, Ints
from graphrec.kernels.rows import Rows, ranges
from graphrec.signals.query import Context, Profiles, Query

if TYPE_CHECKING:
    from graphrec.db.read.histories import Histories


class HistorySource(Protocol):
    """Users and places are rows of the model's snapshot, except where they are asked for by id."""

    def query(self, users: Sequence[str]) -> Query:
        """Their visits and friends. Someone who opted out is a stranger."""

    def listable(self, pois: Ints) -> Bools:
        """Whether each place still exists and is eligible."""

    def active(self, users: Ints) -> Bools:
        """Whether each user still exists and has not opted out, as far as is known."""

    @property
    def knows_consent(self) -> bool:
        """Whether `active` is true today, so that an answer may name people."""


class LiveGraph(Protocol):
    """All that the pipeline asks of a database."""

    def histories(self, users: Sequence[str], like: Snapshot) -> "Histories": ...

    def servable(self, pois: Sequence[str]) -> Bools: ...

    def reachable(self, users: Sequence[str]) -> Bools: ...


class StoredHistories:
    """The model's own copy of the graph, less what live reads have since found withdrawn."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.closed = np.zeros(len(snapshot.pois), dtype=bool)
        self.withdrawn = snapshot.opted_out.copy()
        self.knows_consent = not snapshot.database
        """Without a database behind it, nobody can opt out after training."""

    @cached_property
    def everyone(self) -> Query:
        return Query.everyone(self.snapshot)

    def query(self, users: Sequence[str]) -> Query:
        rows = self.snapshot.users.rows(users)
        query = _stored_query(self.snapshot, rows)
        friends, withdrawn = query.friends, rows != UNKNOWN
        withdrawn[withdrawn] = self.withdrawn[rows[withdrawn]]
        query = replace(query, friends=friends.where(self.active(friends.columns)))
        return _impersonal(query, withdrawn)

    def listable(self, pois: Ints) -> Bools:
        return ~self.closed[pois]

    def active(self, users: Ints) -> Bools:
        return ~self.withdrawn[users]


@dataclass(frozen=True)
class LiveHistories:
    """The graph as it is now. It leaves what it learns with `stored`, for the next outage."""

    graph: LiveGraph
    stored: StoredHistories
    knows_consent = True

    def query(self, users: Sequence[str]) -> Query:
        world = self.stored.snapshot
        found, rows = self.graph.histories(users, world), world.users.rows(users)
        personal = found.exists & ~found.opted_out & ~found.excluded
        self.stored.withdrawn[rows[rows != UNKNOWN]] = ~personal[rows != UNKNOWN]
        friends, blocked = (
            Rows.grouped(links.source, links.target, links.weight, len(users))
            for links in (found.friends, found.blocked)
        )
        profiles = Profiles(blocked, found.excluded, found.attributes)
        query = Query(world, found.visits, friends, rows, Context.absent(len(users)), profiles)
        return _impersonal(query, ~personal)

    def listable(self, pois: Ints) -> Bools:
        found = self.graph.servable(self.stored.snapshot.pois.values[pois].tolist())
        self.stored.closed[pois] = ~found
        return found

    def active(self, users: Ints) -> Bools:
        found = self.graph.reachable(self.stored.snapshot.users.values[users].tolist())
        self.stored.withdrawn[users] = ~found
        return found


def _stored_query(world: Snapshot, users: Ints) -> Query:
    """`Query.everyone(world).take(users)`, at a cost that does not grow with the graph."""

    def rows_of(sorted_users: Ints) -> tuple[Ints, Ints]:
        wanted = users.astype(sorted_users.dtype)  # or NumPy would convert the long array
        return ranges(*(np.searchsorted(sorted_users, wanted, it) for it in ("left", "right")))

    starts, rows = rows_of(world.visits.user)
    owners = np.repeat(np.arange(len(users), dtype=np.int32), np.diff(starts))
    visits, links = replace(world.visits.take(rows), user=owners), world.links[FRIEND.name]
    starts, rows = rows_of(links.source)
    friends = Rows(starts, links.target[rows], links.weight[rows].astype(np.float32))
    refusing = world.opted_out[links.source[rows]] | world.opted_out[friends.columns]
    return Query(world, visits, friends.where(~refusing), users, Context.absent(len(users)))


def _impersonal(query: Query, users: Bools) -> Query:
    """These users become strangers, except that what they dismissed stays dismissed."""
    if not users.any():
        return query
    visits, friends = query.visits, query.friends
    return replace(
        query,
        visits=visits.take(~users[visits.user] | (visits.means == DISMISSED)),
        friends=friends.where(~users[friends.owners]),
        own=np.where(users, UNKNOWN, query.own).astype(np.int32),
    )


def require_consent(source: HistorySource) -> None:
    if not source.knows_consent:
        raise UnavailableError(
            "This answer lists people, and without the graph it is unknown who has opted out "
            "since training. Ask again with the graph open."
        )


def with_history(query: Query, rows: pd.DataFrame) -> Query:
    """One user, with the rows of `read_history`. A check-in that they have is not counted twice."""
    world = query.world
    poi = world.pois.rows(rows["poi"].tolist())
    known = poi != UNKNOWN
    wanted = ("kind", "seconds", "offset", "count", "liked")
    columns = {name: rows[name].to_numpy()[known] for name in wanted if name in rows}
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
    repeats &= both.means[1:] == both.means[:-1]
    return both.take(
        np.flatnonzero(~np.append(False, repeats & (is_added[1:] | is_added[:-1]))[: len(both)])
    )
