"""The compiled loop that finds each node's best PathSim peers."""

import heapq

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints, kernel

Matrix = tuple[Ints, Ints, Floats]
"""The row starts, columns and values of a CSR matrix."""


@kernel
def best_peers(
    nodes: Ints,
    there: Matrix,
    back: Matrix,
    own: Floats,
    allowed: Bools,
    k: int,
    lift: int,
    fewest: int,
) -> tuple[Ints, Floats]:
    """[nodes, k] peers and scores, best first and then by row. A short list ends in -1.

    Row x of `there` times `back` is M[x], and `own` is M's diagonal. A middle node has `lift`
    consecutive columns, and a pair must meet at `fewest` such nodes.
    """
    peers, scores = np.full((len(nodes), k), -1, np.int32), np.zeros((len(nodes), k))
    shared, reached = np.zeros(len(own)), np.empty(len(own) + 1, np.uint32)
    meetings, last_met = np.zeros(len(own), np.int32), np.full(len(own), -1, np.int64)
    for row, node in enumerate(nodes):
        size = 0
        for cell in range(there[0][node], there[0][node + 1]):
            column, weight = there[1][cell], there[2][cell]
            for link in range(np.uint64(back[0][column]), np.uint64(back[0][column + 1])):
                peer = np.uint32(back[1][link])
                reached[np.uint32(size)] = peer
                size += shared[peer] == 0
                shared[peer] += weight * back[2][link]
                if fewest > 1 and last_met[peer] != column // lift:
                    meetings[peer], last_met[peer] = meetings[peer] + 1, column // lift
        heap, floor = [(0.0, 0)][:0], 0.0
        for peer in reached[:size]:
            total = own[node] + own[peer]
            score = 2 * shared[peer] / total if total > 0 else 0.0
            shared[peer] = 0
            if fewest > 1:
                score *= meetings[peer] >= fewest
                meetings[peer], last_met[peer] = 0, -1
            if score >= floor and score > 0 and allowed[peer] and peer != node:
                heapq.heappush(heap, (score, -int(np.int64(peer))))
                if len(heap) > k:
                    heapq.heappop(heap)
                    floor = heap[0][0]
        for rank in range(len(heap) - 1, -1, -1):
            score, negated = heapq.heappop(heap)
            peers[row, rank], scores[row, rank] = -negated, score
    return peers, scores
