from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graphrec.data.building import build_snapshot
from graphrec.data.ids import UNKNOWN
from graphrec.models.svdpp import SVDppSettings
from graphrec.models.svrg import FMSettings
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.training.latent_fm import PATHS, LatentSettings, fit_latent

SMALL = LatentSettings(
    svdpp=SVDppSettings(factors=4, zeros=3, rate=0.03, epochs=10),
    fm=FMSettings(rank=4, lambda_w=0.001, lambda_v=0.01, step=0.2),
    negatives=5,
)
USERS, POIS, TRIBES = 150, 60, 3


@pytest.fixture(scope="module")
def world():
    """A user's visits and friends stay within one of three tribes."""
    random = np.random.default_rng(0)
    user = np.repeat(np.arange(USERS), 10)
    poi = random.integers(POIS // TRIBES, size=len(user)) * TRIBES + user % TRIBES
    time = np.datetime64("2024-01-01T00") + random.integers(2000, size=len(user))
    users, pois = (np.array([f"{row:03}" for row in range(count)]) for count in (USERS, POIS))
    places = {
        "poi": pois,
        "lat": 40 + random.random(POIS) / 100,
        "lon": 10 + random.random(POIS) / 100,
        "categories": [(f"kind {row % 5}",) for row in range(POIS)],
    }
    checkins = {"user": users[user], "poi": pois[poi], "time": time}
    first = np.repeat(np.arange(USERS), 5)
    second = (first + TRIBES * np.tile(np.arange(1, 6), USERS)) % USERS
    friends = {"user": users[first], "friend": users[second]}
    return build_snapshot(checkins, places, friends)


@pytest.fixture(scope="module")
def latent(world):
    return fit_latent(Network(world), settings=SMALL)[0]


def best(latent, query, size=5):
    found = latent.retrieve(query, AllowedItems(np.ones(len(query.world.pois), bool)), size)
    return found.holding(latent.score({}, query, found).scores)


def test_it_lists_new_places_of_the_users_tribe(world, latent):
    found = best(latent, Query.everyone(world), size=3)
    seen = set(zip(world.visits.user.tolist(), world.visits.poi.tolist(), strict=True))
    assert [matrix.spec.label for matrix in latent.matrices] == list(PATHS)
    assert np.mean(found.owners % TRIBES == found.columns % TRIBES) > 0.95
    assert not seen & set(zip(found.owners.tolist(), found.columns.tolist(), strict=True))


def test_the_inner_product_is_the_fms_score_and_shares_add_up_to_it(world, latent):
    query = Query.everyone(world)
    found = best(latent, query)
    shares = latent.shares(query, found)
    assert shares.shape == (len(found.columns), len(PATHS))
    assert latent.fm.bias + shares.sum(axis=1) == pytest.approx(found.values, abs=1e-4)
    importance = dict(zip(PATHS, latent.importance(query, found), strict=True))
    assert sum(importance.values()) == pytest.approx(1)


def test_a_stored_vector_equals_a_live_one_and_gives_way_to_a_new_history(world, latent):
    everyone = Query.everyone(world)
    forgetful = replace(latent, known=latent.known[:0], known_marks=latent.known_marks[:0])
    alone = forgetful.user_vectors(everyone.take(np.array([7])))
    assert alone[0].tolist() == latent.known[7].tolist()

    moved = replace(everyone, visits=replace(world.visits, poi=(world.visits.poi + 1) % POIS))
    lonely = replace(everyone, friends=everyone.friends.take(np.full(USERS, UNKNOWN)))
    for query in (moved, lonely):
        assert np.array_equal(latent.user_vectors(query), forgetful.user_vectors(query))
        assert not np.array_equal(latent.user_vectors(query), latent.known)


def test_an_anonymous_history_gets_its_tribes_places(world, latent):
    nobody = np.full(USERS, UNKNOWN, np.int32)
    everyone = Query.everyone(world)
    found = best(latent, replace(everyone, own=nobody, friends=everyone.friends.take(nobody)), 3)
    assert np.mean(found.owners % TRIBES == found.columns % TRIBES) > 0.9


def test_the_pool_decides_what_may_be_listed(world, latent):
    query, rows = Query.everyone(world).take(np.array([0])), np.arange(POIS)
    been = np.isin(rows, query.visits.poi)
    new, again = rows % 2 == 0, rows < 30
    for allowed, expected in (
        (AllowedItems(new), new & ~been),
        (AllowedItems(new, again), np.where(been, again, new)),
    ):
        assert sorted(latent.retrieve(query, allowed, POIS).columns) == list(
            np.flatnonzero(expected)
        )


def test_the_thread_count_changes_nothing(world, latent, monkeypatch):
    monkeypatch.setenv("GRAPHREC_THREADS", "5")
    again = fit_latent(Network(world), settings=SMALL)[0]
    assert np.array_equal(again.known, latent.known)
    assert np.array_equal(again.poi_vectors, latent.poi_vectors)


@pytest.mark.parametrize("pairs", [["a1"], ["a1", "a2"], ["a1", "b1"], ["a1", "a2", "b2", "c3"]])
def test_tiny_graphs_give_finite_scores_from_the_paths_they_have(pairs):
    world = build_snapshot(pd.DataFrame(map(tuple, pairs), columns=["user", "poi"]))
    latent = fit_latent(Network(world), settings=SMALL)[0]
    found = best(latent, Query.everyone(world))
    assert [matrix.spec.label for matrix in latent.matrices] == ["own visits", "user PathSim"]
    assert len(found.columns) == len(world.users) * len(world.pois) - len(pairs)
    assert np.isfinite(found.values).all()
