"""For analysts: a venue's report, segments, vectors, pictures, and the queries of `cypher/`."""

from graphrec.analysis.model_pictures import plot_map, plot_paths, plot_weights
from graphrec.analysis.queries import cypher
from graphrec.analysis.schema_picture import plot_schema
from graphrec.analysis.segments import Segments, find_segments
from graphrec.analysis.vectors import Vectors, vectors
from graphrec.analysis.venue import VenueReport, venue_report

__all__ = [
    "Segments",
    "Vectors",
    "VenueReport",
    "cypher",
    "find_segments",
    "plot_map",
    "plot_paths",
    "plot_schema",
    "plot_weights",
    "vectors",
    "venue_report",
]
