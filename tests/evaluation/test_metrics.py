import ir_measures
import numpy as np
import pytest
from scipy.sparse import csr_array

from graphrec.evaluation import metrics

TREC_NAMES = {
    "recall": "R@8",
    "precision": "P@8",
    "ndcg": "nDCG@8",
    "mrr": "RR",
    "hit_rate": "Success@8",
}


def test_each_metric_equals_that_of_ir_measures():
    random = np.random.default_rng(0)
    truth = random.random((80, 30)) < random.random((80, 1)) ** 2
    truth[:, -1] = True  # a padded cell of the next list must not hit this one
    lists = np.array([random.permutation(30)[:8] for _ in truth])
    lists[::3, 5:] = -1
    qrels = {
        str(user): {str(poi): 1 for poi in np.flatnonzero(row)} for user, row in enumerate(truth)
    }
    run = {
        str(user): {str(poi): -float(rank) for rank, poi in enumerate(row) if poi >= 0}
        for user, row in enumerate(lists)
    }
    ours = metrics.accuracy(lists, csr_array(truth))
    assert tuple(TREC_NAMES) == metrics.METRICS
    for name, measure in TREC_NAMES.items():
        results = ir_measures.iter_calc([ir_measures.parse_measure(measure)], qrels, run)
        expected = {int(result.query_id): result.value for result in results}
        assert dict(enumerate(ours[name])) == pytest.approx(expected)


def test_the_interval_is_that_of_the_mean_over_users_however_many_cases_each_has():
    values = np.random.default_rng(0).normal(size=(400, 1))
    [estimate] = metrics.bootstrap(values, np.arange(400))
    [repeated] = metrics.bootstrap(np.repeat(values, 5, axis=0), np.repeat(np.arange(400), 5))
    assert estimate.value == pytest.approx(values.mean())
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)
    assert repeated == pytest.approx(estimate)


def test_coverage_and_novelty_ignore_padding():
    lists = np.array([[0, 1], [1, -1]])
    assert metrics.coverage(lists, 4) == 0.5
    assert metrics.novelty(lists, np.array([7, 1, 0, 0]), 7) == pytest.approx((0 + 2 + 2) / 3)


def test_the_variety_of_lists():
    lists = np.array([[0, 1, 2], [0, 1, 3], [0, 4, -1]])
    assert metrics.overlap(lists) == pytest.approx((2 + 1 + 1) / 3)
    assert metrics.top_share(lists) == 1
    assert metrics.spread(lists, np.array([0, 0, 1, 0, 2])) == pytest.approx((2 + 1 + 2) / 3)
