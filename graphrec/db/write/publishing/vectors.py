"""The places' vectors as a property, under a vector index."""

from collections.abc import Sequence

import numpy as np

from graphrec.db.client.batches import in_batches
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.publishing.lists import addresses
from graphrec.kernels.arrays import Floats

INDEX = "graphrec_places"
VECTORS_PER_BATCH = 2_000


def write_vectors(
    runner: Runner, schema: Schema, ids: Sequence[str], vectors: Floats, *, dry_run: bool
) -> int:
    """Give these places their vectors and all others none. Returns how many have one."""
    places = addresses(runner, schema.poi, schema.servable("node"), schema.parameters())
    has_direction = np.linalg.norm(vectors, axis=1) > 0  # a cosine index takes no other
    row_of = {poi: row for row, poi in enumerate(ids) if has_direction[row] and poi in places}
    if dry_run:
        return len(row_of)

    blanks = _blanks(schema) | {"dimensions": str(vectors.shape[1])}
    wanted = [[schema.poi.label], [schema.publish.vector], vectors.shape[1]]
    if any(list(index) != wanted for index in runner.read(_query("index", blanks), name=INDEX)):
        runner.write(_query("drop_index", blanks))
    holders = addresses(runner, schema.poi, f"node.{quote(schema.publish.vector)} IS NOT NULL", {})
    targets: list[tuple[str, object, int | None]]
    targets = [(*places[poi], row) for poi, row in sorted(row_of.items())]
    targets += [
        (*at, None)
        for poi, at in sorted(holders.items())
        if places.get(poi) != at or poi not in row_of
    ]

    def write_batch(part: slice) -> None:
        rows = [(*at, None if row is None else vectors[row].tolist()) for *at, row in targets[part]]
        runner.write(_query("set", blanks), rows=rows)

    in_batches(write_batch, len(targets), rows=VECTORS_PER_BATCH)
    if row_of:
        runner.write(_query("create_index", blanks))
        runner.write(_query("await_index", blanks), name=INDEX)
    return len(row_of)


def remove_vectors(runner: Runner, schema: Schema) -> int:
    blanks = _blanks(schema)
    if runner.read(_query("index", blanks), name=INDEX):  # dropping needs a right to the schema
        runner.write(_query("drop_index", blanks))
    return int(runner.write(_query("remove", blanks))[0][0])


def _blanks(schema: Schema) -> dict[str, str]:
    return {
        "index": INDEX,
        "poi": schema.poi.pattern("poi"),
        "key": schema.poi.key("poi"),
        "vector": f"poi.{quote(schema.publish.vector)}",
    }


def _query(name: str, blanks: dict[str, str]) -> str:
    return template(f"vectors/{name}", **blanks)
