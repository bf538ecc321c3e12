"""What a graph that graphrec loads says about itself: its layout version, and unfinished loads.

Each load leaves a mark of its own while it runs, so one that finishes never vouches for another.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.errors import DatabaseError

LAYOUT_VERSION = 1
LABELS = ("GraphrecLayout", "GraphrecLoad", "GraphrecErasure")
LAYOUT_LABEL, LOAD_LABEL, ERASURE_LABEL = LABELS


class UnfinishedLoadError(DatabaseError):
    """A load is still running, or was cut short."""


@dataclass(frozen=True)
class Load:
    id: str
    digest: str
    """Of its input, so that a later run of the same load can complete it."""
    started: str


@dataclass(frozen=True)
class Marks:
    layout: int | None
    """None if graphrec has never loaded anything here."""
    owned: bool
    """Whether graphrec's first load found no users or places, so that the graph is its own."""
    unfinished: tuple[Load, ...]


def read_marks(runner: Runner) -> Marks:
    """The graph's marks. A layout from a newer release is refused."""
    [(layouts, loads)] = runner.read(_query("read"))
    layout, owned = max(layouts, default=(None, False))
    if layout is not None and layout > LAYOUT_VERSION:
        raise DatabaseError(
            f"This graph has layout {layout}, from a newer graphrec than this one, which knows "
            f"layout {LAYOUT_VERSION}. Upgrade graphrec."
        )
    return Marks(layout, owned, tuple(Load(*load) for load in loads))


def check_finished(runner: Runner) -> None:
    """Refuse a graph that holds only part of a load."""
    if loads := read_marks(runner).unfinished:
        raise UnfinishedLoadError(
            f"A load that started at {loads[0].started} has not finished. Wait for it, or run it "
            "again, or keep what it wrote with `graphrec load --accept-unfinished`."
        )


@contextmanager
def marked(runner: Runner, digest: str, *, owned: bool, completes: list[Load]) -> Iterator[None]:
    """Mark the graph as unfinished, and clear that and `completes` if the block succeeds."""
    own = uuid.uuid4().hex
    runner.write(_query("begin"), id=own, digest=digest, version=LAYOUT_VERSION, owned=owned)
    yield
    runner.write(_query("clear"), ids=[own, *(load.id for load in completes)])


def _query(name: str) -> str:
    return template(f"marks/{name}", layout=LAYOUT_LABEL, load=LOAD_LABEL)
