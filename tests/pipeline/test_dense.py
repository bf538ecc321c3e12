import numpy as np
import pytest
from scipy.sparse import csr_array

from graphrec.kernels.dense import best_columns
from graphrec.kernels.rows import Rows


@pytest.mark.parametrize("k", [1, 10, 450, 600])
def test_it_equals_a_stable_sort_without_the_barred_columns(k):
    random = np.random.default_rng(k)
    scores = random.integers(-20, 20, (6, 500)).astype(np.float32)
    scores[0], scores[1], scores[2, ::2] = np.arange(500), 0, -np.inf
    barred = random.random(scores.shape) < 0.1
    best = best_columns(scores.copy(), Rows.of(csr_array(barred)), k)
    for found, line, skipped in zip(best, scores, barred | np.isinf(scores), strict=True):
        expected = [at for at in np.argsort(-line, kind="stable") if not skipped[at]]
        assert found.tolist() == (expected + [-1] * k)[:k]
