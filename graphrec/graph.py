"""A graph in Neo4j. Its base classes ask it questions; the methods here write to it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from graphrec.data.ids import Id, id_text
from graphrec.db.client.login import Auth
from graphrec.db.client.runner import RETRY_SECONDS
from graphrec.db.connection import open_runner
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.path_reader import PathReader
from graphrec.db.write.check_in import CheckIns
from graphrec.db.write.forget import Forgotten, forget
from graphrec.db.write.loading.load import accept_unfinished, load
from graphrec.db.write.loading.report import LoadReport
from graphrec.db.write.publishing.publish import (
    Publishable,
    PublishReport,
    Removed,
    publish,
    unpublish,
)
from graphrec.inputs import Input, read_tables, read_time
from graphrec.runtime.home import home as find_home
from graphrec.runtime.limits import checked_k
from graphrec.runtime.progress import SILENT, Progress


class Graph(PathReader):
    """What `graphrec.connect` returns. Close it, or use it in a `with` block."""

    def load(
        self,
        checkins: "Input | None" = None,
        pois: "Input | None" = None,
        friends: "Input | None" = None,
        events: "Input | None" = None,
        items: "Input | None" = None,
        *,
        columns: Mapping[str, str | int] | None = None,
        preset: str | None = None,
        timezone: str | None = None,
        day_first: bool | None = None,
        encoding: str | None = None,
        skip_bad_rows: str | PathLike[str] | None = None,
        dry_run: bool = False,
    ) -> LoadReport:
        """Add what is new in files or DataFrames. Everything is checked before anything is written.

        `skip_bad_rows` names a file for the rejects. The other options are `inputs.read_tables`'s.
        """
        with self.progress.task("Reading"):
            tables = read_tables(
                checkins,
                pois,
                friends,
                events,
                items,
                columns=columns,
                preset=preset,
                timezone=timezone,
                day_first=day_first,
                encoding=encoding,
                rejects=skip_bad_rows,
            )
        return load(self.runner, self.schema, tables, self.progress, dry_run=dry_run)

    def accept_unfinished(self) -> int:
        """Keep what cut-short loads wrote, and let training go on. Returns how many there were."""
        return accept_unfinished(self.runner, self.schema, self.progress)

    def check_in(self, user: Id, poi: Id, at: object) -> bool:
        """Store one visit to a known place, and say, once it is committed, whether it was new."""
        return self._check_ins.add(id_text(user), id_text(poi), read_time(at))

    def publish(
        self,
        model: Publishable,
        k: int = 10,
        *,
        similar: bool = False,
        vectors: bool = False,
        dry_run: bool = False,
        force: bool = False,
    ) -> PublishReport:
        """Write each user's `k` recommendations as relationships, where they have changed.

        similar: also link each place to the `k` most like it.
        vectors: also store each place's vector, under a vector index.
        force: accept a model that was trained on another database.
        """
        return publish(
            self,
            model,
            checked_k(k),
            similar=similar,
            vectors=vectors,
            dry_run=dry_run,
            force=force,
        )

    def unpublish(self) -> Removed:
        """Delete all that graphrec published: lists, similar places, forecasts and vectors."""
        return unpublish(self)

    def forget(self, user: Id) -> Forgotten:
        """Take a person out of the saved models, and out of what graphrec wrote to the graph.

        In a graph that graphrec loaded, that is the person too.
        """
        from graphrec.store import kept

        forgotten = forget(self.runner, self.schema, id_text(user))
        return replace(forgotten, models=kept.forget(self.home, user))

    def close(self) -> None:
        """Close the connection. A driver that was passed in, and a local server, stay up."""
        self.runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _check_ins(self) -> CheckIns:
        return CheckIns(self.runner, self.schema)


def connect(
    target: Any = None,
    *,
    auth: Auth | None = None,
    database: str | None = None,
    env_file: str | Path | None = None,
    mapping: Schema | str | Path | None = None,
    home: str | Path | None = None,
    progress: Progress = SILENT,
    outage_seconds: float = RETRY_SECONDS,
) -> Graph:
    """Open a graph.

    target: a URI, a `Login`, a `neo4j.Driver` (which stays open) or a `py2neo.Graph`. Without
        one, the server that `NEO4J_URI` names; without that, a local one, started if need be.
    auth: a user name and password, or anything else that the driver takes, such as a token.
    database: replaces `NEO4J_DATABASE`.
    env_file: a file of those variables, which wins over the environment.
    mapping: a mapping file or a `Schema`. By default `graphrec.toml`, if there is one.
    home: replaces `GRAPHREC_HOME`.
    outage_seconds: how long a query waits for a server that has gone, or for a new leader.
    """
    schema = mapping if isinstance(mapping, Schema) else Schema.read(mapping)
    folder = find_home(home, create=False)
    runner = open_runner(target, auth, database, env_file, folder, progress, outage_seconds)
    return Graph(runner, schema, folder, progress)
