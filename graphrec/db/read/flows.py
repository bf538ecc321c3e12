"""Which nodes and links the instances between two nodes pass.

Instances can number millions, so they are never listed. Those through a node are the ones that
reach it from the source, times the ones that go on from it to the target.
"""

from typing import NamedTuple

import pandas as pd

from graphrec.db.read.compiler import column_of
from graphrec.db.read.counting import Counting
from graphrec.paths.shape import reverse, variables
from graphrec.paths.terms import MetaPath

_SPARE = 5
"""Of a layer's busiest nodes, some may be homes or people who opted out."""


class Layer(NamedTuple):
    """The nodes at one position of a path."""

    kind: str
    nodes: list[tuple[str, str, float]]
    """The id, the name and the instances of the busiest that may be shown."""
    others: float
    """The instances that pass any other node."""


Link = tuple[str, str, float]
"""Two nodes of consecutive layers, and the instances that pass both."""


def flows(
    counting: Counting, source: str, target: str, total: float, most: int
) -> tuple[list[Layer], list[list[Link]]]:
    """For `total` instances, a layer for each position with the ends, and each step's links."""
    steps = counting.path.steps
    backwards = Counting(counting.graph, counting.pull, reverse(counting.path), counting.pasted)
    arriving, leaving = _fronts(counting, source), _fronts(backwards, target)[::-1]
    first, last = (pd.DataFrame({"node": [it], "instances": [total]}) for it in (source, target))
    passing = [first, *map(_joined, arriving, leaving), last]
    kinds = [counting.first, *(step.target for step in steps)]
    layers = [_layer(counting, kind, it, most) for kind, it in zip(kinds, passing, strict=True)]

    def links(at: int) -> list[Link]:
        before, after = layers[at].nodes, layers[at + 1].nodes
        if at in (0, len(steps) - 1):  # every instance passes an end, so nothing need be counted
            return [(a, b, min(out, into)) for a, _, out in before for b, _, into in after]
        taken = _counted(counting, source, MetaPath((steps[at],)), [id for id, _, _ in before])
        taken = taken[taken["node"].isin([id for id, _, _ in after])]
        both = _joined(arriving[at - 1].rename(columns={"node": "start"}), taken)
        sums = _joined(both, leaving[at]).groupby(["start", "node"])["instances"].sum()
        return [(start, end, count) for start, end, count in sums.reset_index().to_numpy()]

    return layers, [links(at) for at in range(len(steps))]


def _fronts(counting: Counting, start: str) -> list[pd.DataFrame]:
    """The instances from `start` to each node, after one step, two, and up to all but one."""
    steps = counting.path.steps
    return [
        _counted(counting, start, MetaPath(steps[:length]), [start]).drop(columns="start")
        for length in range(1, len(steps))
    ]


def _counted(counting: Counting, source: str, part: MetaPath, starts: list[str]) -> pd.DataFrame:
    query = counting.compiler(source).instances(part, starts, None, atomic=True)
    columns = ["start", "node", *map(column_of, variables(part)), "instances"]
    return pd.DataFrame(map(tuple, counting.rows(query)), columns=columns)


def _joined(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """The instances of two parts of a path, where they agree on their nodes and variables."""
    both = left.merge(right.rename(columns={"instances": "onward"}))
    return both.assign(instances=both["instances"] * both["onward"]).drop(columns="onward")


def _layer(counting: Counting, kind: str, passing: pd.DataFrame, most: int) -> Layer:
    through = passing.groupby("node")["instances"].sum().astype(float)
    busiest = through.nlargest(_SPARE * most).index.tolist()
    names = counting.naming(kind).shown(busiest)
    ids = [id for id in busiest if id in names][:most]
    return Layer(kind, [(id, names[id], through[id]) for id in ids], through.drop(ids).sum())
