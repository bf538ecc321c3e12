"""A venue's report is right, and no figure in it is about fewer than three people."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphrec.analysis import venue_report
from graphrec.analysis.breakdowns import banded, partition
from graphrec.errors import InputError

NAME = "<b>$5 $\\oops$ Cafe"


@pytest.fixture
def town(graph):
    pois = [
        ("cafe", NAME, "Food > Cafe", 47.0),
        ("rival", "Rival", "Food > Cafe", 47.018),
        ("rare", "Rare", "Food > Cafe", 47.001),
        ("park", "Green", "Park", 47.018),
        ("clinic", "Clinic", "Hospital", 47.002),
    ]
    visits = [(user, "cafe", "2024-03-04 09:00") for user in "abcdefz"]
    visits += [(user, "cafe", "2024-03-09 20:00") for user in "abc"]
    visits += [(user, "park", "2024-03-04 08:00") for user in "abc"]
    visits += [(user, "clinic", "2024-03-04 08:00") for user in "def"]
    visits += [(user, "rival", "2024-03-05 09:00") for user in "abc"]
    visits += [(user, "rare", "2024-03-06 09:00") for user in "abz"]
    graph.load(
        pd.DataFrame(visits, columns=["user", "poi", "time"]),
        pd.DataFrame(pois, columns=["poi", "name", "category", "lat"]).assign(lon=2.0),
    )
    graph.runner.write("MATCH (user:User {id: 'z'}) SET user.opted_out = true")
    return graph


def values(rows, *names):
    return [tuple(row[name] for name in names or row) for row in rows]


def test_the_report(town):
    report = venue_report(town, NAME)
    assert (report.poi, report.visitors, report.visits) == ("cafe", 6, 9)
    assert values(report.loyalty) == [("once", 3, 3), ("2 to 4 times", 3, 6)]
    assert values(report.slots) == [("weekday_morning", 6, 6), ("weekend_evening", 3, 3)]
    assert values(report.months) == [("2024-03", 6, 9)]
    assert values(report.distances) == [("up to 3 km", 3, 6), ("other", 3, 3)]
    assert values(report.came_from, "name", "visitors") == [("Green", 3)]
    assert values(report.competitors, "poi", "share", "km") == [("rival", 0.5, 2.0)]
    assert values(report.tastes, "category") == [("Cafe",), ("Park",)]
    text = json.dumps(report.to_dict(), allow_nan=False)
    assert not any(word in text for word in ("Clinic", "Hospital", "Rare"))
    assert "<b>" not in report._repr_html_() and NAME in repr(report)
    assert report.plot()._repr_png_().startswith(b"\x89PNG")

    quiet = venue_report(town, "rare")
    assert quiet.visitors is None and not quiet.slots and "Fewer than 3" in quiet.notes[0]
    with pytest.raises(InputError, match="sensitive place"):
        venue_report(town, "clinic")


@given(st.lists(st.tuples(st.integers(0, 11), st.sampled_from([*"abcd", None])), min_size=1))
def test_no_small_group_can_be_had_by_subtraction(pairs):
    visits = pd.DataFrame(pairs, columns=["user", "slot"]).assign(weight=1.0)
    numbers = visits["user"].where(visits["user"] > 1) ** 2
    by_band = banded(visits, "band", numbers, (5, 30, 90), "{} to {}".format)
    for rows in (partition(visits, "slot"), by_band):
        assert all(row["visitors"] >= 3 for row in rows)
        assert sum(row["visits"] for row in rows) in (0, len(visits))
