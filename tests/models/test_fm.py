import numpy as np
import pytest

from graphrec.models.fm import FM
from tests.models.twins import fm_score

GROUPS = np.array([0, 2, 0, 1, 1, 2, 2])


def random_fm(rank):
    random = np.random.default_rng(rank)
    w, v = random.normal(size=7), random.normal(size=(7, rank))
    return FM(0.5, w.astype(np.float32), v.astype(np.float32), GROUPS), random.normal(size=(40, 7))


@pytest.mark.parametrize("rank", [0, 1, 3, 8])
def test_the_score_is_the_sum_over_pairs_of_features(rank):
    fm, x = random_fm(rank)
    assert fm.score(x) == pytest.approx(0.5 + fm_score(x, fm.w, fm.v), abs=1e-4)


def test_a_row_scores_the_same_in_any_batch():
    fm, x = random_fm(8)
    assert fm.score(x).tolist() == [fm.score(row[None])[0] for row in x]


def test_a_share_is_the_groups_own_terms_and_half_of_its_interactions():
    fm, x = random_fm(3)
    whole = fm_score(x, fm.w, fm.v)
    for group, share in enumerate(fm.shares(x).T):
        own, rest = (fm_score(x * mask, fm.w, fm.v) for mask in (group == GROUPS, group != GROUPS))
        assert share == pytest.approx(own + (whole - own - rest) / 2, abs=1e-5)
    assert fm.bias + fm.shares(x).sum(axis=1) == pytest.approx(fm.score(x), abs=1e-4)


def test_a_group_is_kept_by_either_kind_of_weight():
    w, v = np.zeros(7), np.zeros((7, 2))
    w[2], v[5, 1] = 1, 1
    assert FM(0, w, v, GROUPS).kept.tolist() == [True, False, True]
