"""Nodes: their uniqueness constraints, and merging them by id."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from graphrec.db.client.batches import in_batches
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Run, Runner
from graphrec.db.mapping.parts import Node


def by_id(node: Node, variable: str, value: str) -> str:
    """The pattern of the node whose stored id is a Cypher value."""
    return f"({variable}:{quote(node.label)} {{{quote(node.id)}: {value}}})"


def require_unique(runner: Runner, nodes: Iterable[Node]) -> None:
    """Without a constraint, concurrent merges double nodes, and each lookup is a scan."""
    unique = [record.values() for record in runner.read(template("load/constraints"))]
    statements = [
        template(
            "load/require_unique",
            name=quote(f"graphrec_key_{node.label}_{node.id}"),
            node=node.pattern("node"),
            key=node.key("node"),
        )
        for node in nodes
        if [[node.label], [node.id]] not in unique
    ]
    if statements:
        runner.transaction(lambda run: [run(statement) for statement in statements])


def merge_nodes(
    runner: Runner, node: Node, ids: Sequence[str], properties: Mapping[str, Sequence[Any]] = {}
) -> None:
    """Create the nodes that are missing, and set each property where its value is not None."""
    assignments = "\n".join(
        f"SET node.{quote(name)} = coalesce($values[{column}][row], node.{quote(name)})"
        for column, name in enumerate(properties)
    )
    query = template("load/merge_nodes", node=by_id(node, "node", "$ids[row]"), set=assignments)
    in_batches(
        lambda rows: runner.write(
            query, ids=ids[rows], values=[column[rows] for column in properties.values()]
        ),
        len(ids),
    )


def lock(run: Run, node: Node, ids: Sequence[str]) -> None:
    """Hold these nodes' write locks until the transaction ends."""
    run(template("load/lock", node=by_id(node, "node", "id")), ids=sorted(ids))
