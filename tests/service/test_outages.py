"""Neo4j stops, hangs and is killed under the service."""

import psutil
import pytest

from benchmarks.service_load import FIRST_TIME, load_test
from graphrec.db.client.marks import marked
from graphrec.db.local.server import LocalServer
from graphrec.errors import DatabaseError, NotFoundError
from graphrec.service import database
from graphrec.service.peers import peers
from graphrec.service.server import open_backend
from graphrec.store import kept
from tests.service.running import USER, eventually, readiness, recommended, rows, running

VISIT = {"user": "during an outage", "poi": "place-0007", "time": "2024-06-01T19:30"}


@pytest.mark.parametrize(
    ("source", "path"),
    [
        (USER, "U-P-U"),
        (USER, "U-[slot=t]-P-[slot=t]-U"),
        (USER, "U-P-[near]-P-U"),
        (USER, "U-U-U"),
        ("place-0007", "P-U-P"),
        ("place-0007", "P-C-P"),
    ],
)
def test_the_models_own_peers_are_the_graphs(city, model, source, path):
    homes = model.snapshot.pois.values[model.trained.privacy.home & path.startswith("P")]
    own = peers(model.snapshot, city.parse_path(path), source, 500, homes)
    expected = city.similar(source, path, 500)
    assert len(own) and own["id"].tolist() == expected["id"].tolist()
    assert own["score"].tolist() == pytest.approx(expected["score"].tolist())
    with pytest.raises(NotFoundError):
        peers(model.snapshot, city.parse_path(path), "unknown", 5)


def test_a_wrong_password_stops_the_start(own_home, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "not the password")
    with pytest.raises(DatabaseError, match="refused the login"):
        open_backend(home=own_home)


def test_it_starts_without_neo4j_and_finds_it_later(own_home, city, city_server, model):
    expected = model.recommend(USER)["poi"].tolist()
    venue = model.recommend(USER, category="Food")["poi"][0]
    city_server.stop()
    try:
        with running(own_home, check_ins=True) as client:
            assert client.get("/ready").status_code == 200
            assert readiness(client)["database"] == "down"
            assert recommended(client) == expected
            for path in (f"/similar?id={USER}", f"/audience?poi={venue}", "/explorer/users"):
                assert client.get(path).status_code == 503
            for path in (f"/similar?id={venue}&path=P-U-P", "/explorer/visits?user=" + USER):
                answer = client.get(path)
                assert rows(answer) and answer.json()["degraded"]
            refused = client.post("/checkins", json=VISIT)
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
            assert "graphrec_degraded_answers_total 3.0" in client.get("/metrics").text
            assert LocalServer(own_home).status() is None

            city_server.start()
            eventually(lambda: not readiness(client)["degraded"])
            assert client.post("/checkins", json=VISIT).status_code == 201
    finally:
        city_server.start()
        city.forget(VISIT["user"])


def test_ready_tells_of_a_load_and_no_opt_out_is_undone_meanwhile(city):
    with running(city.home) as client:
        peer = rows(client.get("/similar", params={"id": USER}))[0]["id"]
        city.runner.write("MATCH (u:User {id: $id}) SET u.opted_out = true", id=peer)
        with marked(city.runner, "a load", owned=True, completes=[]):
            eventually(lambda: readiness(client)["degraded"])
            during = client.get("/similar", params={"id": USER})
        city.runner.write("MATCH (u:User {id: $id}) REMOVE u.opted_out", id=peer)
        assert during.status_code == 503
        eventually(lambda: not readiness(client)["degraded"])


def test_a_server_that_hangs_holds_up_no_request(city, city_server, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 1.0)
    process = psutil.Process(city_server.status().pid)
    with running(city.home, check_ins=True) as client:
        expected = recommended(client)
        process.suspend()
        try:
            answer = client.get("/recommend", params={"user": USER}, timeout=60)
            assert [row["poi"] for row in rows(answer)] == expected and answer.json()["degraded"]
            assert client.post("/checkins", json=VISIT, timeout=60).status_code == 503
        finally:
            process.resume()
        eventually(lambda: not client.get("/recommend", params={"user": USER}).json()["degraded"])


def test_under_load_no_read_fails_and_no_check_in_is_lost(city, city_server, successor):
    traffic = load_test(city.home, city_server, successor, seconds=4)
    kept.rollback(city.home)
    city.runner.write("MATCH ()-[it:CHECKED_IN WHERE it.at >= $at]->() DELETE it", at=FIRST_TIME)
    assert traffic.failures == []
    assert traffic.acknowledged and traffic.refused
    log = (city.home / "serve.log").read_text()
    assert "Traceback" not in log and "user-" not in log
