"""Train `path-fm`: learn on folds what each signal is worth, then fit the signals on all data."""

import gc
from collections.abc import Callable, Sequence

import numpy as np

from graphrec.data.derived import BUILT_IN
from graphrec.data.snapshot import VISITED
from graphrec.kernels.arrays import Bools
from graphrec.pipeline.cold_start import ColdScorer
from graphrec.pipeline.ranker import NEW_PLACES, NEWCOMERS, NEXT_ANY, NEXT_NEW, UNVISITED, Ranker
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.pipeline.scorers import FMScorer
from graphrec.runtime.progress import Progress
from graphrec.signals import defaults
from graphrec.signals.attributes import AttributePeers, SharedAttribute, SimilarContent
from graphrec.signals.extension import is_collaborative
from graphrec.signals.network import Network
from graphrec.signals.query import Query, first_visits
from graphrec.signals.signal import SignalSpec
from graphrec.store.report import ScorerReport
from graphrec.training import queries
from graphrec.training.cold_start import gather_cold
from graphrec.training.folds import VALIDATION_EVERY, Fold, make_folds, validating
from graphrec.training.selection import FEWEST_CASES, FITS, choose, is_enough
from graphrec.training.settings import TrainSettings
from graphrec.training.simple import best_simple
from graphrec.training.study import FoldCases, study_fold
from graphrec.training.table import TrainingTable

_WITHHELD, _FAMOUS = 0.1, 0.02
_LARGE_TABLE = 200_000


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
    walks = [defaults.CO_VISITS, defaults.CO_VISITS_LOG]
    rivals = {NEW_PLACES: walks, NEXT_NEW: walks, NEXT_ANY: [defaults.REPEAT_VISITS]}
    folds = make_folds(network, settings)
    if settings.context and folds[0].is_ordered:
        specs |= {question: [*contextual, *own] for question in (NEXT_NEW, NEXT_ANY)}
    content = [spec for spec in specs[NEW_PLACES] if _knows_unvisited(spec, network)]
    if similar := [spec for spec in content if spec.kind is SimilarContent]:
        specs[UNVISITED] = [*content, *(it for it in defaults.IMPUTED if it.has_data(network))]
        rivals[UNVISITED] = similar
    if personal := [spec for spec in own if _needs_no_history(spec, network)]:
        specs[NEWCOMERS] = [*(it for it in general if it in defaults.NEWCOMERS), *personal]
        rivals[NEWCOMERS] = [defaults.FRIENDS, *personal]
    size = min(settings.candidates, len(network.snapshot.pois))
    tables = {name: TrainingTable(it, size) for name, it in specs.items()}
    _gather(tables, network, folds, allowed, settings.cases // len(folds), progress)
    if UNVISITED in tables:
        gather_cold(tables[UNVISITED], network, folds, allowed.new, settings.cases // 3, progress)

    ranker = Ranker.untrained([*general, *contextual], network, settings.candidates)
    reports = {}
    with progress.task("Weighing the signals", len(tables) * FITS) as advance:
        for question in specs:
            is_large = len(tables[question].x) > _LARGE_TABLE
            # With few places to learn from, interactions would learn them by heart.
            its = settings.model_copy(update={"rank": 0}) if question == UNVISITED else settings
            scorer, report = _best(tables.pop(question), rivals[question], its, advance)
            if is_large:
                gc.collect()  # on a first run, numba's compiler leaves cycles that hold the table
            if report:
                reports[question] = report
            if scorer and question == UNVISITED:
                ranker = ranker.having(question, ColdScorer(scorer, network.visitors == 0))
            # Here and now, the rules know more than a simple model does.
            elif scorer and (question in (NEW_PLACES, NEWCOMERS) or not scorer.scores_only):
                ranker = ranker.having(question, scorer)
    with progress.task("Fitting the signals on all visits"):
        return ranker.refit(network), reports


def _best(
    table: TrainingTable,
    rivals: Sequence[SignalSpec],
    settings: TrainSettings,
    advance: Callable[[int], None],
) -> tuple[FMScorer | None, ScorerReport | None]:
    """The FM if it beats the best simple model, or else that. None with too few cases to tell."""
    if not len(table.x) or np.count_nonzero(table.labels.length) < FEWEST_CASES:
        return None, None
    simple = best_simple(table, rivals)
    if not is_enough(table):
        return simple.scorer, None
    scorer, report = choose(table, simple, settings, advance)
    return scorer if report.served else simple.scorer, report


def _needs_no_history(spec: SignalSpec, network: Network) -> bool:
    if spec.path:
        return network.path(spec.path).steps[0].relation not in BUILT_IN
    return spec.kind is AttributePeers


def _knows_unvisited(spec: SignalSpec, network: Network) -> bool:
    return not (is_collaborative(spec, network) or spec in defaults.OF_OWN_VISITS)


def _describes_places(spec: SignalSpec, network: Network) -> bool:
    """Categories and positions do not count: places that nobody has visited yet teach those."""
    if spec.path:
        return network.path(spec.path).steps[-1].relation not in BUILT_IN
    return spec.kind is SharedAttribute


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
    again = visits.liked & ~is_first & (visits.means == VISITED)
    again &= (allowed.new if allowed.again is None else allowed.again)[visits.poi]
    has_content = any(_describes_places(spec, network) for spec in tables[NEW_PLACES].specs)
    set_aside = validating(network)
    only_new = AllowedItems(allowed.new)

    def study(index: int, fold: Fold) -> None:
        # The latest windows validate, or in other folds, a fifth of the users.
        latest = index < max(len(folds) // VALIDATION_EVERY, 1)
        validates = np.full(len(whole), latest) if fold.is_in_time else set_aside
        withholds = has_content and index % 2 == 1 and not validates.all()
        known = fold.earlier & ~_withheld(network, index)[visits.poi] if withholds else fold.earlier
        earlier, firsts = network.having(visits.take(known)), fold._replace(held=fold.held & new)
        asked = [
            (NEW_PLACES, queries.new_places(earlier, whole, firsts, allowed.new, limit), only_new)
        ]
        if NEWCOMERS in tables:
            cases = queries.newcomers(earlier, whole, firsts, allowed.new, limit // 2)
            asked.append((NEWCOMERS, cases, only_new))
        if NEXT_ANY in tables:
            for name, wanted, listed in (
                (NEXT_NEW, new, only_new),
                (NEXT_ANY, new | again, allowed),
            ):
                wanted = fold.held & wanted & (visits.means == VISITED)
                asked.append((name, queries.next_visits(earlier, whole, wanted, limit), listed))
        parts = [FoldCases(tables[q], it, validates[it.users], listed) for q, it, listed in asked]
        study_fold(earlier, parts, progress, f"Studying fold {index + 1} of {len(folds)}")

    for index, fold in enumerate(folds):
        if visits.liked[fold.earlier].any():
            study(index, fold)
        if index == 0:
            gc.collect()  # numba's compiler leaves cycles that hold its callers' signals


def _withheld(network: Network, fold: int) -> Bools:
    """Places to treat as newly opened, so that the model learns to judge one by what it is."""
    visitors = network.visitors
    drawn = np.random.default_rng([network.seed, fold]).random(len(visitors)) < _WITHHELD
    ordinary: Bools = visitors < np.quantile(visitors, 1 - _FAMOUS)
    return drawn & ordinary
