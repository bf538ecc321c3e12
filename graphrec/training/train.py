"""`train`: read a graph or some tables, settle the settings, fit a model and keep it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

import pandas as pd

from graphrec.data.building import build_snapshot
from graphrec.data.snapshot import Snapshot
from graphrec.db.mapping.eligibility import with_eligibility
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.path_reader import PathReader
from graphrec.errors import InputError
from graphrec.inputs import Input, Tables, read_tables
from graphrec.model import Model
from graphrec.paths.shape import spell
from graphrec.pipeline.ranker import NEW_PLACES
from graphrec.pipeline.scorers import FMScorer
from graphrec.runtime.home import home as find_home
from graphrec.runtime.progress import SILENT, Progress, audible
from graphrec.runtime.signatures import with_keywords
from graphrec.signals.defaults import CO_VISITS, POPULARITY
from graphrec.signals.signal import Signal, SignalSpec
from graphrec.store import kept
from graphrec.store.saved import SavedModel
from graphrec.training import tuning
from graphrec.training.fit import fit
from graphrec.training.latent_fm import count_half_paths
from graphrec.training.settings import TrainOptions, TrainSettings


@with_keywords(TrainSettings)
def train(
    graph: PathReader | Tables | None = None,
    model: Literal["path-fm", "latent-fm"] | None = None,
    *,
    checkins: "Input | None" = None,
    pois: "Input | None" = None,
    friends: "Input | None" = None,
    mapping: Schema | str | Path | None = None,
    signals: Sequence[type[Signal] | SignalSpec] = (),
    tune: float | None = None,
    promote: bool | None = None,
    force: bool = False,
    **settings: Unpack[TrainOptions],
) -> Model:
    """Train a model on a graph or, with no database, on DataFrames or files.

    graph: what `connect` returned, or what `graphrec.inputs.read_tables` did.
    model: `path-fm` or `latent-fm`.
    checkins, pois, friends: the tables to train on in place of a graph, as `load` takes them.
    mapping: for tables, a mapping whose `[privacy]`, `[slots]` and `[train]` should hold.
    signals: further signals for `path-fm` to try.
    tune: search for better settings for about this many seconds, and keep them for later runs.
    promote: save the model in the home, as the one to serve. By default, only a graph's is.
    force: promote the model even if it or its data has collapsed against the last.
    """
    if (graph is None) == (checkins is None) or isinstance(graph, pd.DataFrame | str | Path):
        raise InputError("Give either a graph, or tables as checkins=, pois= and friends=.")
    if isinstance(graph, PathReader):
        if not (pois is None and friends is None and mapping is None):
            raise InputError("A graph has its own places, friends and mapping. Omit them here.")
        schema, home, progress, live = graph.schema, graph.home, graph.progress, graph
        given = given_settings(schema, {**settings, "model": model}, graph)
        snapshot = graph.snapshot()
    else:
        schema = (
            mapping
            if isinstance(mapping, Schema)
            else Schema.read(mapping)
            if mapping
            else Schema()
        )
        home, progress, live = find_home(create=False), SILENT, None
        given = given_settings(schema, {**settings, "model": model})
        snapshot = _snapshot_of(graph or read_tables(checkins, pois, friends), schema)
    is_counted = given.get("model") == "latent-fm"
    counted = count_half_paths(live, snapshot, given["paths"]) if live and is_counted else None

    def attempt(tuned: dict[str, Any], progress: Progress) -> Model:
        return fit(
            snapshot,
            mapping=schema,
            signals=signals,
            counted=counted,
            progress=progress,
            **(tuned | given),
        )

    if tune is not None:
        tuning.search(attempt, given, tune, home, progress)
    trained = attempt(tuning.saved(home, progress, given), progress).trained
    if notice := _fallback_notice(trained):
        audible(progress).note(notice)
    if live:  # someone may have been forgotten meanwhile, also from another home
        trained = kept.without_erased(trained, live.erasures.current())
    if promote or (promote is None and live):
        with progress.task("Saving the model"):
            kept.promote(trained, home, force=force)
    return Model(trained, live)


def _fallback_notice(trained: SavedModel) -> str | None:
    report, scorer = trained.report.rankers.get(NEW_PLACES), trained.ranker.scorers.get(NEW_PLACES)
    if trained.report.model != "path-fm" or (report and report.served):
        return None
    specs = scorer.specs if isinstance(scorer, FMScorer) else (CO_VISITS, POPULARITY)
    cause = "There are too few visits to learn a ranker from"
    if report:
        cause = "The learnt ranker did no better on validation data"
    return f"{cause}, so a simple model is served: {' and '.join(it.label for it in specs)}."


def given_settings(
    mapping: Schema, settings: Mapping[str, Any], graph: PathReader | None = None
) -> dict[str, Any]:
    """The mapping's `[train]` table under these settings, checked, with paths in short form."""
    own, table = {key: it for key, it in settings.items() if it is not None}, mapping.train
    if own.get("model") == "latent-fm" != table.get("model"):  # the table is for path-fm
        table = {key: it for key, it in table.items() if key not in ("rank", "tolerance")}
    given = table | own
    if isinstance(given.get("paths"), str):
        given["paths"] = [given["paths"]]
    paths = TrainSettings.of(given).paths
    return given | {"paths": [spell(graph.parse_path(it)) if graph else it for it in paths]}


def _snapshot_of(tables: Tables, schema: Schema) -> Snapshot:
    if tables.checkins is None:
        raise InputError("The tables have no check-ins to learn from. Give some as `checkins`.")
    if tables.mismatch:
        raise InputError(tables.mismatch)
    snapshot = build_snapshot(
        tables.checkins,
        tables.pois,
        tables.friends,
        poi_attributes=None if tables.pois is None else tables.pois[list(tables.attributes)],
        slots=schema.slots,
        timezone=tables.timezone or schema.timezone,
    )
    return with_eligibility(snapshot, schema.eligible)
