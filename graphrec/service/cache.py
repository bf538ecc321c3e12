"""Keep a list while all that it was made from stays the same. docs/service.md gives the reasons."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

from graphrec.db.read.erasures import LIVE_SECONDS

if TYPE_CHECKING:
    from graphrec.data.snapshot import Snapshot
    from graphrec.db.read.histories import Histories
    from graphrec.db.read.path_reader import PathReader
    from graphrec.kernels.arrays import Bools
    from graphrec.model import Model
    from graphrec.service.lists import Listed, Question

MOST_BYTES = 2**27
BRIEF_SECONDS = 30.0
"""The life of a list that time alone could change."""
_MOST_CLOSED = 200
_ENTRY_BYTES = 1000
_RECHECKS_PER_TRIP = 4
"""Asking for the last commit costs about as much as checking so many lists."""


class Witness:
    """Stands in for a graph while lists are made, and notes what they read of it."""

    def __init__(self, graph: "PathReader", commit: Hashable, basis: object) -> None:
        self._graph, self.commit, self.basis = graph, commit, basis
        self.digests: dict[str, str] = {}
        self.unsettled: set[str] = set()
        """Users with a visit that may still be in the future."""
        self.closed: set[str] = set()
        self.read_others = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._graph, name)

    def histories(self, users: Sequence[str], like: "Snapshot") -> "Histories":
        found = self._graph.histories(users, like)
        for user, digest in zip(users, found.digests, strict=True):
            if self.digests.setdefault(user, digest) != digest:
                self.digests[user] = "changed meanwhile"
        self.unsettled.update(compress(users, ~found.is_past))
        return found

    def servable(self, pois: Sequence[str]) -> "Bools":
        found = self._graph.servable(pois)
        self.closed.update(compress(pois, ~found))
        return found

    def reachable(self, users: Sequence[str]) -> "Bools":
        self.read_others = True
        return self._graph.reachable(users)


@dataclass(slots=True)
class _Entry:
    listed: "Listed"
    commit: Hashable
    """The list was right at this commit, or at a later one."""
    basis: object
    digest: str | None
    """Of the user's record. Without it, the list goes with the next commit."""
    closed: frozenset[str]
    """Places that it may have passed over, and that could open again."""
    expires: float

    def places(self) -> tuple[str, ...]:
        return *self.listed.places, *self.closed


class ListCache:
    """For one model over one connection, where one thread finds lists and another keeps them."""

    def __init__(self, model: "Model", graph: "PathReader") -> None:
        self.model, self.graph = model, graph
        self._entries: OrderedDict[Question, _Entry] = OrderedDict()
        self._bytes = 0
        self._commit: Hashable = None
        self._basis: object = None
        self._lock = threading.Lock()

    def __contains__(self, question: "Question") -> bool:
        return question in self._entries

    def witness(self) -> Witness:
        """The graph to make lists over, so that they can be kept."""
        return Witness(self.graph, self._commit, self._current_basis())

    def find(self, questions: Collection["Question"]) -> dict["Question", "Listed"]:
        """Those of the lists that are kept, and are what the graph would give now."""
        now, entries = time.monotonic(), self._entries
        kept = {q: it for q in questions if (it := entries.get(q)) and now < it.expires}
        at_last_commit = sum(it.commit == self._commit for it in kept.values())
        commit = None
        if at_last_commit and at_last_commit * _RECHECKS_PER_TRIP >= len(kept):
            commit = self._read_commit()
        basis = self._current_basis()
        kept = {q: it for q, it in kept.items() if it.basis == basis}
        doubted = {q: it for q, it in kept.items() if commit is None or it.commit != commit}
        changed = self._changed(doubted) if doubted else ()
        with self._lock:
            for question in changed:
                del kept[question]
                self._drop(question)
            for question, entry in kept.items():
                entry.commit = self._commit
                if question in entries:
                    entries.move_to_end(question)
        return {question: entry.listed for question, entry in kept.items()}

    def keep(self, lists: dict["Question", "Listed"], witness: Witness) -> None:
        """Lists that were made over the witness."""
        users = [question.user or "" for question in lists]
        forgotten = self.graph.erasures.current(LIVE_SECONDS).find(users).erased
        is_checkable = not witness.read_others and len(witness.closed) <= _MOST_CLOSED
        closed = frozenset(witness.closed if is_checkable else ())
        for (question, listed), user, is_forgotten in zip(
            lists.items(), users, forgotten, strict=True
        ):
            if listed.reads_clock or not witness.closed.isdisjoint(listed.places):
                continue  # the second means that a place closed while the batch was made
            expires = time.monotonic() + BRIEF_SECONDS if user in witness.unsettled else math.inf
            reads_more = is_forgotten or not (is_checkable and listed.is_first_page)
            digest = None if reads_more else witness.digests.get(user)
            entry = _Entry(listed, witness.commit, witness.basis, digest, closed, expires)
            self._add(question, entry)

    def _read_commit(self) -> Hashable:
        before, self._commit = self._commit, self.graph.runner.last_commit()
        if self._commit != before:
            self.model.using(self.graph).follow()
        return self._commit

    def _current_basis(self) -> object:
        """New places and new erasures bear on everyone's lists."""
        basis = self.model.generation, self.graph.erasures.current(LIVE_SECONDS)
        with self._lock:
            if basis != self._basis:
                self._entries.clear()
                self._basis, self._bytes = basis, 0
        return basis

    def _changed(self, entries: dict["Question", _Entry]) -> list["Question"]:
        """Whose record in the graph differs, or one of whose places has closed or opened."""
        users = [question.user or "" for question in entries]
        places = {poi for entry in entries.values() for poi in entry.places()}
        digests, servable = self.graph.recheck(users, places)
        closed = places - servable
        return [
            question
            for (question, entry), digest in zip(entries.items(), digests, strict=True)
            if digest != entry.digest or closed.intersection(entry.places()) != entry.closed
        ]

    def _add(self, question: "Question", entry: _Entry) -> None:
        with self._lock:
            self._drop(question)
            self._entries[question] = entry
            self._bytes += _size(question, entry.listed)
            while self._bytes > MOST_BYTES:
                self._drop(next(iter(self._entries)))

    def _drop(self, question: "Question") -> None:
        if entry := self._entries.pop(question, None):
            self._bytes -= _size(question, entry.listed)


def _size(question: "Question", listed: "Listed") -> int:
    return _ENTRY_BYTES + len(listed.rows) + len(repr(question))
