"""One epoch of SVD++: plain SGD, a user at a time, at a cost linear in the cells."""

from typing import NamedTuple

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.models.fold_in import implicit_sum


class Cells(NamedTuple):
    """A CSR matrix."""

    starts: Ints
    pois: Ints
    values: Floats


class Parameters(NamedTuple):
    user_bias: Floats
    bias: Floats
    p: Floats
    q: Floats
    y: Floats


@kernel
def run_epoch(
    order: Ints,
    cells: Cells,
    learnt: Parameters,
    mean: float,
    rate: float,
    penalty: float,
    zeros: int,
    seed: int,
) -> None:
    """Each step decays pᵤ and all of u's y alike, and pushes them the same way.

    So it is enough to follow their sum, and to hand out the total push after the user's last cell.
    """
    user_bias, bias, p, q, y = learnt
    factors = p.shape[1]
    step, decay = np.float32(rate), np.float32(1 - rate * penalty)
    first, vector = np.empty(factors, np.float32), np.empty(factors, np.float32)
    visited = np.zeros(len(q), np.bool_)
    for user in order:
        span = slice(cells.starts[user], cells.starts[user + 1])
        own = cells.pois[span]
        pois, values = with_zeros(own, cells.values[span], zeros, seed + user, visited)
        implicit_sum(own, y, first)
        for f in range(factors):
            first[f] += p[user, f]
            vector[f] = first[f]
        own_bias = user_bias[user]
        for cell in range(len(pois)):
            poi, guess = np.uint32(pois[cell]), np.float32(0)
            for f in range(factors):
                guess += q[poi, f] * vector[f]
            push = step * (values[cell] - np.float32(mean) - own_bias - bias[poi] - guess)
            own_bias = decay * own_bias + push
            bias[poi] = decay * bias[poi] + push
            for f in range(factors):
                old = q[poi, f]
                q[poi, f] = decay * old + push * vector[f]
                vector[f] = decay * vector[f] + (push + push) * old
        user_bias[user] = own_bias
        kept, share = np.float32(decay ** len(pois)), np.float32(1 / np.sqrt(len(own)))
        for f in range(factors):
            vector[f] = (vector[f] - kept * first[f]) * np.float32(0.5)
            p[user, f] = kept * p[user, f] + vector[f]
        for poi in own:
            for f in range(factors):
                y[poi, f] = kept * y[poi, f] + share * vector[f]


@kernel
def with_zeros(
    pois: Ints, values: Floats, zeros: int, seed: int, visited: Bools
) -> tuple[Ints, Floats]:
    """A row with `zeros` random cells after each of its own. A draw of one of those is dropped.

    `visited` is scratch, False for each POI.
    """
    if zeros == 0:
        return pois, values
    mixed = np.empty(len(pois) * (1 + zeros), np.int32)
    targets = np.zeros(len(mixed), np.float32)
    for poi in pois:
        visited[poi] = True
    state, size = np.uint64(seed), 0
    for cell in range(len(pois)):
        mixed[size], targets[size] = pois[cell], values[cell]
        size += 1
        for _ in range(zeros):  # SplitMix64, which takes any seed
            state += np.uint64(0x9E3779B97F4A7C15)
            bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            mixed[size] = (bits >> np.uint64(32)) * np.uint64(len(visited)) >> np.uint64(32)
            size += not visited[mixed[size]]
    for poi in pois:
        visited[poi] = False
    return mixed[:size], targets[:size]
