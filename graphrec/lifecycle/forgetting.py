"""Forgetting people, and keeping them forgotten whatever else runs or is killed.

An erasure is recorded before anything is deleted. From then on every read leaves the person out,
and the deleting can be done again by any later command.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

from graphrec.data import erasure_file
from graphrec.data.erasures import Erasure, Erasures
from graphrec.db.client.cypher import quote, template
from graphrec.db.mapping.parts import value_of
from graphrec.db.read.histories import matching
from graphrec.db.read.node_scan import scan_nodes
from graphrec.db.read.reader import GraphReader
from graphrec.db.write.forget import Forgotten, remove_people
from graphrec.db.write.publishing.lists import replace_lists
from graphrec.db.write.publishing.peers import remove_peers_through_users
from graphrec.db.write.publishing.publish import similar_places
from graphrec.db.write.publishing.vectors import remove_vectors, write_vectors
from graphrec.errors import GraphrecError, InputError, ModelError, NotFoundError
from graphrec.lifecycle.which_mapping import check_describes
from graphrec.store import journal, kept

if TYPE_CHECKING:
    from graphrec.model import Model


def forget(graph: GraphReader, users: Sequence[str]) -> Forgotten:
    if not users:
        raise InputError("Name at least one person to forget.")
    runner, user, record = graph.runner, graph.schema.user, graph.erasures
    check_describes(runner, graph.schema, visits=not graph.schema.model_fields_set)
    [(has_nodes,)] = runner.read(template("read/any", pattern="()", condition="true"))
    if not (has_nodes or kept.saved(graph.home)):
        # Run in the wrong folder, graphrec starts a new local database there.
        raise NotFoundError(
            f"The database is empty and {graph.home} has no model, so nobody was forgotten. Run "
            "the command in your project's folder, or set GRAPHREC_HOME and NEO4J_URI."
        )
    refusing = {*compress(users, record.opted_out(users))}
    refusing.update(matching(runner, user, user.opted_out("node"), users))
    with _entry(graph, shared=True) as entry:
        erasure = Erasure.of(users, refusing, graph.database_id(), record.current().key())
        erasure_file.add(graph.home, Erasures([erasure]))
        try:
            record.copy_to_graph()
            forgotten = remove_people(runner, graph.schema, users)
        finally:  # a graph that refuses is no reason to leave them in the models
            models = kept.settle(graph.home, graph.progress)
        _replace_shared(graph)
        entry.seen.add(erasure.id)
        _catch_up(graph, entry)
    finish(graph)
    if models.failures:
        raise ModelError(
            f"The people are forgotten, and no command serves them, but a saved model may still "
            f"hold them. {models.failures[0]} Mend or delete that file, and run forget again."
        )
    # Times are whole seconds, and a visit that is made once this returns must count as new.
    time.sleep(min(max(erasure.at + 1 - time.time(), 0), 1))
    return replace(forgotten, models=models.changed)


@contextmanager
def guarded(graph: GraphReader, *, shared: bool = False) -> Iterator[None]:
    """Put this around reading people's data and writing it, or its results, to the graph.

    Whoever is forgotten meanwhile is removed again at the end. `shared` says that the block
    publishes similar places or vectors.
    """
    finish(graph)
    with _entry(graph, shared=shared) as entry:
        try:
            yield
        except Exception:
            with suppress(GraphrecError):  # the entry stays, and the first error is the news
                _catch_up(graph, entry)
            raise
        _catch_up(graph, entry)


def finish(graph: GraphReader) -> None:
    """Do what killed commands left undone, and forget again after a backup was restored."""
    for entry in journal.abandoned(graph.home, graph.database_id()):
        _catch_up(graph, entry)
    if erasure_file.stamp(graph.home) and graph.erasures.missing_in_graph():
        with _entry(graph, shared=True) as entry:
            _catch_up(graph, entry)


def without_erased(graph: GraphReader, model: Any) -> Any:
    """A model in memory may be older than an erasure."""
    if erasures := graph.erasures.current():
        from graphrec.model import Model

        if isinstance(model, Model):
            trained = kept.without_erased(model.trained, erasures)
            return model if trained is model.trained else Model(trained, model.graph)
    return model


def _entry(graph: GraphReader, *, shared: bool) -> AbstractContextManager[journal.Entry]:
    seen = graph.erasures.in_graph().ids
    return journal.opened(graph.home, graph.database_id(), seen, shared=shared)


def _catch_up(graph: GraphReader, entry: journal.Entry) -> None:
    """Carry out the erasures that the entry's command did not know of, and close the entry."""
    runner, schema, record = graph.runner, graph.schema, graph.erasures
    record.copy_to_graph()
    while late := record.in_graph().other_than(entry.seen):
        check_describes(runner, schema, visits=not schema.model_fields_set)
        users = scan_nodes(runner, schema.user, {}, indexed=True).ids
        remove_people(runner, schema, list(compress(users, late.find(users).erased)))
        if entry.shared:
            with suppress(OSError):  # a read-only home's models are mended as they are loaded
                kept.settle(graph.home, graph.progress)
            _replace_shared(graph)
        entry.seen.update(late.ids)
    entry.close()


def _replace_shared(graph: GraphReader) -> None:
    """Publish similar places and vectors again without the people, or else take them down.

    Deleting only those of the people's own places would show which places those were.
    """
    runner, schema, names = graph.runner, graph.schema, graph.schema.publish
    for name in remove_peers_through_users(runner):
        graph.progress.note(
            f"The {name} peers rested on people's visits, so they were deleted. "
            "Write them again with `graphrec similar --all --write`."
        )
    blanks = {"similar": quote(names.similar), "vector": value_of("poi", names.vector)}
    query = template("forget/shared", poi=schema.poi.pattern("poi"), **blanks)
    [(length, has_vectors)] = runner.read(query)
    if not (length or has_vectors):
        return
    model = _served_model(graph)
    with graph.progress.task("Replacing similar places and vectors"):
        if length:
            lists = [model.similar_places(length)[["poi", "similar", "score"]]] if model else []
            replace_lists(runner, similar_places(schema), lists, model.id if model else "")
        if has_vectors and model:
            write_vectors(runner, schema, *model.place_vectors(), dry_run=False)
        elif has_vectors:
            remove_vectors(runner, schema)
    if not model:
        graph.progress.note(
            "The published similar places and vectors were deleted, since this home has no model "
            "to work them out again. Publish them again."
        )


def _served_model(graph: GraphReader) -> "Model | None":
    from graphrec.model import Model

    try:
        trained = kept.load(graph.home, graph)
    except ModelError:
        return None
    snapshot = trained.snapshot
    fits = snapshot.database == graph.database_id() and snapshot.visits.liked.any()
    return Model(trained) if fits else None
