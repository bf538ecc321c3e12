"""Read relations in pages of bounded size, side by side, into compact columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.building import Columns
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import Relation
from graphrec.db.client.runner import MemoryCapError, Runner
from graphrec.db.mapping.checks import reading_times
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.time_expressions import unpacked
from graphrec.db.read.node_scan import NodeScan, pages
from graphrec.runtime.parallel import across
from graphrec.runtime.progress import Progress

PAGE_LINKS = 50_000

DTYPES = {
    "packed": np.int64,
    "count": np.float64,
    "weight": np.float64,
    "liked": bool,
    "means": np.int8,
}


@dataclass(frozen=True)
class Reading:
    """How to read one relation, a page at a time."""

    relation: Relation
    query: str
    numbers: tuple[str, ...]
    attributes: tuple[str, ...]
    parameters: Mapping[str, object]


@dataclass(frozen=True)
class Pager:
    runner: Runner
    schema: Schema
    scans: Mapping[str, NodeScan]
    """By node type. A relation's source has the fact `size_of` it."""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """On a cluster's worker, it reads through that worker's own connection."""
        from graphrec.db.client.worker import WorkerRunner

        runner = WorkerRunner(self.runner.database, self.runner.database_id)
        return Pager, (runner, self.schema, self.scans)

    def read(self, readings: list[Reading], progress: Progress) -> dict[Relation, Columns]:
        jobs = [
            (reading, rows)
            for reading in readings
            for rows in pages(self._sizes(reading), PAGE_LINKS)
        ]
        total = sum(sum(self._sizes(reading)) for reading in readings)
        with progress.task("Reading the graph", total) as advance:
            results = across(
                Pager._page, [self], jobs, lambda job: advance(sum(self._sizes(job[0])[job[1]]))
            )
        tables: dict[Relation, Columns] = {}
        for reading in readings:
            relation = reading.relation
            parts = [self._arrays(reading, None)]
            parts += chain(
                *(page for job, page in zip(jobs, results, strict=True) if job[0] is reading)
            )
            table = {
                name: np.concatenate([part.pop(name) for part in parts]) for name in [*parts[0]]
            }
            tables[relation] = table | {
                "source": self.scans[relation.source].named(table["source"]),
                "target": self.scans[relation.target].named(table["target"]),
            }
        return tables

    def _sizes(self, reading: Reading) -> Any:
        return self.scans[reading.relation.source].facts[size_of(reading.relation)]

    def _page(self, job: tuple[Reading, slice]) -> list[dict[str, Any]]:
        reading, rows = job
        page = self.scans[reading.relation.source].page(rows)
        try:
            with reading_times(self.schema.visits):
                [record] = self.runner.read(reading.query, **page, **reading.parameters)
        except MemoryCapError:
            if (middle := (rows.start + rows.stop) // 2) == rows.start:
                raise
            halves = slice(rows.start, middle), slice(middle, rows.stop)
            return [part for half in halves for part in self._page((reading, half))]
        return [self._arrays(reading, record)]

    def _arrays(self, reading: Reading, lists: Any) -> dict[str, Any]:
        """A page's lists as compact arrays. With no page, empty ones."""
        names = ("source", "target", *reading.numbers, *reading.attributes)
        given = dict(zip(names, lists or [[]] * len(names), strict=True))
        arrays: dict[str, Any] = {
            "source": self.scans[reading.relation.source].rows(given["source"]),
            "target": self.scans[reading.relation.target].rows(given["target"]),
        }
        arrays |= {name: np.array(given[name], DTYPES[name]) for name in reading.numbers}
        if "packed" in arrays:
            arrays |= unpacked(arrays.pop("packed"))
        for name in reading.attributes:
            codes, texts = pd.factorize(np.array(given[name], dtype=object))
            arrays[name] = np.where(texts == "", None, texts)[codes]  # one object for each value
        known = (arrays["source"] != UNKNOWN) & (arrays["target"] != UNKNOWN)
        return {name: array[known] for name, array in arrays.items()}


def size_of(relation: Relation) -> str:
    return f"size of {relation.name}"
