"""A graph as the first release wrote it. Never regenerate the fixture: add one per layout."""

from pathlib import Path

import pandas as pd
import pytest

from graphrec.db.write.publishing.lists import ListCounts
from tests.db.stored import FixedLists, checkins, dump

INPUTS = {
    "checkins": checkins(
        ("ann", "luna", "2024-01-06 19:00"),
        ("ann", "luna", "2024-01-06 19:00"),
        ("ann", "park", "2024-01-07"),
        ("007", "luna", "2024-01-05T22:00:00Z"),
        ("007", "kiosk", "2024-01-05T08:00:00-03:00"),
        ("007", "park", ""),
    ),
    "pois": pd.DataFrame(
        [("luna", "Café Luna", 35.68, 139.76, "Food > Café"), ("park", "", 35.7, 139.8, "Park")],
        columns=["poi", "name", "lat", "lon", "category"],
    ),
    "friends": pd.DataFrame({"user": ["ann"], "friend": ["007"]}),
    "events": pd.DataFrame(
        {"user": ["ann"], "item": ["tea"], "behavior": ["buy"], "time": ["2024-01-06 10:00"]}
    ),
    "items": pd.DataFrame({"item": ["tea"], "category": ["Drinks"]}),
}
LISTS = {"ann": ["kiosk"]}


@pytest.fixture
def old(graph):
    graph.runner.write(Path(__file__).with_name("layout-1.cypher").read_text(encoding="utf-8"))
    return graph


def test_it_can_be_read(old):
    snapshot = old.snapshot()
    slots = [[*snapshot.values["slot"], None][code] for code in snapshot.visits.attributes["slot"]]
    assert slots == [None, "weekday_morning", "weekend_morning", "weekend_evening", None]
    assert snapshot.visits.weight.tolist() == [1, 1, 1, 2, 1]
    assert snapshot.places.name.tolist() == ["", "Café Luna", ""]
    assert len(snapshot.links["friend"].source) == 2


def test_loading_and_publishing_the_same_again_changes_nothing(old):
    before = dump(old.runner, ignore=())
    assert not any(tally.added for tally in old.load(**INPUTS).tallies.values())
    assert dump(old.runner, ignore=()) == before
    # The first publish gives the list its publisher.
    assert old.publish(FixedLists(old, LISTS)).recommended == ListCounts(1, 0, 0, 1)
    before = dump(old.runner, ignore=())
    assert old.publish(FixedLists(old, LISTS)).recommended == ListCounts(0, 1, 0, 1)
    assert dump(old.runner, ignore=()) == before


def test_it_is_still_graphrecs_own(old):
    assert old.unpublish().relationships == 1
    assert old.forget("ann").deleted
