"""For analysts: a venue's report, segments of users, pictures, and the queries of `cypher/`."""

from graphrec.analysis.queries import cypher
from graphrec.analysis.schema_picture import plot_schema
from graphrec.analysis.segments import Segments, find_segments
from graphrec.analysis.venue import VenueReport, venue_report

__all__ = [
    "Segments",
    "VenueReport",
    "cypher",
    "find_segments",
    "plot_schema",
    "venue_report",
]
