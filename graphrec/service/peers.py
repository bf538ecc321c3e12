"""PathSim peers from a model's own copy of the graph, for when Neo4j is away."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import POI, USER
from graphrec.data.snapshot import Snapshot
from graphrec.db.read.counting import MAX_FOLLOWED
from graphrec.errors import NotFoundError
from graphrec.paths.cost import check_size, product_cost
from graphrec.paths.pathsim import check_symmetric, pathsim_rows
from graphrec.paths.sparse import hop_matrices, product
from graphrec.paths.terms import MetaPath


def peers(
    snapshot: Snapshot, path: MetaPath, source: str, k: int, exclude: Iterable[str] = ()
) -> pd.DataFrame:
    """`id, rank, score`, as `Graph.similar` gave them when the snapshot was taken."""
    check_symmetric(path)
    kind = path.steps[0].source
    ids = snapshot.nodes[kind]
    if (row := ids.row(source)) == UNKNOWN:
        raise NotFoundError(f"The model has no {kind} {source!r}. Check the id, or train again.")
    hops = hop_matrices(snapshot, path)
    halves = hops[: len(hops) // 2], hops[len(hops) // 2 :]
    check_size(path, sum(product_cost(it)[1] for it in halves), MAX_FOLLOWED, "steps along links")
    there, back = map(product, halves)
    own = there.multiply(back.T).sum(axis=1)
    found = pathsim_rows(there[[row]] @ back, own[[row]], own)
    scores = found.toarray()[0]
    scores[{USER: snapshot.opted_out, POI: ~snapshot.places.eligible}.get(kind, row)] = 0
    hidden = ids.rows(exclude)
    scores[[row, *hidden]] = 0
    scores *= row not in hidden and not (kind == USER and snapshot.opted_out[row])
    best = np.argsort(-scores, kind="stable")[: min(k, np.count_nonzero(scores))]
    return pd.DataFrame(
        {"id": ids.values[best], "rank": np.arange(1, len(best) + 1), "score": scores[best]}
    )
