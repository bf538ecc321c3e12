from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from graphrec.errors import ModelError
from graphrec.models.fm import contracted, expanded
from graphrec.models.listwise import ListwiseLoss
from graphrec.models.pointwise import PointwiseLoss
from graphrec.models.svrg import FMSettings, fit_fm
from tests.models import twins

GROUPS = np.array([0, 1, 0, 1, 2, 2, 3])
USEFUL, NOISE, BY_INTERACTION, PER_LIST = range(4)


def planted_lists(count, seed=0):
    """Group 0 matters, 1 is noise that resembles it, and 2 matters only times 3, a list's trait."""
    random = np.random.default_rng(seed)
    lengths = random.integers(3, 12, count)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    x = random.normal(size=(offsets[-1], 7))
    x[:, 1] = 0.4 * x[:, 0] + 0.9 * x[:, 1]
    x[:, 6] = np.repeat(random.normal(size=count), lengths)
    liking = x[:, 0] - x[:, 2] + x[:, 4] * x[:, 6] + random.gumbel(size=len(x))
    target = liking == np.repeat(np.maximum.reduceat(liking, offsets[:-1]), lengths)
    return ListwiseLoss(x.astype(np.float32), offsets, target.astype(np.float32), GROUPS)


def uneven_lists():
    """With weighted targets, sampled rows, an empty list and lists where nothing was chosen."""
    problem, random = planted_lists(30), np.random.default_rng(1)
    rows = len(problem.x)
    return replace(
        problem,
        offsets=np.insert(problem.offsets, 3, problem.offsets[3]),
        target=(random.random(rows) * (random.random(rows) < 0.2)).astype(np.float32),
        log_weight=random.random(rows).astype(np.float32),
    )


def planted_pairs(count):
    """The target is 3, plus a product of group 0 (the user's) and group 2 (the POI's)."""
    random = np.random.default_rng(0)
    user_x, poi_x = (random.standard_normal((rows, 4), np.float32) for rows in (200, 150))
    user, poi = (random.integers(rows, size=count, dtype=np.int32) for rows in (200, 150))
    target = 3 + user_x[user, 0] * poi_x[poi, 1] + random.normal(0, 0.1, count)
    return PointwiseLoss(user_x, poi_x, user, poi, target, np.repeat(np.arange(4), 2))


def random_theta(problem, seed=0):
    return np.random.default_rng(seed).normal(0, 0.4, (4, len(problem.groups)))


@pytest.mark.parametrize(
    ("problem", "loss"),
    [(uneven_lists(), twins.lists_loss), (planted_pairs(300), twins.pairs_loss)],
)
def test_loss_and_gradient_match_the_twin_and_its_finite_differences(problem, loss):
    theta = random_theta(problem)
    anchor = problem.anchor(expanded(theta))
    expected = twins.finite_differences(lambda at: loss(problem, at[0], at[1:].T), theta)
    assert anchor.loss == pytest.approx(loss(problem, theta[0], theta[1:].T), rel=1e-5)
    assert contracted(anchor.gradient, theta) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("problem", "slack"), [(uneven_lists(), 1e-4), (planted_pairs(9500), 0.02)]
)
def test_batches_estimate_the_change_of_the_gradient(problem, slack):
    """Each batch of pairs fits its own bias, which is exact only at the anchor."""
    old, new = (expanded(random_theta(problem, seed)) for seed in (0, 1))
    anchor, batches = problem.anchor(old), problem.units[:, None]
    mean = np.mean([problem.change(new, batch, anchor) for batch in batches], axis=0)
    expected = problem.anchor(new).gradient - anchor.gradient
    assert len(batches) > 5
    assert np.linalg.norm(mean - expected) < slack * np.linalg.norm(expected)
    assert problem.change(old, batches[0], anchor) == pytest.approx(0, abs=1e-4)


def test_it_reaches_the_optimum_that_the_textbook_algorithm_does():
    problem = planted_lists(120)
    settings = FMSettings(rank=0, lambda_w=0.12, epochs=6, tolerance=0)
    to_phi, _ = twins.whitening(problem, settings.damping)
    x = np.split(problem.x @ np.linalg.inv(to_phi), problem.offsets[1:-1])
    target = np.split(problem.target, problem.offsets[1:-1])

    def gradient_of(unit, phi):
        return (softmax(x[unit] @ phi) - target[unit]) @ x[unit]

    expected = twins.svrg_plus_plus(gradient_of, len(x), GROUPS, 0.12, 0.1, first=40, epochs=6)
    fm, _ = fit_fm(problem, settings)
    assert to_phi @ fm.w == pytest.approx(expected, abs=2e-3)
    assert fm.kept.tolist() == (twins.group_norms(expected, GROUPS) > 0).tolist()
    assert 0 < fm.kept.sum() < 4


def test_with_interactions_it_ends_where_the_twins_objective_is_flat():
    problem = planted_lists(150)
    settings = FMSettings(rank=2, lambda_w=0.05, lambda_v=0.08, epochs=8, tolerance=0)
    fm, trace = fit_fm(problem, settings)
    for_w, for_v = twins.whitening(problem, settings.damping)

    def objective(theta):
        w, v = theta[0], theta[1:].T
        norms = twins.group_norms(for_w @ w, GROUPS), twins.group_norms(for_v @ v, GROUPS)
        return twins.lists_loss(problem, w, v) + 0.05 * norms[0].sum() + 0.08 * norms[1].sum()

    theta = np.vstack([fm.w, fm.v.T]).astype(float)
    assert fm.v.any()
    assert trace[-1].objective == pytest.approx(objective(theta), rel=1e-5)
    assert twins.finite_differences(objective, theta)[theta != 0] == pytest.approx(0, abs=5e-3)


def test_the_lasso_removes_noise_and_keeps_groups_that_only_interact():
    fm, _ = fit_fm(planted_lists(3000), FMSettings(lambda_w=0.05, lambda_v=0.08))
    assert np.flatnonzero(~fm.kept).tolist() == [NOISE]
    assert np.unique(GROUPS[fm.w != 0]).tolist() == [USEFUL]
    assert np.unique(GROUPS[fm.v.any(axis=1)]).tolist() == [BY_INTERACTION, PER_LIST]


def test_pairs_recover_a_planted_product():
    problem = planted_pairs(9500)
    fm, trace = fit_fm(problem, FMSettings(rank=2, lambda_w=0.05, lambda_v=0.05))
    errors = fm.score(twins.joined(problem)) - problem.target
    assert fm.kept.tolist() == [True, False, True, False]
    assert np.mean(errors**2) == pytest.approx(trace[-1].loss, rel=1e-3)
    assert trace[-1].loss < 0.02


def test_a_path_of_warm_starts_drops_groups_until_none_is_left():
    problem, fm, kept = planted_lists(1000), None, []
    for penalty in (0.001, 0.1, 0.5, 2):
        fm, _ = fit_fm(problem, FMSettings(lambda_w=penalty, lambda_v=penalty), start=fm)
        kept.append(fm.kept.sum())
    assert kept == [4, 3, 1, 0]
    assert fm.v.shape == (7, 8)


@pytest.mark.parametrize("problem", [planted_lists(300), planted_pairs(4000)])
def test_a_step_far_too_long_is_backed_off(problem):
    fm, trace = fit_fm(problem, FMSettings(step=500))
    objectives = [epoch.objective for epoch in trace]
    assert np.isfinite(fm.w).all() and np.isfinite(fm.v).all()
    assert objectives == sorted(objectives, reverse=True)
    assert objectives[-1] < 1.1 * fit_fm(problem, FMSettings()).trace[-1].objective


def test_constant_repeated_and_wild_features_do_no_harm():
    problem = planted_lists(500)
    problem.x[:, 3], problem.x[:, 5], problem.x[7, 1] = 0, problem.x[:, 4], 300
    fm, _ = fit_fm(problem, FMSettings())
    assert fm.w[0] > 0.5 and fm.w[2] < -0.5 and fm.w[3] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("problem", [planted_lists(1500), planted_pairs(9500)])
def test_the_thread_count_changes_nothing(problem, monkeypatch):
    fits = []
    for threads in ("1", "3"):
        monkeypatch.setenv("GRAPHREC_THREADS", threads)
        fits.append(fit_fm(problem, FMSettings(epochs=2)).fm)
    assert fits[0].w.tolist() == fits[1].w.tolist() and fits[0].v.tolist() == fits[1].v.tolist()


def test_nothing_to_learn_and_nan_are_errors():
    problem = planted_lists(1500)
    with pytest.raises(ModelError, match="nothing to learn"):
        fit_fm(replace(problem, target=0 * problem.target), FMSettings())
    problem.x[problem.offsets[1], 0] = np.nan
    with pytest.raises(ModelError, match="NaN"):
        fit_fm(problem, FMSettings())
