"""Choose a ranker on validation data: first its signals, then how far they may interact."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from graphrec.kernels.arrays import Floats, Ints
from graphrec.models.fm import FM
from graphrec.models.lists import Lists
from graphrec.models.svrg import FMSettings, fit_fm
from graphrec.pipeline.ranker import Ranker, Scaling
from graphrec.training.lessons import Lessons
from graphrec.training.settings import TrainSettings
from graphrec.training.validation import Validation

# Each λ is divided by √cases, the rate at which a gradient's noise shrinks.
LAMBDAS_W = (0.3, 2.0, 4.0, 6.0, 8.0, 12.0)
LAMBDAS_V = (0.9, 2.0)
FITS = len(LAMBDAS_W) + len(LAMBDAS_V) + 1
FEWEST_CASES = 20
_LEAST_SQUARE = 0.4
_CHUNK_ROWS = 4096


class Point(NamedTuple):
    fm: FM
    settings: FMSettings
    loss: float
    recall: float


def is_enough(lessons: Lessons) -> bool:
    """Whether there are cases enough both to learn and to validate."""
    if not len(lessons.x):
        return False
    labels = lessons.labels
    validates = labels.validates[labels.length > 0]
    return bool(min(validates.sum(), (~validates).sum()) >= FEWEST_CASES)


def choose(
    lessons: Lessons, simple: str, settings: TrainSettings, advance: Callable[[int], None]
) -> tuple[Ranker, dict[str, Any]]:
    """Fit a ranker, and report it beside popularity and the signal named `simple`.

    This uses up `lessons.x`, which is too large to copy.
    """
    labels, names = lessons.labels, [recipe.name for recipe in lessons.recipes]
    validation = Validation(labels)
    simple_scores = lessons.x[validation.rows, np.searchsorted(lessons.groups, names.index(simple))]
    scaling, trials = Scaling.fit(lessons.x), _Trials(validation, settings, advance)
    offsets = np.concatenate(([0], np.cumsum(labels.length[labels.length > 0])))
    target = labels.target * ~validation.rows
    problem = Lists(scaling.apply(lessons.x), offsets, target, lessons.groups, labels.log_weight)

    # The linear model's path is convex and quick, and V would keep every group alive.
    path = trials.along(problem, [(penalty, None) for penalty in LAMBDAS_W])
    least = min(point.loss for point in path)
    sparsest = [point for point in path if point.loss <= least * (1 + settings.tolerance)][-1]
    kept = sparsest.fm.kept | [it.is_per_user and settings.rank > 0 for it in lessons.recipes]
    kept[names.index(simple)] |= not sparsest.fm.kept.any()
    features = np.flatnonzero(kept[lessons.groups])
    groups = (np.cumsum(kept) - 1)[lessons.groups[features]]
    problem = replace(problem, x=_keep_columns(problem.x, features), groups=groups)

    points = trials.along(problem, [(LAMBDAS_W[0], penalty) for penalty in LAMBDAS_V])
    best = min(points, key=lambda point: point.loss)
    fm, trace = fit_fm(replace(problem, target=labels.target), best.settings, best.fm)
    advance(1)
    recipes = tuple(recipe for recipe, keep in zip(lessons.recipes, kept, strict=True) if keep)
    parts = zip(recipes, validation.importance(fm, problem.x).tolist(), strict=True)
    report = {
        "cases": len(labels.length),
        "validation": {
            "cases": validation.lists.height,
            "recall": best.recall,
            "simple": validation.recall(simple_scores),
            "popularity": validation.popularity,
        },
        "lasso": [_summary(point) | {"chosen": point is sparsest} for point in path],
        "interactions": [_summary(point) | {"chosen": point is best} for point in points],
        "convergence": [{"passes": epoch.passes, "objective": epoch.objective} for epoch in trace],
        "importance": dict.fromkeys(names, 0.0) | {recipe.name: part for recipe, part in parts},
    }
    return Ranker(recipes, lessons.voters, scaling.take(features), fm), report


@dataclass(frozen=True)
class _Trials:
    validation: Validation
    settings: TrainSettings
    advance: Callable[[int], None]

    def along(self, problem: Lists, penalties: list[tuple[float, float | None]]) -> list[Point]:
        """Fit at each λ for W and V in turn. Without one for V, the model is linear."""
        points: list[Point] = []
        noise = self.settings.penalty / np.sqrt(len(problem.units))
        for lambda_w, lambda_v in penalties:
            settings = FMSettings(
                rank=0 if lambda_v is None else self.settings.rank,
                lambda_w=lambda_w * noise,
                lambda_v=(lambda_v or 0) * noise,
                epochs=3 if points or lambda_v is None else 4,
                least_square=_LEAST_SQUARE,
                seed=self.settings.seed,
            )
            fm, _ = fit_fm(problem, settings, points[-1].fm if points else None)
            scores = self._scores(fm, problem.x)
            loss, recall = self.validation.loss(scores), self.validation.recall(scores)
            points.append(Point(fm, settings, loss, recall))
            self.advance(1)
        return points

    def _scores(self, fm: FM, x: Floats) -> Floats:
        rows = np.flatnonzero(self.validation.rows)
        chunks = np.array_split(rows, len(rows) // _CHUNK_ROWS + 1)
        return np.concatenate([fm.score(x[chunk]) for chunk in chunks])


def _summary(point: Point) -> dict[str, Any]:
    return {
        "lambda_w": point.settings.lambda_w,
        "lambda_v": point.settings.lambda_v,
        "kept": int(point.fm.kept.sum()),
        "loss": point.loss,
        "recall": point.recall,
    }


def _keep_columns(x: Floats, columns: Ints) -> Floats:
    """`x[:, columns]`, written over the start of x's own memory."""
    kept = x.reshape(-1)[: len(x) * len(columns)].reshape(len(x), len(columns))
    for start in range(0, len(x), _CHUNK_ROWS):
        kept[start : start + _CHUNK_ROWS] = x[start : start + _CHUNK_ROWS].take(columns, axis=1)
    return kept
