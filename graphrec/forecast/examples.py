"""Labelled examples from the days before a forecast, with the negatives undersampled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphrec.errors import ModelError
from graphrec.forecast.eve import Eve
from graphrec.forecast.features import Features, Scaling, feature_blocks
from graphrec.forecast.history import History
from graphrec.forecast.log import HOURS, date_text
from graphrec.forecast.settings import Settings
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.runtime.parallel import side_by_side
from graphrec.runtime.progress import SILENT, Progress

_WEEK = 7
_VALIDATION_SHARE = 1 / 6
_VALIDATION_NEGATIVES = 100
"""For each positive. More than in training, since the top of the list must be seen in detail."""


@dataclass(frozen=True)
class Examples:
    features: Features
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
class Lessons:
    """What a model learns from, with the features scaled."""

    settings: Settings
    behaviors: tuple[str, ...]
    day: int
    training: Examples
    validation: Examples
    scaling: Scaling
    answers: int
    """All purchases of the validation days, whether or not they were candidates."""


def lessons_before(
    history: History, day: int, settings: Settings, seed: int, progress: Progress = SILENT
) -> Lessons:
    """Validate on the last days before `day`, and train on those before them."""
    training_days, validation_days = _split_days(history, day, settings)
    checking = settings.model_copy(
        update={"negatives": _VALIDATION_NEGATIVES, "favor_recent": True}
    )
    with progress.task("Building features", len(training_days) + len(validation_days)) as advance:

        def draw(days: dict[int, int], settings: Settings) -> Examples:
            def of_day(past_day: int) -> Examples:
                examples = _sample_day(Eve(history, past_day, settings), budget, until, seed)
                advance(1)
                return examples

            budget = _negatives_per_day(list(days.values()), settings)
            until = max(days) + 1
            return _join(side_by_side(of_day, sorted(days)))

        training, validation = draw(training_days, settings), draw(validation_days, checking)
    if training.bought.all():
        raise ModelError("Every earlier pair came back every day, so there is nothing to learn.")
    scaling = Scaling.of(training.features)
    return Lessons(
        settings,
        history.log.behaviors,
        day,
        replace(training, features=scaling(training.features)),
        replace(validation, features=scaling(validation.features)),
        scaling,
        answers=sum(len(history.answers(past_day)) for past_day in validation_days),
    )


def _split_days(
    history: History, day: int, settings: Settings
) -> tuple[dict[int, int], dict[int, int]]:
    """The training and the validation days, each with its number of positives."""
    past = history.days_before(day)[1:]  # nothing precedes the first day
    wanted = settings.max_examples / (1 + settings.negatives)
    validating = int(np.clip(len(past) * _VALIDATION_SHARE, 1, _WEEK))
    training: dict[int, int] = {}
    validation: dict[int, int] = {}
    for past_day in past[::-1][: settings.max_days].tolist():
        eve = Eve(history, past_day, settings)
        if not len(eve.candidates):
            continue
        positives = int(history.pairs_acting(past_day)[eve.candidates].sum())
        seen = sum(validation.values())
        if not training and (not seen or (len(validation) < validating and seen < wanted / 2)):
            validation[past_day] = positives
        elif sum(training.values()) < wanted:
            training[past_day] = positives
        else:
            break
    if not sum(training.values()):
        goal = history.log.behaviors[-1]
        raise ModelError(
            f"There is too little to learn from before {date_text(day)}. A forecast needs "
            f"at least two days with a '{goal}' of something that the same user had acted on "
            "before that day. Load more history, or forecast a later day."
        )
    return training, validation


def _negatives_per_day(positives: list[int], settings: Settings) -> float:
    total = sum(positives)
    # Every positive is kept, so a very large day still gets as many negatives as it has of them.
    room = max(settings.max_examples - total, total)
    return min(settings.negatives * total, room) / len(positives)


def _sample_day(eve: Eve, negatives: float, until: int, seed: int) -> Examples:
    """All of a day's positives, and about this many negatives. Labels end before day `until`."""
    history, pairs = eve.history, eve.candidates
    bought = history.pairs_acting(eve.day)[pairs]
    appeal = np.ones(len(pairs))
    if eve.settings.favor_recent:
        appeal /= 1 + (eve.cut - 1 - eve.last_hours(pairs).max(axis=1)) // HOURS
    rate = _rates(appeal, negatives)
    draws = np.random.default_rng([seed, eve.day % 2**32]).random(len(pairs))
    kept = bought | (draws < rate)
    kept[:1] |= not kept.any()
    pairs = pairs[kept]
    acted = history.pairs_acting(eve.day, goal_only=False)[pairs]
    in_week = history.pairs_acting(eve.day, min(_WEEK, until - eve.day))[pairs]
    return Examples(
        Features.join(list(feature_blocks(eve, pairs))),
        np.stack([bought[kept], acted, in_week], axis=1, dtype=np.float32),
        rate[kept].astype(np.float32),
        history.listable(pairs),
        np.full(len(pairs), eve.day),
    )


def _rates(appeal: Floats, total: float) -> Floats:
    """Chances in proportion to `appeal`, capped at 1, that add up to about `total`."""
    scale = total / appeal.sum()
    for _ in range(5):  # hand what the cap cuts off to the others
        scale *= total / np.minimum(scale * appeal, 1).sum()
    return np.asarray(np.minimum(scale * appeal, 1))


def _join(parts: Sequence[Examples]) -> Examples:
    columns = ("labels", "rate", "listable", "day")
    return Examples(
        Features.join([part.features for part in parts]),
        *(np.concatenate([getattr(part, column) for part in parts]) for column in columns),
    )
