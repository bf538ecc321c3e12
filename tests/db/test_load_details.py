"""Ratings, weights and attributes in the graph, and loads beside what a user has there."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading.report import Private, Tally
from graphrec.errors import InputError, MappingError
from graphrec.graph import Graph
from graphrec.runtime.progress import Progress
from tests.db.stored import assert_slot_counts_agree, dump, rows

RATINGS = "MATCH ()-[v:CHECKED_IN]->(p) RETURN p.id, v.rating"


def rated(**ratings):
    return pd.DataFrame({"user": "u", "poi": list(ratings), "rating": list(ratings.values())})


def test_ratings_keep_their_meaning_over_several_loads(graph, runner):
    graph.load(rated(a=10, b=2, c=None))
    graph.load(rated(d=4))
    graph.load(rated(e=4), rating_scale="1-5")
    graph.load(rated(f="down"))
    assert dict(rows(runner, RATINGS)) == {"a": 5, "b": 1, "c": None, "d": 2, "e": 4, "f": 1}
    assert graph.snapshot().visits.liked.tolist() == [True, False, True, False, True, False]
    with pytest.raises(InputError, match="--rating-scale"):
        graph.load(rated(g=4))


def test_a_new_rating_replaces_the_old_and_an_empty_one_does_not(graph, runner):
    graph.load(rated(a=5, b=1, c=2))
    graph.load(rated(a=1, b=None).assign(count=2))
    graph.load(rated(c=0).drop(columns="rating").assign(count=2))
    assert rows(runner, RATINGS) == [("a", 1), ("b", 1), ("c", 2)]


def test_a_mapping_keeps_its_own_scale_and_must_have_room_for_ratings(runner, home):
    visits = "visits = {type = 'CHECKED_IN', time = 'at', count = 'count'%s}"
    with pytest.raises(MappingError, match="no `rating`"):
        Graph(runner, Schema.parse(visits % ""), home).load(rated(a=9))
    schema = Schema.parse(visits % ", rating = 'rating', liked_from = 7")
    Graph(runner, schema, home).load(rated(a=9, b=6))
    assert rows(runner, RATINGS) == [("a", 9), ("b", 6)]


@pytest.mark.parametrize("rule", ["means = 'saved'", "where = ['status=done']"])
def test_checkins_are_not_written_as_something_else(runner, home, rule):
    schema = Schema.parse(f"visits = {{type = 'SAW', time = 'at', count = 'count', {rule}}}")
    with pytest.raises(MappingError, match="plain one first"):
        Graph(runner, schema, home).load(rated(a=5).drop(columns="rating"))


def test_fractional_weights(graph, runner):
    visits = pd.DataFrame({"user": "u", "poi": ["a", "b"], "time": "2024-01-05 10:00"})
    assert graph.load(visits.assign(weight=[0.25, 2.5])).tallies["check-ins"] == Tally(2, 0)
    assert graph.load(visits.assign(weight=[0.25, 2.5])).tallies["check-ins"] == Tally(0, 2)
    assert graph.snapshot().visits.weight.tolist() == [0.25, 2.5]
    assert_slot_counts_agree(runner)


def test_attributes_and_hours(graph, runner):
    graph.load(
        pois=pd.DataFrame({"poi": ["a"], "price": 0, "open": False, "hours": "24/7"}),
        attributes=["price", "open"],
    )
    later = pd.DataFrame({"poi": ["a"], "price": None, "tags": [["x", "y"]]})
    graph.load(pd.DataFrame({"user": "u", "poi": ["a", "b"]}), later, attributes=["tags", "price"])
    assert rows(runner, "MATCH (p:POI) RETURN p.id, p.price, p.open, p.tags, p.hours") == [
        ("a", 0, False, ["x", "y"], "24/7"),
        ("b", None, None, None, None),
    ]
    names = rows(runner, "MATCH (l:GraphrecLayout) RETURN l.poi_attributes")
    assert names == [(["price", "open", "tags"],)]
    with pytest.raises(InputError, match="writes that property"):
        graph.load(pois=later.assign(location="upstairs"), attributes=["location"])


def test_the_report_counts_homes_and_sensitive_places(graph):
    pois = pd.DataFrame({"poi": [1, 2, 3], "category": ["Other:Home", "Hospital;Park", "Bar"]})
    assert graph.load(pois=pois, dry_run=True).private == Private(homes=1, sensitive=1)


def test_places_that_never_meet_are_refused_unless_the_graph_has_them(graph, runner):
    visits, pois = pd.DataFrame({"user": ["u"], "poi": "Luna"}), pd.DataFrame({"poi": ["b1"]})
    with pytest.raises(InputError, match=r"No visited place .* 'Luna'.* 'b1'"):
        graph.load(visits, pois)
    assert not dump(runner)
    graph.load(visits)
    assert graph.load(visits, pois).tallies["places"] == Tally(1, 1)


def test_a_users_own_index_stays_and_loads_double_nothing(bare_runner, home):
    notes, progress = [], Progress()
    progress.note = notes.append
    graph = Graph(bare_runner, Schema(), home, progress)
    visits = pd.DataFrame({"user": range(500), "poi": "p"})
    bare_runner.write("CREATE INDEX theirs FOR (n:User) ON (n.id)")
    try:
        graph.load(visits[:1])
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(graph.load, [visits] * 3))
        assert "DROP INDEX `theirs`" in notes[0]
        assert rows(bare_runner, "MATCH (u:User) RETURN count(u)") == [(500,)]
    finally:
        bare_runner.write("DROP INDEX theirs")
    graph.load(visits[:1])
    assert (["User"],) in rows(bare_runner, "SHOW CONSTRAINTS YIELD labelsOrTypes")
