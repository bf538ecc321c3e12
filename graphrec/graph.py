"""A graph in Neo4j. Its base classes ask it questions; the methods here write to it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from graphrec.data.ids import Id, id_text
from graphrec.db.client.login import Auth
from graphrec.db.client.runner import RETRY_SECONDS
from graphrec.db.connection import open_runner
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.counting import MAX_PAIRS
from graphrec.db.read.path_reader import PathReader
from graphrec.db.read.peer_filters import Conditions
from graphrec.db.write.admission import admitted
from graphrec.db.write.check_in import CheckIns
from graphrec.db.write.forget import Forgotten
from graphrec.db.write.loading.load import accept_unfinished, load
from graphrec.db.write.loading.memory import RATING_SCALES, remembered
from graphrec.db.write.loading.report import LoadReport
from graphrec.db.write.publishing.peers import write_peers
from graphrec.db.write.publishing.publish import (
    Publishable,
    PublishReport,
    Removed,
    publish,
    unpublish,
)
from graphrec.errors import GraphrecError
from graphrec.inputs import Input, read_tables, read_time
from graphrec.lifecycle import forgetting
from graphrec.lifecycle.which_mapping import mapping_for, written_mapping
from graphrec.runtime.home import home as find_home
from graphrec.runtime.limits import checked_k
from graphrec.runtime.progress import LOGGED, SILENT, Progress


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
        values: Mapping[str, str | int | float] | None = None,
        attributes: Sequence[str] | None = None,
        preset: str | None = None,
        timezone: str | None = None,
        utc: bool = False,
        day_first: bool | None = None,
        rating_scale: str | None = None,
        category_separator: str | None = None,
        subcategory_separator: str | None = None,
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
                values=values,
                attributes=attributes,
                preset=preset,
                timezone=timezone,
                utc=utc,
                day_first=day_first,
                rating_scale=rating_scale,
                category_separator=category_separator,
                subcategory_separator=subcategory_separator,
                encoding=encoding,
                rejects=skip_bad_rows,
                known_scales=remembered(self.runner, RATING_SCALES),
            )
        admit = partial(admitted, self, dry_run=dry_run)
        with nullcontext() if dry_run else forgetting.guarded(self):
            return load(
                self.runner, self.schema, tables, self.progress, dry_run=dry_run, admit=admit
            )

    def accept_unfinished(self) -> int:
        """Keep what cut-short loads wrote, and let training go on. Returns how many there were."""
        forgetting.finish(self)
        return accept_unfinished(self.runner, self.schema, self.progress)

    def check_in(self, user: Id, poi: Id, at: object) -> bool:
        """Store one visit to a known place, and say, once it is committed, whether it was new.

        A visit from before its user was forgotten is not stored.
        """
        return self._check_ins.add(id_text(user), id_text(poi), read_time(at))

    def publish(
        self,
        model: Publishable,
        k: int | None = None,
        *,
        similar: bool = False,
        vectors: bool = False,
        dry_run: bool = False,
        force: bool = False,
        **options: Any,
    ) -> PublishReport:
        """Write each user's `k` recommendations as relationships, where they have changed.

        similar: also link each place to the `k` most like it.
        vectors: also store each place's vector, under a vector index.
        force: accept a model of another database, and replace the lists of another home.
        options: those of `Model.recommend`. A `screen` is kept beside the usual lists, under a
            type such as `RECOMMENDED_LUNCH`.
        """
        with nullcontext() if dry_run else forgetting.guarded(self, shared=similar or vectors):
            return publish(
                self,
                forgetting.without_erased(self, model),
                k,
                options,
                similar=similar,
                vectors=vectors,
                dry_run=dry_run,
                force=force,
            )

    def pathsim(
        self,
        path: str = "U-P-U",
        k: int = 10,
        *,
        where: Conditions = (),
        limit: float = MAX_PAIRS,
        write: str | None = None,
    ) -> pd.DataFrame:
        """`id, rank, peer, score`, and `name, peer_name` if they have any: every node's peers.

        where: conditions on the peers.
        limit: a path whose half joins more pairs is refused.
        write: also store the rows, as relationships of this type. They are then counted only
            over the places and people that the privacy rules allow.
        """
        if write is None:
            return super().pathsim(path, k, where=where, limit=limit)
        with forgetting.guarded(self, shared=True):
            return write_peers(self.counting(path), write, checked_k(k), where, limit)

    def unpublish(self) -> Removed:
        """Delete all that graphrec wrote: lists, similar places, peers, forecasts and vectors."""
        return unpublish(self)

    def forget(self, user: Id | Iterable[Id]) -> Forgotten:
        """Take one person, or many, out of the saved models and of what graphrec wrote, for good.

        In a graph that graphrec loaded, the people go too. In any other, their past is ignored.
        """
        many = isinstance(user, Iterable) and not isinstance(user, str | bytes)
        users: Iterable[object] = user if many else [user]  # type: ignore[assignment]
        return forgetting.forget(self, list(dict.fromkeys(map(id_text, users))))

    def close(self) -> None:
        """Close the connection. A driver that was passed in, and a local server, stay up."""
        self.runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _check_ins(self) -> CheckIns:
        return CheckIns(self.runner, self.schema, self.erasures)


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
    mapping: a mapping file or a `Schema`. By default `graphrec.toml`, if there is one, and
        otherwise the mapping of the home's latest model of this database.
    home: replaces `GRAPHREC_HOME`.
    outage_seconds: how long a query waits for a server that has gone, or for a new leader.
    """
    written = mapping if isinstance(mapping, Schema) else written_mapping(mapping)
    folder = find_home(home, create=False)
    runner = open_runner(target, auth, database, env_file, folder, progress, outage_seconds)
    try:
        notes = LOGGED if progress is SILENT else progress
        schema = (
            mapping if isinstance(mapping, Schema) else mapping_for(runner, written, folder, notes)
        )
        graph = Graph(runner, schema, folder, progress)
        try:
            forgetting.finish(graph)
        except GraphrecError as error:  # reads leave the people out all the same
            notes.note(f"An earlier `forget` could not be finished. {error}")
    except BaseException:
        runner.close()
        raise
    return graph
