"""A note in the home of each command that is writing to the graph, which stays if it is killed.

A command may write what an erasure, made meanwhile, has just removed. It mends that when it ends.
If it never ends, its note tells the next command which erasures it knew of.
"""

import json
import secrets
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from graphrec.errors import InputError
from graphrec.runtime.home import home as find_home

FOLDER = "writing"


@dataclass(frozen=True)
class Entry:
    path: Path
    seen: set[str]
    """The ids of the erasures that this command cannot have undone."""
    shared: bool
    """Whether the published similar places and vectors may be out of date."""

    def close(self) -> None:
        with suppress(OSError):
            self.path.unlink()


@contextmanager
def opened(home: Path, database: str, seen: Collection[str], *, shared: bool) -> Iterator[Entry]:
    """A new entry. It stays until it is closed, and is this process's while the block runs."""
    entry = Entry(home / FOLDER / f"{secrets.token_hex(8)}.json", set(seen), shared)
    with ExitStack() as stack:
        with suppress(OSError, InputError):  # publishing works from a read-only home too
            (find_home(home) / FOLDER).mkdir(mode=0o700, exist_ok=True)
            stack.enter_context(_holding(entry.path))
            fields = {"database": database, "seen": sorted(seen), "shared": shared}
            entry.path.write_text(json.dumps(fields), encoding="utf-8")
        yield entry


def abandoned(home: Path, database: str) -> Iterator[Entry]:
    """The entries for this database whose commands have died."""
    for path in sorted((home / FOLDER).glob("*.json")):
        with ExitStack() as stack:
            try:
                stack.enter_context(_holding(path))
                fields = json.loads(path.read_bytes())
            except (Timeout, OSError):  # it is running, has just ended, or is not ours to change
                continue
            except ValueError:  # killed while it wrote its entry, so before any work
                path.unlink()
                continue
            if fields["database"] == database:
                yield Entry(path, set(fields["seen"]), fields["shared"])


@contextmanager
def _holding(path: Path) -> Iterator[None]:
    """The system frees a lock when its process dies, which a process id could not tell."""
    lock = path.with_suffix(".lock")
    try:
        with FileLock(lock, timeout=0):
            yield
    finally:
        if not path.exists():
            with suppress(OSError):
                lock.unlink()
