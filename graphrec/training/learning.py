"""Train `path-fm`: learn at earlier cuts what each signal is worth, then recount on all data."""

import gc
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphrec.kernels.arrays import Bools
from graphrec.pipeline.candidates import Favourites, Pool, shortlist
from graphrec.pipeline.engine import Engine
from graphrec.runtime.progress import Progress
from graphrec.signals import catalogue
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.recipes import Recipe, count_signals
from graphrec.training import cases, cuts
from graphrec.training.latent import LatentSettings, fit_latent
from graphrec.training.lessons import K, Lessons, recall
from graphrec.training.selection import FITS, choose, is_enough
from graphrec.training.settings import TrainSettings

_FEWEST_CUTS, _MOST_RANDOM_CUTS = 2, 7
_COUNTED_VISITS = 3_000_000
_VALIDATION_EVERY = 5
_LATENT_CASES = 3000
_SIMPLE = {
    "new_places": catalogue.SIMPLE,
    "next_new": catalogue.SIMPLE,
    "next_any": catalogue.HABITS,
}


def fit_path_fm(
    network: Network,
    general: Sequence[Recipe],
    contextual: Sequence[Recipe],
    pool: Pool,
    settings: TrainSettings,
    progress: Progress,
) -> tuple[Engine, dict[str, Any]]:
    """The engine, and a report on each of its rankers."""
    recipes = {"new_places": general}
    folds = _cuts(network, settings)
    if settings.context and folds[0].is_in_time:
        recipes |= {"next_new": contextual, "next_any": contextual}
    snapshot = network.snapshot
    size = min(settings.candidates, len(snapshot.pois))
    most_cases = min(settings.cases, sum(int(fold.held.sum()) for fold in folds))
    lessons = {name: Lessons(own, size, most_cases) for name, own in recipes.items()}
    _gather(lessons, network, folds, pool, settings.cases // len(folds), progress)

    engine = Engine.untrained([*general, *contextual], network, settings.candidates)
    report: dict[str, Any] = {}
    with progress.task("Weighing the paths", len(lessons) * FITS) as advance:
        for name in recipes:
            if is_enough(own := lessons.pop(name)):
                ranker, report[name] = choose(own, _SIMPLE[name], settings, advance)
                validation = report[name]["validation"]
                report[name]["served"] = validation["recall"] > validation["simple"]
                if report[name]["served"]:
                    engine = replace(engine, **{name: ranker})  # type: ignore[arg-type]
            del own
    with progress.task("Counting the paths on all visits"):
        return engine.recount(network), report


def fit_latent_fm(
    network: Network,
    built_in: Sequence[Recipe],
    own: Sequence[Recipe],
    pool: Pool,
    settings: TrainSettings,
    progress: Progress,
) -> tuple[Engine, dict[str, Any]]:
    """The same for `latent-fm`, which is validated by a second fit, at the latest cut."""
    untrained, paths = (
        Engine.untrained(built_in, network, settings.candidates),
        [it.path for it in own],
    )
    own_settings = LatentSettings.of(settings)
    latent = fit_latent(network.snapshot, paths, settings.seed, own_settings, progress)
    engine, whole = (
        replace(untrained.recount(network), latent=latent),
        Query.everyone(network.snapshot),
    )
    cut = _cuts(network, settings)[0]
    earlier = network.cut(whole.visits.take(cut.earlier))
    asked = cases.new_places(earlier, whole, cut, pool.new, _LATENT_CASES)
    if not len(asked):
        return engine, {}
    with progress.task("Validating"):
        query, new = asked.query(np.arange(len(asked))), Pool(pool.new)
        rival = fit_latent(earlier.snapshot, paths, settings.seed, own_settings)
        lists = replace(untrained, latent=rival).rank(query, new, K).lists
        popular = shortlist(query, (), {}, Favourites.of(earlier.visitors), new, K)
        sample = whole.take(asked.users[:300])
        importance = latent.importance(sample, latent.shortlist(sample, new, settings.candidates))
    report = {
        "served": True,
        "validation": {
            "cases": len(asked),
            "recall": float(recall(lists, asked.answers).mean()),
            "popularity": float(recall(popular, asked.answers).mean()),
        },
        "lasso": [],
        "convergence": [{"passes": it.passes, "objective": it.objective} for it in latent.trace],
        "importance": {
            it.name: float(part) for it, part in zip(latent.matrices, importance, strict=True)
        },
    }
    return engine, {"new_places": report}


def _cuts(network: Network, settings: TrainSettings) -> list[cuts.Cut]:
    """Each cut counts every path again, so a large graph gets few."""
    visits = network.snapshot.visits
    affordable = max(_COUNTED_VISITS // len(visits), _FEWEST_CUTS)
    if len(timed := cuts.in_time(visits, min(affordable, cuts.MOST_WINDOWS))) >= _FEWEST_CUTS:
        return timed
    needed = -(-settings.cases // len(np.unique(visits.user)))
    count = max(min(needed, affordable, _MOST_RANDOM_CUTS), _FEWEST_CUTS)
    return list(cuts.at_random(visits, count, settings.seed, network.points))


def _gather(
    lessons: dict[str, Lessons],
    network: Network,
    folds: Sequence[cuts.Cut],
    pool: Pool,
    limit: int,
    progress: Progress,
) -> None:
    whole = Query.everyone(network.snapshot)
    visits, is_first = whole.visits, cases.first_visits(whole)
    new: Bools = visits.liked & is_first & pool.new[visits.poi]
    again = visits.liked & ~is_first & (pool.new if pool.again is None else pool.again)[visits.poi]
    recipes = [recipe for own in lessons.values() for recipe in own.recipes]
    set_aside = np.random.default_rng(network.seed).permutation(len(whole)) % _VALIDATION_EVERY == 0

    def study(index: int, cut: cuts.Cut) -> None:
        earlier = network.cut(visits.take(cut.earlier))
        # The latest windows validate, or without times, a fifth of the users.
        latest = index < max(len(folds) // _VALIDATION_EVERY, 1)
        validates = np.full(len(whole), latest) if cut.is_in_time else set_aside
        asked = {"new_places": cases.new_places(earlier, whole, cut, pool.new, limit)}
        if "next_any" in lessons:
            asked["next_new"] = cases.next_visits(earlier, whole, cut.held & new, limit)
            asked["next_any"] = cases.next_visits(earlier, whole, cut.held & (new | again), limit)
        total = sum(len(own) for own in asked.values())
        with progress.task(f"Studying cut {index + 1} of {len(folds)}", total) as advance:
            signals, popular = count_signals(recipes, earlier), Favourites.of(earlier.visitors)
            del earlier  # and with it the matrices that the signals were made from
            for name, own in asked.items():
                listed = pool if name == "next_any" else Pool(pool.new)
                lessons[name].add(own, validates[own.users], signals, popular, listed, advance)

    for index, cut in enumerate(folds):
        if visits.liked[cut.earlier].any():
            study(index, cut)
        if index == 0:
            gc.collect()  # numba's compiler leaves cycles that hold its callers' signals
