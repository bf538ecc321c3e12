import numpy as np
import pandas as pd
import pytest

from benchmarks import generated
from graphrec.demo import generate_city
from graphrec.errors import InputError
from graphrec.inputs import read_tables


@pytest.fixture(scope="module")
def city():
    return generate_city()


def test_a_seed_gives_one_city():
    first, again, other = (generate_city(seed, users=30, days=10) for seed in (1, 1, 2))
    for frame, same in zip(first, again, strict=True):
        pd.testing.assert_frame_equal(frame, same)
    assert not first.checkins.equals(other.checkins)


def test_it_reads_without_loss(city):
    tables = read_tables(*city)
    assert tables.checkins["count"].sum() == len(city.checkins)
    assert len(tables.friends) == len(city.friends)
    assert tables.pois["name"].nunique() == len(city.pois)


def test_places_have_their_hours(city):
    visits = city.checkins.merge(city.pois)
    hours = visits["time"].dt.hour.groupby(visits["category"]).median()
    assert hours["Food > Bakery"] < 11 < 18 < hours["Nightlife > Bar > Pub"]


def test_friends_share_more_places_than_strangers(city):
    visited = pd.crosstab(city.checkins["user"], city.checkins["poi"]).clip(upper=1)
    shared = visited @ visited.T
    among_friends = shared.stack().reindex(pd.MultiIndex.from_frame(city.friends)).mean()
    assert among_friends > 1.5 * shared.to_numpy().mean()


def test_a_home_is_visited_by_its_owner_and_their_friends(city):
    homes = city.pois[city.pois["category"].str.contains("Home")]
    links = {frozenset(pair) for pair in city.friends.to_numpy()}
    guest_lists = city.checkins.merge(homes).groupby("poi")["user"].agg(set)
    assert len(guest_lists) > 5
    for guests in guest_lists:
        assert any(
            all(guest == owner or {guest, owner} in links for guest in guests)
            for owner in city.checkins["user"].unique()
        )


def test_sizes_have_limits():
    assert len(generate_city(users=1, places=1, days=1).pois) == 1
    with pytest.raises(InputError, match="5,000 users"):
        generate_city(users=10**7)


def test_the_benchmark_data_is_skewed():
    checkins, pois, _ = generated.generate(200_000, seed=3)
    assert len(checkins) == 200_000
    assert checkins["user"].value_counts().max() == 50_000
    fans = checkins.loc[checkins["poi"] == generated.HUB_POI, "user"].nunique()
    assert fans / checkins["user"].nunique() == pytest.approx(1 / 3, abs=0.02)
    assert np.mean(pois["category"] == generated.BIG_CATEGORY) == 0.5


def test_the_benchmark_files_load(tmp_path):
    generated.write(tmp_path, 2_000)
    files = (tmp_path / name for name in ("train.csv.gz", "pois.csv", "friends.csv"))
    assert read_tables(*files).checkins["count"].sum() == 2_000
