from concurrent.futures import ThreadPoolExecutor

import pytest

from graphrec.db.mapping.schema import Schema
from graphrec.errors import InputError, MappingError, NotFoundError
from graphrec.graph import Graph
from tests.db.stored import checkins, dump, rows, town

REVIEWS = """
user = {label = "Customer", id = "no"}
poi = {label = "Business", id = "no"}
visits = {type = "WROTE", through = {label = "Review", type = "REVIEWS"}, time = "on"}
"""


@pytest.mark.parametrize("time", ["2024-05-04T13:00:00Z", "2024-05-04 13:00", "2024-05-04"])
def test_a_check_in_is_what_a_load_would_write(graph, runner, time):
    graph.load(**town(100))
    assert graph.check_in("new", 1, time)
    assert not graph.check_in("new", 1, time)
    live = dump(runner)

    runner.write("MATCH (n) DETACH DELETE n")
    graph.load(**town(100))
    graph.load(checkins(("new", 1, time)))
    assert dump(runner) == live


def test_the_same_check_in_at_once_is_stored_once(graph):
    graph.load(**town(100))
    with ThreadPoolExecutor(4) as pool:
        for user in ("1", "new", "newer"):
            same = [pool.submit(graph.check_in, user, "2", "2025-01-01 10:00") for _ in range(4)]
            assert sum(future.result() for future in same) == 1


@pytest.mark.parametrize(
    ("theirs", "written"),
    [
        (1_600_000_000, 1_714_827_600),
        (1_600_000_000_000, 1_714_827_600_000),
        ("2020-01-01T10:00:00+02:00", "2024-05-04T15:00:00+02:00"),
    ],
)
def test_a_check_in_follows_a_mapped_graphs_shape_and_types(runner, home, theirs, written):
    runner.write(
        "CREATE (:Customer {no: 1})-[:WROTE]->(:Review {on: $on})-[:REVIEWS]->(:Business {no: 5})",
        on=theirs,
    )
    graph = Graph(runner, Schema.parse(REVIEWS), home)
    assert [graph.check_in("2", "5", "2024-05-04T15:00:00+02:00") for _ in "12"] == [True, False]
    stored = "MATCH (c)-[:WROTE]->(r:Review)-[:REVIEWS]->(b) RETURN c.no, r.on, b.no"
    assert rows(runner, stored) == [(1, theirs, 5), (2, written, 5)]
    assert runner.read("MATCH (n) RETURN count(n)")[0][0] == 5
    with pytest.raises(InputError, match="integer ids"):
        graph.check_in("ann", "5", "2024-05-04T15:00:00+02:00")


def test_a_check_in_is_a_visit_that_the_mapping_reads(runner, home):
    runner.write(
        """CREATE (u:User {id: 'u'})-[:SAVED {at: date('2024-01-01')}]->(p:POI {id: 'p'}),
        (u)-[:BOOKED {at: date('2024-01-02'), paid: true}]->(p), (:POI {id: 'gone', deleted: 1})"""
    )
    mapping = """
    poi.where = ["deleted is null"]
    visits = [{type = "SAVED", time = "at", means = "saved"},
              {type = "BOOKED", time = "at", where = ["paid=true", "%s"]}]
    """
    graph = Graph(runner, Schema.parse(mapping % "cancelled is null"), home)
    assert graph.check_in("new", "p", "2024-01-03")
    assert rows(runner, "MATCH ({id: 'new'})-[r]->() RETURN type(r), r.paid") == [("BOOKED", True)]
    with pytest.raises(NotFoundError):
        graph.check_in("new", "gone", "2024-01-03")
    with pytest.raises(MappingError, match="guests>1"):
        Graph(runner, Schema.parse(mapping % "guests>1"), home).check_in("u", "p", "2024-01-04")


def test_a_check_in_that_cannot_be_stored_changes_nothing(graph, runner, home):
    graph.load(checkins(("u", "p", "2024-01-05 10:00")))
    before = dump(runner)
    with pytest.raises(NotFoundError, match="'q'"):
        graph.check_in("new", "q", "2024-01-05 11:00")
    with pytest.raises(InputError, match="offset"):
        graph.check_in("new", "p", "2024-01-05T11:00Z")
    for refused in (" ", "a\nb", "a\x00", "#N/A", "\ud800", "x" * 1001):
        with pytest.raises(InputError, match="user's id"):
            graph.check_in(refused, "p", "2024-01-05 11:00")
    with pytest.raises(MappingError, match="time"):
        Graph(runner, Schema.parse("visits.type = 'CHECKED_IN'"), home).check_in("u", "p", "now")
    assert dump(runner) == before
