"""Compare every candidate with every place in the user's history, and pool the comparisons.

A block's pairs lie in one flat array: user by user, and within a user, history place by candidate.
"""

import numpy as np

from graphrec.kernels.arrays import Floats, Ints, kernel
from graphrec.kernels.rows import Rows

FAR_KM = 20_000.0


@kernel
def _pair_starts(history: Rows, candidates: Rows) -> Ints:
    starts = np.zeros(len(history.starts), dtype=np.int64)
    for user in range(len(starts) - 1):
        places = history.starts[user + 1] - history.starts[user]
        pois = candidates.starts[user + 1] - candidates.starts[user]
        starts[user + 1] = starts[user] + places * pois
    return starts


@kernel
def _table(pairs: Floats, starts: Ints, history: Rows, candidates: Rows, user: int) -> Floats:
    shape = (
        history.starts[user + 1] - history.starts[user],
        candidates.starts[user + 1] - candidates.starts[user],
    )
    return pairs[starts[user] : starts[user + 1]].reshape(shape)


@kernel
def overlaps(
    history: Rows, candidates: Rows, half: Rows, own: Ints, lift: int, heads: Ints
) -> Floats:
    """The inner product of the two POIs' rows of `half`, less the columns of node `own`.

    `heads` is scratch, one per column.
    """
    starts = _pair_starts(history, candidates)
    pairs, shared = np.zeros(starts[-1], dtype=np.float32), np.empty(0, np.uint32)
    for user in range(len(own)):
        table = _table(pairs, starts, history, candidates, user)
        places = history.columns[history.starts[user] : history.starts[user + 1]]
        # For each column, a linked list of the history's places that have it. Entry 0 ends a list.
        size = 1
        for poi in places:
            size += half.starts[poi + 1] - half.starts[poi]
        earlier, place_of = np.empty(size, np.uint32), np.empty(size, np.uint32)
        column_of, value_of = np.empty(size, np.uint32), np.empty(size, np.float32)
        size = 1
        for place in range(len(places)):
            for cell in range(half.starts[places[place]], half.starts[places[place] + 1]):
                column = half.columns[cell]
                if not own[user] * lift <= column < (own[user] + 1) * lift:
                    earlier[size], place_of[size] = heads[column], place
                    column_of[size], value_of[size] = column, half.values[cell]
                    heads[column] = size
                    size += 1
        for candidate in range(table.shape[1]):
            poi = candidates.columns[candidates.starts[user] + candidate]
            span = slice(half.starts[poi], half.starts[poi + 1])
            columns, values, count = half.columns[span], half.values[span], 0
            if len(columns) >= len(shared):
                shared = np.empty(2 * len(columns), np.uint32)
            for cell in range(len(columns)):  # without a branch, which would often be mispredicted
                shared[np.uint32(count)] = cell
                count += heads[np.uint32(columns[cell])] != 0
            for cell in shared[:count]:
                entry = np.uint32(heads[np.uint32(columns[cell])])
                while entry:
                    table[place_of[entry], candidate] += values[cell] * value_of[entry]
                    entry = earlier[entry]
        for column in column_of[1:size]:
            heads[column] = 0
    return pairs


@kernel
def as_pathsim(pairs: Floats, history: Rows, candidates: Rows, loops: Floats) -> None:
    """Turn counts into PathSim in place, given each POI's count with itself."""
    starts = _pair_starts(history, candidates)
    for user in range(len(starts) - 1):
        table = _table(pairs, starts, history, candidates, user)
        pois = candidates.columns[candidates.starts[user] : candidates.starts[user + 1]]
        theirs = np.empty(len(pois), loops.dtype)
        for at in range(len(pois)):
            theirs[at] = loops[pois[at]]
        for place in range(len(table)):
            own = loops[history.columns[history.starts[user] + place]] + np.float32(1e-12)
            for candidate in range(len(theirs)):
                table[place, candidate] *= np.float32(2) / (own + theirs[candidate])


@kernel
def cosines(history: Rows, candidates: Rows, vectors: Ints) -> Floats:
    """The cosine of the two POIs' vectors, or 0 if one has no length.

    BLAS would wake its own threads, which then spin and double a request's worst latency.
    """
    starts = _pair_starts(history, candidates)
    pairs = np.empty(starts[-1], dtype=np.float32)
    for user in range(len(starts) - 1):
        table = _table(pairs, starts, history, candidates, user)
        places = history.columns[history.starts[user] : history.starts[user + 1]]
        pois = candidates.columns[candidates.starts[user] : candidates.starts[user + 1]]
        # Tiles of two by four share their loads. At an edge, a tile repeats its last row.
        for a in range(0, len(places), 2):
            b = min(a + 1, len(places) - 1)
            one, other = vectors[places[a]], vectors[places[b]]
            for i in range(0, len(pois), 4):
                last = len(pois) - 1
                j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
                w, x, y, z = vectors[pois[i]], vectors[pois[j]], vectors[pois[k]], vectors[pois[m]]
                aw = ax = ay = az = bw = bx = by = bz = np.float32(0)
                for f in range(len(one)):
                    g, h = np.float32(one[f]), np.float32(other[f])
                    aw, bw = aw + g * np.float32(w[f]), bw + h * np.float32(w[f])
                    ax, bx = ax + g * np.float32(x[f]), bx + h * np.float32(x[f])
                    ay, by = ay + g * np.float32(y[f]), by + h * np.float32(y[f])
                    az, bz = az + g * np.float32(z[f]), bz + h * np.float32(z[f])
                table[a, i], table[a, j], table[a, k], table[a, m] = aw, ax, ay, az
                table[b, i], table[b, j], table[b, k], table[b, m] = bw, bx, by, bz
        ours, theirs = _inverse_lengths(vectors, places), _inverse_lengths(vectors, pois)
        for place in range(len(places)):
            for at in range(len(pois)):
                table[place, at] *= ours[place] * theirs[at]
    return pairs


@kernel
def _inverse_lengths(vectors: Ints, rows: Ints) -> Floats:
    inverses = np.empty(len(rows), dtype=np.float32)
    for at in range(len(rows)):
        vector, square = vectors[rows[at]], np.float32(0)
        for f in range(len(vector)):
            square += np.float32(vector[f]) * np.float32(vector[f])
        inverses[at] = 1 / np.sqrt(square) if square else 0
    return inverses


@kernel
def distances(history: Rows, candidates: Rows, points: Floats) -> Floats:
    """The straight distance in km, or `FAR_KM` where a position is unknown."""
    starts = _pair_starts(history, candidates)
    pairs = np.empty(starts[-1], dtype=np.float32)
    for user in range(len(starts) - 1):
        table = _table(pairs, starts, history, candidates, user)
        pois = candidates.columns[candidates.starts[user] : candidates.starts[user + 1]]
        theirs = np.empty((3, len(pois)), points.dtype)
        x, y, z = theirs[0], theirs[1], theirs[2]
        for at in range(len(pois)):
            x[at], y[at], z[at] = points[pois[at], 0], points[pois[at], 1], points[pois[at], 2]
        for place in range(len(table)):
            a, b, c = points[history.columns[history.starts[user] + place]]
            for at in range(len(pois)):
                km = np.sqrt(np.float32((x[at] - a) ** 2 + (y[at] - b) ** 2 + (z[at] - c) ** 2))
                table[place, at] = km if km < FAR_KM else FAR_KM
    return pairs


@kernel
def pooled(pairs: Floats, history: Rows, candidates: Rows) -> Floats:
    """For each candidate, the weighted sum, 2-norm, 4-norm and largest of its comparisons."""
    starts = _pair_starts(history, candidates)
    pools = np.zeros((4, len(candidates.columns)), dtype=np.float32)
    for user in range(len(starts) - 1):
        table = _table(pairs, starts, history, candidates, user)
        span = slice(candidates.starts[user], candidates.starts[user + 1])
        total, squares, fourths, largest = (
            pools[0, span],
            pools[1, span],
            pools[2, span],
            pools[3, span],
        )
        for place in range(len(table)):
            weight, row = history.values[history.starts[user] + place], table[place]
            for candidate in range(len(row)):
                total[candidate] += weight * row[candidate]
                squares[candidate] += weight * row[candidate] ** 2
            for candidate in range(len(row)):
                fourths[candidate] += weight * (row[candidate] ** 2) ** 2
                largest[candidate] = max(largest[candidate], row[candidate])
    for candidate in range(pools.shape[1]):
        pools[1, candidate] = np.sqrt(pools[1, candidate])
        pools[2, candidate] = np.sqrt(np.sqrt(pools[2, candidate]))
    return pools


@kernel
def summed(pairs: Floats, history: Rows, candidates: Rows) -> Floats:
    """The first row of `pooled` alone."""
    starts = _pair_starts(history, candidates)
    sums = np.zeros(len(candidates.columns), dtype=np.float32)
    for user in range(len(starts) - 1):
        table = _table(pairs, starts, history, candidates, user)
        total = sums[candidates.starts[user] : candidates.starts[user + 1]]
        for place in range(len(table)):
            weight, row = history.values[history.starts[user] + place], table[place]
            for candidate in range(len(row)):
                total[candidate] += weight * row[candidate]
    return sums


@kernel
def closest(pairs: Floats, history: Rows, candidates: Rows) -> tuple[Ints, Floats]:
    """For each candidate, the other place whose weighted pair is best, or -1, and that pair."""
    starts = _pair_starts(history, candidates)
    places = np.full(len(candidates.columns), -1, dtype=np.int32)
    best, values = np.zeros(len(places), np.float32), np.zeros(len(places), np.float32)
    for user in range(len(starts) - 1):
        table = _table(pairs, starts, history, candidates, user)
        for place in range(len(table)):
            poi = history.columns[history.starts[user] + place]
            for at in range(table.shape[1]):
                row = candidates.starts[user] + at
                weighted = table[place, at] * history.values[history.starts[user] + place]
                if weighted > best[row] and poi != candidates.columns[row]:
                    places[row], best[row], values[row] = poi, weighted, table[place, at]
    return places, values
