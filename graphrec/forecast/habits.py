"""Features beyond the paper: how recent a pair is, how it ranks, and its weekly rhythm."""

import numpy as np

from graphrec.data.clock import DAY, is_weekend
from graphrec.forecast.index import AsOfView, Timeline
from graphrec.forecast.log import HOURS
from graphrec.kernels.arrays import Bools, Floats, Ints, kernel

_MEMORY_DAYS = 365
_HALF_LIVES = (1, 4, 16, 64)
_DAYS_FOR_RHYTHM = 21
"""With less history, the day of the week would only tell the training days apart."""


def habit_features(view: AsOfView, pairs: Ints) -> dict[str, Floats]:
    index = view.index
    # A rank compares a pair with all the others of its user, asked for or not.
    asked = np.zeros(len(index.log.users), dtype=bool)
    asked[index.pair_user[pairs]] = True
    rivals = view.candidates[asked[index.pair_user[view.candidates]]]
    rows = np.searchsorted(rivals, pairs)
    last = view.last_hours(rivals)
    weights = _day_weights(view)
    activity = _weigh(view, index.by_pair, rivals, weights)
    features = _recency(view, pairs, last[rows])
    for name, group in (("user", index.pair_user), ("shelf", index.pair_shelf)):
        standing = _standing(view, group[rivals], last, activity)
        features |= {f"{feature} in {name}": values[rows] for feature, values in standing.items()}
    return features | _rhythm(view, pairs, weights, activity[rows])


def _ago(hours: Ints) -> Floats:
    """A long time and never are the same."""
    return np.asarray(np.log1p(np.clip(hours, 0, _MEMORY_DAYS * HOURS)))


def _recency(view: AsOfView, pairs: Ints, last: Ints) -> dict[str, Floats]:
    log, latest = view.index.log, last.max(axis=1)
    born = view.index.pair_born[pairs]
    features = {
        "hours since action": _ago(view.cutoff - latest),
        "hours since first action": _ago(view.cutoff - born),
        "hours from first to last": _ago(latest - born),
    }
    for code, behavior in enumerate(log.behaviors):
        features[f"hours since {behavior}"] = _ago(view.cutoff - last[:, code])
        if code != log.goal:
            features[f"{behavior} since goal"] = (last[:, code] > last[:, log.goal]) * 1.0
    return features


def _standing(view: AsOfView, group: Ints, last: Ints, activity: Floats) -> dict[str, Floats]:
    """How each pair compares with the others of its group."""
    _, firsts, of_pair = np.unique(group, return_index=True, return_inverse=True)
    starts = np.append(firsts, len(group))
    latest = last.max(axis=1)
    group_last = np.maximum.reduceat(last, firsts)[of_pair]
    group_latest, group_goal = group_last.max(axis=1), group_last[:, view.index.log.goal]
    features = {
        "rank by recency": np.log1p(_outranked_by(starts, latest.astype(np.float64))),
        "hours since action": _ago(view.cutoff - group_latest),
        "hours since goal": _ago(view.cutoff - group_goal),
        "hours behind the latest": _ago(group_latest - latest),
        "goal since action": (group_goal >= latest) * 1.0,
    }
    for column in (0, 2):
        values, days = np.ascontiguousarray(activity[:, column]), _HALF_LIVES[column]
        total = np.add.reduceat(values, firsts)[of_pair]
        features[f"rank by {days}-day activity"] = np.log1p(_outranked_by(starts, values))
        features[f"share of {days}-day activity"] = values / (total + 0.1)
    return features


def _day_weights(view: AsOfView) -> dict[str, Floats]:
    """Ways to weigh the days before the cutoff, yesterday first."""
    age = np.arange(_MEMORY_DAYS)
    weights: dict[str, Floats] = {f"{days}-day": 0.5 ** (age / days) for days in _HALF_LIVES}
    alike = is_weekend((view.day - 1 - age) * DAY) == is_weekend(view.day * DAY)
    rhythm = _has_rhythm(view)
    weights["same weekday"] = weights["64-day"] * (age % 7 == 6) * rhythm
    weights["recent like days"] = weights["16-day"] * alike * rhythm
    weights["like days"] = weights["64-day"] * alike * rhythm
    return weights


def _rhythm(
    view: AsOfView, pairs: Ints, weights: dict[str, Floats], activity: Floats
) -> dict[str, Floats]:
    """The days on which the pair was active: in all, and as a share of the user's active days."""
    index = view.index
    users, of_user = np.unique(index.pair_user[pairs], return_inverse=True)
    items, of_item = np.unique(index.pair_item[pairs], return_inverse=True)
    user = _weigh(view, index.by_user, users, weights, once_a_day=True)[of_user]
    item = _weigh(view, index.by_item, items, weights)[of_item]
    features = {}
    for column, (name, weight) in enumerate(weights.items()):
        features[f"pair {name} activity"] = np.log(activity[:, column] + 0.1)
        features[f"user {name} activity"] = np.log(user[:, column] + 0.1)
        features[f"pair {name} regularity"] = activity[:, column] / (user[:, column] + 0.5)
        features[f"item {name} activity"] = np.log(item[:, column] / (weight.sum() + 1) + 0.01)
    weekend = _has_rhythm(view) and is_weekend(view.day * DAY)
    features["weekend"] = np.full(len(pairs), float(weekend))
    return features


def _has_rhythm(view: AsOfView) -> bool:
    return len(view.index.days_before(view.day)) >= _DAYS_FOR_RHYTHM


def _weigh(
    view: AsOfView,
    line: Timeline,
    owners: Ints,
    weights: dict[str, Floats],
    once_a_day: bool = False,
) -> Floats:
    """Owners by weightings: the sum of the weights of the days on which their pairs were active."""
    table = np.column_stack(list(weights.values()))
    columns = (line.starts, line.user, line.hour, line.opens_day)
    return _sum_day_weights(*columns, owners, view.crawlers, view.day, table, once_a_day)


@kernel
def _sum_day_weights(
    starts: Ints,
    user: Ints,
    hour: Ints,
    opens_day: Bools,
    owners: Ints,
    ignored: Bools,
    day: int,
    weights: Floats,
    once_a_day: bool,
) -> Floats:
    sums = np.zeros((len(owners), weights.shape[1]))
    counted_for = np.full(len(weights), -1)
    for n, owner in enumerate(owners):
        for row in range(starts[owner], starts[owner + 1]):
            age = day - 1 - hour[row] // HOURS
            if not opens_day[row] or age < 0 or age >= len(weights) or ignored[user[row]]:
                continue
            if once_a_day and counted_for[age] == n:
                continue
            counted_for[age] = n
            for column in range(weights.shape[1]):
                sums[n, column] += weights[age, column]
    return sums


@kernel
def _outranked_by(starts: Ints, values: Floats) -> Floats:
    """How many values of the same group are larger."""
    larger = np.zeros(len(values))
    for group in range(len(starts) - 1):
        first, end = starts[group], starts[group + 1]
        if end - first > 1:
            own = values[first:end]
            larger[first:end] = len(own) - np.searchsorted(np.sort(own), own, "right")
    return larger
