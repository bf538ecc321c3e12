"""Publish a trained model's lists, and take them down again."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd

from graphrec.data.ids import Ids
from graphrec.db.client.marks import read_marks
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.reader import GraphReader
from graphrec.db.write.publishing.lists import ListCounts, ListKind, remove_all, replace_lists
from graphrec.db.write.publishing.publisher import check_own, publisher_of
from graphrec.db.write.publishing.vectors import remove_vectors, write_vectors
from graphrec.errors import ModelError
from graphrec.kernels.arrays import Bools, Floats

ROWS_PER_BLOCK = 100_000


class UserLists(Protocol):
    @property
    def k(self) -> int: ...
    def rows(self, users: Sequence[str], /) -> pd.DataFrame:
        """`user, poi`, and then the properties to write."""


class Publishable(Protocol):
    """What `publish` needs of a model."""

    @property
    def id(self) -> str: ...
    @property
    def database(self) -> str: ...
    @property
    def users(self) -> Ids: ...
    @property
    def opted_out(self) -> Bools: ...
    def public_lists(self, k: int | None, /, **options: Any) -> UserLists: ...
    def privacy_notes(self) -> list[str]: ...

    def similar_places(self, k: int, /) -> pd.DataFrame: ...
    def place_vectors(self) -> tuple[Sequence[str], Floats]: ...


@dataclass(frozen=True)
class PublishReport:
    """`dataclasses.asdict` makes it ready for JSON."""

    model: str
    k: int
    dry_run: bool
    recommended: ListCounts
    similar: ListCounts | None
    vectors: int | None
    """How many places have one."""
    seconds: float
    type: str = ""
    """The relationship type of the users' lists."""


@dataclass(frozen=True)
class Removed:
    relationships: int
    vectors: int


def publish(
    graph: GraphReader,
    model: Publishable,
    k: int | None,
    options: Mapping[str, Any],
    *,
    similar: bool,
    vectors: bool,
    dry_run: bool,
    force: bool,
) -> PublishReport:
    started, runner, schema = time.monotonic(), graph.runner, graph.schema
    read_marks(runner)
    if not force:
        _check_same_data(graph, model)
    for note in model.privacy_notes():
        graph.progress.note(note)
    # These come first, so that nothing is written if any of them fails.
    wanted, screen = model.public_lists(k, **options), options.get("screen")
    kind, stamps = _recommended(schema, screen), {"publisher": publisher_of(graph.home)}
    for own in () if force else (kind, *[similar_places(schema)] * similar):
        check_own(runner, own, stamps["publisher"])
    neighbours = model.similar_places(wanted.k)[["poi", "similar", "score"]] if similar else None
    factors = model.place_vectors() if vectors else None

    named = {} if screen is None else {"screen": screen}
    blocks = (rows.assign(**stamps, **named) for rows in _blocks(graph, model, wanted))
    lists = replace_lists(runner, kind, blocks, model.id, dry_run=dry_run)
    similar_lists = vector_count = None
    if neighbours is not None:
        with graph.progress.task("Publishing similar places"):
            similar_lists = replace_lists(
                runner,
                similar_places(schema),
                [neighbours.assign(**stamps)],
                model.id,
                dry_run=dry_run,
            )
    if factors is not None:
        with graph.progress.task("Publishing vectors"):
            vector_count = write_vectors(runner, schema, *factors, dry_run=dry_run)
    seconds = round(time.monotonic() - started, 2)
    return PublishReport(
        model.id, wanted.k, dry_run, lists, similar_lists, vector_count, seconds, kind.type
    )


def similar_places(schema: Schema) -> ListKind:
    shown = schema.servable("node")
    return ListKind(
        "similar", schema.publish.similar, schema.poi, schema.poi, shown, shown, schema.parameters()
    )


def unpublish(graph: GraphReader) -> Removed:
    runner, schema = graph.runner, graph.schema
    read_marks(runner)
    relationships = remove_all(runner)
    return Removed(relationships, remove_vectors(runner, schema))


def _recommended(schema: Schema, screen: str | None) -> ListKind:
    """A screen has a type of its own, so that a query for the usual lists never meets it."""
    name, type = "recommended", schema.publish.recommended
    if screen is not None:
        name, type = f"screen:{screen}", "_".join([type, *re.findall(r"\w+", str(screen).upper())])
    conditions = schema.reachable("node"), schema.servable("node")
    return ListKind(name, type, schema.user, schema.poi, *conditions, schema.parameters())


def _check_same_data(graph: GraphReader, model: Publishable) -> None:
    cure = "Train on this one, or pass --force to publish it all the same."
    if model.database != graph.database_id():
        raise ModelError(f"The model was trained on another database. {cure}")
    # A database keeps its id when it is emptied and filled with other data.
    sample = model.users.values[~model.opted_out]
    sample = sample[:: max(1, len(sample) // 1000)].tolist()
    if sample and not graph.reachable(sample).any():
        raise ModelError(f"The model's users are not in this database, or opted out. {cure}")


def _blocks(graph: GraphReader, model: Publishable, lists: UserLists) -> Iterator[pd.DataFrame]:
    users, size = model.users.values[~model.opted_out].tolist(), max(1, ROWS_PER_BLOCK // lists.k)
    with graph.progress.task("Publishing lists", len(users)) as advance:
        for start in range(0, len(users), size):
            block = users[start : start + size]
            yield lists.rows(block)
            advance(len(block))
