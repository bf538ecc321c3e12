"""How many pairs to list."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from graphrec.forecast.examples import Lessons
from graphrec.kernels.arrays import Floats

_STEPS_PER_DOUBLING = 8


def best_count(scores: Floats, lessons: Lessons) -> int:
    """The length of a day's list that had the best F1 on the validation days.

    A few hits decide where the raw curve peaks, so it is smoothed over about a doubling each way.
    """
    validation = lessons.validation
    days = np.unique(validation.day)
    longest = max(validation.weight[validation.listable].sum() / len(days), 1)
    counts = 2 ** np.arange(0, np.log2(longest) + 1e-9, 1 / _STEPS_PER_DOUBLING)
    hits = np.zeros(len(counts))
    for day in days:
        rows = np.flatnonzero((validation.day == day) & validation.listable)
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        listed = np.append(0, np.cumsum(validation.weight[rows]))
        hits += np.interp(counts, listed, np.append(0, np.cumsum(validation.bought[rows])))
    f1 = 2 * hits / (counts * len(days) + lessons.answers)
    smooth = gaussian_filter1d(f1, 0.75 * _STEPS_PER_DOUBLING, mode="nearest")
    return round(float(counts[smooth.argmax()]))
