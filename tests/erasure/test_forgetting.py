"""Forgotten stays forgotten, whatever runs at the time and whatever is loaded again."""

import itertools
import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import graphrec
from graphrec.cli.app import build_app
from graphrec.db.client.marks import read_marks
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.events import read_events
from graphrec.errors import ModelError, NotFoundError
from graphrec.graph import Graph
from graphrec.store import archive, kept
from graphrec.training.fit import fit
from tests.db.stored import FixedLists, assert_slot_counts_agree, before_write, checkins, rows
from tests.erasure.people import (
    ANN,
    LAST_YEAR,
    OTHERS,
    disown,
    in_files,
    in_graph,
    places_of,
    village,
)

OPT_OUT = "MATCH (u:User {id: $id}) SET u.opted_out = $value"
SIMILAR = "MATCH (a)-[:SIMILAR_TO]->(b) RETURN a.id, b.id"
VECTORS = "MATCH (p:POI) WHERE p.graphrec_vector IS NOT NULL RETURN p.id, p.graphrec_vector"


@pytest.fixture
def loaded(graph):
    graph.load(**village())
    return graph


@pytest.fixture
def elsewhere(runner, tmp_path):
    """The same graph, from another home."""
    return Graph(runner, Schema(), tmp_path / "elsewhere")


def in_tokyo(hours=0):
    """The wall clock at the village's places, without a zone."""
    now = pd.Timestamp.now("Asia/Tokyo") + pd.Timedelta(hours=hours)
    return f"{now:%Y-%m-%d %H:%M:%S}"


def opts_out(graph):
    snapshot = graph.snapshot()
    return bool(snapshot.opted_out[snapshot.users.values.tolist().index(ANN)])


def test_last_nights_file_brings_nobody_back_even_from_another_home(loaded, elsewhere, runner):
    assert loaded.forget(ANN).deleted
    data = village()
    untimed_recent_and_booked = checkins(
        (ANN, "inn", None), (ANN, "inn", in_tokyo(-1)), (ANN, "inn", "2099-01-01 10:00")
    )
    events = pd.DataFrame({"user": [ANN, "bo"], "item": "i", "behavior": "buy", "time": LAST_YEAR})
    for graph in (loaded, elsewhere):
        assert "forgotten: 6." in repr(graph.load(**data, events=events))
        for row in range(3):
            graph.load(untimed_recent_and_booked[row : row + 1].dropna(axis=1))
        assert not graph.check_in(ANN, "inn", LAST_YEAR)
        assert not graph.check_in(ANN, "inn", in_tokyo(-1))
    assert in_graph(runner) == in_files(loaded.home) == in_files(elsewhere.home) == []
    assert list(loaded.snapshot().users.values) == OTHERS
    assert_slot_counts_agree(runner)


@pytest.mark.parametrize("route", ["load", "check_in"])
def test_a_later_visit_is_new_data_and_the_opt_out_outlives_the_erasure(loaded, elsewhere, route):
    loaded.runner.write(OPT_OUT, id=ANN, value=True)
    loaded.forget(ANN)
    loaded.forget(ANN)  # which finds no node to read the opt-out from
    if route == "load":
        elsewhere.load(checkins((ANN, "gym", "2024-03-01 10:00"), (ANN, "inn", in_tokyo())))
    else:
        assert elsewhere.check_in(ANN, "inn", "now")
    loaded.load(**village())
    assert places_of(loaded.snapshot()) == ["inn"]
    assert rows(loaded.runner, "MATCH (u {opted_out: true}) RETURN u.id") == [(ANN,)]
    loaded.runner.write(OPT_OUT, id=ANN, value=False)
    loaded.load(checkins((ANN, "bar", in_tokyo())))
    assert not opts_out(loaded)


def test_a_graph_that_is_not_ours_keeps_her_and_nothing_reads_her_past(loaded, elsewhere, runner):
    events = pd.DataFrame({"user": [ANN, "bo"], "item": "i", "behavior": "buy", "time": LAST_YEAR})
    loaded.load(events=events)
    disown(runner)
    runner.write("MATCH (:User {id: $id})-[visit]->(:POI {id: 'zoo'}) REMOVE visit.at", id=ANN)
    before, hers = loaded.snapshot(), in_graph(runner)
    loaded.forget(ANN)
    assert in_graph(runner) == hers
    assert list(elsewhere.snapshot().users.values) == OTHERS
    assert len(elsewhere.snapshot().links["friend"].source) == 2
    assert set(read_events(elsewhere).events["user"]) == {"bo"}
    live = elsewhere.histories([ANN, "bo"], before)
    assert (live.exists.tolist(), set(live.visits.user)) == ([False, True], {1})
    assert list(before.users.values[live.friends.target]) == ["cy"]
    assert elsewhere.reachable([ANN, "bo"]).tolist() == [False, True]
    assert elsewhere.check_in(ANN, "inn", "now")
    assert places_of(elsewhere.snapshot()) == ["inn"]
    assert elsewhere.reachable([ANN]).all()


def test_the_opt_out_holds_when_the_platform_makes_her_node_again(loaded, runner):
    disown(runner)
    runner.write(OPT_OUT, id=ANN, value=True)
    loaded.forget(ANN)
    runner.write(OPT_OUT, id=ANN, value=None)
    loaded.check_in(ANN, "inn", "now")
    assert opts_out(loaded)
    assert loaded.histories([ANN], loaded.snapshot()).opted_out.all()
    assert not loaded.reachable([ANN]).any()


def test_a_training_that_was_running_saves_and_publishes_nothing_of_her(loaded, elsewhere, runner):
    disown(runner)
    model = fit(loaded.snapshot())
    loaded.forget(ANN)
    kept.promote(model.trained, loaded.home)
    loaded.publish(model)
    assert in_files(loaded.home) == []
    listed = rows(runner, "MATCH (u)-[:RECOMMENDED]->() RETURN DISTINCT u.id")
    assert listed and (ANN,) not in listed

    kept.promote(model.trained, elsewhere.home)  # it has not heard of the erasure yet
    assert list(graphrec.load_model(graph=elsewhere).users.values) == OTHERS
    assert in_files(elsewhere.home) == []


class Died(BaseException):
    """Stands for a kill: nothing handles it."""


@pytest.mark.parametrize("dies", [False, True])
def test_a_publish_that_was_running_leaves_nothing_of_her(loaded, elsewhere, runner, dies):
    disown(runner)

    class Overtaken(FixedLists):
        def public_lists(self, k):
            elsewhere.forget(ANN)
            return super().public_lists(k)

    def die():
        raise Died

    lists, vectors = {ANN: ["inn"], "bo": ["inn"]}, {"gym": [1, 0], "zoo": [1, 1]}
    model = Overtaken(loaded, lists, vectors=vectors)
    if dies:
        with pytest.raises(Died):  # after the lists and the similar places
            before_write(loaded, 2, die).publish(model, similar=True, vectors=True)
        assert rows(runner, SIMILAR)
        loaded.load(pois=village()["pois"])
    else:
        loaded.publish(model, similar=True, vectors=True)
    assert rows(runner, "MATCH (u)-[:RECOMMENDED]->() RETURN u.id") == [("bo",)]
    assert rows(runner, SIMILAR) == rows(runner, VECTORS) == []


def test_a_load_or_check_in_that_was_running_leaves_nothing_of_her(loaded, elsewhere, runner):
    before_write(loaded, 0, lambda: elsewhere.forget(ANN)).load(**village())
    overtaken = before_write(loaded, 0, lambda: elsewhere.forget("newcomer"))
    assert not overtaken.check_in("newcomer", "inn", LAST_YEAR)
    assert rows(runner, "MATCH (u:User) RETURN u.id") == [(user,) for user in OTHERS]
    assert_slot_counts_agree(runner)


def test_a_killed_load_can_be_completed_after_an_erasure(graph, runner):
    def die():
        raise Died

    graph.load(checkins(("bo", "bar", LAST_YEAR)))
    with pytest.raises(Died):
        before_write(graph, 4, die, itertools.count()).load(**village())
    assert read_marks(runner).unfinished
    graph.forget(ANN)
    graph.load(**village())
    assert list(graph.snapshot().users.values) == OTHERS


def test_a_restored_backup_forgets_her_again(loaded, elsewhere, runner, server):
    loaded.forget(ANN)
    runner.write("MATCH (n) DETACH DELETE n")
    elsewhere.load(**village())
    graphrec.connect(server).close()
    assert in_graph(runner) == []


def test_similar_places_and_vectors_are_worked_out_again_without_her(loaded, runner):
    graphrec.train(loaded)
    stale = FixedLists(loaded, {"bo": ["inn"]}, vectors={"inn": [1, 0], "bar": [1, 1]})
    loaded.publish(stale, similar=True, vectors=True)
    loaded.forget(ANN)
    after = rows(runner, SIMILAR), rows(runner, VECTORS)
    assert ("bar", "park") in after[0]
    loaded.unpublish()
    loaded.publish(graphrec.load_model(), 1, similar=True, vectors=True)
    assert (rows(runner, SIMILAR), rows(runner, VECTORS)) == after


def test_no_damaged_model_or_draft_keeps_her_or_stops_the_rest(loaded, home):
    trained = fit(loaded.snapshot()).trained
    paths = [kept.promote(trained, home) for _ in range(4)]
    paths[2].write_bytes(paths[2].read_bytes()[:-200])
    archive.save(paths[3], "recommender", 999, {}, {})
    (home / "models" / ".1.x.graphrec-draft").write_bytes(paths[0].read_bytes())
    with pytest.raises(ModelError, match="newer release"):
        loaded.forget(ANN)
    assert kept.saved(home) == [paths[0], paths[1], paths[3]]
    assert in_files(home) == in_graph(loaded.runner) == []


def test_many_people_go_at_once_and_each_model_is_counted_once(
    loaded, server_env, tmp_path, monkeypatch
):
    loaded.load(**village())
    trained = graphrec.train(loaded).trained
    kept.promote(trained)
    recounts, recounted = [], type(trained).recounted
    monkeypatch.setattr(
        type(trained), "recounted", lambda *given: recounts.append(1) or recounted(*given)
    )
    (tmp_path / "ids.csv").write_text("user\nbo\nnobody\n")
    arguments = ["forget", ANN, "cy", "--from", str(tmp_path / "ids.csv"), "--json"]
    result = CliRunner().invoke(build_app(), arguments)
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout) | {"relationships": 0} == {
        "found": 3,
        "deleted": 3,
        "relationships": 0,
        "models": 2,
    }
    assert len(recounts) == 2
    assert list(graphrec.load_model().users.values) == ["di", "ed"]
    assert_slot_counts_agree(loaded.runner)


def test_an_empty_database_and_home_are_the_wrong_place_to_forget(graph):
    with pytest.raises(NotFoundError, match="GRAPHREC_HOME"):
        graph.forget(ANN)
