from datetime import date

import h3
import numpy as np
import pandas as pd
import pytest

from graphrec.db.client.batches import in_batches
from graphrec.db.client.runner import MemoryCapError
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading.report import Tally
from graphrec.errors import DatabaseError, InputError, MappingError
from graphrec.graph import Graph
from tests.db.stored import assert_slot_counts_agree, checkins, dump, rows, town, visits

TOKYO = pd.DataFrame({"poi": ["p"], "lat": [35.68], "lon": [139.76]})


def test_the_stored_layout(graph, runner):
    report = graph.load(
        checkins(*[("007", "p", "2024-01-06 19:00")] * 2, ("7", "p", "2024-01-08 08:30")),
        TOKYO.assign(name="Café `Luna`", category="Food > Café|Bar"),
        pd.DataFrame({"user": ["7", "007"], "friend": ["007", "7"]}),
    )
    assert visits(runner) == [
        ("007", "p", "2024-01-06T19:00:00", "weekend_evening", 2),
        ("7", "p", "2024-01-08T08:30:00", "weekday_morning", 1),
    ]
    assert rows(runner, "MATCH (p:POI) RETURN p.name, p.location.latitude") == [
        ("Café `Luna`", 35.68)
    ]
    others = """MATCH (a)-[r]->(b) WHERE r.count IS NULL
        RETURN coalesce(a.id, a.name), type(r), coalesce(b.id, b.name)"""
    assert set(rows(runner, others)) == {
        ("007", "FRIEND", "7"),
        ("p", "IN_CATEGORY", "Food > Café"),
        ("p", "IN_CATEGORY", "Bar"),
        ("Food > Café", "SUBCATEGORY_OF", "Food"),
        ("p", "IN_AREA", h3.latlng_to_cell(35.68, 139.76, 8)),
    }
    assert_slot_counts_agree(runner)
    assert report.tallies == {
        "check-ins": Tally(3, 0),
        "friendships": Tally(1, 0),
        "places": Tally(1, 0),
    }
    assert (report.first_day, report.last_day) == (date(2024, 1, 6), date(2024, 1, 8))


def test_a_rerun_changes_nothing_and_overlapping_parts_add_up(graph, runner):
    data = town(300)
    whole = data.pop("checkins")
    graph.load(whole[:200], **data)
    assert graph.load(whole[100:]).tallies["check-ins"] == Tally(100, 100)
    in_parts = dump(runner)
    assert not any(tally.added for tally in graph.load(whole, **data).tallies.values())
    assert dump(runner) == in_parts

    runner.write("MATCH (n) DETACH DELETE n")
    graph.load(whole, **data)
    assert dump(runner) == in_parts


def test_the_larger_count_stays(graph, runner):
    for count, tally, stored in [(3, Tally(3, 0), 3), (2, Tally(0, 2), 3), (5, Tally(2, 3), 5)]:
        report = graph.load(checkins(("u", "p", count), columns=("user", "poi", "count")))
        assert report.tallies["check-ins"] == tally
        assert visits(runner) == [("u", "p", None, None, stored)]


@pytest.mark.parametrize(
    ("time", "stored", "slot"),
    [
        ("2024-01-06", "2024-01-06", None),
        ("1969-12-30", "1969-12-30", None),
        ("1969-12-31 23:59:59", "1969-12-31T23:59:59", "weekday_evening"),
        ("2024-01-05T22:00:00Z", "2024-01-05T22:00:00Z", "weekend_morning"),
        ("2024-01-05T18:30:00-03:30", "2024-01-05T18:30:00-03:30", "weekend_morning"),
    ],
)
def test_a_time_is_stored_as_given_and_slotted_by_the_clock_at_the_place(graph, time, stored, slot):
    for _ in range(2):
        graph.load(checkins(("u", "p", time)), TOKYO)
        assert visits(graph.runner) == [("u", "p", stored, slot, 1)]


def test_one_instant_at_two_offsets_is_one_visit(graph):
    graph.load(checkins(("u", "p", "2024-01-05T22:00:00Z")), TOKYO)
    report = graph.load(checkins(("u", "p", "2024-01-06T07:00:00+09:00")))
    assert report.tallies["check-ins"] == Tally(0, 1)
    assert len(visits(graph.runner)) == 1


def test_coordinates_that_arrive_later_change_slots_and_areas(graph, runner):
    graph.load(checkins(("u", "p", "2024-01-05T17:00:00-05:00"), ("v", "p", "2024-01-05 17:00")))
    assert [visit[3] for visit in visits(runner)] == ["weekday_afternoon"] * 2
    graph.load(pois=TOKYO)
    assert [visit[3] for visit in visits(runner)] == ["weekend_morning", "weekday_afternoon"]
    assert_slot_counts_agree(runner)
    graph.load(pois=TOKYO.assign(lat=51.5, lon=-0.12))
    assert visits(runner)[0][3] == "weekday_evening"
    assert rows(runner, "MATCH ()-[:IN_AREA]->(a) RETURN a.id") == [
        (h3.latlng_to_cell(51.5, -0.12, 8),)
    ]


def test_an_empty_cell_erases_nothing(graph, runner):
    graph.load(pois=TOKYO.assign(name="Luna", category="Bar"))
    before = dump(runner)
    graph.load(pois=TOKYO.assign(name="", category="", lat=np.nan, lon=np.nan))
    assert dump(runner) == before


def test_bare_utc_needs_a_zone_and_a_wrong_zone_can_be_corrected(graph, runner):
    utc = checkins(("u", "p", "2024-01-05T22:00:00Z"))
    with pytest.raises(InputError, match="--timezone"):
        graph.load(utc)
    assert not dump(runner)
    graph.load(utc, timezone="America/New_York")
    graph.load(utc, timezone="Asia/Tokyo")
    assert visits(runner) == [("u", "p", "2024-01-06T07:00:00+09:00", "weekend_morning", 1)]
    assert_slot_counts_agree(runner)


def test_a_bad_row_or_a_dry_run_writes_nothing(bare_runner, home):
    graph = Graph(bare_runner, Schema(), home)
    with pytest.raises(InputError, match="soon"):
        graph.load(checkins(("u", "p", "2024-01-05 10:00"), ("u", "p", "soon")))
    planned = graph.load(**town(100), dry_run=True)
    assert "nothing was written" in str(planned)
    assert not dump(bare_runner)
    assert not bare_runner.read("SHOW CONSTRAINTS")
    assert graph.load(**town(100)).tallies == planned.tallies


def test_events_and_items(graph, runner):
    events = pd.DataFrame(
        [("u", "i", "view", "2024-01-05 10:00", "9q8")] * 2
        + [("u", "i", "buy", "2024-01-05 10:00", ""), ("u", "j", "cart", "2024-01-05 11:00", "")],
        columns=["user", "item", "behavior", "time", "user_geohash"],
    )
    items = pd.DataFrame({"item": ["i"], "item_geohash": ["9q9"], "category": ["Tea"]})
    graph.load(events=events, items=items)
    assert graph.load(events=events).tallies == {"events": Tally(0, 4), "items": Tally(0, 2)}
    stored = "MATCH (:User)-[e:ACTED_ON]->(i:Item) RETURN i.id, e.behavior, e.count, e.geohash"
    assert rows(runner, stored) == [
        ("i", "buy", 1, None),
        ("i", "view", 2, "9q8"),
        ("j", "cart", 1, None),
    ]
    targets = "MATCH (i:Item {target: true})-[:IN_CATEGORY]->(c) RETURN i.id, i.geohash, c.name"
    assert rows(runner, targets) == [("i", "9q9", "Tea")]


def test_a_mapping_renames_everything(runner, home):
    schema = Schema.parse(
        """
        user = {label = "Cliente fiel", id = "n`o"}
        poi = {label = "Café", id = "código", location = ["la t", "lo n"]}
        visits = {type = "FOI A", direction = "in", time = "quando", count = "vezes", slot = "é"}
        """
    )
    renamed, data = Graph(runner, schema, home), town(100)
    renamed.load(**data)
    assert renamed.load(**data).tallies["check-ins"] == Tally(0, 100)
    assert rows(runner, "MATCH (:Café)-[v:`FOI A`]->(:`Cliente fiel`) RETURN count(v.é)") == [
        (100,)
    ]
    assert renamed.snapshot().visits.weight.sum() == 100


@pytest.mark.parametrize(
    ("theirs", "mapping"),
    [
        ("CREATE (:User {id: 7})", ""),
        ("CREATE (:User {id: '7'})-[:CHECKED_IN {at: 1700000000}]->(:POI {id: 'p'})", ""),
        ("RETURN 1", "visits = {type = 'WROTE', through = {label = 'Review', type = 'OF'}}"),
    ],
)
def test_a_graph_that_a_load_would_spoil_is_refused(runner, home, theirs, mapping):
    runner.write(theirs)
    before = dump(runner)
    with pytest.raises(MappingError, match="empty database"):
        Graph(runner, Schema.parse(mapping), home).load(checkins(("7", "p", "2024-01-05 10:00")))
    assert dump(runner) == before


def test_a_newer_layout_is_refused(graph, runner):
    graph.load(pois=TOKYO)
    runner.write("MATCH (layout:GraphrecLayout) SET layout.version = 99")
    for action in (lambda: graph.load(pois=TOKYO), graph.snapshot, graph.unpublish):
        with pytest.raises(DatabaseError, match="Upgrade graphrec"):
            action()


def test_batches_keep_groups_together_until_they_pass_the_memory_cap():
    def work(part):
        if part.stop - part.start > 4:
            raise MemoryCapError
        return part.start, part.stop

    groups = np.array([0, 1, 1, 2, 2, 2, 2, 2, 2, 3])
    assert in_batches(work, 10, groups=groups, rows=2) == [(0, 3), (3, 6), (6, 9), (9, 10)]
