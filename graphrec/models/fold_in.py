"""Compiled loops that find SVD++'s users from their rows, against frozen POI factors."""

import numpy as np

from graphrec.kernels.arrays import Floats, Ints, kernel


@kernel
def implicit_sum(own: Ints, y: Floats, out: Floats) -> None:
    out[:] = 0
    share = np.float32(1 / np.sqrt(len(own)))
    for poi in own:
        for f in range(len(out)):
            out[f] += share * y[poi, f]


@kernel
def implicit_sums(starts: Ints, pois: Ints, y: Floats) -> Floats:
    sums = np.empty((len(starts) - 1, y.shape[1]), np.float32)
    for user in range(len(sums)):
        implicit_sum(pois[starts[user] : starts[user + 1]], y, sums[user])
    return sums


@kernel
def gram_of(table: Floats, rows: Ints) -> Floats:
    """tableᵀ·table over some rows. BLAS would round it differently on different threads."""
    width = table.shape[1]
    gram, tile = np.zeros((width, width)), np.empty((width, 256), np.float32)
    for start in range(0, len(rows), 256):
        size = min(256, len(rows) - start)
        for i in range(size):
            for a in range(width):
                tile[a, i] = table[rows[start + i], a]
        for a in range(width):
            for b in range(a + 1):
                total = np.float32(0)
                for i in range(size):
                    total += tile[a, i] * tile[b, i]
                gram[a, b] += total
                gram[b, a] = gram[a, b]
    return gram


@kernel
def ridge_users(
    starts: Ints,
    pois: Ints,
    values: Floats,
    table: Floats,
    gram: Floats,
    y: Floats,
    zeros: int,
    penalty: float,
) -> Floats:
    """Solve for each row's factors and bias, shrunk towards its implicit sum.

    The sampled zeros enter by their expectation: `gram` covers all POIs, less the row's own.
    """
    width = table.shape[1] - 1
    users = np.zeros((len(starts) - 1, width), np.float32)
    for user in range(len(users)):
        own = pois[starts[user] : starts[user + 1]]
        if len(own) == 0:
            continue
        drawn = zeros * len(own) / len(table)  # how often an epoch draws each empty cell
        ridge = penalty * (len(own) + drawn * (len(table) - len(own)))
        system = gram_of(table, own)
        implicit_sum(own, y, users[user, :-1])
        for a in range(width):
            for b in range(width + 1):
                system[a, b] = (1 - drawn) * system[a, b] + drawn * gram[a, b]
            system[a, a] += ridge
            system[a, width] = ridge * users[user, a] - system[a, width]
        right = np.zeros(width)
        for cell in range(starts[user], starts[user + 1]):
            for a in range(width):
                right[a] += values[cell] * table[pois[cell], a]
        for a in range(width):
            system[a, width] += right[a]
        _solve(system, users[user])
    return users


@kernel
def _solve(system: Floats, out: Floats) -> None:
    """Solve a positive definite system whose last column is the right side, by elimination."""
    size = len(out)
    for a in range(size):
        for b in range(a + 1, size):
            ratio = system[a, b] / system[a, a]
            for c in range(np.uint32(b), np.uint32(size + 1)):
                system[b, c] -= ratio * system[a, c]
    for a in range(size - 1, -1, -1):
        for b in range(a + 1, size):
            system[a, size] -= system[a, b] * system[b, size]
        system[a, size] /= system[a, a]
        out[a] = system[a, size]
