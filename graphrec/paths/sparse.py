"""Count a meta path's instances as a product of sparse matrices, one for each step."""

import math
import operator
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.derived import links_of
from graphrec.data.snapshot import NO_VALUE, Links, Snapshot
from graphrec.errors import PathError
from graphrec.kernels.arrays import Ints
from graphrec.paths.shape import carried, spell
from graphrec.paths.terms import MetaPath

MAX_LIFTED = 200_000_000


def hop_matrix(
    path: MetaPath,
    index: int,
    links: Links,
    sizes: Mapping[str, int],
    values: Mapping[str, Sequence[str]],
) -> csr_array:
    """The matrix of `path.steps[index]`, given its relation's links and each node type's size.

    A node between two uses of a variable has a row or column for each value, at
    `node * len(values) + value`. The product of a path's hops is then its exact count.
    """
    step = path.steps[index]
    kept = np.ones(len(links.weight), dtype=bool)
    for constraint in step.constraints:
        codes = links.attributes[constraint.attribute]
        if constraint.variable:
            kept &= codes != NO_VALUE
        else:
            names = enumerate(values[constraint.attribute])
            kept &= np.isin(codes, [code for code, name in names if name in constraint.values])
    rows = np.flatnonzero(kept)
    chosen = {
        constraint.variable: links.attributes[constraint.attribute][rows]
        for constraint in step.constraints
        if constraint.variable
    }
    before, after = (
        {variable: len(values[attribute]) for variable, attribute in carried(path, at).items()}
        for at in (index, index + 1)
    )
    shape = (
        sizes[step.source] * math.prod(before.values()),
        sizes[step.target] * math.prod(after.values()),
    )
    passed_on = math.prod(width for variable, width in before.items() if variable not in chosen)
    if (size := max(*shape, len(rows) * passed_on)) > MAX_LIFTED:
        raise PathError(
            f"The variables of {spell(path)} take so many values that one step needs {size:,} "
            f"entries, and the limit is {MAX_LIFTED:,}. Fix a value, or use fewer variables."
        )
    for variable, width in before.items():
        if variable not in chosen:  # the step passes every value on
            chosen = {other: np.repeat(codes, width) for other, codes in chosen.items()}
            chosen[variable] = np.tile(np.arange(width), len(rows))
            rows = np.repeat(rows, width)
    start, end = (links.source, links.target) if step.forward else (links.target, links.source)
    cells = (
        _lifted(start[rows].astype(np.int32), before, chosen),
        _lifted(end[rows].astype(np.int32), after, chosen),
    )
    return csr_array((links.weight[rows], cells), shape=shape)


def node_sizes(snapshot: Snapshot) -> dict[str, int]:
    return {node_type: len(ids) for node_type, ids in snapshot.nodes.items()}


def hop_matrices(snapshot: Snapshot, path: MetaPath) -> list[csr_array]:
    relations = {step.relation for step in path.steps}
    links = {relation: links_of(snapshot, relation) for relation in relations}
    return [
        hop_matrix(path, index, links[step.relation], node_sizes(snapshot), snapshot.values)
        for index, step in enumerate(path.steps)
    ]


def count(snapshot: Snapshot, path: MetaPath) -> csr_array:
    """The exact, unpruned number of instances between each two nodes."""
    return product(hop_matrices(snapshot, path))


def product(hops: Sequence[csr_array]) -> csr_array:
    """Multiply from both ends to the middle, so that `U-P-C-P-U` never builds POI by POI."""
    middle = (len(hops) + 1) // 2
    left = reduce(operator.matmul, hops[:middle])
    if middle == len(hops):
        return left
    return left @ reduce(lambda right, hop: hop @ right, reversed(hops[middle:]))


def _lifted(nodes: Ints, widths: Mapping[str, int], chosen: Mapping[str, Ints]) -> Ints:
    for variable, width in widths.items():
        nodes = nodes * width + chosen[variable].astype(nodes.dtype)
    return nodes
