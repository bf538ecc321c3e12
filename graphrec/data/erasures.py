"""Who was forgotten and when, kept as keyed hashes, and which of their visits are new."""

import hashlib
import secrets
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from graphrec.data.clock import HOUR, TimeKind, to_instant
from graphrec.data.snapshot import NO_TIME, Snapshot, Visits
from graphrec.data.without import without
from graphrec.kernels.arrays import Bools, Ints, Texts

EASTMOST = 14 * HOUR
"""No wall clock is further ahead of UTC."""
FAST_CLOCK = 300
"""The seconds by which a phone's clock may run ahead of ours."""


@dataclass(frozen=True)
class Erasure:
    """One call of `forget`. It never changes, so records are merged by taking their union."""

    id: str
    database: str
    at: int
    key: str
    people: Sequence[str]
    opted_out: Sequence[str]

    @classmethod
    def of(cls, users: Iterable[str], opted_out: Iterable[str], database: str, key: str) -> Self:
        people, refusing = sorted(_hashes(users, key)), sorted(_hashes(opted_out, key))
        return cls(secrets.token_hex(8), database, int(time.time()), key, people, refusing)


class Found(NamedTuple):
    """What the record says of each of some ids."""

    at: Ints
    """The instant of the last erasure, or `NO_TIME`."""
    opted_out: Bools

    @property
    def erased(self) -> Bools:
        return np.asarray(self.at != NO_TIME)

    def admits(self, user: Ints, instant: Ints, now: float | None = None) -> Bools:
        """Which rows count: all of other people, and those made between an erasure and now.

        A row that is dated ahead of now was written in advance, perhaps before the erasure.
        """
        at, now = self.at[user], time.time() if now is None else now
        is_new = (at < instant) & (instant <= now + FAST_CLOCK) & (at < now)
        return np.asarray((at == NO_TIME) | is_new)


class Erasures:
    """A set of erasures, to look ids up in."""

    def __init__(self, erasures: Iterable[Erasure] = ()) -> None:
        self._by_id = {erasure.id: erasure for erasure in erasures}

    def __iter__(self) -> Iterator[Erasure]:
        return iter(self._by_id.values())

    def __len__(self) -> int:
        return len(self._by_id)

    def __or__(self, other: "Erasures") -> "Erasures":
        return Erasures([*self, *other])

    @property
    def ids(self) -> Collection[str]:
        return self._by_id.keys()

    def other_than(self, ids: Collection[str]) -> "Erasures":
        return Erasures(erasure for erasure in self if erasure.id not in ids)

    def key(self) -> str:
        """The key for the next erasure. Each further key costs every look-up another hash."""
        return min(self._people, default=None) or secrets.token_hex(32)

    def find(self, users: Sequence[str] | Texts) -> Found:
        found = Found(np.full(len(users), NO_TIME), np.zeros(len(users), dtype=bool))
        for key, people in self._people.items():
            for row, digest in enumerate(_hashes(users, key)):
                if (last := people.get(digest)) and last[0] >= found.at[row]:
                    found.at[row], found.opted_out[row] = last
        return found

    def applied(self, snapshot: Snapshot, now: float | None = None) -> Snapshot:
        """The snapshot without what was erased, or the same object if it holds none of that."""
        found = self.find(snapshot.users.values)
        if not found.erased.any():
            return snapshot
        visits = snapshot.visits
        spared = found.admits(visits.user, earliest_visits(visits, snapshot.places.zone), now)
        return without(snapshot, found.erased, spared)

    @cached_property
    def _people(self) -> dict[str, dict[str, tuple[int, bool]]]:
        by_key: dict[str, dict[str, tuple[int, bool]]] = {}
        for erasure in sorted(self, key=lambda it: (it.at, len(it.opted_out))):
            people = by_key.setdefault(erasure.key, {})
            people |= dict.fromkeys(erasure.people, (erasure.at, False))
            people |= dict.fromkeys(erasure.opted_out, (erasure.at, True))
        return by_key


def earliest(kind: Any, seconds: Any, zones: Texts) -> Ints:
    """The first instant that each time can mean. `zones` is empty where the zone is unknown."""
    kind, instants = np.asarray(kind), np.array(seconds, dtype=np.int64)
    local = (kind == TimeKind.LOCAL) | (kind == TimeKind.DATE)
    instants[local] = to_instant(instants[local], zones[local]) - EASTMOST * (zones[local] == "")
    return np.where(kind == TimeKind.NONE, NO_TIME, instants)


def earliest_visits(visits: Visits, zone: Texts) -> Ints:
    """The same for visits, with `zone` by POI."""
    has_offset = (visits.clock != visits.instant) & (visits.clock != NO_TIME)
    unsure = (zone[visits.poi] == "") & ~has_offset & (visits.instant != NO_TIME)
    return np.asarray(visits.instant - EASTMOST * unsure)


def _hashes(users: Iterable[str], key: str) -> Iterator[str]:
    keyed = hashlib.blake2b(key=bytes.fromhex(key), digest_size=16)
    for user in users:
        digest = keyed.copy()
        digest.update(user.encode(errors="surrogatepass"))
        yield digest.hexdigest()
