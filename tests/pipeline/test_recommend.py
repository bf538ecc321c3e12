"""What every model owes its callers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import graphrec
from graphrec.data.derived import on_globe
from graphrec.errors import InputError, ModelError, NotFoundError
from graphrec.training.fit import fit
from tests.pipeline.cities import lists, snapshot_of, visits

USER = "user-0007"
KINDS = ["path-fm", "latent-fm"]


def open_to(city, user):
    checkins, pois, _ = city
    been = checkins["poi"][checkins["user"] == user]
    visitors = checkins.groupby("poi")["user"].agg(["nunique", "size"])
    homelike = visitors.query("nunique <= 2 and size >= 5 * nunique").index
    return pois[
        ~pois["poi"].isin([*been, *homelike]) & ~pois["category"].str.contains("Home|Clinic")
    ]


def test_everyone_gets_k_new_places_in_order(any_model, city):
    table = any_model.recommend(all=True, k=7)
    assert list(table)[:4] == ["user", "rank", "poi", "score"]
    assert list(lists(table)) == list(any_model.users.values)
    assert (table.groupby("user")["rank"].apply(list).map(lambda it: it == [*range(1, 8)])).all()
    assert table.merge(city.checkins, on=["user", "poi"]).empty
    assert table.groupby("user")["score"].is_monotonic_decreasing.all()
    named = table.merge(city.pois, on="poi", suffixes=("", "_given"))
    assert (named["name"] == named["name_given"]).all()
    assert (named["category"] == named["category_given"]).all()


def test_a_long_list_holds_every_new_place_that_is_not_sensitive(any_model, city):
    listed = any_model.recommend(USER, k=10_000)["poi"]
    assert sorted(listed) == sorted(open_to(city, USER)["poi"])


def test_a_user_gets_the_same_list_alone_and_in_a_batch(any_model):
    users = list(any_model.users.values[::9])
    alone = pd.concat([any_model.recommend(user) for user in users], ignore_index=True)
    batch = any_model.recommend(all=True)
    batch = batch[batch["user"].isin(users)].reset_index(drop=True)
    pd.testing.assert_frame_equal(alone, batch, check_exact=True)


def test_an_unknown_user_gets_popular_places_and_stops_no_batch(any_model, city):
    table = any_model.recommend([USER, "nobody", "user-0008"], k=3)
    assert table["source"].tolist() == ["history"] * 3 + ["popular"] * 3 + ["history"] * 3
    visitors = city.checkins.groupby("poi")["user"].nunique()
    assert lists(table)["nobody"] == list(
        visitors.sort_values(ascending=False, kind="stable").index[:3]
    )


def test_filters_apply_before_the_cut(any_model, city):
    places, best = open_to(city, USER), any_model.recommend(USER, 5)["poi"].tolist()
    listed = any_model.recommend(USER, 5, exclude=best)["poi"]
    assert len(listed) == 5
    assert not set(listed) & set(best)

    food = places[places["category"].str.startswith("Food > ")]
    assert sorted(any_model.recommend(USER, 500, category="food")["poi"]) == sorted(food["poi"])

    centre = places[["lat", "lon"]].iloc[0].to_numpy()
    points = on_globe(places["lat"].to_numpy(), places["lon"].to_numpy())
    close = places["poi"][np.linalg.norm(points - points[0], axis=1) <= 0.7]
    assert 1 < len(close) < 60
    assert sorted(any_model.recommend(USER, 60, near=centre, within=0.7)["poi"]) == sorted(close)


def test_only_takes_ids_or_a_file(any_model, city, tmp_path):
    worst = any_model.recommend(USER, 10_000)["poi"].tolist()[-3:]
    (file := tmp_path / "only.txt").write_text("\n".join([*worst, "no-such-place"]))
    for only in (worst, file, str(file)):
        assert sorted(any_model.recommend(USER, only=only)["poi"]) == sorted(worst)
    assert any_model.recommend(USER, only=[]).empty


def test_a_home_is_listed_only_for_those_who_have_been_there(any_model, city):
    homes = city.pois["poi"][city.pois["category"].str.contains("Home")]
    table = any_model.recommend(all=True, k=50, revisits=True, only=homes)
    assert len(table)
    assert len(table.merge(city.checkins[["user", "poi"]].drop_duplicates())) == len(table)
    assert not any_model.similar_places()[["poi", "similar"]].isin(set(homes)).any(axis=None)
    assert not set(any_model.place_vectors()[0]) & set(homes)


def test_a_saved_model_gives_the_same_lists(any_model, tmp_path):
    any_model.save(tmp_path / "model.graphrec")
    loaded = graphrec.load_model(tmp_path / "model.graphrec")
    for options in ({"explain": True}, {"at": "2024-06-01 12:00", "revisits": True}):
        pd.testing.assert_frame_equal(
            loaded.recommend(USER, **options),
            any_model.recommend(USER, **options),
            check_exact=True,
        )
    assert loaded.report == any_model.report


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"k": 0}, InputError, "from 1 to 10,000"),
        ({"k": 10_001}, InputError, "from 1 to 10,000"),
        ({"within": 1}, InputError, "Give `near`"),
        ({"near": (47, 2), "within": float("nan")}, InputError, "above 0"),
        ({"category": "Fod"}, NotFoundError, "Did you mean 'Food'"),
        ({"all": True}, InputError, "not for both"),
        ({"exclude": "place-0003,place-0005"}, NotFoundError, "each id by itself"),
        ({"only": ["nowhere"]}, NotFoundError, "knows no place"),
        ({"exclude": [1.5]}, InputError, "not an id"),
    ],
)
def test_bad_arguments_are_explained(model, options, error, message):
    with pytest.raises(error, match=message):
        model.recommend(USER, **options)


def test_no_users_give_an_empty_table(any_model):
    table = any_model.recommend([], explain=True)
    assert table.empty
    assert {"user", "rank", "poi", "score", "reason"} <= set(table)


def test_ties_go_by_id_and_ids_stay_text():
    model = fit(snapshot_of(visits("7 a", "007 a 10 9 z", "8 b")))
    assert lists(model.recommend([7, "007"])) == {"7": ["10", "9", "b", "z"], "007": ["b"]}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["ann a"], {}),
        (["ann a b c"], {}),
        (["ann a", "bo a"], {}),
        (["ann a b", "bo a"], {"bo": ["b"]}),
    ],
)
def test_the_smallest_graphs_give_sensible_lists(kind, rows, expected):
    model = fit(snapshot_of(visits(*rows)), model=kind)
    assert lists(model.recommend(all=True, explain=True)) == expected
    assert model.recommend("stranger")["poi"][0] == "a"
    assert "a" in lists(model.recommend("ann", revisits=True))["ann"]


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_graph_is_refused(kind):
    with pytest.raises(ModelError, match="no visits"):
        fit(snapshot_of(visits()), model=kind)


def test_a_user_with_friends_but_no_visits_gets_the_places_that_three_share():
    crowd = [f"user{number} hub" for number in range(300)]
    friends = pd.DataFrame({"user": "new", "friend": ["ann", "bo", "cy"]})
    checkins = visits("ann quiet own", "bo quiet", "cy quiet", *crowd)
    table = fit(snapshot_of(checkins, None, friends)).recommend("new")
    assert table["poi"].tolist() == ["quiet", "hub", "own"]
    assert set(table["source"]) == {"friends"}


def test_a_disliked_place_is_not_listed_and_leads_nowhere():
    checkins = visits("ann bad good", "bo bad worse", "cy good fine").assign(liked=True)
    checkins.loc[0, "liked"] = False
    model = fit(snapshot_of(checkins))
    assert lists(model.recommend("ann")) == {"ann": ["fine", "worse"]}
    assert "bad" not in lists(model.recommend("ann", revisits=True))["ann"]


def test_ineligible_places_and_people_who_opted_out_are_left_out():
    snapshot = snapshot_of(visits("ann a", "bo a shut open", "cy a"), opted_out=["cy"])
    places = replace(snapshot.places, eligible=snapshot.pois.values != "shut")
    model = fit(replace(snapshot, places=places))
    assert lists(model.recommend(all=True)) == {"ann": ["open"]}
    assert model.audience("open")["user"].tolist() == ["ann"]
    assert "shut" not in lists(model.recommend("bo", revisits=True))["bo"]


def test_with_visits_alone_like_places_go_by_their_shared_visitors():
    rows = ["ann a b c", "bo a b c", "cy a b c", "di a b", "ed a", "fay a d", "gus a d"]
    model = fit(snapshot_of(visits(*rows)))
    table = model.recommend(like="a", explain=True)
    assert table["poi"].tolist() == ["b", "c", "d"]
    pathsim = [(shares["the same visitors"] / 3) ** 2 for shares in table["shares"]]
    assert pathsim == pytest.approx([2 * 4 / (7 + 4), 2 * 3 / (7 + 3), 0])


def test_recommend_all_reads_its_filters_once(model, monkeypatch):
    monkeypatch.setattr("graphrec.pipeline.lists._ROWS_PER_PAGE", 100)
    best = model.recommend("nobody", 3)["poi"].tolist()
    pages = list(model.recommend_all(exclude=iter(best), only=iter(model.snapshot.pois.values)))
    assert len(pages) == 15
    assert not pd.concat(pages)["poi"].isin(best).any()


def test_an_unknown_place_among_known_ones_marks_the_rows(model):
    table = model.recommend(USER, exclude=["place-0003", "opened-today"])
    assert table["ignored"].tolist() == ["opened-today"] * 10
    assert "ignored" not in model.recommend(USER, exclude="place-0003")
