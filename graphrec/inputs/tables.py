"""Checked tables: what the readers make of files and frames, and all that `load` writes."""

from dataclasses import dataclass, field

import pandas as pd

from graphrec.inputs.ratings import Scale

BEHAVIORS = ("view", "favorite", "cart", "buy")
EPOCH_UNITS = (1e11, 1e14, 1e17)
"""From each of these on, an epoch number counts in a unit that is 1,000 times finer."""


@dataclass(frozen=True)
class Tables:
    """Ids are text. Unknown text is empty, and an unknown coordinate is NaN."""

    checkins: pd.DataFrame | None = None
    """`user, poi, kind, seconds, offset, count`, with repeats summed.

    With ratings, also `liked`, and `rating` as given: NaN for none, and infinite for a thumb.
    """
    pois: pd.DataFrame | None = None
    """`poi, name, lat, lon, categories`: one row each. Categories are a tuple of full names.

    Where they were given, also `hours` and each of `attributes`, which is None where unknown.
    """
    friends: pd.DataFrame | None = None
    """`user, friend`: each friendship once, the smaller id first."""
    events: pd.DataFrame | None = None
    """`user, item, behavior, kind, seconds, offset, count, geohash`, with repeats summed."""
    items: pd.DataFrame | None = None
    """`item, geohash, category, target`: one row each. `target` marks those of the items file."""
    timezone: str | None = None
    """The zone for zoned times at places without coordinates, from the option or the preset."""
    readings: list[str] = field(default_factory=list)
    """How each column was read, as lines for the user."""
    attributes: tuple[str, ...] = ()
    rating_scale: Scale | None = None
    mismatch: str = ""
    """A message if no visited place is in the POI file. Only the graph can say if that is wrong."""
