"""The two halves of a symmetric path as matrices, with Cypher counting their atomic instances."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphrec.data.building import Columns, value_codes
from graphrec.data.ids import UNKNOWN, Ids
from graphrec.data.merging import merged_links
from graphrec.data.relations import VISIT, Relation
from graphrec.data.snapshot import Links, Snapshot
from graphrec.db.client.cypher import quote
from graphrec.db.read.compiler import column_of
from graphrec.db.read.counting import MAX_PAIRS, Counting
from graphrec.db.read.node_scan import NodeScan, scan_nodes
from graphrec.db.read.paging import Pager, Reading, size_of
from graphrec.db.read.step_rows import hops_of
from graphrec.kernels.arrays import Floats
from graphrec.paths.cost import check_size, from_everywhere
from graphrec.paths.pathsim import Halves
from graphrec.paths.shape import carried, is_mirrored, reverse, variables
from graphrec.paths.terms import MetaPath, Step
from graphrec.runtime.parallel import side_by_side


def count_halves(counting: Counting, limit: float) -> tuple[Ids, Halves]:
    """The nodes at the path's ends, and its halves. A half of over `limit` cells is refused."""
    path = counting.path
    if not all(hops_of(counting.pull.schema, step.relation) for step in path.steps):
        # Cypher cannot derive such a step as `near`. It counts the links, and SciPy the halves.
        return counting.snapshot.nodes[counting.first], Halves.of(path, counting.hops, limit)
    middle = (len(path.steps) + 1) // 2
    kept = list(carried(path, middle))
    sides = (
        [(path, middle)]
        if is_mirrored(path)
        else [(path, middle), (reverse(path), len(path.steps) - middle)]
    )
    tables = count_atomic(counting, sides, kept, limit)
    ids = Ids.of(tables[0]["source"].categories)
    keys = [np.concatenate([table["target"].codes for table in tables]).astype(np.int64)]
    keys += [np.concatenate([table[column_of(name)] for table in tables]) for name in kept]
    columns = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        codes, values = pd.factorize(key)
        columns = pd.factorize(columns * len(values) + codes)[0]
    shape, matrices = (len(ids), int(columns.max(initial=0)) + 1), []
    for table, own in zip(tables, np.split(columns, [len(tables[0]["weight"])]), strict=False):
        rows = ids.rows(table["source"].categories)[table["source"].codes]
        matrices.append(csr_array((table["weight"], (rows, own.astype(np.int32))), shape))
    return ids, Halves(matrices[0], matrices[-1])


def count_steps(like: Counting, steps: Iterable[Step], snapshot: Snapshot) -> dict[Step, Links]:
    """The atomic counts of each step that Cypher can take, in the snapshot's rows and codes.

    Whatever the graph has gained since the snapshot, and the snapshot has no row for, is left out.
    """
    counted = {}
    for step in steps:
        if not hops_of(like.pull.schema, step.relation):
            continue
        path = MetaPath((step,))
        counting, names = Counting(like.graph, like.pull, path), variables(path)
        counting.is_zoned = step.relation.name == VISIT.name
        [table] = count_atomic(counting, [(path, 1)], [*names], MAX_PAIRS)
        ends = [
            snapshot.nodes[kind].rows(table[end].categories)[table[end].codes]
            for kind, end in ((step.source, "source"), (step.target, "target"))
        ]
        codes = {
            attribute: value_codes(table[column_of(name)], snapshot.values[attribute])
            for name, attribute in names.items()
        }
        known = np.min([*ends, *codes.values()], axis=0) >= 0
        codes = {attribute: own[known] for attribute, own in codes.items()}
        counted[step] = merged_links(ends[0][known], ends[1][known], table["weight"][known], codes)
    return counted


def count_atomic(
    counting: Counting, sides: list[tuple[MetaPath, int]], kept: list[str], limit: float
) -> list[Columns]:
    """For each path, `source, target, weight` and the `kept` variables after so many steps."""
    pull, (path, steps) = counting.pull, sides[0]
    ends = list(dict.fromkeys([counting.first, path.steps[steps - 1].target]))
    nodes = [counting.nodes[kind] for kind in ends]
    indexed = dict(zip(ends, pull.indexes.cover(nodes, pull.progress), strict=True))

    def listed(kind: str) -> NodeScan:
        facts = {"degree": degree(counting, path.steps[0])} if kind == ends[0] else {}
        kept = pull.schema.keeps(kind, "node"), pull.schema.parameters()
        return scan_nodes(pull.runner, counting.nodes[kind], facts, indexed[kind], *kept)

    scans = dict(zip(ends, side_by_side(listed, ends), strict=True))
    start = scans[ends[0]]
    sizes = start.facts["degree"] if steps == 1 else _sizes(counting, start, steps, limit)
    readings = []
    for number, side in enumerate(sides):
        query = counting.compiler(None).half(*side, kept, start.on_page("start"))
        half, values = Relation(f"half {number}", ends[0], ends[-1]), tuple(map(column_of, kept))
        readings.append(Reading(half, query.text, ("weight",), values, query.parameters))
    scans[ends[0]] = replace(start, facts={size_of(it.relation): tuple(sizes) for it in readings})
    return list(Pager(pull.runner, pull.schema, scans).read(readings, pull.progress).values())


def degree(counting: Counting, step: Step) -> str:
    """At most how many links a step follows from `node`."""
    hops = hops_of(counting.pull.schema, step.relation)
    types = [hop.types()[0 if step.forward else -1] for hop in hops]
    return " + ".join(f"COUNT {{ (node)-[:{quote(name)}]-() }}" for name in types)


def _sizes(counting: Counting, start: NodeScan, steps: int, limit: float) -> Floats:
    """At most how many rows each start gives, so that pages stay bounded."""
    hops = counting.hops[:steps]
    check_size(counting.path, from_everywhere(hops).widest, limit, "pairs")
    walks = np.ones(hops[-1].shape[1])
    for hop in reversed(hops):
        walks = np.minimum((hop != 0) @ walks, hops[-1].shape[1])
    rows = counting.snapshot.nodes[counting.first].rows(start.ids)
    return np.where(rows == UNKNOWN, 1, np.append(walks, 0)[rows] + 1)
