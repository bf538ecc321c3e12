"""Any meta path from a user to a POI, as a pruned walk."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.derived import FROM_VISITS, links_from_visits
from graphrec.data.privacy import CROWD, needs_a_crowd
from graphrec.data.relations import (
    CATEGORY,
    FRIEND,
    USER,
    VISIT,
)
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.hops import gather, spread
from graphrec.kernels.rows import Rows, scratch, strongest
from graphrec.paths.shape import carried, is_symmetric
from graphrec.paths.sparse import hop_matrix, node_sizes, product
from graphrec.paths.terms import MetaPath
from graphrec.signals.network import Network, inverse_power, scaled
from graphrec.signals.query import Counts, Query, damped
from graphrec.signals.signal import Signal

FAN_OUT = 500
"""The most links that a walk follows from one node."""
NEIGHBOURS = 300
"""The most nodes that a walk keeps after each hop."""
_ALL = np.zeros(0, dtype=bool)
_NO_LOOPS = np.zeros(0, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Transition:
    links: Rows
    width: int
    lift: int
    """Columns per user if the hop lands on users, else 0."""
    loops: Floats
    """If the hop ends a symmetric part that PathSim measures: each column's count with itself."""
    least: int = 1
    """How many nodes must lead to a column before it counts."""

    @classmethod
    def of(cls, matrix: csr_array, lift: int = 0, loops: Floats = _NO_LOOPS) -> "Transition":
        return cls(strongest(Rows.of(matrix), FAN_OUT), matrix.shape[1], lift, loops)

    def take(self, front: Rows, own: Ints, limit: int = NEIGHBOURS, allowed: Bools = _ALL) -> Rows:
        totals = scratch(self.width)
        return spread(
            front, self.links, limit, own, self.lift, self.loops, allowed, self.least, totals
        )


@dataclass(frozen=True, eq=False)
class Walk(Signal):
    tag = "walk"
    label = "walk"

    path: MetaPath
    counts: Counts
    first: Rows | None
    """The first hop, unless it comes from the query's history or friends."""
    middle: tuple[Transition, ...]
    last: Transition
    back: Rows
    """The last hop from the POIs' side."""

    @classmethod
    def fit(
        cls,
        network: Network,
        path: MetaPath,
        counts: Counts = "once",
        pathsim: bool = True,
        damping: float = 0.5,
        last_damping: float = 0.5,
    ) -> "Walk":
        """Freeze a path's matrices.

        If the path leads to like users and on to their places, PathSim measures the likeness.
        Otherwise, or without `pathsim`, a node with n links passes on n^-damping along each.
        """
        *hops, last = [network.hop(path, index, counts) for index in range(len(path.steps))]

        def stretch(at: int, stop: int, damping: float) -> Transition:
            hop = _hop(network, hops[at:stop], damping)
            return replace(hop, lift=user_lift(network, path, stop), least=least_support(path, at))

        if pathsim and _leads_to_peers(path):
            turn, last_damping = len(hops) // 2, 0
            half = product(hops[:turn])
            loops = half.multiply(half).sum(axis=1).astype(np.float32)
            middle = [stretch(at, at + 1, 0) for at in range(1, turn)]
            middle.append(replace(_hop(network, hops[:turn], backwards=True), lift=1, loops=loops))
        else:
            middle = [stretch(at, stop, damping) for at, stop in _stretches(path)]
        first = None if is_live(path) else _hop(network, hops[:1]).links
        back = _hop(network, [last], last_damping, backwards=True).links
        final = replace(_hop(network, [last], last_damping), least=least_support(path, len(hops)))
        return cls(path, counts, first, tuple(middle), final, back)

    def features(self, query: Query, candidates: Rows) -> Floats:
        arrived = gather(self.front(query), self.back, candidates, scratch(self.last.links.height))
        if self.last.least > 1:
            arrived[:, arrived[3] < self.last.least] = 0
        arrived[1] = np.sqrt(arrived[1])
        return arrived

    def propose(self, query: Query, limit: int, allowed: Bools) -> Rows:
        """Each user's strongest allowed POIs."""
        return self.last.take(self.front(query), query.own, limit, allowed)

    def front(self, query: Query) -> Rows:
        """Each user's weights on the nodes before the last hop."""

        def walk() -> Rows:
            front = self._start(query)
            for hop in self.middle:
                front = hop.take(front, query.own)
            return front

        return query.once(self, walk)

    def _start(self, query: Query) -> Rows:
        if self.first is not None:
            return self.first.take(query.own)
        return strongest(live_hop(query, self.path, self.counts), FAN_OUT)


def live_hop(query: Query, path: MetaPath, counts: Counts) -> Rows:
    """The first hop of a path that `is_live`, from the query's own histories and friends."""
    step = path.steps[0]
    if step.relation.name == FRIEND.name:
        return query.friends
    if step.relation.name == VISIT.name and not step.constraints:
        return query.history(counts)
    links = links_from_visits(query.visits, step.relation)
    sizes = node_sizes(query.world) | {USER: len(query)}
    rows = Rows.of(hop_matrix(path, 0, links, sizes, query.world.values))
    return rows.holding(damped(rows.values, counts))


def _hop(
    network: Network, steps: list[csr_array], damping: float = 0, backwards: bool = False
) -> Transition:
    """Some of the network's matrices as one hop. Walks that take the same steps share it."""

    def build() -> Transition:
        matrix = product(steps)
        matrix = scaled(matrix, inverse_power(matrix.sum(axis=1), damping))
        return Transition.of(matrix.T if backwards else matrix)

    return network.current.get((tuple(map(id, steps)), damping, backwards), build)


def _stretches(path: MetaPath) -> Iterator[tuple[int, int]]:
    """The middle steps as ranges to multiply out. From category to category stays small."""
    categories = [at for at, step in enumerate(path.steps) if step.source == CATEGORY]
    start = 1
    while start < len(path.steps) - 1:
        stop = categories[-1] if start in categories[:-1] else start + 1
        yield start, stop
        start = stop


def _leads_to_peers(path: MetaPath) -> bool:
    """Whether all but the last hop go out from a user and back the same way."""
    head = MetaPath(path.steps[:-1])
    return len(head.steps) % 2 == 0 and not carried(path, len(head.steps)) and is_symmetric(head)


def least_support(path: MetaPath, index: int) -> int:
    """How many nodes must lead on to the same node in a step of a path, after the first."""
    arrival, step = path.steps[index - 1 : index + 1]
    leaves_people = step.source == USER and step.target != USER
    return CROWD if leaves_people and needs_a_crowd(arrival.relation, step.relation) else 1


def user_lift(network: Network, path: MetaPath, position: int) -> int:
    """Columns per user at a node of the path, or 0 if the node is no user."""
    if path.steps[position - 1].target != USER:
        return 0
    values = network.snapshot.values
    return math.prod(len(values[attribute]) for attribute in carried(path, position).values())


def is_live(path: MetaPath) -> bool:
    step = path.steps[0]
    plain_friend = step.relation.name == FRIEND.name and not step.constraints
    return plain_friend or step.relation.name in FROM_VISITS
