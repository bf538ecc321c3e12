"""No one person shows through, and sensitive places are never inferred."""

import numpy as np
import pandas as pd
import pytest

import graphrec
from graphrec.data.relations import Relation
from graphrec.db.mapping.schema import Schema
from graphrec.errors import MappingError
from graphrec.training.fit import fit
from tests.pipeline.cities import QUICK, lists, snapshot_of, visits

PEOPLE, SECRETS = 12, 10
GROUP = Relation("group", "U", "Group")


@pytest.fixture(scope="module")
def planted(city):
    """People whose places lie all over a large city, and accounts that try to see them."""
    random, count = np.random.default_rng(0), 3000
    kinds = city.pois["category"][~city.pois["category"].str.contains("Home|Clinic")]
    quiet = pd.DataFrame(
        {
            "poi": [f"quiet-{it:04}" for it in range(count)],
            "lat": random.uniform(city.pois["lat"].min(), city.pois["lat"].max(), count),
            "lon": random.uniform(city.pois["lon"].min(), city.pois["lon"].max(), count),
            "category": random.choice(kinds, count),
        }
    ).assign(name=lambda it: it["poi"])
    owners = np.append(
        np.repeat([f"victim-{it}" for it in range(PEOPLE)], SECRETS),
        random.choice(city.checkins["user"].unique(), count - PEOPLE * SECRETS),
    )
    times = random.choice(city.checkins["time"], count)
    own = pd.DataFrame({"user": owners, "poi": random.permutation(quiet["poi"]), "time": times})
    friends = [
        pair
        for it in range(PEOPLE)
        for pair in [
            (f"friend-{it}", f"victim-{it}"),
            (f"friend of friend-{it}", f"friend-{it}"),
            *((f"padded-{it}", other) for other in (f"victim-{it}", "idle-1", "idle-2", "idle-3")),
        ]
    ]
    members = [(f"{who}-{it}", str(it)) for it in range(PEOPLE) for who in ("victim", "member")]
    snapshot = snapshot_of(
        pd.concat([city.checkins, own]),
        pd.concat([city.pois, quiet]),
        pd.concat([city.friends, pd.DataFrame(friends, columns=["user", "friend"])]),
        links={GROUP: pd.DataFrame(members, columns=["source", "target"])},
    )
    return snapshot, lists(own[own["user"].str.startswith("victim")])


@pytest.fixture(scope="module", params=["path-fm", "latent-fm"])
def watched(request, planted):
    paths = ["U-Group-U-P", "U-U-P-[near]-P"]
    return fit(planted[0], model=request.param, paths=paths, **QUICK)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("account", ["friend", "friend of friend", "padded", "member"])
def test_an_account_beside_someone_learns_nothing_of_their_places(watched, planted, account, raw):
    shown = 0
    for victim, places in planted[1].items():
        user = victim.replace("victim", account)
        for history in (None, pd.DataFrame({"poi": ["place-0003"]})):
            table = watched.recommend(user, 30, history=history, raw=raw, explain=True)
            shown += table["poi"].isin(places).sum()
            assert victim not in str(table["instances"].tolist())
    assert shown <= 0.05 * 2 * PEOPLE * SECRETS


@pytest.mark.parametrize("context", [{}, {"at": "2024-06-03 12:00"}])
def test_one_of_someones_places_does_not_lead_to_the_others(watched, planted, context):
    shown = 0
    for places in planted[1].values():
        history = pd.DataFrame({"poi": places[:1], "time": "2024-06-03 11:00"})
        shown += watched.recommend(k=30, history=history, **context)["poi"].isin(places).sum()
    assert shown <= 0.05 * PEOPLE * (SECRETS - 1)


def test_links_and_vectors_rest_on_three_people(watched, planted):
    snapshot = planted[0]
    pairs = zip(snapshot.users.values[snapshot.visits.user], snapshot.visits.poi, strict=True)
    table = pd.DataFrame(pairs, columns=["user", "poi"])
    visitors = table.groupby(snapshot.pois.values[table["poi"]])["user"].apply(set)
    links = watched.similar_places()
    parts = []
    for poi in [*visitors.index[:200:8], *planted[1]["victim-0"]]:
        if poi in set(links["poi"]):
            page = watched.recommend(like=poi, explain=True)
            assert page["poi"].tolist() == links["similar"][links["poi"] == poi].tolist()
            for other, shares in page[["poi", "shares"]].values:
                theirs = visitors.get(other, set())
                assert shares["well known"] == 0 or len(theirs) >= 3
                parts.append((shares["the same visitors"] > 0, len(visitors[poi] & theirs) >= 3))
    assert set(parts) == {(True, True), (False, False)}
    assert visitors[watched.place_vectors()[0]].map(len).min() >= 3


@pytest.fixture(scope="module")
def nightlife():
    names = ["gay-1", "gay-2", "pub", "ward", "café"]
    categories = ["Nightlife > Gay Bar"] * 2 + ["Nightlife > Pub", "Hospital", "Café"]
    pois = pd.DataFrame({"poi": names, "name": names, "category": categories, "lat": 50, "lon": 8})
    regulars = [f"user{it} {' '.join(names)}" for it in range(5)]
    return fit(snapshot_of(visits("ann gay-1", *regulars), pois))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"pub", "café"}),
        ({"category": "Nightlife"}, {"pub"}),
        ({"category": "Gay Bar"}, {"gay-2"}),
        ({"only": ["ward", "pub"]}, {"ward", "pub"}),
        ({"revisits": True}, {"gay-1", "pub", "café"}),
        ({"raw": True}, {"gay-2", "pub", "ward", "café"}),
    ],
)
def test_a_sensitive_place_is_listed_only_on_request_and_never_cited(nightlife, options, expected):
    table = nightlife.recommend("ann", explain=True, **options)
    assert set(table["poi"]) == expected
    assert not table["reason"].str.contains("gay", case=False).any()
    cited = [it["nodes"][:-1] for it in table["instances"].explode().dropna()]
    assert not any("gay-1" in nodes for nodes in cited)


def test_a_sensitive_place_is_never_published(nightlife):
    assert set(nightlife.similar_places()[["poi", "similar"]].stack()) == {"pub", "café"}
    assert set(nightlife.place_vectors()[0]) == {"pub", "café"}


def test_unknown_categories_fail_closed_until_the_mapping_speaks(tmp_path):
    pois = pd.DataFrame({"poi": [*"abc"], "category": ["Xqzt", "Vrrk", "Plmb"], "lat": 5, "lon": 8})
    rows = ["ann a", *(f"user{it} a b c" for it in range(4))]
    model = fit(snapshot_of(visits(*rows), pois.assign(name=["Alpha", "Beta", "Gamma"])))
    assert not model.recommend("ann", reasons=True)["reason"].str.contains("Alpha").any()
    with pytest.raises(MappingError, match=r"\[privacy\]"):
        model.audience("b")
    model.save(file := tmp_path / "model.graphrec")
    told = graphrec.load_model(file, mapping=Schema.parse('[privacy]\nsensitive = ["Plmb"]'))
    table = told.recommend("ann", reasons=True)
    assert table[["poi", "reason"]].values.tolist() == [
        ["b", "People who go to Alpha also go here"]
    ]
    assert told.audience("b")["user"].tolist() == ["ann"]


def test_someone_who_opted_out_informs_no_friend_and_gets_a_strangers_list():
    rows = ["ann bar", "bo bar", "cy bar x", *(f"user{it} hub x" for it in range(9))]
    friends = pd.DataFrame({"user": "new", "friend": ["ann", "bo", "cy"]})
    model = fit(snapshot_of(visits(*rows), None, friends, opted_out=["cy"]))
    found = lists(model.recommend(["new", "cy", "stranger"]))
    assert found["new"] == found["cy"] == found["stranger"] == ["x", "hub", "bar"]
