"""Compiled loops that carry each user's weights along a path, one hop at a time.

An unsigned index spares numba its check for a negative one.
"""

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.kernels.rows import Rows, least_kept, strength_keys


@kernel
def spread(
    front: Rows,
    hop: Rows,
    limit: int,
    own: Ints,
    lift: int,
    loops: Floats,
    allowed: Bools,
    least: int,
    totals: Floats,
) -> Rows:
    """Multiply `front` by `hop`, and keep each row's `limit` largest cells.

    Row r skips the `lift` columns of node `own[r]`. If `loops` holds each column's count of
    instances back to itself, the cells become PathSim. Unless it is empty, `allowed` marks the
    columns that may be kept. A column is kept only if `least` nodes lead to it. `totals` is
    scratch, one per column.
    """
    height = len(front.starts) - 1
    starts = np.zeros(height + 1, dtype=np.int64)
    columns = np.empty(height * min(limit, len(totals)) + 1, dtype=np.int32)
    values = np.empty(height * min(limit, len(totals)) + 1, dtype=np.float32)
    for row in range(height):
        first, last = front.starts[row], front.starts[row + 1]
        nodes, weights = front.columns[first:last], front.values[first:last]
        reached, found = _add_rows(nodes, weights, hop, own[row] * lift, lift, allowed, totals)
        if least > 1:
            kept = _keep_supported(nodes, hop, reached, found, least, totals)
            reached, found = reached[:kept], found[:kept]
        if len(loops):
            own_loops = np.float32(0)
            for cell in range(len(weights)):
                own_loops += weights[cell] * weights[cell]
            for cell in range(len(reached)):
                found[cell] *= 2 / (own_loops + loops[np.uint32(reached[cell])])
        keys = strength_keys(reached, found)
        weakest, size = least_kept(keys, limit), starts[row]
        for cell in range(len(keys)):
            columns[np.uint64(size)], values[np.uint64(size)] = reached[cell], found[cell]
            size += keys[cell] >= weakest
        starts[row + 1] = size
    return Rows(starts, columns[: starts[height]], values[: starts[height]])


@kernel
def _add_rows(
    nodes: Ints, weights: Floats, hop: Rows, skipped: int, lift: int, allowed: Bools, totals: Floats
) -> tuple[Ints, Floats]:
    """The weighted sum of some rows of `hop`, as columns and their positive values."""
    bound = 0
    for node in nodes:
        bound += hop.starts[node + 1] - hop.starts[node]
    reached = np.empty(bound + 1, dtype=np.int32)
    size = 0
    for index in range(len(nodes)):
        node, weight = nodes[index], weights[index]
        for cell in range(np.uint64(hop.starts[node]), np.uint64(hop.starts[node + 1])):
            target = np.uint32(hop.columns[cell])
            reached[np.uint32(size)] = target
            size += totals[target] == 0
            totals[target] += weight * hop.values[cell]
    if skipped >= 0:
        totals[skipped : skipped + lift] = 0
    found = np.empty(size, dtype=np.float32)
    kept = 0
    for cell in range(size):
        target = np.uint32(reached[cell])
        reached[np.uint32(kept)], found[np.uint32(kept)] = target, totals[target]
        kept += (len(allowed) == 0 or allowed[target]) & (totals[target] > 0)
        totals[target] = 0
    return reached[:kept], found[:kept]


@kernel
def _keep_supported(
    nodes: Ints, hop: Rows, columns: Ints, values: Floats, least: int, totals: Floats
) -> int:
    """Move the cells that `least` of the nodes lead to up to the front, and count them."""
    for node in nodes:
        for cell in range(hop.starts[node], hop.starts[node + 1]):
            totals[hop.columns[cell]] += 1
    kept = 0
    for cell in range(len(columns)):
        columns[kept], values[kept] = columns[cell], values[cell]
        kept += totals[columns[cell]] >= least
    for node in nodes:
        for cell in range(hop.starts[node], hop.starts[node + 1]):
            totals[hop.columns[cell]] = 0
    return kept


@kernel
def gather(front: Rows, back: Rows, candidates: Rows, weights: Floats) -> Floats:
    """Take a path's last hop backwards from each candidate, so that no POI is pruned.

    Gives the sum, the sum of squares, the largest and the number of the terms that arrive.
    `weights` is scratch, one per node of `front`.
    """
    arrived = np.zeros((4, len(candidates.columns)), dtype=np.float32)
    for row in range(len(front.starts) - 1):
        nodes = front.columns[front.starts[row] : front.starts[row + 1]]
        if not len(nodes):
            continue
        for cell in range(len(nodes)):
            weights[nodes[cell]] = front.values[front.starts[row] + cell]
        for candidate in range(candidates.starts[row], candidates.starts[row + 1]):
            poi = candidates.columns[candidate]
            span = slice(back.starts[poi], back.starts[poi + 1])
            sources, strengths = back.columns[span], back.values[span]
            total = squares = number = np.float32(0)
            largest = np.int32(0)
            for cell in range(len(sources)):
                term = np.float32(weights[np.uint32(sources[cell])] * strengths[cell])
                total += term
                squares += term * term
                number += np.float32(term > 0)
                # Non-negative floats order as their bits do, and only integers vectorise a max.
                largest = max(largest, term.view(np.int32))
            arrived[0, candidate] = total
            arrived[1, candidate] = squares
            arrived[2, candidate] = np.int32(largest).view(np.float32)
            arrived[3, candidate] = number
        for node in nodes:
            weights[node] = 0
    return arrived
