"""Measures of ranked lists. A list is a row of POIs, padded with `UNKNOWN`."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.ids import UNKNOWN
from graphrec.kernels.arrays import Floats, Ints

METRICS = ("recall", "precision", "ndcg", "mrr", "hit_rate")
NEW_PLACES, NEXT_VISITS = "new places", "next visits"
"""The two tasks."""
EVERYONE = "all"
"""The band of activity that holds all cases."""
_RESAMPLES = 1000


class Estimate(NamedTuple):
    """A mean, and its 95% interval."""

    value: float
    low: float
    high: float


def accuracy(lists: Ints, truth: csr_array) -> dict[str, Floats]:
    """Each of `METRICS` for each list. A row of `truth` holds at least one right POI."""
    k, wanted = lists.shape[1], np.diff(truth.indptr)
    rows = np.arange(len(lists), dtype=np.int64) * truth.shape[1]
    hits = np.isin(rows[:, None] + lists, np.repeat(rows, wanted) + truth.indices)
    hits &= lists != UNKNOWN
    found = hits.sum(axis=1)
    gain = 1 / np.log2(np.arange(k) + 2)
    return {
        "recall": found / wanted,
        "precision": found / k,
        "ndcg": hits @ gain / np.cumsum(gain)[np.minimum(wanted, k) - 1],
        "mrr": (found > 0) / (hits.argmax(axis=1) + 1),
        "hit_rate": (found > 0).astype(float),
    }


def bootstrap(values: Floats, users: Ints, seed: int = 0) -> list[Estimate]:
    """Estimate the mean of each column. Users are resampled whole, since their cases are alike."""
    _, user = np.unique(users, return_inverse=True)
    sums = np.column_stack([np.bincount(user, column) for column in values.T] + [np.bincount(user)])
    random, count = np.random.default_rng(seed), len(sums)
    totals = np.array(
        [
            np.bincount(random.integers(count, size=count), minlength=count) @ sums
            for _ in range(_RESAMPLES)
        ]
    )
    low, high = np.quantile(totals[:, :-1] / totals[:, -1:], [0.025, 0.975], axis=0)
    return [Estimate(*row) for row in np.column_stack([values.mean(axis=0), low, high]).tolist()]


def coverage(lists: Ints, poi_count: int) -> float:
    """The part of all POIs that is in some list."""
    return len(np.unique(lists[lists != UNKNOWN])) / poi_count


def overlap(lists: Ints) -> float:
    """The mean number of POIs that two of the lists share."""
    counts = np.bincount(lists[lists != UNKNOWN]).astype(float)
    return float(counts @ (counts - 1) / max(len(lists) * (len(lists) - 1), 1))


def top_share(lists: Ints) -> float:
    """The part of the lists that hold the most listed POI."""
    return float(np.bincount(lists[lists != UNKNOWN]).max(initial=0) / len(lists))


def spread(lists: Ints, kinds: Ints) -> float:
    """The mean number of distinct kinds in a list. `kinds` is by POI, from 0."""
    own = np.sort(np.where(lists == UNKNOWN, -1, kinds[lists]), axis=1)
    return float(np.count_nonzero(np.diff(own, axis=1, prepend=-1)) / len(lists))


def novelty(lists: Ints, visitors: Floats, user_count: int) -> float:
    """The mean surprise of a listed POI in bits: -log₂ of the part of users who had been there."""
    listed = lists[lists != UNKNOWN]
    bits = -np.log2((visitors[listed] + 1) / (user_count + 1))
    return float(bits.sum() / max(len(listed), 1))
