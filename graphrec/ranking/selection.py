"""Walk the group lasso's path, choose a point on validation users, and fit the ranker there."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphrec.arrays import Floats, Ints
from graphrec.models.fm import FM
from graphrec.models.lists import Lists
from graphrec.models.svrg import FMSettings, fit_fm
from graphrec.ranking.lessons import K, Lessons
from graphrec.ranking.ranker import Ranker, Scaling
from graphrec.ranking.rows import Rows
from graphrec.ranking.settings import TrainSettings

FEWEST_CASES = 40
PENALTIES = ((0.15, 0.7), (0.4, 1.0), (0.8, 1.4), (1.6, 2.0), (3.2, 2.8))
"""λ for W and V, times √cases: a gradient's noise shrinks at that rate."""
_CHUNK_ROWS = 4096


class Point(NamedTuple):
    fm: FM
    settings: FMSettings
    loss: float
    recall: float


class Choice(NamedTuple):
    ranker: Ranker
    report: dict[str, Any]


class Validation:
    """The whole lists of the users who were set aside."""

    def __init__(self, lessons: Lessons) -> None:
        labels = lessons.labels
        self.rows = np.repeat(labels.validates, labels.length)
        lengths = labels.length[labels.validates]
        starts = np.concatenate(([0], np.cumsum(lengths)))
        self.lists = Rows(starts, labels.poi[self.rows], labels.target[self.rows])
        self.popularity = float(labels.popular_recall[labels.validates].mean())

    def recall(self, scores: Floats) -> float:
        listed = self.lists.holding(scores).best(K)
        return float(self.lists.values[listed].sum(dtype=np.float64) / self.lists.height)

    def loss(self, scores: Floats) -> float:
        owners, target = self.lists.owners, self.lists.values.astype(np.float64)
        totals = np.bincount(owners, np.exp(scores.astype(np.float64)), self.lists.height)
        return float(np.sum(target * (np.log(totals[owners]) - scores)) / target.sum())


def is_enough(lessons: Lessons) -> bool:
    """Whether there are cases enough both to learn and to validate."""
    if not len(lessons.x):
        return False
    labels = lessons.labels
    answered = labels.length > 0
    return bool(answered.sum() >= FEWEST_CASES and 0 < labels.validates[answered].mean() < 1)


def choose(
    lessons: Lessons, simple: str, settings: TrainSettings, advance: Callable[[int], None]
) -> Choice:
    """Fit a ranker, and report it beside popularity and the signal named `simple`.

    This uses up `lessons.x`, which is too large to copy.
    """
    labels, validation = lessons.labels, Validation(lessons)
    names = [recipe.name for recipe in lessons.recipes]
    simple_column = np.searchsorted(lessons.groups, names.index(simple))
    simple_recall = validation.recall(lessons.x[validation.rows, simple_column])
    scaling = Scaling.fit(lessons.x)
    offsets = np.concatenate(([0], np.cumsum(labels.length[labels.length > 0])))
    whole = Lists(
        scaling.apply(lessons.x), offsets, labels.target, lessons.groups, labels.log_weight
    )

    points = _walk(
        replace(whole, target=labels.target * ~validation.rows), validation, settings, advance
    )
    best = min(points, key=lambda point: point.loss)
    good = [point for point in points if point.loss <= best.loss * (1 + settings.tolerance)]
    chosen = min(good, key=lambda point: (point.fm.kept.sum(), point.loss))
    kept = chosen.fm.kept if chosen.fm.kept.any() else np.array(names) == simple

    # The sparse point picks the groups, and the best point's lighter penalty weighs them.
    features = np.flatnonzero(kept[lessons.groups])
    groups = (np.cumsum(kept) - 1)[lessons.groups[features]]
    whole = replace(whole, x=_keep_columns(whole.x, features), groups=groups)
    start = FM(0.0, best.fm.w[features], best.fm.v[features], groups)
    fm, trace = fit_fm(whole, best.settings, start)
    advance(1)
    recipes = tuple(recipe for recipe, keep in zip(lessons.recipes, kept, strict=True) if keep)
    importance = dict.fromkeys(names, 0.0) | dict(
        zip([recipe.name for recipe in recipes], _importance(fm, whole.x, validation), strict=True)
    )
    report = {
        "cases": len(labels.length),
        "validation": {
            "cases": validation.lists.height,
            "recall": chosen.recall,
            "simple": simple_recall,
            "popularity": validation.popularity,
        },
        "lasso": [
            {
                "lambda_w": point.settings.lambda_w,
                "lambda_v": point.settings.lambda_v,
                "kept": int(point.fm.kept.sum()),
                "loss": point.loss,
                "recall": point.recall,
                "chosen": point is chosen,
            }
            for point in points
        ],
        "convergence": [{"passes": epoch.passes, "objective": epoch.objective} for epoch in trace],
        "importance": importance,
    }
    return Choice(Ranker(recipes, lessons.voters, scaling.take(features), fm), report)


def _walk(
    problem: Lists, validation: Validation, settings: TrainSettings, advance: Callable[[int], None]
) -> list[Point]:
    points: list[Point] = []
    noise = settings.penalty / np.sqrt(len(problem.units))
    for lambda_w, lambda_v in PENALTIES:
        fit = FMSettings(
            rank=settings.rank,
            lambda_w=lambda_w * noise,
            lambda_v=lambda_v * noise,
            epochs=3 if points else 4,
            seed=settings.seed,
        )
        fm, _ = fit_fm(problem, fit, points[-1].fm if points else None)
        scores = fm.score(problem.x)[validation.rows]
        points.append(Point(fm, fit, validation.loss(scores), validation.recall(scores)))
        advance(1)
    return points


def _keep_columns(x: Floats, columns: Ints) -> Floats:
    """`x[:, columns]`, written over the start of x's own memory."""
    kept = x.reshape(-1)[: len(x) * len(columns)].reshape(len(x), len(columns))
    for start in range(0, len(x), _CHUNK_ROWS):
        kept[start : start + _CHUNK_ROWS] = x[start : start + _CHUNK_ROWS].take(columns, axis=1)
    return kept


def _importance(fm: FM, x: Floats, validation: Validation) -> list[float]:
    """Each group's part in how far a user's candidates' scores lie apart. They add up to 1."""
    lists = validation.lists.take(np.flatnonzero(validation.lists.lengths)[:300])
    shares = fm.shares(x[np.flatnonzero(validation.rows)[: len(lists.columns)]])
    means = np.add.reduceat(shares, lists.starts[:-1]) / lists.lengths[:, None]
    spread = np.abs(shares - means[lists.owners]).mean(axis=0)
    return [float(part) for part in spread / max(spread.sum(), 1e-30)]
