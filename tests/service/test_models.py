"""The service follows the model that its home serves."""

import threading
from dataclasses import replace

import graphrec
from graphrec.service import backend
from graphrec.store import archive, kept
from graphrec.training.fit import fit
from tests.erasure.people import forget_in_models
from tests.service.running import USER, eventually, readiness, recommended, rows, running


def answering(client):
    return client.get("/recommend", params={"user": USER}).json()["model"]


def test_a_model_is_warmed_before_it_serves(own_home, model, successor, monkeypatch):
    warming, allowed, warmed = set(), set(), backend._warmed
    change = threading.Condition()

    def held(model):
        warming.add(model.id)
        with change:
            change.wait_for(lambda: model.id in allowed)
        return warmed(model)

    def allow(model):
        with change:
            allowed.add(model.id)
            change.notify_all()

    monkeypatch.setattr(backend, "_warmed", held)
    with running(own_home, wait=False) as client:
        assert [client.get(path).status_code for path in ("/health", "/ready")] == [200, 503]
        allow(model)
        eventually(lambda: client.get("/ready").status_code == 200)
        kept.promote(successor.trained, own_home, force=True)
        eventually(lambda: successor.id in warming)
        assert answering(client) == model.id
        allow(successor)
        eventually(lambda: answering(client) == successor.id)
        graphrec.rollback(own_home)
        eventually(lambda: answering(client) == model.id)


def test_a_damaged_model_leaves_the_last_one_serving(own_home, model, successor, caplog):
    with running(own_home) as client:
        (own_home / "models" / f"00000002-cut{kept.SUFFIX}").write_bytes(b"PK")
        eventually(lambda: readiness(client)["stale"])
        assert answering(client) == model.id and "Still serving" in caplog.text
        assert "graphrec_model_stale 1.0" in client.get("/metrics").text
        kept.promote(successor.trained, own_home, force=True)
        eventually(lambda: answering(client) == successor.id)
        assert not readiness(client)["stale"]


def test_even_a_large_model_is_verified_before_it_serves(own_home, model, monkeypatch):
    monkeypatch.setattr(archive, "ALWAYS_VERIFIED", 0)
    content = kept.current(own_home).read_bytes()
    latitudes = model.snapshot.places.lat.tobytes()
    draft = own_home / "draft"
    draft.write_bytes(content.replace(latitudes, latitudes[8:] + latitudes[:8]))
    assert graphrec.load_model(draft).id == model.id
    with running(own_home) as client:
        draft.rename(own_home / "models" / f"00000099-flipped{kept.SUFFIX}")
        eventually(lambda: readiness(client)["stale"], seconds=60)


def test_a_forgotten_person_leaves_the_running_service(own_home):
    with running(own_home) as client:

        def offered():
            return rows(client.get("/explorer/users", params={"text": USER}))

        assert offered() == [USER]
        forget_in_models(own_home, USER)
        eventually(lambda: offered() == [])


def test_a_model_of_another_database_keeps_to_its_own_histories(own_home, model):
    elsewhere = replace(model.trained, snapshot=replace(model.snapshot, database="another"))
    kept.promote(elsewhere, own_home)
    with running(own_home) as client:
        assert recommended(client) == model.using(None).recommend(USER)["poi"].tolist()
        assert client.get("/recommend", params={"user": USER}).json()["degraded"]
        assert (readiness(client)["database"], readiness(client)["degraded"]) == ("up", True)


def test_latent_fm_serves_lists_but_no_audience(own_home, model):
    latent = fit(model.snapshot, model="latent-fm", context=False)
    kept.promote(latent.trained, own_home)
    with running(own_home) as client:
        assert readiness(client)["ready"]
        assert recommended(client, explain=True) == latent.recommend(USER)["poi"].tolist()
        assert client.get("/explorer/about").json()["model"] == "latent-fm"
        assert client.get("/audience", params={"poi": "place-0007"}).status_code == 409
