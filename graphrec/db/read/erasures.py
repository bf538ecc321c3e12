"""The record of erasures, in the graph and in the home, and what it hides from each read."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphrec.data import erasure_file
from graphrec.data.clock import HOUR
from graphrec.data.erasures import (
    EASTMOST,
    FAST_CLOCK,
    Erasure,
    Erasures,
    Found,
    earliest_visits,
)
from graphrec.data.snapshot import Links, Snapshot
from graphrec.db.client.cypher import template
from graphrec.db.client.marks import ERASURE_LABEL
from graphrec.db.client.runner import Runner
from graphrec.db.mapping import time_expressions
from graphrec.db.mapping.parts import id_keys, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.histories import Histories
from graphrec.errors import InputError
from graphrec.kernels.arrays import Bools, Texts

LIVE_SECONDS = 1.0
"""How long a live answer may go without asking the graph about erasures from other homes."""


class _Reading(NamedTuple):
    stamps: tuple[int, int]
    """The count of the graph's erasures, and the stamp of the home's file."""
    in_graph: Erasures
    everywhere: Erasures


class Record:
    """The graph's erasures and the home's, as one. Any thread may use it."""

    def __init__(self, runner: Runner, schema: Schema, home: Path) -> None:
        self._runner, self._schema, self._home = runner, schema, home
        self._last = _Reading((0, 0), Erasures(), Erasures())
        self._asked = -np.inf

    def current(self, patience: float = 0) -> Erasures:
        """Every erasure. Those that only the graph knows are copied to the home."""
        last, now = self._last, time.monotonic()
        count = last.stamps[0]
        if asks := now - self._asked >= patience:
            [(count,)] = self._runner.read(_query("count"))
        if (stamps := (count, erasure_file.stamp(self._home))) != last.stamps:
            in_graph = Erasures(Erasure(**it) for (it,) in self._runner.read(_query("read")))
            in_home = erasure_file.read(self._home)
            if unknown := in_graph.other_than(in_home.ids):
                with suppress(OSError, InputError):  # a service's home may be read-only
                    erasure_file.add(self._home, unknown)
            self._last = last = _Reading(stamps, in_graph, in_graph | in_home)
        if asks:
            self._asked = now
        return last.everywhere

    def missing_in_graph(self) -> Erasures:
        """Those made for this database that it lacks, as after a kill or a restored backup."""
        absent = self.current().other_than(self._last.in_graph.ids)
        return Erasures(it for it in absent if it.database == self._runner.database_id)

    def in_graph(self) -> Erasures:
        """The only erasures that may delete anything: elsewhere, an id may be someone else's."""
        self.current()
        return self._last.in_graph

    def copy_to_graph(self) -> None:
        for erasure in self.missing_in_graph():
            self._runner.write(_query("add"), fields=vars(erasure))

    def opted_out(self, users: Sequence[str]) -> Bools:
        """Whose opt-out is in the record, and has not been taken back on their node."""
        return self._standing(users, self.current().find(users))[0]

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        if not (erasures := self.current()):
            return snapshot
        snapshot = erasures.applied(snapshot)
        users = snapshot.users.values
        refusing, _ = self._standing(users, erasures.find(users))
        return replace(snapshot, opted_out=snapshot.opted_out | refusing)

    def histories(self, histories: Histories, users: Sequence[str], like: Snapshot) -> Histories:
        if not (erasures := self.current(LIVE_SECONDS)):
            return histories
        found, visits, friends = erasures.find(users), histories.visits, histories.friends
        visits = visits.take(found.admits(visits.user, earliest_visits(visits, like.places.zone)))
        rows, friend = np.unique(friends.target, return_inverse=True)
        lost = erasures.find(like.users.values[rows]).erased[friend] | found.erased[friends.source]
        has_visits = np.bincount(visits.user, minlength=len(users)) > 0
        return replace(
            histories,
            exists=histories.exists & (has_visits | ~found.erased),
            opted_out=histories.opted_out | self._standing(users, found)[0],
            visits=visits,
            friends=Links(friends.source[~lost], friends.target[~lost], friends.weight[~lost]),
        )

    def reachable(self, users: Sequence[str]) -> Bools:
        """False for those who were forgotten, unless they are back and never opted out."""
        found = self.current(LIVE_SECONDS).find(users)
        refusing, is_back = self._standing(users, found)
        return ~found.erased | (is_back & ~refusing)

    def events(self, events: pd.DataFrame) -> pd.DataFrame:
        """For rows of `user, hour, opted_out`, whose hours are by the local clock."""
        if not (erasures := self.current()):
            return events
        user, ids = pd.factorize(events["user"])
        users = np.asarray(ids, dtype=object)
        found = erasures.find(users)
        refusing = events["opted_out"] | self._standing(users, found)[0][user]
        kept = found.admits(user, events["hour"].to_numpy(np.int64) * HOUR - EASTMOST)
        return events.assign(opted_out=refusing)[kept].reset_index(drop=True)

    def _standing(self, users: Sequence[str] | Texts, found: Found) -> tuple[Bools, Bools]:
        """Who has a recorded opt-out that their node does not overrule, and who has come back."""
        refusing, is_back = found.opted_out.copy(), np.zeros(len(users), dtype=bool)
        if rows := {users[row]: row for row in np.flatnonzero(found.erased).tolist()}:
            now = time.time() + FAST_CLOCK
            for user, has_spoken, last in self._runner.read(
                _people_query(self._schema), keys=id_keys(rows), eastmost=EASTMOST, now=now
            ):
                refusing[rows[user]] &= not has_spoken
                is_back[rows[user]] = last > found.at[rows[user]]
        return refusing, is_back


def _people_query(schema: Schema) -> str:
    user = schema.user
    times = (
        f"[{hop.pattern('(user)', 'link', '()')} | {hop.temporal('link')}]" for hop in schema.visits
    )
    return template(
        "erasures/people",
        user=user.pattern("user"),
        key=user.key("user"),
        id=user.text_id("user"),
        opt_out=value_of("user", user.opt_out),
        times=" + ".join(times),
        seconds=time_expressions.seconds("time"),
    )


def _query(name: str) -> str:
    return template(f"erasures/{name}", erasure=ERASURE_LABEL)
