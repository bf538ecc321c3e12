import numpy as np
import pytest
from scipy import sparse

from graphrec.errors import ModelError
from graphrec.models.svdpp import SVDppSettings, fit_svdpp, fit_with_users
from graphrec.models.svdpp_epoch import Cells, Parameters, run_epoch, with_zeros
from tests.models import twins

SHAPES = [(12,), (20,), (12, 3), (20, 3), (20, 3)]


def small_matrix():
    matrix = sparse.random_array((12, 20), density=0.25, format="lil", dtype=np.float32, rng=0)
    matrix[4] = 0
    return matrix.tocsr()


def random_parameters(dtype):
    random = np.random.default_rng(0)
    return Parameters(*(random.normal(0, 0.3, shape).astype(dtype) for shape in SHAPES))


@pytest.mark.parametrize("zeros", [0, 2])
def test_an_epoch_equals_the_twin_that_updates_every_y_at_every_cell(zeros):
    matrix, order = small_matrix(), np.random.default_rng(0).permutation(12)
    fast, slow = random_parameters(np.float32), random_parameters(float)
    cells = Cells(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    run_epoch(order, cells, fast, 0.4, 0.05, 0.1, zeros, 7)
    for user in order:
        row = matrix[[user]]
        lessons = with_zeros(row.indices, row.data, zeros, 7 + user, np.zeros(20, bool))
        for poi, value in zip(*lessons, strict=True):
            twins.svdpp_step(slow, 0.4, user, row.indices, poi, value, 0.05, 0.1)
    for ours, expected in zip(fast, slow, strict=True):
        assert ours == pytest.approx(expected, abs=1e-5)


def test_the_twins_step_follows_the_finite_differences_of_the_loss():
    own, before, after = np.array([2, 5, 9]), random_parameters(float), random_parameters(float)
    twins.svdpp_step(after, 0.4, 1, own, 5, 1.0, rate=1, penalty=0.1)
    for name in Parameters._fields:

        def loss(part, name=name):
            at = before._replace(**{name: part})
            used = at.user_bias[1], at.bias[5], at.p[1], at.q[5], at.y[own]
            size = sum(np.sum(np.square(values)) for values in used)
            return (twins.svdpp_error(at, 0.4, 1, own, 5, 1.0) ** 2 + 0.1 * size) / 2

        step = getattr(before, name) - getattr(after, name)
        assert step == pytest.approx(
            twins.finite_differences(loss, getattr(before, name)), abs=1e-7
        )


def test_zeros_are_drawn_evenly_from_the_empty_cells():
    own, ones = np.array([0, 7], np.int32), np.ones(2, np.float32)
    drawn = [with_zeros(own, ones, 5, seed, np.zeros(10, bool)) for seed in range(2000)]
    pois, values = (np.concatenate(part) for part in zip(*drawn, strict=True))
    assert np.array_equal(np.isin(pois, own), values == 1)
    assert np.bincount(pois) == pytest.approx(2000, rel=0.08)


@pytest.mark.parametrize("zeros", [0, 2, 30])
def test_a_folded_in_user_is_at_the_minimum_of_the_expected_loss(zeros):
    matrix = small_matrix()
    model = fit_svdpp(matrix, SVDppSettings(factors=3, zeros=zeros, rate=0.05))
    row = matrix[[0]]
    weight = np.full(20, zeros * row.nnz / 20)
    weight[row.indices] = 1
    prior = np.append(model.y[row.indices].sum(axis=0) / np.sqrt(row.nnz), 0)

    def loss(user):
        errors = row.toarray()[0] - model.mean - model.bias - user[-1] - model.q @ user[:-1]
        return weight @ errors**2 + model.penalty * weight.sum() * np.sum((user - prior) ** 2)

    users = model.fold_in(matrix)
    assert twins.finite_differences(loss, users[0].astype(float)) == pytest.approx(0, abs=1e-3)
    assert users[0].tolist() == model.fold_in(row)[0].tolist()
    assert not users[4].any()


def test_it_finds_the_hidden_place_of_a_planted_taste():
    users, pois = np.arange(60), np.arange(20)
    likes = users[:, None] % 2 == pois % 2
    likes[users, users % 20] = False
    matrix = sparse.csr_array(likes.astype(np.float32))
    model = fit_svdpp(matrix, SVDppSettings(factors=2, zeros=1, rate=0.03))
    scores = model.predict(model.fold_in(matrix), np.repeat(users, 20), np.tile(pois, 60))
    assert np.array_equal(np.where(likes, -9, scores.reshape(60, 20)).argmax(axis=1), users % 20)


def test_the_seed_decides_the_result():
    fits = [fit_svdpp(small_matrix(), SVDppSettings(zeros=2, seed=seed)).q for seed in (1, 1, 2)]
    assert np.array_equal(fits[0], fits[1]) and not np.array_equal(fits[0], fits[2])


def test_huge_values_slow_the_step_instead_of_overflowing():
    matrix = small_matrix() * 1e5
    model, users = fit_with_users(matrix, SVDppSettings(rate=0.5))
    errors = model.predict(users, *matrix.nonzero()) - matrix.data
    assert np.std(errors) < np.std(matrix.data)


def test_an_empty_matrix_predicts_zero_and_nan_is_an_error():
    empty = sparse.csr_array((3, 4))
    model = fit_svdpp(empty, SVDppSettings(zeros=2))
    assert not model.predict(model.fold_in(empty), np.arange(3), np.arange(3)).any()
    with pytest.raises(ModelError, match="NaN"):
        fit_svdpp(small_matrix() * np.nan, SVDppSettings())
