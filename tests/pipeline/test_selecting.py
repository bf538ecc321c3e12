"""The kernels' own sort and selection, beside NumPy's."""

import numpy as np
import pytest

from graphrec.kernels.rows import Rows, least_kept
from graphrec.kernels.sorting import ascending
from graphrec.signals.query import LONGEST_HISTORY, _distinct


@pytest.mark.parametrize("size", [0, 1, 2, 3, 64, 1001])
def test_the_sort_is_stable(size):
    keys = np.random.default_rng(size).integers(-20, 20, size)
    assert ascending(keys).tolist() == np.argsort(keys, kind="stable").tolist()


@pytest.mark.parametrize("limit", [0, 1, 17, 500, 600])
def test_the_limit_is_kept_exactly(limit):
    keys = np.random.default_rng(limit).integers(2**54, size=500)
    assert (keys >= least_kept(keys, limit)).sum() == min(limit, 500)


def test_the_best_cells_among_infinities_zeros_and_nan():
    values = np.array([-np.inf, 0.0, np.nan, -0.0, np.inf, -1e-40, 2.0])
    rows = Rows.grouped(np.zeros(7, int), np.array([0, 5, 1, 2, 9, 3, -1]), values, 1)
    assert rows.best(9).tolist() == [4, 6, 3, 1, 5, 0]
    assert rows.best(3).tolist() == [4, 6, 3]
    assert rows.best(0).tolist() == []


def test_a_long_history_keeps_its_most_recent_places():
    random = np.random.default_rng(0)
    pois, recent = random.integers(700, size=1000), random.integers(1, 4, 1000).astype(float)
    totals = np.bincount(pois, recent)
    expected = np.sort(np.argsort(-totals, kind="stable")[:LONGEST_HISTORY])
    places, sums = _distinct(np.array([0, 1000]), pois, np.ones(1000), recent)
    assert places.columns.tolist() == expected.tolist()
    assert places.values.tolist() == np.bincount(pois)[expected].tolist()
    assert sums.tolist() == totals[expected].tolist()
