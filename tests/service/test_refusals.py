"""Bad requests, and the guards."""

import logging
import socket

import pytest
from typer.testing import CliRunner

from graphrec.cli.app import build_app
from graphrec.errors import InputError
from graphrec.service.requests import MAX_BODY
from graphrec.service.settings import Settings
from tests.service.running import TOKEN, USER, recommended, rows, running

VISIT = {"user": USER, "poi": "place-0007", "time": "2024-06-01T19:30"}
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/recommend", 422, "user"),
        ("/recommend?user=a&k=10001", 422, "10000"),
        ("/recommend?user=a&k=1001&explain=true", 422, "1,000"),
        ("/recommend?user=a&revisit=true", 422, "revisit"),
        ("/recommend?user=a&at=teatime", 422, "teatime"),
        ("/recommend?user=a&at=0", 422, "epoch"),
        ("/recommend?user=a&near=0", 422, "LAT,LON"),
        ("/recommend?user=a&near=91,0", 422, "LAT,LON"),
        ("/recommend?user=a&within=2", 422, "near"),
        ("/recommend?user=a&near=1,1&within=nan", 422, "within"),
        ("/recommend?user=a&category=Fod", 404, "Food"),
        ("/similar?id=nobody", 404, "nobody"),
        (f"/similar?id={USER}&path=U-P", 422, "symmetric"),
        (f"/similar?id={USER}&path=0", 422, "node type"),
        ("/audience?poi=nowhere", 404, "nowhere"),
    ],
)
def test_a_bad_question_gets_its_cause(client, address, status, words):
    answer = client.get(address)
    assert answer.status_code == status
    assert words in answer.json()["detail"]


@pytest.mark.parametrize(
    ("address", "body", "status", "words"),
    [
        ("/recommend", {}, 422, "history"),
        ("/recommend", {"users": ["a"] * 1001}, 422, "1000"),
        ("/recommend", {"users": ["a"] * 6, "k": 10_000}, 422, "50,000"),
        ("/recommend", {"users": [True]}, 422, "users.0"),
        ("/recommend", {"users": ["a"], "k": True}, 422, "number"),
        ("/recommend", {"users": ["a", "b"], "history": []}, 422, "one user"),
        ("/recommend", {"history": [{"poi": "a", "time": "soon"}]}, 422, "soon"),
        ("/checkins", VISIT | {"time": " Now"}, 422, "retry"),
        ("/checkins", VISIT | {"poi": "nowhere"}, 404, "nowhere"),
        ("/checkins", {"user": USER, "poi": "place-0007"}, 422, "time"),
    ],
)
def test_a_bad_body_gets_its_cause(client, address, body, status, words):
    answer = client.post(address, json=body)
    assert answer.status_code == status
    assert words in answer.json()["detail"]


@pytest.mark.parametrize("body", [b"{", b'{"users": ["\\ud800"]}', b'{"users": ["\xff"]}'])
def test_a_broken_body_is_the_clients_fault(client, body):
    assert client.post("/recommend", content=body, headers=JSON).status_code in (400, 422)


def test_a_wrong_method_is_told_all_the_right_ones(client):
    answer = client.options("/recommend")
    assert (answer.status_code, answer.headers["allow"]) == (405, "GET, POST")


def test_a_form_on_another_site_cannot_check_in(client):
    body = b'{"user": "a", "poi": "place-0007", "time": "2024-06-01T19:30"}'
    for headers in ({"Content-Type": "text/plain"}, {}):
        answer = client.post("/checkins", content=body, headers=headers)
        assert answer.status_code == 422 and "application/json" in answer.json()["detail"]


def test_the_body_is_bounded_whether_or_not_its_length_is_told(client):
    body = b'{"users": ["a"]}'.ljust(MAX_BODY)
    assert client.post("/recommend", content=body, headers=JSON).status_code == 200
    for content in (body + b" ", iter([body, b" "])):
        assert client.post("/recommend", content=content, headers=JSON).status_code == 413


def test_a_client_cannot_name_a_file(client, model, tmp_path):
    file = tmp_path / "places.csv"
    file.write_text(f"poi\n{recommended(client)[0]}\n")
    assert len(model.recommend(USER, only=str(file))) == 1
    assert client.get("/recommend", params={"user": USER, "only": str(file)}).status_code == 404
    for name in ("only", "history"):
        assert client.post("/recommend", json={"users": [USER], name: str(file)}).status_code == 422


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:80", 200), ("a.example", 400), ("127.0.0.1.example", 400)],
)
def test_the_host_header_is_checked(client, host, status):
    assert client.get("/health", headers={"Host": host}).status_code == status


def test_other_sites_get_no_cors_headers(client):
    site = {"Origin": "https://a.example", "Access-Control-Request-Method": "POST"}
    for answer in (client.get("/health", headers=site), client.options("/checkins", headers=site)):
        assert not [name for name in answer.headers if name.startswith("access-control")]
        assert answer.headers["cache-control"] == "no-store"


def test_an_exposed_service(city, caplog):
    caplog.set_level(logging.INFO, "graphrec")
    exposure = {"allowed_hosts": ["api.example"], "allowed_origins": ["https://a.example"]}
    with running(city.home, token=TOKEN, check_ins=True, access_log=True, **exposure) as client:
        paths = client.get("/openapi.json").json()["paths"]
        private = [(verb, it) for it in paths.keys() - {"/health", "/ready"} for verb in paths[it]]
        private += [("get", f"/explorer/{it}") for it in ("about", "users", "visits", "places")]
        for verb, path in private:
            for wrong in (b"", b"Bearer", f"Bearer {TOKEN}é".encode()):
                answer = client.request(verb, path, headers={"Authorization": wrong})
                assert (path, answer.status_code) == (path, 401)
        client.headers = {"Authorization": f"Bearer {TOKEN}", "Host": "API.example:443"}
        for site, allowed in (("https://a.example",) * 2, ("https://b.example", None)):
            answer = client.get("/recommend", params={"user": USER}, headers={"Origin": site})
            assert rows(answer) and answer.headers.get("access-control-allow-origin") == allowed
    assert "GET /recommend 200" in caplog.text
    assert USER not in caplog.text and TOKEN not in caplog.text


def test_the_explorer_can_be_left_out(city):
    with running(city.home, explorer=False) as client:
        assert {client.get(path).status_code for path in ("/", "/explorer/users")} == {404}


@pytest.mark.parametrize(
    "options",
    [
        *({"host": host} for host in ("0.0.0.0", "::", "", "0", "192.0.2.1", "api.example")),
        {"allowed_hosts": ["api.example"]},
        {"allowed_origins": ["*"]},
    ],
)
def test_beyond_loopback_a_token_is_needed(options):
    with pytest.raises(InputError, match="GRAPHREC_API_TOKEN"):
        Settings(**options)
    assert TOKEN not in repr(Settings(token=TOKEN, **options))


def test_only_an_exposed_service_accepts_any_bare_address():
    exposed = Settings(host="0.0.0.0", token=TOKEN)
    assert exposed.accepts_host("192.0.2.1:8000") and not Settings().accepts_host("192.0.2.1:8000")
    assert not exposed.accepts_host("a.example") and not exposed.accepts_host("")


@pytest.mark.parametrize(
    "options",
    [
        {"token": "short"},
        {"token": TOKEN, "allowed_hosts": ["https://api.example"]},
        {"allowed_origins": ["a.example"]},
        {"tiles": "https://tiles.example/map.png"},
    ],
)
def test_a_misspelt_setting_is_refused(options):
    with pytest.raises(InputError):
        Settings(**options)


def test_the_command_explains_why_it_cannot_start(home, monkeypatch):
    def serve(*options):
        result = CliRunner().invoke(build_app(), ["serve", *options])
        assert result.exit_code and len(result.stderr.splitlines()) == 1
        return result.stderr

    monkeypatch.delenv("GRAPHREC_API_TOKEN", raising=False)
    assert "GRAPHREC_API_TOKEN" in serve("--port", "0", "--allow-host", "api.example")
    assert "graphrec train" in serve("--port", "0")
    assert not (home / "neo4j").exists()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in serve("--port", str(taken.getsockname()[1]))
