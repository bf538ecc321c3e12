from concurrent.futures import ThreadPoolExecutor

import py2neo
import pytest

from graphrec.db.mapping.schema import Schema
from graphrec.db.write.forget import Forgotten
from graphrec.db.write.publishing.lists import ListCounts
from graphrec.errors import ModelError
from graphrec.graph import Graph, connect
from tests.db.stored import FixedLists, assert_slot_counts_agree, dump, rows, town

LISTS = {"ann": ["a", "b"], "bob": ["b", "c"]}
VECTORS = {"a": [1, 0], "b": [1, 0.1], "c": [0, 0]}


@pytest.fixture
def theirs(graph, runner):
    """A graph that graphrec did not load, with an editor's own recommendation in it."""
    runner.write(
        """CREATE (ann:User {id: 'ann'}), (:User {id: 'bob'}), (a:POI {id: 'a'}), (:POI {id: 'b'}),
        (:POI {id: 'c'}), (ann)-[:RECOMMENDED {rank: 1, model: 'editor'}]->(a)"""
    )
    return graph


def published(runner):
    query = """MATCH (u)-[r:RECOMMENDED {graphrec: 'recommended'}]->(p) WITH * ORDER BY r.rank
        RETURN u.id, collect(p.id), collect(DISTINCT r.model)"""
    return rows(runner, query)


def test_only_changed_lists_are_rewritten(theirs, runner):
    assert theirs.publish(FixedLists(theirs, LISTS)).recommended == ListCounts(2, 0, 0, 4)
    second = FixedLists(theirs, LISTS | {"bob": ["c", "b"]}, id="second")
    assert theirs.publish(second).recommended == ListCounts(1, 1, 0, 4)
    assert published(runner) == [("ann", ["a", "b"], ["first"]), ("bob", ["c", "b"], ["second"])]
    stamped = """MATCH ({id: 'bob'})-[r {rank: 2}]->()
        RETURN r.score, r.reason, r.published_at > datetime() - duration('PT1H')"""
    assert rows(runner, stamped) == [(0.5, "Because of b", True)]


def test_another_home_replaces_lists_only_by_force(theirs, runner, tmp_path):
    theirs.publish(FixedLists(theirs, LISTS))
    other = Graph(runner, theirs.schema, tmp_path / "other")
    model, before = FixedLists(other, LISTS | {"bob": ["a"]}, id="second"), dump(runner)
    with pytest.raises(ModelError, match="another home"):
        other.publish(model)
    assert dump(runner) == before
    other.publish(model, force=True)
    assert other.publish(model).recommended == ListCounts(0, 2, 0, 3)
    with pytest.raises(ModelError, match="another home"):
        theirs.publish(FixedLists(theirs, LISTS))


def test_a_dry_run_counts_what_a_real_one_does(theirs, runner):
    theirs.publish(FixedLists(theirs, LISTS))
    before, model = dump(runner), FixedLists(theirs, {"ann": ["c"]}, vectors=VECTORS)
    planned = theirs.publish(model, similar=True, vectors=True, dry_run=True)
    assert dump(runner) == before
    done = theirs.publish(model, similar=True, vectors=True)
    assert planned.recommended == done.recommended == ListCounts(1, 0, 1, 1)
    assert (planned.similar, planned.vectors) == (done.similar, done.vectors)


@pytest.mark.parametrize("when", ["before training", "after training"])
def test_someone_who_opted_out_loses_their_list(theirs, runner, when):
    theirs.publish(FixedLists(theirs, LISTS))
    if when == "after training":
        runner.write("MATCH (u {id: 'bob'}) SET u.opted_out = true")
    theirs.publish(FixedLists(theirs, LISTS, opted_out=["bob"] * (when == "before training")))
    assert [user for user, *_ in published(runner)] == ["ann"]


def test_deleted_nodes_are_left_out_and_ranks_close_up(theirs, runner):
    runner.write("MATCH (n) WHERE n.id IN ['ann', 'b'] DETACH DELETE n")
    theirs.publish(FixedLists(theirs, LISTS))
    assert rows(runner, "MATCH (u)-[r]->(p) RETURN u.id, r.rank, p.id") == [("bob", 1, "c")]


def test_a_model_of_other_data_needs_force(theirs, runner):
    model = FixedLists(theirs, LISTS)
    model.database = "elsewhere"
    with pytest.raises(ModelError, match="--force"):
        theirs.publish(model)
    assert not published(runner)
    theirs.publish(model, force=True)
    with pytest.raises(ModelError, match="not in this database"):
        theirs.publish(FixedLists(theirs, {"stranger": ["a"]}))
    assert len(published(runner)) == 2


def test_vectors_can_be_searched_and_can_change_size(theirs, runner):
    for vectors in (VECTORS, {"a": [1, 0, 0], "b": [0, 1, 0], "c": [1, 0, 0.1]}):
        theirs.publish(FixedLists(theirs, LISTS, vectors=vectors), vectors=True)
        search = """MATCH (p:POI {id: 'a'})
            CALL db.index.vector.queryNodes('graphrec_places', 2, p.graphrec_vector) YIELD node
            RETURN node.id"""
        assert rows(runner, search) == [("a",), ("b" if vectors is VECTORS else "c",)]


def test_unpublish_restores_the_graph(theirs, runner):
    before = dump(runner)
    theirs.publish(FixedLists(theirs, LISTS, vectors=VECTORS), k=1, similar=True, vectors=True)
    assert len(runner.read("MATCH (:POI)-[r:SIMILAR_TO {rank: 1}]->(:POI) RETURN r")) == 3
    removed = theirs.unpublish()
    assert (removed.relationships, removed.vectors) == (5, 2)
    assert dump(runner) == before
    assert not runner.read("SHOW VECTOR INDEXES")


def test_a_mapping_names_the_type_and_what_is_eligible(runner, home):
    runner.write(
        "CREATE (:`A b` {no: 7}), (:Shop {id: 1, open: false}), (:Shop {id: 2, open: true})"
    )
    mapping = """
        user = {label = "A b", id = "no"}
        poi.label = "Shop"
        eligible.where.open = true
        publish.recommended = "TRY `IT`"
    """
    graph = Graph(runner, Schema.parse(mapping), home)
    graph.publish(FixedLists(graph, {"7": ["1", "2"]}))
    assert rows(runner, "MATCH (u)-[r]->(p) RETURN u.no, type(r), p.id") == [(7, "TRY `IT`", 2)]


def test_publishers_at_once_double_no_list(graph, runner):
    graph.load(**town(1000))
    users = list(map(str, range(50)))
    for round in range(4):
        choices = [[str(round + shift), str(20 + shift)] for shift in (0, 10)]
        models = [FixedLists(graph, dict.fromkeys(users, pois)) for pois in choices]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(graph.publish, models))
        assert [pois in choices for _, pois, _ in published(runner)] == [True] * 50


def test_py2neo_connects_and_reads_the_lists(theirs, server):
    client = py2neo.Graph(server.uri, auth=server.auth)
    with connect(client) as graph:
        graph.publish(FixedLists(graph, LISTS))
    found = client.run("MATCH ({id: 'bob'})-[r:RECOMMENDED]->(p) RETURN r, p ORDER BY r.rank")
    assert [(link["rank"], poi["id"]) for link, poi in found] == [(1, "b"), (2, "c")]


def test_forget_deletes_a_person_from_a_graph_that_graphrec_loaded(graph, runner, monkeypatch):
    monkeypatch.setattr("graphrec.db.write.forget.LINKS_PER_TRANSACTION", 7)
    graph.load(**town(100))
    graph.publish(FixedLists(graph, {"1": ["2"], "2": ["3"]}))
    [(degree,)] = runner.read("MATCH (:User {id: '1'})--() RETURN count(*)")
    assert graph.forget(1) == Forgotten(found=True, deleted=True, relationships=degree)
    assert not runner.read("MATCH (u:User {id: '1'}) RETURN u")
    assert published(runner) == [("2", ["3"], ["first"])]
    assert_slot_counts_agree(runner)
    assert not graph.forget(1).found


def test_forget_keeps_a_person_in_someone_elses_graph(theirs, runner):
    theirs.load(friends=town(100)["friends"])  # which does not make the graph graphrec's
    before = dump(runner)
    theirs.publish(FixedLists(theirs, {"ann": ["a", "b"]}))
    assert theirs.forget("ann") == Forgotten(found=True, deleted=False, relationships=2)
    runner.write("MATCH (record:GraphrecErasure) DELETE record")
    assert dump(runner) == before
