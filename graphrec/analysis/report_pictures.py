"""Pictures of a venue's report, and of segments."""

from typing import TYPE_CHECKING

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

    from graphrec.analysis.segments import Segments
    from graphrec.analysis.venue import VenueReport

_COLOURS = {"category": WEIGHT, "place": VISITED, "slot": PERSON}
_MOST_SEGMENTS = 9


def plot_venue(report: "VenueReport") -> "Figure":
    parts = [
        ("Visitors by frequency", report.loyalty, "returns", "visitors", PERSON),
        ("Visits by time of week", report.slots, "slot", "visits", VISITED),
        ("Visitors by distance", report.distances, "distance", "visitors", PERSON),
        ("Where they just were", report.came_from, "name", "share", VISITED),
        ("Where else they go", report.tastes, "category", "share", WEIGHT),
        ("Competitors", report.competitors, "name", "share", RECOMMENDED),
    ]
    if not (parts := [part for part in parts if part[1]]):
        raise InputError(f"The report on {report.name!r} has too few people to draw.")
    title = f"{report.name}: {report.visitors:,} visitors, {report.visits:,} visits"
    height, width = -(-len(parts) // 3), min(len(parts), 3)
    figure = new_figure(title, 4 * width, 0.4 + 2.6 * height)
    for at, (caption, rows, label, value, colour) in enumerate(parts, 1):
        labels = [row[label].replace("_", " ") for row in rows]
        form = "{:.0%}" if value == "share" else "{:,}"
        axes = figure.add_subplot(height, width, at)
        bars(
            axes,
            caption,
            labels,
            [row[value] for row in rows],
            colour,
            form,
            max(len(part[1]) for part in parts),
        )
    return figure


def plot_segments(segments: "Segments") -> "Figure":
    if (table := segments.table.head(_MOST_SEGMENTS)).empty:
        raise InputError("There are no segments to draw.")
    height, width = -(-len(table) // 3), min(len(table), 3)
    title = "How many times as often a segment goes as the other users do"
    figure = new_figure(title, max(4 * width, 7), 0.4 + 2.1 * height)
    for at, segment in enumerate(table.itertuples(), 1):
        own = segments.traits[segments.traits["segment"] == segment.segment]
        own = own[own.groupby("kind").cumcount() < own["kind"].map({"slot": 1}).fillna(3)]
        caption = f"Segment {segment.segment}: {segment.users:,} users"
        colours = own["kind"].map(_COLOURS).tolist()
        axes = figure.add_subplot(height, width, at)
        bars(axes, caption, own["trait"].tolist(), own["lift"].tolist(), colours, "{:,.1f}", 7)
    key = "Categories are green, places blue and time slots purple."
    figure.supxlabel(key, **styled(color=QUIET))
    return figure
