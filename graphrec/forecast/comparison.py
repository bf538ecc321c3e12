"""The paper's comparison: LBCNN beside four classifiers and two rules, on rolling days."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from graphrec.forecast.baselines import CLASSIFIERS, RULES, rule_lists
from graphrec.forecast.examples import ExampleSplit, best_count, examples_before
from graphrec.forecast.features import PairFeatures, feature_blocks
from graphrec.forecast.forecaster import Forecaster
from graphrec.forecast.index import AsOfView, EventIndex
from graphrec.forecast.settings import ForecastSettings
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.models.lbcnn_settings import Device
from graphrec.runtime.progress import SILENT, Progress

LBCNN = "LBCNN"
MODELS = (LBCNN, *CLASSIFIERS, RULES)
_RESAMPLES = 1000

_Fitted: TypeAlias = tuple[Callable[[PairFeatures], Floats], int]
"""A function that scores features, and how many pairs to list."""


@dataclass(frozen=True)
class Outcome:
    """One model's forecast of one day."""

    model: str
    seed: int
    hits: Ints
    listed: Ints
    answers: Ints
    """These three hold the user of each pair."""
    precision_sum: float
    """The precision at each answer's place in the whole ranking, summed."""


def trial(
    index: EventIndex,
    days: Sequence[int],
    settings: ForecastSettings,
    seed: int,
    models: Sequence[str] = MODELS,
    progress: Progress = SILENT,
    device: Device = "auto",
) -> list[Outcome]:
    """Train on what precedes the first day, then forecast each day from what precedes it."""
    fitted = _fit_all(index, days[0], settings, seed, models, progress, device)
    outcomes = []
    with progress.task("Forecasting", len(days)) as advance:
        for day in days:
            view = AsOfView(index, day, settings)
            pairs = view.candidates[index.listable(view.candidates)]
            scores: dict[str, list[Floats]] = {model: [np.zeros(0)] for model in fitted}
            for block in feature_blocks(view, pairs) if fitted else ():
                for model, (score, _) in fitted.items():
                    scores[model].append(score(block))
            lists = {model: (np.concatenate(scores[model]), fitted[model][1]) for model in fitted}
            if RULES in models:
                lists |= {
                    name: (on * 1.0, on.sum()) for name, on in rule_lists(view, pairs).items()
                }
            outcomes += [_judge(model, seed, view, pairs, *lists[model]) for model in lists]
            advance(1)
    return outcomes


def _fit_all(
    index: EventIndex,
    day: int,
    settings: ForecastSettings,
    seed: int,
    models: Sequence[str],
    progress: Progress,
    device: Device,
) -> dict[str, _Fitted]:
    fitted: dict[str, _Fitted] = {}
    if LBCNN in models:
        split = examples_before(index, day, settings, seed, progress)
        cnn = Forecaster.fit(split, seed, progress, device)
        fitted[LBCNN] = lambda features: cnn.log_odds(cnn.scaling(features)), cnn.count
    if classifiers := [model for model in models if model in CLASSIFIERS]:
        # They take no account of uneven sampling, and it harmed them on validation days.
        evenly = settings.model_copy(update={"favor_recent": False})
        split = examples_before(index, day, evenly, seed, progress)
        for model in classifiers:
            with progress.task(f"Training {model}"):
                fitted[model] = _fit_classifier(model, split, seed)
    return fitted


def _fit_classifier(model: str, split: ExampleSplit, seed: int) -> _Fitted:
    score = CLASSIFIERS[model](split.training.features.flat(), split.training.bought, seed)
    count = best_count(score(split.validation.features.flat()), split)
    scaling = split.scaling
    return lambda features: score(scaling(features).flat()), count


def _judge(
    model: str, seed: int, view: AsOfView, pairs: Ints, scores: Floats, count: int
) -> Outcome:
    answers, user = view.index.answers(view.day), view.index.pair_user
    # Pairs are in the order of their users' ids, and ties must not favour some of them.
    shuffled = np.random.default_rng(seed).permutation(len(pairs))
    order = shuffled[np.argsort(-scores[shuffled], kind="stable")]
    right: Bools = np.isin(pairs[order], answers)
    precision = np.cumsum(right) / np.arange(1, len(right) + 1)
    listed = user[pairs[order[:count]]]
    return Outcome(
        model, seed, listed[right[:count]], listed, user[answers], float(precision[right].sum())
    )


def resampled_scores(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Floats]]:
    """Each model's precision, recall and F1: pooled over days, and averaged over seeds.

    The first value is the measured one. The others are for users drawn with replacement, the
    same for every model.
    """
    users = np.unique(np.concatenate([np.append(o.listed, o.answers) for o in outcomes]))
    runs: dict[tuple[str, int], Floats] = defaultdict(lambda: np.zeros((3, len(users))))
    for outcome in outcomes:
        for row, found in enumerate((outcome.hits, outcome.listed, outcome.answers)):
            np.add.at(runs[outcome.model, outcome.seed][row], np.searchsorted(users, found), 1)
    counts, random = np.array(list(runs.values())), np.random.default_rng(0)
    totals = [counts.sum(axis=2)]
    for _ in range(_RESAMPLES):
        drawn = random.choice(len(users), len(users))
        totals.append(counts @ np.bincount(drawn, minlength=len(users)))
    hits, listed, answers = np.array(totals).T
    measures = {
        "precision": hits / np.maximum(listed, 1),
        "recall": hits / np.maximum(answers, 1),
        "f1": 2 * hits / np.maximum(listed + answers, 1),
    }
    models = np.array([model for model, _ in runs])
    return {
        model: {name: values[models == model].mean(axis=0) for name, values in measures.items()}
        for model in dict.fromkeys(models.tolist())
    }


def report(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """A row for each model, with 95% bootstrap intervals."""
    rows = []
    for model, measures in resampled_scores(outcomes).items():
        own = [outcome for outcome in outcomes if outcome.model == model]
        row = {"model": model, "listed": np.mean([len(outcome.listed) for outcome in own])}
        for name, values in measures.items():
            low, high = np.quantile(values[1:], [0.025, 0.975])
            row |= {name: values[0], f"{name}_low": low, f"{name}_high": high}
        answers = max(sum(len(outcome.answers) for outcome in own), 1)
        rows.append(row | {"average_precision": sum(o.precision_sum for o in own) / answers})
    return pd.DataFrame(rows)
