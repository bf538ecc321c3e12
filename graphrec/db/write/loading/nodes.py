"""Nodes: their uniqueness constraints, and merging them by id."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from graphrec.db.client.batches import in_batches
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.marks import LAYOUT_LABEL
from graphrec.db.client.runner import Run, Runner
from graphrec.db.mapping.parts import Node


def by_id(node: Node, variable: str, value: str) -> str:
    """The pattern of the node whose stored id is a Cypher value."""
    return f"({variable}:{quote(node.label)} {{{quote(node.id)}: {value}}})"


def require_unique(runner: Runner, nodes: Iterable[Node]) -> dict[Node, str]:
    """Without a constraint, concurrent merges double nodes, and each lookup is a scan.

    Neo4j refuses a constraint where there is a plain index. Returns those, which stay, by node.
    """
    indexes = {(row[0], row[1]): row for row in runner.read(template("load/indexes"))}
    indexed = {node: indexes.get((node.label, node.id)) for node in nodes}
    statements = [
        template(
            "load/require_unique",
            name=quote(f"graphrec_key_{node.label}_{node.id}"),
            node=node.pattern("node"),
            key=node.key("node"),
        )
        for node, index in indexed.items()
        if index is None
    ]
    if statements:
        runner.transaction(lambda run: [run(statement) for statement in statements])
    return {node: index[2] for node, index in indexed.items() if index and not index[3]}


def merge_nodes(
    runner: Runner,
    node: Node,
    ids: Sequence[str],
    properties: Mapping[str, Sequence[Any]] = {},
    *,
    unique: bool = True,
) -> None:
    """Create the nodes that are missing, and set each property where its value is not None.

    Where no constraint keeps the ids `unique`, loads take turns, by the layout node's lock.
    """
    assignments = "\n".join(
        f"SET node.{quote(name)} = coalesce($values[{column}][row], node.{quote(name)})"
        for column, name in enumerate(properties)
    )
    query = template("load/merge_nodes", node=by_id(node, "node", "$ids[row]"), set=assignments)

    def merge(run: Run, rows: slice) -> None:
        if not unique:
            lock(run, Node(label=LAYOUT_LABEL), ["graphrec"])
        run(query, ids=ids[rows], values=[column[rows] for column in properties.values()])

    in_batches(lambda rows: runner.transaction(lambda run: merge(run, rows)), len(ids))


def lock(run: Run, node: Node, ids: Sequence[str]) -> None:
    """Hold these nodes' write locks until the transaction ends."""
    run(template("load/lock", node=by_id(node, "node", "id")), ids=sorted(ids))
