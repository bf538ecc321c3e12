import numpy as np
import pandas as pd
import pytest

from benchmarks.forecast_pandas import pandas_features
from graphrec.data.building import build_snapshot
from graphrec.forecast import PRESETS, features
from graphrec.forecast.features import PairFeatures, feature_blocks
from graphrec.forecast.index import AsOfView, EventIndex
from graphrec.forecast.latent import _descend, fit_factors
from graphrec.forecast.log import EventLog, date_text
from graphrec.forecast.metapaths import like_minded
from graphrec.forecast.settings import settings_of
from graphrec.forecast.windows import window_features
from graphrec.inputs import read_tables
from tests.forecast.shop import FIRST_DAY, index_of, items_of, random_events
from tests.models.twins import pathsim

DAY = FIRST_DAY + 25
CUT = DAY * 24
DEFAULT = PRESETS["default"]


def named_pairs(index, pairs):
    log = index.log
    user, item = index.pair_user[pairs], index.pair_item[pairs]
    return pd.DataFrame({"user": log.users.values[user], "item": log.items.values[item]})


def table(index, settings=DEFAULT, day=DAY):
    """Every feature by user and item. A channel of the planes has a column for each window."""
    view = AsOfView(index, day, settings)
    found = PairFeatures.join(list(feature_blocks(view, view.candidates)))
    split = found.planes.shape[1]
    names = [f"{name} {hours}" for name in found.channels[:split] for hours in settings.windows]
    named = pd.MultiIndex.from_frame(named_pairs(index, view.candidates))
    return pd.DataFrame(found.flat(), named, [*names, *found.channels[split:]])


def rows(*events):
    columns = ["user", "item", "behavior", "hour", "count", "geohash"]
    return pd.DataFrame(events, columns=columns[: len(events[0])])


def visits_index(checkins, pois=None, friends=None):
    frames = (None if table is None else pd.DataFrame(table) for table in (checkins, pois, friends))
    tables = read_tables(*frames)
    return EventIndex(
        EventLog.of_visits(build_snapshot(tables.checkins, tables.pois, tables.friends))
    )


@pytest.mark.parametrize("preset", PRESETS)
def test_events_on_or_after_the_day_change_no_feature(preset):
    events = random_events(0)
    past = events[events["hour"] < CUT]
    futures = [
        events[events["hour"] >= CUT],
        random_events(1, first_day=DAY),
        random_events(2, first_day=DAY, prefix="0"),  # new ids, which sort before the old
        past.assign(hour=CUT),
        past.assign(hour=CUT, behavior="view", count=10**6),  # would make everyone a crawler
    ]
    expected = table(index_of(past), PRESETS[preset])
    assert len(expected) > 1000
    for future in futures:
        found = table(index_of(pd.concat([past, future])), PRESETS[preset])
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
    last_hour = pd.concat([past, past[:1].assign(hour=CUT - 1)])
    assert not table(index_of(last_hour), PRESETS[preset]).equals(expected)


def test_features_ignore_the_order_of_rows_and_the_size_of_blocks(monkeypatch):
    events = random_events(3)
    expected = table(index_of(events))
    monkeypatch.setattr(features, "BLOCK", 97)
    found = table(index_of(events.sample(frac=1, random_state=0)))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_window_features_equal_a_plain_groupby():
    events = random_events(4, users=12, items=15)
    view = AsOfView(index_of(events), DAY, DEFAULT)
    found = window_features(view, view.candidates)
    pairs = named_pairs(view.index, view.candidates)
    expected = pandas_features(events, pairs, DAY, DEFAULT.windows)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-6, err_msg=name)


def test_a_crawler_is_no_candidate_and_counts_for_no_item():
    events = random_events(5)
    crawl = events[:200].assign(user="crawler", behavior="view", count=50)
    with_crawler = pd.concat([events, crawl])
    pd.testing.assert_frame_equal(table(index_of(with_crawler)), table(index_of(events)))
    buyer = pd.concat([with_crawler, crawl[:40].assign(behavior="buy", count=1)])
    assert "crawler" in table(index_of(buyer)).index


def test_peers_are_those_of_pathsim():
    view = AsOfView(index_of(random_events(6, size=300, users=15)), DAY, DEFAULT)
    expected = pathsim(view.pair_matrix @ view.pair_matrix.T).toarray()
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(like_minded(view).toarray(), expected, rtol=1e-6)


def test_path_channels_count_the_last_hop_inside_each_window():
    events = rows(
        ("ann", "i1", "view", CUT - 100),
        ("ann", "i5", "cart", CUT - 2),  # i1 and i5 share a category
        ("ann", "i2", "cart", CUT - 2),
        ("bob", "i1", "view", CUT - 10),
    )
    found = np.expm1(table(index_of(events)).loc["ann", "i1"].filter(like="U-"))
    assert found["U-P-C-P: cart 3"] == pytest.approx(1)
    assert found["U-P-U-P 8"] == 0
    assert found["U-P-U-P 24"] == pytest.approx(2 * 1 / (3 + 1))


def test_recency_and_ranks():
    events = rows(
        ("ann", "i1", "cart", CUT - 30),
        ("ann", "i5", "buy", CUT - 9),
        ("ann", "i2", "view", CUT - 1),
    )
    found = table(index_of(events)).loc["ann"].loc[["i1", "i5", "i2"]]
    np.testing.assert_allclose(np.expm1(found["hours since action"]), [30, 9, 1], rtol=1e-5)
    np.testing.assert_allclose(np.expm1(found["rank by recency in user"]), [2, 1, 0], rtol=1e-5)
    np.testing.assert_allclose(np.expm1(found["rank by recency in shelf"]), [1, 0, 0], rtol=1e-5)
    assert found["cart since goal"].tolist() == [1, 0, 0]
    assert found["goal since action in shelf"].tolist() == [1, 1, 0]


def test_geohashes_give_the_shared_prefix_and_may_be_missing():
    events = rows(
        ("ann", "i1", "view", CUT - 9, 1, "95jnuqm"),
        ("ann", "i1", "view", CUT - 8, 1, "95jnuqm"),
        ("ann", "i3", "view", CUT - 5, 1, "95xxxxx"),
        ("ann", "i3", "view", CUT - 1, 1, ""),
        ("bob", "i1", "view", CUT - 1, 1, ""),
    )
    assert items_of(events)["geohash"].tolist() == ["95jnuqq", ""]
    found = table(index_of(events))[["location known", "near last position", "near usual position"]]
    assert found.loc["ann", "i1"].tolist() == [1, 2, 6]
    assert found.loc["ann", "i3"].tolist() == found.loc["bob", "i1"].tolist() == [0, 0, 0]


def test_check_ins_give_distances():
    yesterday = date_text(DAY - 1)
    checkins = {
        "user": ["ann", "ann", "ann", "bob"],
        "poi": ["far", "nowhere", "here", "far"],
        "time": [f"{yesterday} {hour}:00" for hour in (10, 11, 12, 22)],
    }
    pois = {"poi": ["here", "far"], "lat": [40.7, 40.79], "lon": [-74.0, -74.0]}
    found = table(visits_index(checkins, pois)).loc["ann"]
    km = 100 / np.exp(found["near last position"]) - 0.1
    assert km[["here", "far"]].tolist() == pytest.approx([0, 10], abs=0.05)
    assert found["location known"].to_dict() == {"far": 1, "here": 1, "nowhere": 0}


@pytest.mark.parametrize(("opted_out", "expected"), [([], 3), (["bob"], 0)])
def test_friends_count_only_in_a_crowd_of_the_willing(opted_out, expected):
    went = [("ann", "bar"), ("bob", "bar"), ("cy", "bar"), ("di", "bar"), ("ann", "gym")]
    checkins = pd.DataFrame([*went, *[("bob", "gym")] * 5], columns=["user", "poi"])
    checkins["time"] = pd.Timestamp(f"{date_text(DAY - 1)} 22:00")
    friends = {"user": ["ann"] * 3, "friend": ["bob", "cy", "di"]}
    log = EventLog.of_visits(build_snapshot(checkins, None, friends, opted_out=opted_out))
    found = np.expm1(table(EventIndex(log)).loc["ann", "U-U-P 3"])
    assert found.round().to_dict() == {"bar": expected, "gym": 0}


def test_the_paper_preset_has_only_the_papers_channels():
    channels = table(index_of(random_events(0)), PRESETS["paper"]).columns
    assert {name.split(":")[0] for name in channels} == {
        *("pair count", "pair days", "share of user", "share of item"),
        *(f"{owner} {it}" for owner in ("user", "item") for it in ("count", "distinct", "mean")),
        *("latent interest", "latent user norm", "latent item norm"),
    }


def test_events_that_have_not_happened_are_no_history(monkeypatch):
    monkeypatch.setattr("time.time", lambda: (CUT + 2) * 3600)
    events = random_events(0, size=3).assign(hour=[CUT + 23, CUT + 24, 47_117 * 24])
    assert index_of(events).days_before().tolist() == [DAY]


@pytest.mark.parametrize(("lat", "lon"), [(35.7, 139.7), (34.0, -118.2)])
def test_a_bare_date_stays_on_its_day_in_any_zone(lat, lon):
    checkins = {"user": ["ann"], "poi": ["p"], "time": [date_text(DAY)]}
    index = visits_index(checkins, {"poi": ["p"], "lat": [lat], "lon": [lon]})
    assert index.events.hour.tolist() == [CUT + 23]


def test_stray_dates_are_not_days_of_the_data():
    events = random_events(7, size=6000, days=10)
    strays = events[:2].assign(hour=[0, 25_000 * 24])
    days = index_of(pd.concat([events, strays])).days_before()
    assert days.tolist() == list(range(FIRST_DAY, FIRST_DAY + 10))


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_latent_factors_find_planted_tastes(penalty):
    events = random_events(8, size=12_000, users=100, items=100)
    events = events[
        events["user"].str[-1].astype(int) % 2 == events["item"].str[-1].astype(int) % 2
    ]
    index = index_of(events)
    factors = fit_factors(AsOfView(index, DAY, settings_of(latent_penalty=penalty)))
    users, items = (
        np.array([int(name[-1]) % 2 for name in ids.values])
        for ids in (index.log.users, index.log.items)
    )
    interest, alike = factors.users @ factors.items.T, users[:, None] == items
    assert interest[alike].mean() > interest[~alike].mean() + 0.3


@pytest.mark.parametrize(("l1", "expected"), [(True, [0.8, 0]), (False, [0.81, 0.0405])])
def test_l1_cuts_small_factors_to_zero_where_l2_scales_them(l1, expected):
    users, items = np.array([[1, 0.05]], np.float32), np.zeros((2, 2), np.float32)
    zero = np.zeros(1, np.int32)
    _descend(zero, zero, np.ones(1, np.int64), users, items, 1.0, l1)
    np.testing.assert_allclose(users[0], expected, rtol=1e-6)
