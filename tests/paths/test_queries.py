"""Neo4j plans every file in graphrec/db/templates, as the product fills it in."""

from importlib.resources import files
from pathlib import Path

import neo4j
import pandas as pd
import pytest

from graphrec.analysis import venue_report
from graphrec.db.client.marks import marked
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.events import read_events
from graphrec.db.read.search import users_holding
from graphrec.demo import generate_city
from graphrec.errors import MappingError, NotFoundError
from graphrec.graph import Graph
from tests.db.stored import FixedLists, checkins

FOLDER = Path(str(files("graphrec.db") / "templates"))


def tour(graph):
    """Use every query once. One in a new file needs a line here."""
    visits = checkins(("a", "x", "2024-01-01T12:00+02:00"), ("b", "x", "2024-01-01T13:00+02:00"))
    events = pd.DataFrame(
        {"user": ["a"], "item": "i", "behavior": "buy", "time": "2024-01-01 12:00"}
    )
    graph.load(visits, events=events)
    pois = pd.DataFrame({"poi": ["x", "y"], "lat": 40.7, "lon": -74.0, "price": 2})
    graph.load(pois=pois, attributes=["price"])
    assert graph.places().attributes["P"]["price"].tolist() == [2, 2]
    graph.load(pd.concat([visits, visits]), dry_run=True)
    graph.load(pd.concat([visits, visits]))
    with marked(graph.runner, "", owned=True, completes=[]):
        graph.accept_unfinished()
    graph.check_in("c", "y", "2024-01-02 12:00")
    read_events(graph)
    digests = graph.histories(["a"], graph.snapshot()).digests
    assert graph.recheck(["a"], ["x", "gone"]) == ([*digests], {"x"})
    graph.similar("a", "U-P-[near]-P-U")
    graph.path_instances("a", path="U-P")
    model = FixedLists(graph, {"a": ["y"], "b": ["y"]}, vectors={"x": [1, 0], "y": [0, 1]})
    graph.publish(model, dry_run=True)
    graph.publish(model, similar=True, vectors=True)
    graph.summary()
    users_holding(graph, "a", 1)
    graph.pathsim()
    graph.runner.write("MATCH (p:POI) CREATE (p)-[:PEER {graphrec: 'peers', path: 'P-U-P'}]->(p)")
    graph.similar("x", "P-U-P", within=1, where="id!=z")
    graph.runner.write("CREATE (:Tag {name: 't'})-[:NEAR]->(:Tag {name: 'u'})")
    with pytest.raises(NotFoundError):
        graph.similar("v", "Tag-[NEAR]-Tag-[NEAR]-Tag")
    graph.runner.write("MATCH (tag:Tag) DETACH DELETE tag")
    venue_report(graph, "x")
    graph.forget("b")
    graph.unpublish()
    graph.runner.write("MATCH (mark:GraphrecLayout) DELETE mark")
    graph.forget("c")
    graph.reachable(["c"])
    graph.propose_mapping()
    Graph(graph.runner, Schema.parse("poi.where = ['owned is null']"), graph.home).snapshot()
    mapping = "visits = { type = 'CHECKED_IN', attributes.times = 'count' }"
    Graph(graph.runner, Schema.parse(mapping), graph.home).parse_path("U-[times=2]-P")
    with pytest.raises(MappingError):
        Graph(graph.runner, Schema.parse("poi.name = 'absent'"), graph.home).snapshot()


def test_every_query_file_is_planned_and_none_is_deprecated(
    server, bare_runner, graph, monkeypatch
):
    sent = {}

    def recording(run):
        def recorded(self, query, parameters=None, **more):
            sent[query] = parameters
            return run(self, query, parameters, **more)

        return recorded

    with monkeypatch.context() as patch:
        patch.setattr("graphrec.db.read.node_scan.MOST_COLLECTED", 2)
        patch.setattr("graphrec.db.read.hub_peers.HUB_LINKS", 2)
        for sender in (neo4j.Session, neo4j.Transaction):
            patch.setattr(sender, "run", recording(sender.run))
        Runner.open(server).close()
        tour(graph)
    comments = {
        file: file.read_text(encoding="utf-8").partition("\n")[0]
        for file in FOLDER.rglob("*.cypher")
    }
    assert all(comment.startswith("// ") for comment in comments.values())
    unused = [file.name for file, comment in comments.items() if comment not in "".join(sent)]
    assert not unused
    driver = neo4j.GraphDatabase.driver(server.uri, auth=server.auth, telemetry_disabled=True)
    with driver, driver.session(notifications_min_severity="WARNING") as session:
        for query, parameters in sent.items():
            statuses = session.run(f"EXPLAIN {query}", parameters).consume().gql_status_objects
            deprecated = [it for it in statuses if it.raw_classification == "DEPRECATION"]
            assert [it.status_description for it in deprecated] == [], query


def repeated_scans(plan, is_repeated=False):
    """The scans that run once for each row of something else."""
    name = plan["operatorType"].partition("@")[0]
    found = [plan["args"]["Details"]] if is_repeated and "Scan" in name else []
    for side, child in enumerate(plan.get("children", ())):
        found += repeated_scans(child, is_repeated or (side == 1 and "Apply" in name))
    return found


def test_no_scan_is_repeated_while_the_indexes_are_new(bare_runner, graph, monkeypatch):
    """A new index has no statistics, so the planner takes it for empty."""
    scans = []

    def explaining(run):
        def explained(self, query, parameters=None):
            if "CHECKED_IN" in query or "FRIEND" in query or "IN_CATEGORY" in query:
                scans.extend(
                    repeated_scans(run(self, f"EXPLAIN {query}", parameters).consume().plan)
                )
            return run(self, query, parameters)

        return explained

    bare_runner.write("CALL db.clearQueryCaches()")
    for sender in (neo4j.Session, neo4j.Transaction):
        monkeypatch.setattr(sender, "run", explaining(sender.run))
    graph.load(*generate_city(seed=0, users=100, places=200, days=14))
    graph.histories(["user-0001"], graph.snapshot())
    assert [scan for scan in scans if "TimeSlot" not in scan] == []
