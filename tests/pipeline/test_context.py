"""Here and now, and histories that the model was not trained on."""

import numpy as np
import pandas as pd
import pytest

from graphrec.data.derived import on_globe
from graphrec.errors import InputError
from graphrec.training.fit import fit
from tests.pipeline.cities import lists, snapshot_of, visits

USER, NOON = "user-0007", "2024-06-03 12:00"


def history(*rows):
    return pd.DataFrame(rows, columns=["poi", "time"])


def same(one, other):
    pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_the_context_rankers_beat_their_simple_signals(model):
    for name in ("next_new", "next_any"):
        figures = model.report.rankers[name].validation
        assert figures.recall > max(figures.simple, figures.popularity)


@pytest.mark.parametrize("who", ["everyone", "stranger"])
def test_a_position_draws_the_list_towards_it(any_model, city, who):
    pois = city.pois.set_index("poi")
    corner = pois.loc[pois["lat"].idxmax(), ["lat", "lon"]].to_numpy(float)
    users = list(any_model.users.values[:40]) if who == "everyone" else who

    def mean_km(**options):
        listed = pois.loc[any_model.recommend(users, 5, **options)["poi"]]
        points = on_globe(listed["lat"].to_numpy(), listed["lon"].to_numpy())
        return np.linalg.norm(points - on_globe(*corner[:, None]), axis=1).mean()

    assert mean_km(near=corner) < 0.8 * mean_km()


def test_the_hour_changes_the_kind_of_place(any_model):
    def nightlife(at):
        return any_model.recommend(all=True, at=at)["category"].str.startswith("Nightlife").mean()

    assert nightlife("2024-05-31 22:00") > 2 * nightlife("2024-05-31 08:30")


@pytest.mark.parametrize("at", [NOON, "2024-06-03T10:00:00Z"])
@pytest.mark.parametrize("revisits", [False, True])
def test_no_check_in_at_or_after_the_time_counts(any_model, at, revisits):
    def listed(*rows):
        return any_model.recommend(USER, history=history(*rows), at=at, revisits=revisits)

    earlier, best = ("place-0003", "2024-06-03 11:00"), listed()["poi"][0]
    same(listed(earlier, (best, NOON), ("place-0005", "2024-06-09 09:00")), listed(earlier))
    assert not listed(earlier, (best, "2024-06-03 11:59")).equals(listed(earlier))


def test_a_zoned_time_means_the_clock_at_the_place(model):
    same(model.recommend(USER, at="2024-06-03T06:00:00-04:00"), model.recommend(USER, at=NOON))


def test_a_local_time_follows_the_offset_of_visits_without_a_zone():
    stamps = pd.to_datetime(["2024-01-01T01:00Z", "2024-01-01T03:00Z"]).as_unit("s").astype("int64")
    checkins = visits("ann a b").assign(kind=3, seconds=stamps, offset=9 * 3600)
    model = fit(snapshot_of(checkins))
    assert lists(model.recommend("ann", at="2024-01-01 11:00")) == {"ann": ["b"]}


def test_a_history_adds_to_what_the_model_knows(any_model, city):
    plain, own = any_model.recommend(USER), city.checkins[city.checkins["user"] == USER]
    same(any_model.recommend(USER, history=history()), plain)
    same(any_model.recommend(USER, history=own[["poi", "time"]]), plain)
    unknown = any_model.recommend(USER, history=history(("no-such-place", NOON)))
    assert set(unknown.pop("ignored")) == {"no-such-place"}
    same(unknown, plain)
    after = any_model.recommend(USER, history=history((plain["poi"][0], NOON)))
    assert len(after) == 10
    assert plain["poi"][0] not in set(after["poi"])


def test_a_visitor_is_served_from_a_history_alone(any_model, city):
    own = city.checkins[city.checkins["user"] == USER]
    table = any_model.recommend(history=own[["poi", "time"]], k=20)
    assert set(table["source"]) == {"history"}
    assert not set(table["poi"]) & set(own["poi"])
    assert len(set(table["poi"]) & set(any_model.recommend(USER, 20)["poi"])) >= 8


def test_a_place_without_visits_is_found_by_category_and_location():
    pois = pd.DataFrame(
        {
            "poi": ["a", "b", "far", "new"],
            "lat": [50.0, 50.2, 51.0, 50.001],
            "lon": 8.0,
            "category": ["Bar", "Bar", "Café", "Café"],
        }
    )
    model = fit(snapshot_of(visits("ann a", "bo a b"), pois))
    assert lists(model.recommend("ann", 1, category="Café", near=(50, 8))) == {"ann": ["new"]}


def test_context_that_the_data_cannot_answer_is_refused():
    model = fit(snapshot_of(visits("ann a", "bo a b")))
    with pytest.raises(InputError, match="no times"):
        model.recommend("ann", at=NOON)
    with pytest.raises(InputError, match="no coordinates"):
        model.recommend("ann", near=(50, 8))
