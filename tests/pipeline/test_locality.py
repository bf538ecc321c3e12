"""A list stays where its user is, or asks from."""

import numpy as np
import pandas as pd
import pytest

from graphrec.training.fit import fit
from tests.pipeline.cities import QUICK, snapshot_of

HERE, OVERSEAS = (47.05, 2.45), (-12.95, -47.55)


@pytest.fixture(scope="module", params=["path-fm", "latent-fm"])
def two_cities(request, city):
    """The same city twice, and a traveller who has just landed in the second."""
    checkins, pois, _ = city
    far = checkins.assign(user="far-" + checkins["user"], poi="far-" + checkins["poi"])
    far_pois = pois.assign(poi="far-" + pois["poi"], lat=pois["lat"] - 60, lon=pois["lon"] - 50)
    trip = far.tail(1).assign(user="user-0007", time=pd.Timestamp("2024-06-03 10:00"))
    snapshot = snapshot_of(pd.concat([checkins, far, trip]), pd.concat([pois, far_pois]))
    return fit(snapshot, model=request.param, **QUICK)


def is_far(table, column="poi"):
    return table[column].str.startswith("far-")


def test_everyones_list_stays_in_their_city(two_cities):
    table = two_cities.recommend(all=True, k=50)
    assert set(table.groupby("user").size()) == {50}
    assert is_far(table).equals(is_far(table, "user"))
    alone = two_cities.recommend("far-user-0003", 50)
    assert alone["score"].tolist() == table["score"][table["user"] == "far-user-0003"].tolist()


@pytest.mark.parametrize("options", [{}, {"raw": True}, {"revisits": True}])
def test_a_position_decides_the_city(two_cities, options):
    users = ["user-0003", "far-user-0003", "stranger"]
    assert not is_far(two_cities.recommend(users, 30, near=HERE, **options)).any()
    assert is_far(two_cities.recommend(users, 30, near=OVERSEAS, **options)).sum() == 90


def test_here_and_now_follows_the_last_check_in(two_cities):
    assert is_far(two_cities.recommend("user-0007", at="2024-06-03 12:00")).all()


@pytest.mark.parametrize("two_cities", ["path-fm"], indirect=True)
def test_an_audience_holds_only_people_who_have_been_in_the_city(two_cities):
    table = two_cities.audience("far-place-0003", 1000)
    assert is_far(table, "user").sum() > 50
    assert table["user"][~is_far(table, "user")].tolist() == ["user-0007"]


def test_places_that_a_request_names_may_be_anywhere(two_cities):
    wanted = two_cities.recommend("far-user-0003", 3)["poi"]
    assert set(two_cities.recommend("user-0003", only=wanted)["poi"]) == set(wanted)


def test_where_everyone_travels_far_the_lists_do_too():
    random = np.random.default_rng(0)
    hotels = pd.DataFrame({"poi": [*map(str, range(40))], "lat": np.linspace(36, 60, 40), "lon": 8})
    stays = pd.DataFrame(random.integers(40, size=(400, 2)), columns=["user", "poi"]).astype(str)
    table = fit(snapshot_of(stays, hotels), **QUICK).recommend(all=True)
    assert set(table.groupby("user").size()) == {10}
