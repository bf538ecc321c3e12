"""One load: work out all that is to be written, then write it under an unfinished mark."""

import hashlib
from collections.abc import Callable

import pandas as pd

from graphrec.db.client import marks
from graphrec.db.client.cypher import quote
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading import checks, memory, summaries
from graphrec.db.write.loading.nodes import require_unique
from graphrec.db.write.loading.plan import LoadPlan
from graphrec.db.write.loading.report import LoadReport
from graphrec.inputs.ratings import THUMBS
from graphrec.inputs.tables import Tables
from graphrec.runtime.progress import Progress


def load(
    runner: Runner,
    schema: Schema,
    tables: Tables,
    progress: Progress,
    *,
    dry_run: bool = False,
    admit: Callable[[Tables], Tables] = lambda tables: tables,
) -> LoadReport:
    """`admit` takes out the rows that may not be stored."""
    checks.check_mapping(schema, tables)
    before = marks.read_marks(runner)
    owned = before.owned if before.layout else not checks.check_existing(runner, schema)
    plan = LoadPlan(runner, schema, admit(tables), progress)
    if dry_run:
        return plan.report(plan.write_links(dry_run=True), dry_run=True)

    digest = _digest(tables)
    earlier_runs = [run for run in before.unfinished if run.digest == digest]
    indexed = require_unique(runner, plan.node_types())
    for node, index in indexed.items():
        progress.note(
            f"The index {index} keeps Neo4j from making {node.label}.{node.id} unique, so other "
            f"writers could double a node. After DROP INDEX {quote(index)}, the next load adds a "
            "constraint, which is an index too."
        )
    with marks.marked(runner, digest, owned=owned, completes=earlier_runs):
        memory.remember(runner, memory.POI_ATTRIBUTES, tables.attributes)
        if tables.checkins is not None and "rating" in tables.checkins:
            memory.remember(runner, memory.RATING_SCALES, [str(tables.rating_scale or THUMBS)])
        plan.write_nodes(indexed)
        added = plan.write_links(dry_run=False)
        if earlier_runs:
            summaries.refresh_all(runner, schema, progress)
        else:
            plan.refresh_summaries()
    if len(before.unfinished) > len(earlier_runs):
        try:
            marks.check_finished(runner)
        except marks.UnfinishedLoadError as error:
            progress.note(str(error))
    return plan.report(added, dry_run=False)


def accept_unfinished(runner: Runner, schema: Schema, progress: Progress) -> int:
    """Keep what cut-short loads wrote, and return how many there were."""
    before = marks.read_marks(runner)
    if before.unfinished:
        with marks.marked(runner, "", owned=before.owned, completes=list(before.unfinished)):
            summaries.refresh_all(runner, schema, progress)
    return len(before.unfinished)


def _digest(tables: Tables) -> str:
    """The same for the same rows in any order."""
    digest = hashlib.sha256()
    for table in (tables.checkins, tables.pois, tables.friends, tables.events, tables.items):
        if table is not None:
            hashable = table.astype({name: str for name in table if table[name].dtype == object})
            digest.update(pd.util.hash_pandas_object(hashable, index=False).to_numpy().sum())
    return digest.hexdigest()
