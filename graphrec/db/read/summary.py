"""What a graph holds: its labels, its relationship types, and how many there are of each."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import Hop, Node
from graphrec.db.read.naming import property_names
from graphrec.db.read.unmapped import possible_joins
from graphrec.runtime.display import Display, Displayed


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Displayed):
    database: str
    labels: pd.DataFrame
    """`label, nodes, properties`. The properties are those of a sample."""
    relationships: pd.DataFrame
    """`source, type, target, relationships`, where the source and the target are labels."""

    def _display(self) -> Display:
        tables = {"Labels": self.labels, "Relationship types": self.relationships}
        return Display(self.database, ["The graph is empty."] * self.labels.empty, tables)


def summarise(runner: Runner) -> Summary:
    labels, joins = possible_joins(runner)
    uses = Counter(join.type for join in joins)

    def count(name: str, **blanks: str) -> int:
        return int(runner.read(template(name, **blanks))[0][0])

    nodes = [
        (
            label,
            count("read/node_count", node=Node(label=label).pattern()),
            ", ".join(property_names(runner, label)),
        )
        for label in labels
    ]
    links = []
    for join in joins:
        target = Node(label=join.target).pattern() if uses[join.type] > 1 else "()"
        pattern = Hop(type=join.type).pattern(Node(label=join.source).pattern(), "", target)
        if size := count("paths/link_count", pattern=pattern):
            links.append((join.source, join.type, join.target, size))
    return Summary(
        described(runner),
        pd.DataFrame(
            sorted(nodes, key=lambda row: -row[1]), columns=["label", "nodes", "properties"]
        ),
        pd.DataFrame(
            sorted(links, key=lambda row: -row[3]),
            columns=["source", "type", "target", "relationships"],
        ),
    )


def described(runner: Runner) -> str:
    return f"Database {runner.database!r} on {runner.server}, version {runner.version}"
