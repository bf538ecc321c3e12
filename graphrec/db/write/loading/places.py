"""Where places are: their positions, areas and time zones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphrec.data.derived import area_cells
from graphrec.db.client.batches import in_batches
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading.nodes import by_id, merge_nodes


def stored_positions(runner: Runner, schema: Schema, ids: Sequence[str]) -> pd.DataFrame:
    """`lat, lon` of those places that the graph has, by id, and NaN where unknown."""
    lat, lon = schema.poi.coordinates("poi")
    query = template(
        "load/positions", poi=schema.poi.pattern("poi"), key=schema.poi.key("poi"), lat=lat, lon=lon
    )
    pages = in_batches(lambda rows: runner.read(query, ids=ids[rows])[0][0], len(ids))
    rows = [row for page in pages for row in page]
    stored = pd.DataFrame(rows, columns=["poi", "lat", "lon"]).astype({"poi": "str"})
    return stored.set_index("poi").astype(np.float64)


def move_places(runner: Runner, schema: Schema, positions: pd.DataFrame) -> list[str]:
    """Give places new positions and areas, and return those that have check-ins."""
    lat, lon = positions["lat"].to_numpy(), positions["lon"].to_numpy()
    ids, cells = positions.index.tolist(), area_cells(lat, lon).tolist()
    summaries, location = schema.summaries, schema.poi.location
    merge_nodes(runner, summaries.area, sorted(set(cells)))
    if isinstance(location, str):
        position = f"poi.{quote(location)} = point({{latitude: $lat[row], longitude: $lon[row]}})"
    else:
        position = f"poi.{quote(location[0])} = $lat[row], poi.{quote(location[1])} = $lon[row]"
    query = template(
        "load/move_places",
        poi=by_id(schema.poi, "poi", "$ids[row]"),
        position=position,
        in_area=quote(summaries.in_area),
        any_area=summaries.area.pattern(),
        area=by_id(summaries.area, "area", "$cells[row]"),
    )
    visited = template(
        "load/visited",
        poi=by_id(schema.poi, "poi", "id"),
        visit=schema.visits[0].pattern("()", "", "(poi)"),
    )

    def move(rows: slice) -> list[str]:
        runner.write(
            query, ids=ids[rows], lat=lat[rows].tolist(), lon=lon[rows].tolist(), cells=cells[rows]
        )
        # Asked after the commit: a load that adds check-ins later than this sees the new position.
        return list(runner.read(visited, ids=ids[rows])[0][0])

    return [poi for page in in_batches(move, len(ids)) for poi in page]
