"""Train `path-fm`: learn on folds what each signal is worth, then fit the signals on all data."""

import gc
from collections.abc import Sequence

import numpy as np

from graphrec.kernels.arrays import Bools
from graphrec.pipeline.ranker import NEW_PLACES, NEXT_ANY, NEXT_NEW, Ranker
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.runtime.progress import Progress
from graphrec.signals import defaults
from graphrec.signals.network import Network
from graphrec.signals.query import Query, first_visits
from graphrec.signals.signal import SignalSpec
from graphrec.store.report import ScorerReport
from graphrec.training import queries
from graphrec.training.folds import Fold, make_folds
from graphrec.training.selection import FITS, choose, is_enough
from graphrec.training.settings import TrainSettings
from graphrec.training.study import FoldCases, study_fold
from graphrec.training.table import TrainingTable

_VALIDATION_EVERY = 5
_SIMPLE = {
    NEW_PLACES: defaults.CO_VISITS,
    NEXT_NEW: defaults.CO_VISITS,
    NEXT_ANY: defaults.REPEAT_VISITS,
}
"""For each question, the signal that a learnt scorer must beat."""


def fit_path_fm(
    network: Network,
    general: Sequence[SignalSpec],
    contextual: Sequence[SignalSpec],
    own: Sequence[SignalSpec],
    allowed: AllowedItems,
    settings: TrainSettings,
    progress: Progress,
) -> tuple[Ranker, dict[str, ScorerReport]]:
    """The ranker, and a report on each scorer that was learnt."""
    specs = {NEW_PLACES: [*general, *own]}
    folds = make_folds(network, settings)
    if settings.context and folds[0].is_in_time:
        specs |= {question: [*contextual, *own] for question in (NEXT_NEW, NEXT_ANY)}
    snapshot = network.snapshot
    size = min(settings.candidates, len(snapshot.pois))
    tables = {name: TrainingTable(it, size) for name, it in specs.items()}
    _gather(tables, network, folds, allowed, settings.cases // len(folds), progress)

    ranker = Ranker.untrained([*general, *contextual], network, settings.candidates)
    reports = {}
    with progress.task("Weighing the signals", len(tables) * FITS) as advance:
        for question in specs:
            if is_enough(table := tables.pop(question)):
                scorer, reports[question] = choose(table, _SIMPLE[question], settings, advance)
                if reports[question].served:
                    ranker = ranker.having(question, scorer)
            del table
    with progress.task("Fitting the signals on all visits"):
        return ranker.refit(network), reports


def _gather(
    tables: dict[str, TrainingTable],
    network: Network,
    folds: Sequence[Fold],
    allowed: AllowedItems,
    limit: int,
    progress: Progress,
) -> None:
    whole = Query.everyone(network.snapshot)
    visits, is_first = whole.visits, first_visits(whole)
    new: Bools = visits.liked & is_first & allowed.new[visits.poi]
    again = (
        visits.liked
        & ~is_first
        & (allowed.new if allowed.again is None else allowed.again)[visits.poi]
    )
    set_aside = np.random.default_rng(network.seed).permutation(len(whole)) % _VALIDATION_EVERY == 0

    def study(index: int, fold: Fold) -> None:
        earlier = network.having(visits.take(fold.earlier))
        # The latest windows validate, or without times, a fifth of the users.
        latest = index < max(len(folds) // _VALIDATION_EVERY, 1)
        validates = np.full(len(whole), latest) if fold.is_in_time else set_aside
        asked = {NEW_PLACES: queries.new_places(earlier, whole, fold, allowed.new, limit)}
        if NEXT_ANY in tables:
            asked[NEXT_NEW] = queries.next_visits(earlier, whole, fold.held & new, limit)
            asked[NEXT_ANY] = queries.next_visits(earlier, whole, fold.held & (new | again), limit)
        listed = dict.fromkeys(asked, AllowedItems(allowed.new)) | {NEXT_ANY: allowed}
        parts = [
            FoldCases(tables[q], it, validates[it.users], listed[q]) for q, it in asked.items()
        ]
        study_fold(earlier, parts, progress, f"Studying fold {index + 1} of {len(folds)}")

    for index, fold in enumerate(folds):
        if visits.liked[fold.earlier].any():
            study(index, fold)
        if index == 0:
            gc.collect()  # numba's compiler leaves cycles that hold its callers' signals
