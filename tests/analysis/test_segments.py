"""Planted communities are found, described and usable as audiences."""

import random

import pandas as pd
import pytest

from graphrec.analysis import find_segments, plot_schema
from graphrec.errors import NotFoundError, PathError


def test_planted_segments(graph):
    draw, kinds = random.Random(0), {"Bar": 30, "Museum": 20}
    visits = [
        (f"{kind} fan {n}", f"{kind} {place}", f"2024-03-09 {21 if kind == 'Bar' else 14}:00")
        for kind, fans in kinds.items()
        for n in range(fans)
        for place in draw.sample(range(5), 4)
    ]
    visits += [(f"Bar fan {n}", "Hospital 0", "2024-03-04 09:00") for n in range(30)]
    visits += [(f"patient {n}", "Hospital 0", "2024-03-04 09:00") for n in range(15)]
    checkins = pd.DataFrame(visits, columns=["user", "poi", "time"])
    pois = checkins[["poi"]].drop_duplicates()
    graph.load(checkins, pois.assign(category=pois["poi"].str[:-2]))

    segments = find_segments(graph, k=30)
    assert segments.table["users"].tolist() == [30, 20]
    bars, museums = segments.table["description"]
    assert bars.startswith("More visits to Bar.") and "weekend evening" in bars
    assert museums.startswith("More visits to Museum.") and "weekend afternoon" in museums
    assert not segments.traits["trait"].str.contains("Hospital|weekday").any()

    graph.runner.write("MATCH (user:User {id: 'Museum fan 0'}) SET user.opted_out = true")
    audience = segments.audience(2, holdout=0.2)
    assert set(audience["user"]) == {f"Museum fan {n}" for n in range(1, 20)}
    assert audience["score"].is_monotonic_decreasing
    assert (audience["group"] == "control").sum() == 4

    assert bars in repr(segments) and "fan" not in segments._repr_html_()
    drawn = [text.get_text() for text in plot_schema(graph).axes[0].texts]
    assert "User\n65" in drawn and f"CHECKED_IN  {len(checkins)}" in drawn
    assert len(segments.plot().axes) == 2
    with pytest.raises(NotFoundError):
        segments.audience(3)
    with pytest.raises(PathError, match="Segments are of users"):
        find_segments(graph, "P-U-P")
