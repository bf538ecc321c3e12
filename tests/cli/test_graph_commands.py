"""load, publish, unpublish, forget and doctor, as a user types them."""

import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

import graphrec
from graphrec.cli.app import build_app
from graphrec.demo import generate_city
from graphrec.store import kept
from tests.db.stored import dump, rows


def run(*arguments, exit_code=0):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def test_load_passes_its_options_on(server_env, runner, tmp_path):
    file, rejects = tmp_path / "visits.csv", tmp_path / "rejects.csv"
    file.write_text("who;poi;time\nZoë;p;03/04/2012 10:00\nann;p;soon\n", encoding="cp1252")
    options = ["--column", "user=who", "--day-first", "--encoding", "cp1252"]
    load = ["load", "--checkins", file, *options, "--skip-bad-rows", rejects]
    assert "Check-ins: 1 to add" in run(*load, "--dry-run").stdout
    assert "Dates: 2012-04-03 to 2012-04-03" in run(*load).stdout
    assert "0 added, 1 already there" in run(*load).stdout
    assert rows(runner, "MATCH (u:User) RETURN u.id") == [("Zoë",)]
    assert "soon" in rejects.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cure"), [([], "--checkins"), (["--pois", "x", "--column", "poi"], "ROLE=NAME")]
)
def test_a_wrong_load_starts_no_server(home, arguments, cure):
    assert cure in run("load", *arguments, exit_code=2).stderr
    assert not list(home.iterdir())


def test_a_wrong_password_is_one_line(server_env, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "not-the-password")
    [line] = run("unpublish", exit_code=1).stderr.splitlines()
    assert "NEO4J_PASSWORD" in line
    assert "not-the-password" not in line


def test_a_night_of_publishing(server_env, graph, runner):
    graph.load(*generate_city(users=40, places=60, days=20))
    loaded = dump(runner)
    assert "graphrec train" in run("publish", exit_code=1).stderr
    model = graphrec.train(graph)

    summary = json.loads(run("publish", "-k", 3, "--similar", "--vectors", "--json").stdout)
    assert summary["model"] == model.id
    assert min(summary["vectors"], summary["similar"]["replaced"]) > 0
    served = model.recommend(all=True, k=3, reasons=True)[["user", "rank", "poi", "reason"]]
    stored = rows(runner, "MATCH (u)-[r:RECOMMENDED]->(p) RETURN u.id, r.rank, p.id, r.reason")
    assert set(stored) == set(served.itertuples(index=False, name=None))
    assert "0 lists replaced" in run("publish", "-k", 3).stderr
    assert model.id in run("doctor").stdout
    for page in ("neo4j.md", "publishing.md"):
        text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
        # In so small a city, the page's own place may have too few visitors for a vector.
        text = text.replace("place-0007", model.place_vectors()[0][0])
        queries = re.findall(r"```cypher\n(?!CYPHER 25)(.*?)```", text, re.DOTALL)
        assert [query for query in queries if not len(graph.query(query))] == []

    run("unpublish")
    assert dump(runner) == loaded
    user = model.users.values[0]
    run("forget", user)
    assert user not in graphrec.load_model().users.values
    assert not runner.read("MATCH (u:User {id: $id}) RETURN u", id=user)


def test_doctor_starts_nothing(home):
    assert "none is named" in run("doctor").stdout
    assert not list(home.iterdir())


def test_doctor_names_each_fault(server_env, runner, home, monkeypatch):
    runner.write("CREATE (:GraphrecLoad {id: 'x', digest: 'y', started: datetime()})")
    (home / "models").mkdir()
    (home / "models" / f"000001{kept.SUFFIX}").write_text("damaged")
    monkeypatch.setenv("GRAPHREC_THREADS", "many")
    lines = run("doctor", exit_code=1).stdout.splitlines()
    failed = [line.split()[1] for line in lines if line.startswith("FAILED")]
    assert failed == ["machine", "graph", "model"]
