"""Ranked lists as relationships. Each list is replaced in one transaction, and only if it changed.

What graphrec writes carries the property `graphrec`, and it deletes nothing else.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeAlias

import pandas as pd

from graphrec.db.client.batches import BATCH_ROWS, in_batches
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Run, Runner
from graphrec.db.mapping.parts import Node
from graphrec.db.read.node_scan import scan_nodes

Address: TypeAlias = tuple[str, Any]
"""A node's element id, which needs no index, and its own id, since element ids are reused."""
_List: TypeAlias = tuple[str, Any, list[tuple[Any, ...]]]


@dataclass(frozen=True)
class ListKind:
    name: str
    """The value of the `graphrec` property: `recommended`, `similar` or `screen:lunch`, say."""
    type: str
    source: Node
    target: Node
    source_condition: str = "true"
    """Cypher on `node`: who may have a list now, whatever held when the model was trained."""
    target_condition: str = "true"
    parameters: Mapping[str, object] = field(default_factory=dict)
    """The values that the two conditions use."""


@dataclass(frozen=True)
class ListCounts:
    replaced: int
    """Lists that are new or have changed."""
    unchanged: int
    removed: int
    """Lists whose owners get none any more."""
    relationships: int
    """In all the lists that now stand."""


def addresses(
    runner: Runner, node: Node, condition: str, parameters: Mapping[str, object]
) -> dict[str, Address]:
    """The nodes of one type that meet a condition now, by text id."""
    scan = scan_nodes(runner, node, {}, False, condition, parameters)
    return dict(zip(scan.ids, zip(scan.elements or (), scan.keys, strict=True), strict=True))


def replace_lists(
    runner: Runner,
    kind: ListKind,
    blocks: Iterable[pd.DataFrame],
    model: str,
    *,
    dry_run: bool = False,
) -> ListCounts:
    """Make these the only lists of their kind.

    A block holds whole lists, each best first. Its first two columns are the text ids of the
    source and the target, and the others become properties, beside `rank`. Rows whose nodes have
    gone, or fail a condition, are left out.
    """
    sources = addresses(runner, kind.source, kind.source_condition, kind.parameters)
    targets = addresses(runner, kind.target, kind.target_condition, kind.parameters)
    stamp = {"graphrec": kind.name, "model": model, "published_at": datetime.now(UTC)}
    listed: set[str] = set()
    replaced = relationships = 0
    for block in blocks:
        lists = _lists(block, sources, targets)
        replaced += _write(runner, kind, lists, block.columns[2:].tolist(), stamp, dry_run)
        relationships += sum(len(rows) for _, _, rows in lists)
        listed.update(element for element, _, _ in lists)
    query = template("publish/holders", **_blanks(kind))
    holders = runner.read(query, kind=kind.name)
    emptied: list[_List] = [(at, key, []) for at, key in holders if at not in listed]
    removed = _write(runner, kind, emptied, [], stamp, dry_run)
    return ListCounts(replaced, len(listed) - replaced, removed, relationships)


def remove_all(runner: Runner) -> int:
    """Delete every relationship that graphrec published, whatever its type and its ends."""
    holders = runner.read(template("publish/all_holders"))
    elements, query = [element for (element,) in holders], template("publish/remove")
    counts = in_batches(
        lambda rows: runner.write(query, elements=elements[rows])[0][0],
        len(elements),
        rows=BATCH_ROWS // 10,
        one_at_a_time=True,
    )
    return int(sum(counts))


def _lists(
    block: pd.DataFrame, sources: Mapping[str, Address], targets: Mapping[str, Address]
) -> list[_List]:
    rows_of: dict[str, list[tuple[Any, ...]]] = {}
    columns = (block[name].tolist() for name in block.columns)
    for source, target, *values in zip(*columns, strict=True):
        if source in sources and target in targets:
            rows = rows_of.setdefault(source, [])
            rows.append((*targets[target], len(rows) + 1, *values))
    return [(*sources[source], rows) for source, rows in rows_of.items()]


def _write(
    runner: Runner,
    kind: ListKind,
    lists: list[_List],
    properties: Sequence[str],
    stamp: Mapping[str, Any],
    dry_run: bool,
) -> int:
    """Replace the lists that differ, and return how many do."""
    lists = sorted(lists, key=lambda each: str(each[1]))  # the order in which a load locks
    names = [quote(name) for name in ("rank", *properties)]
    blanks = _blanks(kind) | {
        "stored": ", ".join(f"link.{name}" for name in names),
        "properties": ", ".join(f"{name}: row[{at}]" for at, name in enumerate(names, start=2)),
    }
    replacement = "" if dry_run else template("publish/replace", **blanks)
    query = template("publish/changed", **blanks, replace=replacement)

    def compare(run: Run, part: list[_List]) -> int:
        if not dry_run:
            run(template("publish/lock"), elements=[element for element, _, _ in part])
        return int(run(query, lists=part, kind=kind.name, stamp=stamp)[0][0])

    def write_batch(rows: slice) -> int:
        if dry_run:
            return compare(runner.read, lists[rows])
        return runner.transaction(lambda run: compare(run, lists[rows]))

    longest = max((len(rows) for _, _, rows in lists), default=0)
    size = max(1, BATCH_ROWS // max(longest, 10))
    alone = kind.source.label == kind.target.label  # or each batch waits for another's locks
    return sum(in_batches(write_batch, len(lists), rows=size, one_at_a_time=alone))


def _blanks(kind: ListKind) -> dict[str, str]:
    return {
        "type": quote(kind.type),
        "source": kind.source.pattern("source"),
        "source_key": kind.source.key("source"),
        "target_key": kind.target.key("target"),
    }
