"""The default list, and each option that a screen is built from."""

import numpy as np
import pandas as pd
import pytest

import graphrec
from graphrec.db.mapping.schema import Schema
from graphrec.demo import ATTRIBUTES
from graphrec.errors import InputError, MappingError, NotFoundError
from graphrec.inputs import read_tables
from graphrec.training.fit import fit
from tests.pipeline.cities import QUICK, lists, snapshot_of, visits

USER, FRIENDS = "user-0007", ["user-0007", "user-0008", "user-0009"]
MAPPING = """
[screens.lunch]
k = 4
category = ["Food"]
where = ["price<=2"]
max_per = { chain = 1 }

[screens.clinics]
category = "Medical Clinic"

[screens.misspelt]
categry = "Food"
"""
OPTIONS = [
    {},
    {"raw": True},
    {"revisits": True},
    {"rotate": "monday", "max_per": "category=1", "boost": "sponsored=true:3"},
    {"like": "place-0003"},
    {"taste": ["Pub", "Arts"]},
    {"near": (47.65, 2.45)},
]


@pytest.fixture(scope="module")
def places(city):
    """The city's markets have become stations."""
    category = city.pois["category"].replace("Shops > Market", "Travel > Train Station")
    return city.pois.assign(category=category).set_index("poi", drop=False)


@pytest.fixture(scope="module")
def town(city, places):
    pois = places.reset_index(drop=True)
    tables = read_tables(city.checkins, pois, city.friends, attributes=ATTRIBUTES)
    return graphrec.train(tables, mapping=Schema.parse(MAPPING), **QUICK)


def test_everyday_places_are_neither_listed_nor_cited_unless_asked_for(town, places, city):
    stations = places[places["category"].str.contains("Station")]
    table = town.recommend(all=True, k=30, reasons=True)
    assert not table["poi"].isin(stations["poi"]).any()
    assert not table["reason"].str.contains("|".join(stations["name"])).any()
    for asked in (
        {"raw": True},
        {"category": "Travel"},
        {"where": "category=Train Station"},
        {"only": stations["poi"]},
        {"taste": "Train Station"},
        {"like": stations["poi"].iloc[0]},
    ):
        assert town.recommend("nobody", 200, **asked)["poi"].isin(stations["poi"]).any(), asked
    own = town.recommend(all=True, k=30, revisits=True).merge(
        stations[["poi"]].reset_index(drop=True)
    )
    assert len(own) == len(own.merge(city.checkins[["user", "poi"]].drop_duplicates())) > 0


def test_default_lists_vary_more_than_raw_ones(town):
    raw, shown = (town.recommend(all=True, raw=it) for it in (True, False))
    most = [it["poi"].value_counts().max() / len(town.users) for it in (raw, shown)]
    assert most[1] <= 0.4 < most[0]
    kinds = [it.groupby("user")["category"].nunique().mean() for it in (raw, shown)]
    assert kinds[1] > kinds[0] + 0.5
    assert town.trained.recounted(town.snapshot).ranker.prices == town.trained.ranker.prices


@pytest.mark.parametrize("options", OPTIONS)
def test_a_request_has_one_order_and_a_page_is_a_slice_of_it(town, options):
    whole = town.recommend(FRIENDS, 130, explain=True, **options)
    assert whole["rank"].max() > 2 * QUICK["candidates"]
    assert whole.groupby("user")["score"].is_monotonic_decreasing.all()
    assert not whole.duplicated(["user", "poi"]).any()
    totals = [sum(shares.values()) for shares in whole["shares"]]
    assert totals == pytest.approx(whole["score"].tolist(), abs=1e-3)
    own = whole[whole["user"] == USER].drop(columns=["shares", "instances", "ranker"])
    for offset, k in ((0, 3), (13, 10), (35, 20)):
        page = town.recommend(USER, k, offset=offset, reasons=True, **options)
        expected = own[offset : offset + k].reset_index(drop=True)
        pd.testing.assert_frame_equal(page, expected, check_exact=True)


def test_conditions_filter_and_the_list_stays_full(town, places, city):
    wanted = places[(places["price"] <= 2).fillna(False) & places["vegetarian"]]
    wanted = set(wanted["poi"]) - set(city.checkins.query("user == @USER")["poi"])
    wanted -= set(town.snapshot.pois.values[town.trained.privacy.home])
    table = town.recommend(USER, 200, where=["price<=2", "vegetarian=true"])
    assert set(table["poi"]) == wanted != set()


def test_caps_hold_in_any_ten_ranks(town, places):
    table = town.recommend(all=True, k=40, max_per={"category": 1, "chain": 1})
    assert set(table.groupby("user").size()) == {40}
    for _, own in table.assign(chain=places["chain"][table["poi"]].to_numpy()).groupby("user"):
        for name in ("category", "chain"):
            assert not (own.groupby(name)["rank"].diff() < 10).any()
    assert len(town.recommend(USER, category="Pub", max_per="category=2")) == 2


def test_a_boost_multiplies_the_odds_and_marks_its_rows(town, places):
    worst = town.recommend(USER, 500)["poi"].iloc[-1]
    table = town.recommend(USER, boost={f"id={worst}": 1e9}, explain=True)
    assert (table["poi"][0], table["boosted"].tolist()) == (worst, [True] + [False] * 9)
    assert table["shares"][0]["boost"] == pytest.approx(np.log(1e9))


def test_rotation_repeats_by_its_key_and_moves_only_near_ties(town):
    plain, monday, again, tuesday = (
        town.recommend(all=True, rotate=key) for key in (None, "mon", "mon", "tue")
    )
    assert monday.equals(again)
    kept = [len(monday.merge(it, on=["user", "poi"])) / len(plain) for it in (plain, tuesday)]
    assert 0.5 < kept[1] < kept[0] < 0.95


def test_like_places_are_of_the_same_kind_and_are_what_is_published(town, places):
    pub = places["poi"][places["category"].str.endswith("Pub")].iloc[0]
    page = town.recommend(like=pub, reasons=True)
    assert page["category"].str.startswith("Nightlife").sum() >= 8
    assert page["reason"].str.contains(places["name"][pub]).sum() >= 8
    assert not page["reason"].str.contains(r"\byou").any()
    links = town.similar_places().query("poi == @pub")
    assert links[["similar", "score"]].values.tolist() == page[["poi", "score"]].values.tolist()


def test_each_taste_gets_its_part(town):
    tastes = ["Pub", "Museum", "Café"]
    table = town.recommend(taste=tastes, k=12, reasons=True)
    assert [table["category"].str.endswith(it).sum() for it in tastes] == [3, 3, 3]
    assert town.recommend(taste="Pub", k=12)["category"].str.endswith("Pub").sum() == 9
    assert set(table["source"]) == {"taste"}
    assert table["reason"][0] == f"You picked {table['category'][0].split(' > ')[-1]}"


def test_a_tourists_taste_carries_to_another_city():
    kinds = {"pub": "Pub", "gym": "Gym"}
    pois = pd.DataFrame(
        [
            (f"{town}-{kind}{n}", lat, 8.0, category)
            for town, lat in (("home", 50.0), ("away", 40.0))
            for kind, category in kinds.items()
            for n in range(6)
        ],
        columns=["poi", "lat", "lon", "category"],
    )
    rows = [
        f"{town}-{kind}-fan{fan} " + " ".join(f"{town}-{kind}{n}" for n in range(6))
        for town in ("home", "away")
        for kind in kinds
        for fan in range(3)
    ]
    model = fit(snapshot_of(visits(*rows), pois))
    for kind in kinds:
        table = model.recommend(f"home-{kind}-fan0", 2, near=(40, 8))
        assert table["poi"].str.startswith(f"away-{kind}").all()


def test_a_groups_list_is_new_to_all_and_tells_nothing_of_a_member(town, city, places):
    table = town.recommend(FRIENDS, 20, together=True, explain=True)
    been = city.checkins["poi"][city.checkins["user"].isin(FRIENDS)]
    assert (len(table), set(table["user"]), set(table["source"])) == (20, {USER}, {"group"})
    assert not table["poi"].isin(been).any()
    assert table["reason"].str.fullmatch("Popular.*|.*among the most visited|A place to try").all()
    assert not table["instances"].map(len).any()
    assert town.recommend(FRIENDS[::-1], 20, together=True)["poi"].equals(table["poi"])

    def worst_rank(pois):
        ranks = [pd.Index(town.recommend(it, 200)["poi"]).get_indexer(pois) for it in FRIENDS]
        return np.max(ranks, axis=0).mean()

    assert worst_rank(table["poi"][:5]) < worst_rank(town.recommend(USER, 5, exclude=been)["poi"])
    assert set(town.recommend([USER, "typo"], together=True)["ignored"]) == {"typo"}


def test_rerank_returns_each_place_once_and_unknown_ones_last(town, city, places):
    best, *_, worst = town.recommend(USER, 40, raw=True)["poi"]
    been = set(city.checkins.query("user == @USER")["poi"])
    home = next(
        it for it in places["poi"][places["category"].str.contains("Home")] if it not in been
    )
    table = town.rerank(USER, ["nowhere", worst, home, best, worst, min(been)], reasons=True)
    assert sorted(table["poi"]) == sorted(["nowhere", worst, home, best, min(been)])
    assert table["poi"].tolist().index(best) < table["poi"].tolist().index(worst)
    assert table["rank"].tolist() == [1, 2, 3, 4, 5]
    assert table[["poi", "known", "name"]][3:].values.tolist() == [
        ["nowhere", False, ""],
        [home, False, ""],
    ]
    assert town.rerank(USER, []).empty
    assert town.rerank(None, ["nowhere"], explain=True)["known"].tolist() == [False]
    with pytest.raises(InputError, match="takes no `category`"):
        town.rerank(USER, [best], category="Food")


def test_a_screen_is_a_request_that_others_add_to(town):
    spelt = {"category": "Food", "max_per": "chain=1"}
    assert town.recommend(USER, screen="lunch").equals(
        town.recommend(USER, 4, where="price<=2", **spelt)
    )
    both = town.recommend(USER, 6, where=["price<=2", "vegetarian=true"], **spelt)
    assert town.recommend(USER, 6, screen="lunch", where="vegetarian=true").equals(both)


def test_what_is_published_holds_no_sensitive_place(town):
    assert len(town.recommend(USER, screen="clinics"))
    assert town.public_lists(screen="clinics").rows([USER]).empty
    with pytest.raises(InputError, match="`raw`"):
        town.public_lists(raw=True)


def test_a_low_rating_in_a_history_is_no_liking(town):
    liked, disliked = (
        town.recommend(history=pd.DataFrame({"poi": ["place-0003"], "rating": [stars]}))
        for stars in (5, 1)
    )
    assert (liked["source"][0], disliked["source"][0]) == ("history", "popular")


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        ("2024-07-05 23:30", {"paris-bar", "tokyo-bar", "always"}),
        ("2024-07-06 01:30", {"paris-bar", "tokyo-bar", "always"}),
        ("2024-07-07 01:30", {"always"}),
        ("2024-07-05T12:00Z", {"paris-shop", "tokyo-bar", "always"}),
    ],
)
def test_open_goes_by_each_places_clock_and_across_midnight(at, expected):
    paris, tokyo = (48.86, 2.35), (35.68, 139.69)
    pois = pd.DataFrame(
        [
            ("paris-bar", *paris, "Fr 20:00-02:00"),
            ("tokyo-bar", *tokyo, "Fr 20:00-02:00"),
            ("paris-shop", *paris, "Mo-Fr 09:00-17:00; PH off"),
            ("always", *paris, "24/7"),
            ("unknown", *paris, ""),
            ("unreadable", *paris, "ask the owner!"),
        ],
        columns=["poi", "lat", "lon", "hours"],
    )
    model = graphrec.train(checkins=visits("ann always"), pois=pois)
    assert set(lists(model.recommend("nobody", open=True, at=at))["nobody"]) == expected


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"where": "prise<=2"}, NotFoundError, "did you mean 'price'"),
        ({"where": "chain=Nobody's"}, NotFoundError, "Nothing has the chain"),
        ({"like": "nowhere"}, NotFoundError, "no place 'nowhere'"),
        ({"taste": "Pubb"}, NotFoundError, "Did you mean 'Pub'"),
        ({"max_per": "chain"}, InputError, "such as category=2"),
        ({"max_per": {"chain": 0}}, InputError, "from 1 up"),
        ({"max_per": "owner=2"}, NotFoundError, "no attribute"),
        ({"boost": "sponsored=true"}, InputError, "a factor above 0"),
        ({"boost": "sponsored=true:inf"}, InputError, "a factor above 0"),
        ({"offset": -1}, InputError, "from 0 up"),
        ({"offset": 9995}, InputError, "ends at 10,000"),
        ({"open": "false"}, InputError, "true or false"),
        ({"open": True, "at": "2024-07-05"}, InputError, "time of day"),
        ({"together": True}, InputError, "2 to 50 users"),
        ({"together": True, "revisits": True}, InputError, "Omit `revisits`"),
        ({"screen": "lunsh"}, NotFoundError, "did you mean 'lunch'"),
        ({"screen": "misspelt"}, MappingError, "did you mean 'category'"),
    ],
)
def test_a_bad_option_is_explained(town, options, error, message):
    with pytest.raises(error, match=message):
        town.recommend(USER, **options)
