"""From a snapshot to a model. Nothing is saved, and no database is needed."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from graphrec.data.relations import FRIEND, IN_CATEGORY
from graphrec.data.snapshot import NO_TIME, Links, Snapshot
from graphrec.db.mapping.schema import Schema
from graphrec.errors import InputError, ModelError
from graphrec.model import Model
from graphrec.paths.terms import Step
from graphrec.pipeline.latent_fm import LatentFM
from graphrec.pipeline.prices import priced
from graphrec.pipeline.ranker import NEW_PLACES
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.runtime.progress import SILENT, Progress
from graphrec.signals import attributes, defaults
from graphrec.signals.network import Network
from graphrec.signals.signal import Signal, SignalSpec, installed_signals
from graphrec.store.kept import new_id
from graphrec.store.report import DataSize, Recalls, Report, ScorerReport
from graphrec.store.saved import SavedModel, privacy_under, stored_mapping
from graphrec.training import discovery
from graphrec.training.latent_fm import fit_latent_fm
from graphrec.training.path_fm import fit_path_fm
from graphrec.training.settings import TrainSettings

_TRAINERS = {"path-fm": fit_path_fm, "latent-fm": fit_latent_fm}


def fit(
    snapshot: Snapshot,
    *,
    mapping: Schema | None = None,
    signals: Sequence[type[Signal] | SignalSpec] = (),
    built_in: Sequence[SignalSpec] = defaults.NEW_PLACES,
    counted: Mapping[Step, Links] | None = None,
    progress: Progress = SILENT,
    **values: Any,
) -> Model:
    """`signals` are tried beside `built_in`, and `values` are those of `TrainSettings`."""
    started, settings = time.monotonic(), TrainSettings.of(values)
    if not snapshot.visits.liked.any():
        raise ModelError("The graph has no visits to learn from. Load some check-ins first.")
    stored = None if mapping is None else stored_mapping(mapping)
    privacy = privacy_under(stored, snapshot)
    network = Network(snapshot, settings.seed, counted=counted or {})
    for note in privacy.notes():
        progress.note(note)
    own = [*_path_specs(network, settings, built_in), *_outside_specs(signals, settings)]
    if settings.model == "path-fm":
        own += defaults.for_graph(network)
        built_in = [*built_in, *attributes.content_specs(network)]
    absent = [spec.label for spec in (*built_in, *own) if not spec.has_data(network)]
    if absent and settings.model == "path-fm":
        progress.note(f"Left out for lack of data: {', '.join(absent)}.")
    general, contextual, own = (
        [spec for spec in specs if spec.has_data(network)]
        for specs in (built_in, defaults.HERE_AND_NOW, own)
    )
    allowed = AllowedItems(snapshot.places.eligible & ~privacy.home, snapshot.places.eligible)
    ranker, scorers = _TRAINERS[settings.model](
        network, general, contextual, own, allowed, settings, progress
    )
    ranker = priced(ranker, network, privacy)
    latent = [
        spec for it in ranker.scorers.values() if isinstance(it, LatentFM) for spec in it.specs
    ]
    report = Report(
        id=new_id(),
        model=settings.model,
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - started, 2),
        database=snapshot.database,
        mapping=stored,
        settings=settings.in_use(),
        data=_size(snapshot),
        validation=_served_recalls(scorers.get(NEW_PLACES)),
        absent=absent,
        paths={it.label: it.path for it in (*general, *contextual, *own, *latent) if it.path},
        rankers=scorers,
    )
    return Model(SavedModel(report, snapshot, privacy, ranker).having(network.tables))


def _path_specs(
    network: Network, settings: TrainSettings, built_in: Sequence[SignalSpec]
) -> list[SignalSpec]:
    """For the paths that were given, and those that discovery finds."""
    own = {path: defaults.path_spec(path) for path in map(network.path, settings.paths)}
    if settings.model == "path-fm":
        found = discovery.through_own_types(network.snapshot)
        own |= {path: defaults.path_spec(path) for path in found if path not in own}
    if settings.discover:
        tried = {network.path(spec.path) for spec in built_in if spec.path} | own.keys()
        for path in discovery.discovered(network.snapshot, tried):
            own[path] = defaults.path_spec(path, vote=0.5 if discovery.is_foreign(path) else 0.0)
    return list(own.values())


def _outside_specs(
    signals: Sequence[type[Signal] | SignalSpec], settings: TrainSettings
) -> list[SignalSpec]:
    if signals and settings.model != "path-fm":
        raise InputError("Only path-fm takes further signals. Omit them, or train path-fm.")
    given = dict.fromkeys([*installed_signals(), *signals])
    specs = [it if isinstance(it, SignalSpec) else it.spec() for it in given]
    taken = {
        name for it in (*defaults.NEW_PLACES, *defaults.HERE_AND_NOW) for name in (it.key, it.label)
    }
    for spec in specs:
        if taken & {spec.key, spec.label}:
            raise InputError(
                f"Two signals are called {spec.label!r}. Give each its own tag and label."
            )
        taken |= {spec.key, spec.label}
    return specs


def _served_recalls(report: ScorerReport | None) -> Recalls | None:
    if report is None or report.served:
        return report.validation if report else None
    return report.validation.model_copy(update={"recall": report.validation.simple})


def _size(snapshot: Snapshot) -> DataSize:
    visits = snapshot.visits
    return DataSize(
        users=int(np.count_nonzero(np.bincount(visits.user))),
        places=len(snapshot.pois),
        visits=len(visits),
        timed_visits=int(np.count_nonzero(visits.instant != NO_TIME)),
        eligible_places=int(snapshot.places.eligible.sum()),
        located_places=int(np.count_nonzero(~np.isnan(snapshot.places.lat))),
        category_links=len(snapshot.links[IN_CATEGORY.name].source),
        friendships=len(snapshot.links[FRIEND.name].source) // 2,
    )
