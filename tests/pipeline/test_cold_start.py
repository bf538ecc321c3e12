"""Places that nobody has visited."""

import numpy as np
import pandas as pd
import pytest

import graphrec
from graphrec.data.updating import with_places
from graphrec.pipeline import cold_start
from graphrec.pipeline.new_places import extended
from graphrec.pipeline.ranker import UNVISITED
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.signals.imputed_svd import ImputedSVD
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.training.fit import fit
from tests.pipeline.cities import QUICK, snapshot_of, visits

SCENES, PER_SCENE, BRANDS_PER_SCENE = 12, 40, 20
COLD = [f"new {scene}" for scene in range(SCENES)]


def world(cold=()):
    """Each user keeps to one scene, whose places share nothing but their visitors and brands.

    A brand has so few places that most users have never been to that of their scene's new place.
    """
    random = np.random.default_rng(0)
    user = np.repeat(np.arange(480), 6)
    poi = user % SCENES * PER_SCENE + random.integers(PER_SCENE, size=len(user))
    checkins = pd.DataFrame({"user": user, "poi": poi}).drop_duplicates().astype(str)
    old = np.arange(SCENES * PER_SCENE)
    brands = [
        *(old // (PER_SCENE // BRANDS_PER_SCENE)),
        *(BRANDS_PER_SCENE * int(it.split()[1]) for it in cold),
    ]
    pois = pd.DataFrame({"poi": [*map(str, old), *cold]})
    return checkins, pois, pd.DataFrame({"brand": [f"brand {it}" for it in brands]})


def snapshot(cold=()):
    checkins, pois, attributes = world(cold)
    return snapshot_of(checkins, pois, poi_attributes=attributes)


def is_right(users, pois):
    return np.mean([poi == f"new {int(it) % SCENES}" for it, poi in zip(users, pois, strict=True)])


@pytest.fixture(scope="module")
def model():
    return fit(snapshot(COLD), **QUICK)


def test_a_place_goes_to_those_who_like_what_its_brands_visitors_like(model, tmp_path):
    listed = model.recommend(all=True, k=1, only=COLD)
    assert is_right(listed["user"], listed["poi"]) > 0.9
    model.save(tmp_path / "model")
    assert (
        graphrec.load_model(tmp_path / "model").recommend(all=True, k=1, only=COLD).equals(listed)
    )


def test_one_that_opens_after_training_does_too():
    trained = fit(snapshot(), **QUICK).trained
    _, pois, attributes = world(COLD)
    later = with_places(trained.snapshot, snapshot_of(visits(), pois, poi_attributes=attributes))
    ranker = extended(trained.ranker, trained.snapshot, Network(later))
    ranked = ranker.rank(Query.everyone(later), AllowedItems(np.isin(later.pois.values, COLD)), 1)
    assert is_right(later.users.values, later.pois.values[ranked.lists.columns]) > 0.9


def test_they_divide_the_chance_that_the_usual_scorer_gives_them(model, monkeypatch):
    asked = {"user": "7", "k": 20, "only": [*COLD, "0", "100", "200"], "raw": True, "explain": True}
    ours = model.recommend(**asked).set_index("poi")
    monkeypatch.setattr(cold_start, "LEAST_CHANCE", 2)
    usual = model.recommend(**asked).set_index("poi")
    assert ours["score"].drop(COLD).equals(usual["score"].drop(COLD))
    assert not np.allclose(ours["score"][COLD], usual["score"][COLD])
    assert np.exp(ours["score"][COLD]).sum() == pytest.approx(np.exp(usual["score"][COLD]).sum())
    for row in ours.itertuples():
        assert sum(row.shares.values()) == pytest.approx(row.score, abs=1e-3)
    assert UNVISITED in set(model.weights()["ranker"])


def test_factors_come_only_from_places_with_a_crowd():
    checkins = visits(*(f"u{at} a b" for at in range(30)), "u1 rare", "u2 rare")
    pois = pd.DataFrame({"poi": ["a", "b", "like a", "like rare", "rare"]})
    brands = pd.DataFrame({"brand": list("xyxzz")})
    signal = ImputedSVD.fit(Network(snapshot_of(checkins, pois, poi_attributes=brands)), "traits")
    assert signal.vectors.any(axis=1).tolist() == [True, True, True, False, False]
