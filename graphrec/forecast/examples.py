"""Labelled examples from the days before a forecast, with the negatives undersampled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from graphrec.errors import ModelError
from graphrec.forecast.features import ChannelScaling, PairFeatures, feature_blocks
from graphrec.forecast.index import AsOfView, EventIndex
from graphrec.forecast.log import HOURS, date_text
from graphrec.forecast.settings import ForecastSettings
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.runtime.parallel import side_by_side
from graphrec.runtime.progress import SILENT, Progress

_WEEK = 7
_VALIDATION_SHARE = 1 / 6
_VALIDATION_NEGATIVES = 100
"""For each positive. More than in training, since the top of the list must be seen in detail."""
_STEPS_PER_DOUBLING = 8


@dataclass(frozen=True)
class PairExamples:
    features: PairFeatures
    labels: Floats
    """A purchase on the day, any action on it, and a purchase within a week."""
    rate: Floats
    """The chance that a negative like this one was kept."""
    listable: Bools
    day: Ints

    @property
    def bought(self) -> Bools:
        return np.asarray(self.labels[:, 0] == 1)

    @property
    def weight(self) -> Floats:
        """How many candidates each example stands for."""
        return np.where(self.bought, 1, 1 / self.rate)


@dataclass(frozen=True)
class ExampleSplit:
    """What a model learns from, with the features scaled."""

    settings: ForecastSettings
    behaviors: tuple[str, ...]
    day: int
    training: PairExamples
    validation: PairExamples
    scaling: ChannelScaling
    answers: int
    """All purchases of the validation days, whether or not they were candidates."""


def examples_before(
    index: EventIndex, day: int, settings: ForecastSettings, seed: int, progress: Progress = SILENT
) -> ExampleSplit:
    """Validate on the last days before `day`, and train on those before them."""
    training_days, validation_days = _split_days(index, day, settings)
    checking = settings.model_copy(
        update={"negatives": _VALIDATION_NEGATIVES, "favor_recent": True}
    )
    with progress.task("Building features", len(training_days) + len(validation_days)) as advance:

        def draw(days: dict[int, int], settings: ForecastSettings) -> PairExamples:
            def of_day(past_day: int) -> PairExamples:
                examples = _sample_day(AsOfView(index, past_day, settings), budget, until, seed)
                advance(1)
                return examples

            budget = _negatives_per_day(list(days.values()), settings)
            until = max(days) + 1
            return _join(side_by_side(of_day, sorted(days)))

        training, validation = draw(training_days, settings), draw(validation_days, checking)
    if training.bought.all():
        raise ModelError("Every earlier pair came back every day, so there is nothing to learn.")
    scaling = ChannelScaling.of(training.features)
    return ExampleSplit(
        settings,
        index.log.behaviors,
        day,
        replace(training, features=scaling(training.features)),
        replace(validation, features=scaling(validation.features)),
        scaling,
        answers=sum(len(index.answers(past_day)) for past_day in validation_days),
    )


def _split_days(
    index: EventIndex, day: int, settings: ForecastSettings
) -> tuple[dict[int, int], dict[int, int]]:
    """The training and the validation days, each with its number of positives."""
    past = index.days_before(day)[1:]  # nothing precedes the first day
    wanted = settings.max_examples / (1 + settings.negatives)
    validating = int(np.clip(len(past) * _VALIDATION_SHARE, 1, _WEEK))
    training: dict[int, int] = {}
    validation: dict[int, int] = {}
    for past_day in past[::-1][: settings.max_days].tolist():
        view = AsOfView(index, past_day, settings)
        if not len(view.candidates):
            continue
        positives = int(index.pairs_acting(past_day)[view.candidates].sum())
        seen = sum(validation.values())
        if not training and (not seen or (len(validation) < validating and seen < wanted / 2)):
            validation[past_day] = positives
        elif sum(training.values()) < wanted:
            training[past_day] = positives
        else:
            break
    if not sum(training.values()):
        goal = index.log.behaviors[-1]
        raise ModelError(
            f"There is too little to learn from before {date_text(day)}. A forecast needs "
            f"at least two days with a '{goal}' of something that the same user had acted on "
            "before that day. Load more history, or forecast a later day."
        )
    return training, validation


def _negatives_per_day(positives: list[int], settings: ForecastSettings) -> float:
    total = sum(positives)
    # Every positive is kept, so a very large day still gets as many negatives as it has of them.
    room = max(settings.max_examples - total, total)
    return min(settings.negatives * total, room) / len(positives)


def _sample_day(view: AsOfView, negatives: float, until: int, seed: int) -> PairExamples:
    """All of a day's positives, and about this many negatives. Labels end before day `until`."""
    index, pairs = view.index, view.candidates
    bought = index.pairs_acting(view.day)[pairs]
    appeal = np.ones(len(pairs))
    if view.settings.favor_recent:
        appeal /= 1 + (view.cutoff - 1 - view.last_hours(pairs).max(axis=1)) // HOURS
    rate = _rates(appeal, negatives)
    draws = np.random.default_rng([seed, view.day % 2**32]).random(len(pairs))
    kept = bought | (draws < rate)
    kept[:1] |= not kept.any()
    pairs = pairs[kept]
    acted = index.pairs_acting(view.day, goal_only=False)[pairs]
    in_week = index.pairs_acting(view.day, min(_WEEK, until - view.day))[pairs]
    return PairExamples(
        PairFeatures.join(list(feature_blocks(view, pairs))),
        np.stack([bought[kept], acted, in_week], axis=1, dtype=np.float32),
        rate[kept].astype(np.float32),
        index.listable(pairs),
        np.full(len(pairs), view.day),
    )


def _rates(appeal: Floats, total: float) -> Floats:
    """Chances in proportion to `appeal`, capped at 1, that add up to about `total`."""
    scale = total / appeal.sum()
    for _ in range(5):  # hand what the cap cuts off to the others
        scale *= total / np.minimum(scale * appeal, 1).sum()
    return np.asarray(np.minimum(scale * appeal, 1))


def _join(parts: Sequence[PairExamples]) -> PairExamples:
    columns = ("labels", "rate", "listable", "day")
    return PairExamples(
        PairFeatures.join([part.features for part in parts]),
        *(np.concatenate([getattr(part, column) for part in parts]) for column in columns),
    )


def best_count(scores: Floats, split: ExampleSplit) -> int:
    """The length of a day's list that had the best F1 on the validation days.

    A few hits decide where the raw curve peaks, so it is smoothed over about a doubling each way.
    """
    validation = split.validation
    days = np.unique(validation.day)
    longest = max(validation.weight[validation.listable].sum() / len(days), 1)
    counts = 2 ** np.arange(0, np.log2(longest) + 1e-9, 1 / _STEPS_PER_DOUBLING)
    hits = np.zeros(len(counts))
    for day in days:
        rows = np.flatnonzero((validation.day == day) & validation.listable)
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        listed = np.append(0, np.cumsum(validation.weight[rows]))
        hits += np.interp(counts, listed, np.append(0, np.cumsum(validation.bought[rows])))
    f1 = 2 * hits / (counts * len(days) + split.answers)
    smooth = gaussian_filter1d(f1, 0.75 * _STEPS_PER_DOUBLING, mode="nearest")
    return round(float(counts[smooth.argmax()]))
