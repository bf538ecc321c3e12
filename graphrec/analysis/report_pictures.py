"""Pictures of a venue's report, and of segments."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphrec.analysis.canvas import (
    PERSON,
    QUIET,
    RECOMMENDED,
    VISITED,
    WEIGHT,
    bars,
    new_figure,
    styled,
)
from graphrec.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = {"category": WEIGHT, "place": VISITED, "slot": PERSON}
_MOST_SEGMENTS = 9


def plot_venue(report: Mapping[str, Any]) -> "Figure":
    parts = [
        ("Visitors by frequency", report["loyalty"], "returns", "visitors", PERSON),
        ("Visits by time of week", report["slots"], "slot", "visits", VISITED),
        ("Visitors by distance", report["distances"], "distance", "visitors", PERSON),
        ("Where they just were", report["came_from"], "name", "share", VISITED),
        ("Where else they go", report["tastes"], "category", "share", WEIGHT),
        ("Competitors", report["competitors"], "name", "share", RECOMMENDED),
    ]
    if not (parts := [part for part in parts if part[1]]):
        raise InputError(f"The report on {report['name']!r} has too few people to draw.")
    title = f"{report['name']}: {report['visitors']:,} visitors, {report['visits']:,} visits"
    rooms = [max(len(part[1]) for part in parts[at : at + 3]) for at in range(0, len(parts), 3)]
    width = min(len(parts), 3)
    figure = new_figure(title, max(4 * width, 7), 0.4 + 0.4 * len(rooms) + 0.24 * sum(rooms))
    grid = figure.add_gridspec(len(rooms), width, height_ratios=rooms)
    for at, (caption, rows, label, value, colour) in enumerate(parts):
        labels = [row[label].replace("_", " ") if label == "slot" else row[label] for row in rows]
        form = "{:.0%}" if value == "share" else "{:,}"
        axes = figure.add_subplot(grid[at])
        bars(axes, caption, labels, [row[value] for row in rows], colour, form, rooms[at // 3])
    return figure


def plot_segments(segments: pd.DataFrame, traits: pd.DataFrame) -> "Figure":
    if (table := segments.head(_MOST_SEGMENTS)).empty:
        raise InputError("There are no segments to draw.")
    height, width = -(-len(table) // 3), min(len(table), 3)
    title = "How many times as often a segment goes as the other users do"
    figure = new_figure(title, max(4 * width, 7), 0.4 + 2.1 * height)
    for at, segment in enumerate(table.itertuples(), 1):
        own = traits[traits["segment"] == segment.segment]
        own = own[own.groupby("kind").cumcount() < own["kind"].map({"slot": 1}).fillna(3)]
        caption = f"Segment {segment.segment}: {segment.users:,} users"
        colours = own["kind"].map(_COLOURS).tolist()
        axes = figure.add_subplot(height, width, at)
        bars(axes, caption, own["trait"].tolist(), own["lift"].tolist(), colours, "{:,.1f}", 7)
    key = "Categories are green, places blue and time slots purple."
    figure.supxlabel(key, **styled(color=QUIET))
    return figure
