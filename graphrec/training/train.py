"""`train`: from a graph, or a snapshot of one, to a model."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from graphrec.data.relations import FRIEND, IN_CATEGORY
from graphrec.data.snapshot import NO_TIME, Snapshot
from graphrec.db.mapping.schema import Schema
from graphrec.errors import ModelError
from graphrec.model import Model
from graphrec.paths.enumerate import list_paths
from graphrec.paths.parse import parse
from graphrec.paths.shape import spell
from graphrec.pipeline.candidates import Pool
from graphrec.runtime.progress import SILENT, Progress
from graphrec.signals import catalogue
from graphrec.signals.network import Network
from graphrec.signals.recipes import Recipe
from graphrec.store import kept
from graphrec.store.trained import Trained, privacy_under, stored_mapping
from graphrec.training import tuning
from graphrec.training.learning import fit_latent_fm, fit_path_fm
from graphrec.training.settings import TrainSettings

if TYPE_CHECKING:
    from graphrec.db.read.path_reader import PathReader

DISCOVERY_STEPS = 3
MOST_DISCOVERED = 12


def train(
    graph: "PathReader",
    model: str | None = None,
    *,
    tune: float | None = None,
    force: bool = False,
    **settings: Any,
) -> Model:
    """Train on the graph, and save the result as the model to serve.

    model: `path-fm` or `latent-fm`.
    tune: search for better settings for about this many seconds, and keep them for later runs.
    force: promote the model even if it or its data has collapsed against the last.
    settings: those of `TrainSettings`, such as `paths`, `discover` and `seed`.
    """
    given = given_settings(graph, settings | {"model": model})
    snapshot = graph.snapshot()

    def attempt(tuned: dict[str, Any], progress: Progress) -> Model:
        return fit(snapshot, mapping=graph.schema, progress=progress, **(tuned | given))

    if tune is not None:
        tuning.search(attempt, given, tune, graph.home, graph.progress)
    trained = attempt(settings_in_force(graph, given), graph.progress).trained
    with graph.progress.task("Saving the model"):
        graph.erasures.current()  # fetches those made from other homes while this one trained
        kept.promote(trained, graph.home, force=force)
    return Model(trained, graph)


def settings_in_force(graph: "PathReader", settings: Mapping[str, Any]) -> dict[str, Any]:
    """`given_settings`, over the tuned ones."""
    given = given_settings(graph, settings)
    return (tuning.saved(graph.home, graph.progress) if is_path_fm(given) else {}) | given


def given_settings(graph: "PathReader", settings: Mapping[str, Any]) -> dict[str, Any]:
    """The mapping's `[train]` table under these settings, checked, with paths in short form."""
    own, table = {key: it for key, it in settings.items() if it is not None}, graph.schema.train
    if not is_path_fm(table | own) and is_path_fm(table):  # the table was written for path-fm
        table = {key: it for key, it in table.items() if key not in ("rank", "tolerance")}
    given = table | own
    if isinstance(given.get("paths"), str):
        given["paths"] = [given["paths"]]
    paths = TrainSettings.of(given).paths
    return given | {"paths": [spell(graph.parse_path(text)) for text in paths]}


def is_path_fm(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("model", "path-fm") == "path-fm")


def fit(
    snapshot: Snapshot,
    *,
    mapping: Schema | None = None,
    progress: Progress = SILENT,
    **values: Any,
) -> Model:
    """Train on a snapshot. Nothing is saved, and no database is needed."""
    started, settings = time.monotonic(), TrainSettings.of(values)
    if not snapshot.visits.liked.any():
        raise ModelError("The graph has no visits to learn from. Load some check-ins first.")
    stored = None if mapping is None else stored_mapping(mapping)
    privacy, network = privacy_under(stored, snapshot), Network(snapshot, settings.seed)
    for note in privacy.notes():
        progress.note(note)
    pool = Pool(snapshot.places.eligible & ~privacy.home, snapshot.places.eligible)
    general, absent = catalogue.recipes(catalogue.NEW_PLACES, snapshot)
    contextual, _ = catalogue.recipes(catalogue.HERE_AND_NOW, snapshot)
    own = _own_recipes(snapshot, settings, general, absent)
    if settings.model == "path-fm":
        if absent:
            progress.note(f"Left out for lack of data: {', '.join(absent)}.")
        engine, rankers = fit_path_fm(
            network, general + own, contextual + own, pool, settings, progress
        )
    else:
        engine, rankers = fit_latent_fm(
            network, general + contextual, own, pool, settings, progress
        )
    recipes = (*general, *contextual, *own, *engine.latent_recipes)
    report = {
        "id": kept.new_id(),
        "model": settings.model,
        "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - started, 2),
        "database": snapshot.database,
        "mapping": stored,
        "settings": settings.in_use(),
        "data": _census(snapshot),
        "validation": _served_figures(rankers.get("new_places")),
        "absent": absent,
        "paths": {recipe.name: spell(recipe.path) for recipe in recipes if recipe.follows_path},
        "rankers": rankers,
    }
    return Model(Trained(report, snapshot, privacy, engine))


def _own_recipes(
    snapshot: Snapshot, settings: TrainSettings, built_in: Sequence[Recipe], absent: list[str]
) -> list[Recipe]:
    """The recipes for given and discovered paths. Those without data are added to `absent`."""
    given = [parse(text, snapshot.relations, snapshot.values) for text in settings.paths]
    own = {path: catalogue.own_recipe(path) for path in given}
    absent += [own.pop(path).name for path in list(own) if not catalogue.has_data(path, snapshot)]
    if settings.discover:
        tried = {recipe.path for recipe in built_in if recipe.follows_path} | own.keys()
        listed = [it.path for it in list_paths(snapshot, DISCOVERY_STEPS)]
        found = [path for path in listed if len(path.steps) > 1 and path not in tried]
        # The built-in paths say nothing of a graph's own relations, so those come first.
        found.sort(key=lambda path: not catalogue.is_foreign(path))
        for path in found[:MOST_DISCOVERED]:
            recipe = catalogue.own_recipe(path)
            own[path] = recipe if catalogue.is_foreign(path) else replace(recipe, vote=0.0)
    return list(own.values())


def _served_figures(report: dict[str, Any] | None) -> dict[str, Any] | None:
    if report is None:
        return None
    figures: dict[str, Any] = report["validation"]
    return figures if report["served"] else figures | {"recall": figures["simple"]}


def _census(snapshot: Snapshot) -> dict[str, int]:
    visits = snapshot.visits
    return {
        "users": int(np.count_nonzero(np.bincount(visits.user))),
        "places": len(snapshot.pois),
        "visits": len(visits),
        "timed_visits": int(np.count_nonzero(visits.instant != NO_TIME)),
        "eligible_places": int(snapshot.places.eligible.sum()),
        "located_places": int(np.count_nonzero(~np.isnan(snapshot.places.lat))),
        "category_links": len(snapshot.links[IN_CATEGORY.name].source),
        "friendships": len(snapshot.links[FRIEND.name].source) // 2,
    }
