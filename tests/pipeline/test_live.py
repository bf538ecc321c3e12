"""The whole job on a real server, with check-ins that arrive after training."""

import io
import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import graphrec
from graphrec.cli.app import build_app
from graphrec.errors import UnavailableError
from graphrec.model import Model
from tests.pipeline.cities import QUICK, lists, visits

USER, LATER = "user-0007", "2024-06-03 11:00"


def same(one, other):
    pd.testing.assert_frame_equal(one, other, check_exact=True)


def run(*arguments, code=0):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)))
    assert result.exit_code == code, result.output
    return result


@pytest.fixture
def live(graph, city, model):
    graph.load(**city._asdict())
    return Model(model.trained, graph)


def test_training_on_the_graph_equals_training_on_its_files(graph, live, model):
    trained = graphrec.train(graph, **QUICK)
    same(trained.recommend(all=True), model.recommend(all=True))
    assert graphrec.load_model().id == trained.id


def test_live_batch_and_history_lists_agree(graph, live, model):
    best = live.recommend(USER)["poi"][0]
    graph.check_in(USER, best, LATER)
    graph.runner.write(
        """MATCH (p:POI {id: $poi})
        CREATE (:User {id: 'newcomer'})-[:CHECKED_IN {at: localdatetime($at)}]->(p)""",
        poi=best,
        at=LATER.replace(" ", "T"),
    )
    rows = pd.DataFrame({"poi": [best], "time": [LATER]})
    assert best not in set(live.recommend(USER)["poi"])
    for options in ({}, {"at": "2024-06-03 12:00"}, {"at": "2024-06-03 12:00", "revisits": True}):
        batch = live.recommend(["user-0001", USER, "newcomer"], **options)
        for user in (USER, "newcomer"):
            alone = live.recommend(user, **options)
            same(alone, batch[batch["user"] == user].reset_index(drop=True))
            same(alone, model.recommend(user, history=rows, **options))
    same(live.recommend(USER, at=LATER), model.recommend(USER, at=LATER))


def test_what_is_deleted_or_opted_out_is_no_longer_served(graph, live):
    best, fans = live.recommend(USER)["poi"][0], live.audience("place-0003", 2)["user"].tolist()
    graph.runner.write("MATCH (p:POI {id: $id}) DETACH DELETE p", id=best)
    graph.runner.write("MATCH (u:User {id: $id}) DETACH DELETE u", id=fans[0])
    graph.runner.write("MATCH (u:User {id: $id}) SET u.opted_out = true", id=fans[1])
    table = live.recommend(all=True)
    assert best not in set(table["poi"])
    assert set(table.groupby("user").size()) == {10}
    assert not set(fans) & {*table["user"], *live.audience("place-0003")["user"]}
    assert set(live.recommend(fans[0])["source"]) == {"popular"}


def test_no_route_undoes_an_opt_out_or_a_closure(graph, live, city):
    rows = city.checkins[city.checkins["user"] == USER][["poi", "time"]]
    best = live.recommend(history=rows)["poi"][0]
    named = live.recommend(USER, explain=True)["instances"].explode().dropna()
    peer = next(node for it in named for node in it["nodes"][1:] if node.startswith("user-"))
    graph.runner.write("MATCH (p:POI {id: $id}) DETACH DELETE p", id=best)
    graph.runner.write("MATCH (u:User {id: $id}) SET u.opted_out = true", id=peer)
    assert best not in set(live.recommend(history=rows)["poi"])
    assert peer not in str(live.recommend(USER, explain=True)["instances"].tolist())
    live.refresh()
    for model in (live, live.using(None)):
        own, strangers = (model.recommend(user, reasons=True) for user in (peer, "stranger"))
        same(own.drop(columns="user"), strangers.drop(columns="user"))
        everyone = model.recommend(all=True)
        assert peer not in set(everyone["user"]) and best not in set(everyone["poi"])


def test_without_the_graph_no_answer_lists_people(graph):
    graph.load(visits("ann a", "bo a b", "cy a b", "di a b"))
    model = graphrec.train(graph)
    assert model.audience("b")["user"].tolist() == ["ann"]
    with pytest.raises(UnavailableError, match="opted out"):
        model.using(None).audience("b")


def test_a_model_outlives_its_connection(server, runner):
    with graphrec.connect(server) as graph:
        graph.load(visits("ann a", "bo a b"))
        model = graphrec.train(graph)
    assert lists(model.recommend("ann")) == {"ann": ["b"]}


def test_forgetting_reaches_the_graph_and_the_saved_model(graph):
    graph.load(visits("ann a", "bo a b", "cy a c"))
    graph.publish(model := graphrec.train(graph))
    with pytest.raises(graphrec.InputError, match="k is 0"):
        graph.publish(model, k=0, force=True)
    assert graph.forget("bo").models == 1
    assert list(graphrec.load_model().users.values) == ["ann", "cy"]
    assert graph.query("MATCH (u:User) RETURN u.id AS id ORDER BY id")["id"].tolist() == [
        "ann",
        "cy",
    ]


def test_tuning_keeps_its_choice_for_later_runs(graph, live, home):
    tuned = graphrec.train(graph, tune=0.01, cases=600, candidates=30, context=False)
    saved = json.loads((home / "tuned.json").read_text())
    assert saved.keys() == {"rank", "penalty", "tolerance"}
    assert saved.items() <= tuned.report.settings.items()
    (home / "tuned.json").write_text('{"rank": 2}')
    assert graphrec.train(graph, cases=600, context=False).report.settings["rank"] == 2


def test_the_commands_from_load_to_rollback(server_env, runner, tmp_path):
    visits("007 a", "bo a b", "cy a b c", "di b c").to_csv(
        file := tmp_path / "visits.csv", index=False
    )
    assert "Run: graphrec train" in run("recommend", "007", code=1).stderr
    run("load", "--checkins", file)
    first = run("train", "--json")
    assert "a simple model is served" in first.stderr
    assert json.loads(first.stdout)["data"]["visits"] == 8
    run("train", "--model", "latent-fm", "--seed", 3)
    assert json.loads(first.stdout)["id"] in run("rollback").stderr

    table = pd.read_csv(io.StringIO(run("recommend", "--all", "--format", "csv").stdout), dtype=str)
    assert lists(table)["007"] == ["b", "c"]
    explained = json.loads(run("recommend", "007", "--explain", "--format", "json").stdout)
    assert explained[0]["instances"][0]["nodes"] == ["007", "a", "bo", "b"]
    assert "U-P-U-P: 007 / a / bo / b" in run("recommend", "007", "--explain").stdout
    assert " bo " not in run("recommend", "007", "--explain", "--offline").stdout
    assert run("audience", "b", "--format", "csv").stdout.startswith(
        "user,rank,score,reason,group\n"
    )
    assert "no learnt weights" in run("paths", "weights").stderr

    run("publish")
    published = runner.read(
        "MATCH (:User {id: '007'})-[r:RECOMMENDED]->(p) RETURN p.id ORDER BY r.rank"
    )
    assert [poi for (poi,) in published] == ["b", "c"]

    assert "'-k'" in run("publish", "-k", 0, code=2).stderr

    runner.write("MATCH ()-[r:CHECKED_IN]->(p) WHERE p.id <> 'c' DELETE r")
    refused = run("train", "--json", code=1)
    assert "visits fell from 8 to 2" in refused.stderr
    assert json.loads(refused.stdout)["promoted"] is False


def test_the_demo_runs_in_a_home_of_its_own(home, monkeypatch, city):
    monkeypatch.setenv("NEO4J_URI", "not-a-server")
    monkeypatch.setattr("graphrec.demo.generate_city", lambda seed: city)
    result = run("demo")
    assert "synthetic city" in result.stderr
    assert "1,500 RECOMMENDED" in result.stderr
    assert graphrec.load_model(home / "demo").recommend(USER, 1)["name"][0]
    assert not (home / "models").exists()
