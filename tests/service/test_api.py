"""The endpoints answer as the Python API does."""

import io
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from graphrec.pipeline.answers import SOURCES
from graphrec.service.shortcut import Shortcut
from tests.service.running import ODD_USER, OTHER, USER, counted, recommended, rows, running

EVENING = "2024-06-01T19:30"


def same(found, expected):
    assert len(expected)
    found = pd.DataFrame(found)[expected.columns]
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 3, "reasons": True},
        {"at": EVENING, "revisits": True},
        {"near": "47.05,2.43", "within": 3.0, "category": ["Food", "Nightlife"]},
        {"only": ["place-0001", "place-0002", "place-0003"], "exclude": ["place-0002"]},
    ],
)
def test_one_list_and_a_batch_equal_the_models(client, model, options):
    one = client.get("/recommend", params={"user": ODD_USER, **options})
    same(rows(one), model.recommend(ODD_USER, **options))
    assert (one.json()["model"], one.json()["degraded"]) == (model.id, False)
    users = [OTHER, ODD_USER, "a stranger"]
    batch = client.post("/recommend", json={"users": users, **options})
    same(rows(batch), model.recommend(users, **options))


def test_a_visitor_is_served_from_a_history(client, model):
    history = [{"poi": "place-0007", "time": EVENING}, {"poi": "place-0011"}]
    found = rows(client.post("/recommend", json={"history": history}))
    same(found, model.recommend(history=pd.DataFrame(history)))
    assert found[0]["source"] == "history"
    assert rows(client.post("/recommend", json={"history": []}))[0]["source"] == "popular"


def test_an_offset_may_be_typed_into_the_address(client, model):
    found = client.get(f"/recommend?user={USER}&at={EVENING}+09:00")
    same(rows(found), model.recommend(USER, at=f"{EVENING}+09:00"))


def test_an_integer_id_means_its_digits(client):
    found = rows(client.post("/recommend", json={"users": [10**20, "007"], "k": 1}))
    assert [row["user"] for row in found] == ["100000000000000000000", "007"]


def test_an_explanation_adds_up_and_names_its_places(client, model):
    for row in rows(client.get("/recommend", params={"user": USER, "explain": True, "k": 2})):
        assert sum(row["shares"].values()) == pytest.approx(row["score"], abs=1e-3)
        assert {instance["names"][-1] for instance in row["instances"]} == {row["name"]}
        assert row["lat"] == model.snapshot.places.lat[model.snapshot.pois.row(row["poi"])]


def test_requests_at_once_do_not_mix(client, model):
    users = model.users.values[:40].tolist()
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda user: recommended(client, user, reasons=True), users))
    assert found == [model.recommend(user)["poi"].tolist() for user in users]


def test_similar_lists_no_homes(client, city, model):
    homes = set(model.snapshot.pois.values[model.trained.privacy.home])
    home = min(homes & set(city.query("MATCH ()-[:CHECKED_IN]->(p) RETURN p.id AS id")["id"]))
    shared = "MATCH (:POI {id: $home})<-[:CHECKED_IN]-()-[:CHECKED_IN]->(p) RETURN p.id AS id"
    place = min(set(city.query(shared, home=home)["id"]) - homes)
    peers = city.similar(place, "P-U-P", 1000)["id"]
    assert len(peers) and homes.isdisjoint(peers)
    found = client.get("/similar", params={"id": place, "path": "P-U-P", "k": 1000})
    assert [row["id"] for row in rows(found)] == peers.tolist()


def test_audience_as_json_and_as_csv(client, model):
    asked = {"poi": recommended(client, category="Food")[0], "k": 10, "holdout": 0.2}
    expected = model.audience(**asked)
    same(rows(client.get("/audience", params=asked)), expected)
    sheet = client.get("/audience", params=asked | {"format": "csv"})
    assert sheet.headers["content-type"].startswith("text/csv")
    assert sheet.headers["graphrec-degraded"] == "false"
    same(pd.read_csv(io.StringIO(sheet.text)), expected)


def test_a_check_in_counts_at_once_and_only_once(client, city):
    user = "first-timer"
    [first, *_] = recommended(client, user)
    visit = {"user": user, "poi": first, "time": EVENING}
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: client.post("/checkins", json=visit), range(4)))
    outcomes = sorted((it.status_code, it.json()["created"]) for it in answers)
    assert outcomes == [(200, False)] * 3 + [(201, True)]
    stored = city.query(
        "MATCH (:User {id: $id})-[visit:CHECKED_IN]->() RETURN visit.count", id=user
    )
    assert stored.to_numpy().tolist() == [[1]]
    assert first not in recommended(client, user)
    city.forget(user)


def test_check_ins_are_opt_in(city):
    with running(city.home) as client:
        visit = {"user": "unwritten", "poi": "place-0007", "time": EVENING}
        answer = client.post("/checkins", json=visit)
    assert answer.status_code == 403 and "--checkins" in answer.json()["detail"]
    assert not city.reachable(["unwritten"])[0]


def test_metrics_count_by_route_and_name_nobody(client, model):
    recommended(client)
    client.get(f"/no/such/{USER}")
    text = client.get("/metrics").text
    assert 'graphrec_requests_total{route="/recommend",status="200"}' in text
    assert 'graphrec_requests_total{route="other",status="404"} 1.0' in text
    assert f'graphrec_model_info{{id="{model.id}",kind="path-fm"}} 1.0' in text
    assert "graphrec_database_up 1.0" in text
    assert USER not in text


def test_lists_are_counted_by_source_and_length(client, model):
    series = [
        f'lists_total{{length="{length}",source="{source}"}}'
        for length, source in (("full", "popular"), ("short", "history"), ("empty", "none"))
    ]
    [place], before = recommended(client, k=1), [counted(client, it) for it in series]
    for options in ({"user": "a stranger"}, {"only": place}, {"only": place, "exclude": place}):
        recommended(client, **options)
    client.post("/recommend", json={"users": [USER, OTHER], "only": [place], "exclude": [place]})
    assert [counted(client, it) - was for it, was in zip(series, before, strict=True)] == [1, 1, 3]
    assert 0 < counted(client, "model_age_seconds") < 3600


def test_rerank_returns_each_place_once(client, model):
    places = ["nowhere", *recommended(client)[::-1], "place-0007", "place-0007"]
    found = rows(client.post("/rerank", json={"user": USER, "pois": places, "reasons": True}))
    same(found, model.rerank(USER, places, reasons=True))
    assert sorted(row["poi"] for row in found) == sorted(set(places))
    assert [found[-1][it] for it in ("poi", "known", "score", "lat")] == [
        "nowhere",
        False,
        None,
        None,
    ]
    assert client.post("/rerank", json={"pois": places, "k": 1}).status_code == 422


def test_like_needs_no_user_and_a_visit_may_have_a_rating(client, model):
    [place] = recommended(client, category="Food", k=1)
    same(rows(client.get("/recommend", params={"like": place})), model.recommend(like=place))
    history = [{"poi": place, "rating": 1}]
    found = rows(client.post("/recommend", json={"history": history}))
    same(found, model.recommend(history=pd.DataFrame(history)))
    assert found[0]["source"] == "popular"


@pytest.mark.parametrize(
    "query",
    [f"user={OTHER}&user={USER}&k=2", "user=%C3%BC+x&category=Food&category=Nightlife&raw=1"],
)
def test_the_shortcut_reads_an_address_as_the_route_does(client, monkeypatch, query):
    short = client.get(f"/recommend?{query}")
    monkeypatch.setattr(Shortcut, "_question", lambda *_: None)
    routed = client.get(f"/recommend?{query}")
    assert rows(short) == rows(routed) != []
    assert short.headers.keys() == routed.headers.keys()


def test_the_docs_describe_every_field_that_is_sent(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    for name, schema in schemas.items():
        assert (name, [k for k, it in schema["properties"].items() if "description" not in it]) == (
            name,
            [],
        )
    asked = {"user": USER, "explain": True, "exclude": "nowhere", "boost": "category=Food:2"}
    [row, *_] = rows(client.get("/recommend", params=asked))
    assert row.keys() == schemas["Recommendation"]["properties"].keys()
    assert set(schemas["Recommendation"]["properties"]["source"]["enum"]) == set(SOURCES)
