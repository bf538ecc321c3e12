"""Add relationships that are missing. `MERGE` would do, at a quarter of the speed.

A batch locks its source nodes, reads the relationships they have, and creates the rest.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphrec.db.client.batches import in_batches
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Run, Runner
from graphrec.db.mapping.parts import Hop, Node, Through
from graphrec.db.write.loading.nodes import by_id
from graphrec.kernels.arrays import Bools, Ints, Texts

Columns: TypeAlias = Mapping[str, NDArray[Any]]

ABSENT = -1


@dataclass(frozen=True)
class End:
    """One end of many links, as rows of the distinct `ids`, which are in text order."""

    ids: Texts
    rows: Ints

    @classmethod
    def of(cls, column: Any) -> "End":
        rows, ids = pd.factorize(pd.Series(column, dtype="str"), sort=True)
        return cls(ids.to_numpy(dtype=object), rows.astype(np.int32))

    def take(self, links: Ints) -> "End":
        used, rows = np.unique(self.rows[links], return_inverse=True)
        return End(self.ids[used], rows)


@dataclass(frozen=True)
class LinkKind:
    source: Node
    hop: Hop
    target: Node
    key: Mapping[str, str] = field(default_factory=dict)
    """The columns that tell links with the same ends apart, each as Cypher on `link`."""
    values: Mapping[str, str] = field(default_factory=dict)
    """Further columns to read back, likewise."""
    properties: Mapping[str, str] = field(default_factory=dict)
    """Each stored property, as Cypher on the parameter lists at `row`."""


@dataclass(frozen=True)
class Batch:
    source: End
    target: End
    columns: Columns


class NewLinks:
    """Links to add. A subclass may give them properties, and revise those that are stored."""

    def __init__(
        self, kind: LinkKind, source: End, target: End, columns: Columns | None = None
    ) -> None:
        self.kind, self.source, self.target, self.columns = kind, source, target, columns or {}
        self.changed = np.zeros(len(source.rows), dtype=bool)
        """After `write`: the rows that were created or revised."""

    @property
    def total(self) -> int:
        return int(self._counts(self.columns, len(self.changed)).sum())

    def write(self, runner: Runner, advance: Callable[[int], None], *, dry_run: bool) -> int:
        """Make the graph hold every link, and return how many it lacked."""
        order = np.argsort(self.source.rows, kind="stable")

        def write_batch(part: slice) -> int:
            rows = order[part]
            columns = {name: column[rows] for name, column in self.columns.items()}
            batch = Batch(self.source.take(rows), self.target.take(rows), columns)
            if dry_run:
                added, _ = self._compare(batch, *self._stored(runner.read, batch))
            else:
                added, self.changed[rows] = runner.transaction(lambda run: self._add(run, batch))
            advance(len(rows))
            return added

        # Among nodes of one label, a batch's targets are the next one's locked sources.
        alone = self.kind.source.label == self.kind.target.label
        groups = self.source.rows[order]
        return sum(in_batches(write_batch, len(order), groups=groups, one_at_a_time=alone))

    def parameters(self, columns: Columns) -> dict[str, list[Any]]:
        """The lists that `LinkKind.properties` draws on."""
        return {}

    def outdated(self, columns: Columns, stored: Columns) -> Bools | bool:
        """Which of the links that exist need their properties set again."""
        return False

    def revised(self, columns: Columns, stored: Columns) -> Columns:
        """What those links then hold."""
        return columns

    def _add(self, run: Run, batch: Batch) -> tuple[int, Bools]:
        if not self._lock(run, batch):
            size = len(batch.source.rows)
            self._create(run, batch, np.arange(size))
            return int(self._counts(batch.columns, size).sum()), np.ones(size, dtype=bool)
        found, stored = self._stored(run, batch)
        added, changed = self._compare(batch, found, stored)
        if len(revised := np.flatnonzero(changed & (found != ABSENT))):
            self._revise(run, batch, revised)
        if len(new := np.flatnonzero(found == ABSENT)):
            self._create(run, batch, new)
        return added, changed

    def _lock(self, run: Run, batch: Batch) -> bool:
        """Lock the sources, and say whether any has a link, which in a first load none does."""
        query = template(
            "load/lock_sources",
            lock=template("load/lock", node=by_id(self.kind.source, "node", "id")),
            hop=self.kind.hop.pattern("(node)", "link", "()"),
        )
        return bool(run(query, ids=batch.source.ids.tolist())[0][0])

    def _compare(self, batch: Batch, found: Ints, stored: Columns) -> tuple[int, Bools]:
        """How many links are new, with their repeats, and which rows need writing."""
        changed = found == ABSENT
        present = np.flatnonzero(~changed)
        had = {name: column[found[present]] for name, column in stored.items()}
        changed[present] = self.outdated(_take(batch.columns, present), had)
        lacking = self._counts(batch.columns, len(found)).astype(np.float64)
        lacking[present] -= self._counts(had, len(present))
        return int(lacking.clip(min=0).sum()), changed

    @staticmethod
    def _counts(columns: Columns, size: int) -> NDArray[Any]:
        """A fraction is the weight of one link, and not a number of them."""
        counts = columns.get("count", np.ones(size))
        return np.where(counts % 1, 1, counts)

    def _stored(self, run: Run, batch: Batch, **more: str) -> tuple[Ints, Columns]:
        """The values of the sources' stored links, and where each row of the batch is in them."""
        kind, values = self.kind, {**self.kind.values, **more}
        target = f"coalesce({kind.target.key('target')}, '')"
        lists = {"source": "position", "target": target, **kind.key, **values}
        query = template(
            "load/stored_links",
            source=by_id(kind.source, "source", "$sources[position]"),
            hop=kind.hop.pattern("(source)", "link", kind.target.pattern("target")),
            lists=", ".join(f"collect({value}) AS {quote(name)}" for name, value in lists.items()),
        )
        [stored] = run(query, sources=batch.source.ids.tolist())
        found = np.full(len(batch.source.rows), ABSENT)
        if stored["source"]:
            keys = zip(*(stored[name] for name in ("source", "target", *kind.key)), strict=True)
            position = {key: place for place, key in enumerate(keys)}.get
            ends = batch.source.rows, batch.target.ids[batch.target.rows]
            given = (part.tolist() for part in (*ends, *(batch.columns[n] for n in kind.key)))
            found[:] = [position(key, ABSENT) for key in zip(*given, strict=True)]
        return found, {name: np.array(stored[name]) for name in values}

    def _create(self, run: Run, batch: Batch, rows: Ints) -> None:
        kind, source, target = self.kind, batch.source.take(rows), batch.target.take(rows)
        query = template(
            "load/create_links",
            source=by_id(kind.source, "node", "$sources[position]"),
            target=by_id(kind.target, "node", "$targets[position]"),
            hop=with_properties(kind.hop, "(source)", self._properties(), "(target)"),
        )
        run(
            query,
            sources=source.ids.tolist(),
            targets=target.ids.tolist(),
            source=source.rows.tolist(),
            target=target.rows.tolist(),
            **self.parameters(_take(batch.columns, rows)),
        )

    def _revise(self, run: Run, batch: Batch, rows: Ints) -> None:
        found, stored = self._stored(
            run, batch, element="elementId(link)"
        )  # too dear to always ask
        columns, had = _take(batch.columns, rows), _take(stored, found[rows])
        run(
            template("load/revise_links", properties=self._properties()),
            elements=had["element"].tolist(),
            **self.parameters(self.revised(columns, had)),
        )

    def _properties(self) -> str:
        pairs = (f"{quote(name)}: {value}" for name, value in self.kind.properties.items())
        return f"{{{', '.join(pairs)}}}"


def with_properties(hop: Hop | Through, source: str, properties: str, target: str) -> str:
    """The pattern of one relationship that is to be created."""
    body = f"-[:{quote(hop.type)} {properties}]-"
    return f"{source}<{body}{target}" if hop.direction == "in" else f"{source}{body}>{target}"


def _take(columns: Columns, rows: Ints) -> Columns:
    return {name: column[rows] for name, column in columns.items()}
