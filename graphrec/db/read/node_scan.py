"""List the nodes of a type, and cut the list into pages that cost the same with no index."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.ids import UNKNOWN
from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.checks import missing_ids, repeated_id
from graphrec.db.mapping.parts import Node
from graphrec.errors import DatabaseError, UnavailableError
from graphrec.kernels.arrays import Ints
from graphrec.runtime.progress import Progress

MOST_COLLECTED = 100_000
"""One row holds this many nodes well within a small transaction."""


@dataclass(frozen=True)
class NodeScan:
    """Every node of one type, in the database's order."""

    node: Node
    keys: Sequence[Any]
    """The ids as stored."""
    ids: list[str]
    facts: dict[str, tuple[Any, ...]]
    elements: Sequence[str] | None
    """Where no index finds a node by its id, the element id does."""

    def on_page(self, variable: str) -> str:
        """The condition that `page` gives parameters for."""
        if self.elements is None:
            return f"{self.node.key(variable)} IN $keys"
        # Neo4j reuses the element id of a deleted node, so the node's own id must agree.
        element = f"elementId({variable})"
        return f"{element} IN $elements AND {self.node.key(variable)} = $keys[{element}]"

    def page(self, rows: slice) -> dict[str, Any]:
        keys = list(self.keys[rows])
        if self.elements is None:
            return {"keys": keys}
        elements = list(self.elements[rows])
        return {"elements": elements, "keys": dict(zip(elements, keys, strict=True))}

    def rows(self, keys: Sequence[Any]) -> Ints:
        """The position of each stored id, or `UNKNOWN` for a node that is newer than the scan."""
        return np.fromiter(map(self._row_of.get, keys, repeat(UNKNOWN)), np.int32, len(keys))

    def named(self, rows: Ints) -> pd.Categorical:
        return pd.Categorical.from_codes(rows, pd.Index(self.ids, dtype=object))

    @cached_property
    def _row_of(self) -> dict[Any, int]:
        return {key: row for row, key in enumerate(self.keys)}


def scan_nodes(
    runner: Runner,
    node: Node,
    facts: Mapping[str, str],
    indexed: bool,
    where: str = "true",
    parameters: Mapping[str, object] | None = None,
) -> NodeScan:
    """`facts` and `where` are expressions over `node`. Missing and repeated ids are refused."""
    element = "null" if indexed else "elementId(node)"
    row = f"[{', '.join([node.key('node'), element, *facts.values()])}]"
    rows = list(_listed(runner, node, row, where, parameters or {}))
    keys, elements, *columns = zip(*rows, strict=True) if rows else [()] * (2 + len(facts))
    ids = [text for text in map(_id_text, keys) if text is not None]
    if len(ids) < len(keys):
        raise missing_ids(runner, node, len(keys) - len(ids), len(keys))
    if len(set(ids)) < len(ids):
        raise repeated_id(node, Counter(ids).most_common(1)[0][0])
    named = dict(zip(facts, columns, strict=True))
    return NodeScan(node, keys, ids, named, None if indexed else elements)


def pages(sizes: Sequence[int], most: int) -> Iterator[slice]:
    """Runs of nodes with about `most` links in all. A larger hub gets a page to itself."""
    ends = np.cumsum(np.asarray(sizes, dtype=np.int64) + 1)
    start = 0
    while start < len(ends):
        before = ends[start - 1] if start else 0
        stop = max(int(np.searchsorted(ends, before + most, side="right")), start + 1)
        if any(sizes[start:stop]):
            yield slice(start, stop)
        start = stop


class Indexes:
    """Knows which ids are indexed, and says once how to index the others."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._advised: set[str] = set()

    def cover(self, nodes: Sequence[Node], progress: Progress) -> list[bool]:
        try:
            indexed = {tuple(record) for record in self._runner.read(template("read/indexes"))}
        except UnavailableError:
            raise
        except DatabaseError:  # a login that may only read need not be allowed to see indexes
            return [False] * len(nodes)
        for node in nodes:
            if (node.label, node.id) not in indexed and node.label not in self._advised:
                [(count,)] = self._runner.read(template("read/node_count", node=node.pattern()))
                if count:
                    self._advised.add(node.label)
                    progress.note(f"An index would speed up look-ups: {node.index_statement()}")
        return [(node.label, node.id) in indexed for node in nodes]


def _listed(
    runner: Runner, node: Node, row: str, where: str, parameters: Mapping[str, object]
) -> Iterator[list[Any]]:
    """A list for each node. Collected lists travel far faster than streamed ones."""
    pattern = node.pattern("node")
    [(count,)] = runner.read(template("read/node_count", node=pattern))
    is_small = count <= MOST_COLLECTED
    parts = [("", count)] if is_small else runner.read(template("read/node_parts", node=pattern))
    for part, size in parts:
        collected = size <= MOST_COLLECTED
        facts = f"collect({row})" if collected else row
        query = template("read/nodes", node=pattern, where=where, facts=facts)
        rows = [value for (value,) in runner.read(query, part=part, **parameters)]
        yield from rows[0] if collected else rows


def _id_text(key: object) -> str | None:
    if type(key) is str or type(key) is int:
        return str(key)
    return str(int(key)) if type(key) is float and key.is_integer() else None
