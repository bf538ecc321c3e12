"""Choose a scorer on validation data: first its signals, then how far they may interact."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from graphrec.kernels.arrays import Floats, Ints
from graphrec.models.fm import FM
from graphrec.models.listwise import ListwiseLoss
from graphrec.models.svrg import Epoch, FMSettings, fit_fm
from graphrec.pipeline.scorers import FMScorer, Scaling
from graphrec.store.report import Convergence, Recalls, ScorerReport, Trial
from graphrec.training.settings import TrainSettings
from graphrec.training.simple import Simple
from graphrec.training.table import TrainingTable, Validation

# Each λ is divided by √cases, the rate at which a gradient's noise shrinks.
LAMBDAS_W = (0.3, 2.0, 4.0, 6.0, 8.0, 12.0)
LAMBDAS_V = (0.9, 2.0)
FITS = len(LAMBDAS_W) + len(LAMBDAS_V) + 2
FEWEST_CASES = 20
_LEAST_SQUARE = 0.4
_CHUNK_ROWS = 4096


class PathPoint(NamedTuple):
    fm: FM
    settings: FMSettings
    loss: float
    recall: float


def is_enough(table: TrainingTable) -> bool:
    """Whether there are cases enough both to learn and to validate."""
    if not len(table.x):
        return False
    labels = table.labels
    validates = labels.validates[labels.length > 0]
    return bool(min(validates.sum(), (~validates).sum()) >= FEWEST_CASES)


def choose(
    table: TrainingTable,
    simple: Simple,
    settings: TrainSettings,
    advance: Callable[[int], None],
) -> tuple[FMScorer, ScorerReport]:
    """Fit a scorer, and report it beside popularity and the `simple` model.

    This uses up `table.x`, which is too large to copy.
    """
    labels = table.labels
    validation = Validation(labels)
    scaling, trials = Scaling.fit(table.x), _Trials(validation, settings, advance)
    offsets = np.concatenate(([0], np.cumsum(labels.length[labels.length > 0])))
    target = labels.target * ~validation.rows
    problem = ListwiseLoss(scaling.apply(table.x), offsets, target, table.groups, labels.log_weight)

    # The linear model's path is convex and quick, and V would keep every group alive.
    penalties = LAMBDAS_W if settings.select else LAMBDAS_W[:1]
    path = trials.along(problem, [(penalty, None) for penalty in penalties])
    least = min(point.loss for point in path)
    sparsest = [point for point in path if point.loss <= least * (1 + settings.tolerance)][-1]
    kept = sparsest.fm.kept | [it.kind.per_user and settings.rank > 0 for it in table.specs]
    kept[table.specs.index(simple.scorer.specs[0])] |= not sparsest.fm.kept.any()
    features = np.flatnonzero(kept[table.groups])
    groups = (np.cumsum(kept) - 1)[table.groups[features]]
    problem = replace(problem, x=_keep_columns(problem.x, features), groups=groups)

    points = trials.along(problem, [(LAMBDAS_W[0], penalty) for penalty in LAMBDAS_V])
    # On a small graph, any interaction is learnt by heart.
    points += trials.along(problem, [(max(penalties[:2]), None)])
    best = min(points, key=lambda point: point.loss)
    fm, trace = fit_fm(replace(problem, target=labels.target), best.settings, best.fm)
    advance(1)
    specs = tuple(spec for spec, keep in zip(table.specs, kept, strict=True) if keep)
    parts = zip(specs, validation.importance(fm, problem.x).tolist(), strict=True)
    scorer = _pruned(FMScorer(specs, table.retrievers, scaling.take(features), fm))
    report = ScorerReport(
        served=best.recall >= simple.recall and best.recall > 0,
        cases=len(labels.length),
        validation=Recalls(
            cases=validation.lists.height,
            recall=best.recall,
            simple=simple.recall,
            popularity=validation.popularity,
        ),
        lasso=[_trial(point, point is sparsest) for point in path],
        interactions=[_trial(point, point is best) for point in points],
        convergence=convergence(trace),
        importance={spec.label: 0.0 for spec in table.specs}
        | {spec.label: part for spec, part in parts},
    )
    return scorer, report


def _pruned(scorer: FMScorer) -> FMScorer:
    """Without the signals that the last fit gave no weight."""
    fm, kept = scorer.fm, scorer.fm.kept
    if kept.all() or not kept.any():
        return scorer
    features = np.flatnonzero(kept[fm.groups])
    groups = (np.cumsum(kept) - 1)[fm.groups[features]]
    return FMScorer(
        tuple(compress(scorer.specs, kept)),
        scorer.retrievers,
        scorer.scaling.take(features),
        FM(fm.bias, fm.w[features], fm.v[features], groups),
    )


@dataclass(frozen=True)
class _Trials:
    validation: Validation
    settings: TrainSettings
    advance: Callable[[int], None]

    def along(
        self, problem: ListwiseLoss, penalties: list[tuple[float, float | None]]
    ) -> list[PathPoint]:
        """Fit at each λ for W and V in turn. Without one for V, the model is linear."""
        points: list[PathPoint] = []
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
            points.append(PathPoint(fm, settings, loss, recall))
            self.advance(1)
        return points

    def _scores(self, fm: FM, x: Floats) -> Floats:
        rows = np.flatnonzero(self.validation.rows)
        chunks = np.array_split(rows, len(rows) // _CHUNK_ROWS + 1)
        return np.concatenate([fm.score(x[chunk]) for chunk in chunks])


def convergence(trace: Sequence[Epoch]) -> list[Convergence]:
    return [Convergence(passes=epoch.passes, objective=epoch.objective) for epoch in trace]


def _trial(point: PathPoint, chosen: bool) -> Trial:
    return Trial(
        lambda_w=point.settings.lambda_w,
        lambda_v=point.settings.lambda_v,
        kept=int(point.fm.kept.sum()),
        loss=point.loss,
        recall=point.recall,
        chosen=chosen,
    )


def _keep_columns(x: Floats, columns: Ints) -> Floats:
    """`x[:, columns]`, written over the start of x's own memory."""
    kept = x.reshape(-1)[: len(x) * len(columns)].reshape(len(x), len(columns))
    for start in range(0, len(x), _CHUNK_ROWS):
        kept[start : start + _CHUNK_ROWS] = x[start : start + _CHUNK_ROWS].take(columns, axis=1)
    return kept
