"""Read relations in pages of bounded size, side by side, into compact columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from graphrec.graph.census import Census, pages
from graphrec.graph.checks import reading_times
from graphrec.graph.runner import MemoryCapError, Runner
from graphrec.graph.schema import Schema
from graphrec.graph.schema_times import unpacked
from graphrec.graph.snapshots import Columns
from graphrec.ids import UNKNOWN
from graphrec.parallel import across
from graphrec.paths.terms import Relation
from graphrec.progress import Progress

PAGE_LINKS = 50_000

DTYPES = {
    "packed": np.int64,
    "count": np.float64,
    "weight": np.float64,
    "liked": bool,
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
    census: Mapping[str, Census]
    """By node type. A relation's source has the fact `size_of` it."""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """On a cluster's worker, it reads through that worker's own connection."""
        from graphrec.graph.worker import WorkerRunner

        runner = WorkerRunner(self.runner.database, self.runner.database_id)
        return Pager, (runner, self.schema, self.census)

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
                "source": self.census[relation.source].named(table["source"]),
                "target": self.census[relation.target].named(table["target"]),
            }
        return tables

    def _sizes(self, reading: Reading) -> Any:
        return self.census[reading.relation.source].facts[size_of(reading.relation)]

    def _page(self, job: tuple[Reading, slice]) -> list[dict[str, Any]]:
        reading, rows = job
        page = self.census[reading.relation.source].page(rows)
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
            "source": self.census[reading.relation.source].rows(given["source"]),
            "target": self.census[reading.relation.target].rows(given["target"]),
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
