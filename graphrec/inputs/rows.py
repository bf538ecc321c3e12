"""An input's rows by role, block by block, and the faults found in them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.inputs.columns import ATTRIBUTE, Wanted, listing
from graphrec.inputs.files import file_source
from graphrec.inputs.parts import Input, partition_of, parts_of
from graphrec.inputs.source import BadRow, Block, Source, frame_source
from graphrec.kernels.arrays import Bools, Ints

SPACES = " \t\r\n\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
_NULL_WORDS = r"NA N/A n/a #N/A <NA> NaN nan NaT - \N null NULL Null None none"
_FILLERS = pa.array(["", "-", "---"])  # a row of nothing else is a gap or a rule
_NOTHING = pa.array(["", *_NULL_WORDS.split()])


def flags(array: pa.Array) -> Bools:
    return np.asarray(array.to_numpy(zero_copy_only=False), bool)


def matches(texts: pa.Array, pattern: str) -> Bools:
    return flags(pc.match_substring_regex(texts, pattern))


def is_nothing(texts: pa.Array) -> Bools:
    """Where a cell is empty, or holds one of the ways to write that. Ids are never asked."""
    return flags(pc.is_in(texts, _NOTHING))


@dataclass(frozen=True)
class Records:
    cells: dict[str, pa.Array]
    sheet: "Sheet"
    lines: Ints
    bad: list[BadRow] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def text(self, role: str) -> pa.Array:
        """A column's text. An absent column is empty."""
        cells = self.cells.get(role)
        if cells is None:
            return pa.repeat("", len(self))
        return cells if cells.type == pa.string() else cells.cast(pa.string()).fill_null("")

    def refuse(self, role: str, where: Bools, problem: str) -> None:
        if where.any():
            values = self.text(role).filter(where).to_pylist()
            self.bad.extend(
                BadRow(line, self.sheet.names[role], value, problem)
                for line, value in zip(self.lines[where].tolist(), values, strict=True)
            )

    def spread(self, role: str, lists: pa.Array) -> "Records":
        """A row for each member of a column of lists."""
        owners = pc.list_parent_indices(lists).to_numpy()
        cells = {name: column.take(owners) for name, column in self.cells.items()}
        cells[role] = pc.utf8_trim(lists.flatten(), SPACES)
        return replace(self, cells=cells, lines=self.lines[owners])

    def good(self) -> Bools:
        return ~np.isin(self.lines, [row.line for row in self.bad])


@dataclass(frozen=True)
class Sheet:
    """A source whose columns have their roles."""

    source: Source
    wanted: Wanted
    header: list[str]
    """The source's own columns, and then the constant ones."""
    positions: dict[str, int]

    @classmethod
    def open(cls, part: Path | pd.DataFrame, wanted: Wanted, number: str = "") -> "Sheet":
        if isinstance(part, pd.DataFrame):
            source = frame_source(part, f"the {wanted.layout.kind} frame{number}")
        else:
            wanted = replace(wanted, constants={**partition_of(part), **wanted.constants})
            source = file_source(part, wanted)
        header = source.header + [name for name in wanted.constants if name not in source.header]
        return cls(source, wanted, header, wanted.positions(header, source.name, source.cure))

    @classmethod
    def open_all(cls, given: Input, wanted: Wanted) -> list["Sheet"]:
        parts = parts_of(given, wanted.layout.kind)
        return [cls.open(p, wanted, f" {n}" * (len(parts) > 1)) for n, p in enumerate(parts, 1)]

    @property
    def kind(self) -> str:
        return self.wanted.layout.kind

    @cached_property
    def names(self) -> dict[str, str]:
        """The name of each role's column."""
        return {role: self.header[position] for role, position in self.positions.items()}

    def rows(self) -> Iterator[Records]:
        """Blocks of trimmed cells, at least one, without blank rows and repeated headers."""
        distinct = sorted({n for n in self.positions.values() if n < len(self.source.header)}) or [
            0
        ]
        is_empty = True
        for block in self.source.blocks(distinct):
            is_empty = False
            yield self._tidy(block, distinct)
        if is_empty:
            empty = Block([pa.array([], pa.string())] * len(distinct), np.empty(0, int))
            yield self._tidy(empty, distinct)

    def reading(self) -> str:
        """How the columns are read, for the user."""
        header, used = self.header, self.positions
        roles = [*self.wanted.layout.roles, *(ATTRIBUTE + name for name in self.wanted.attributes)]
        parts = [f"{role} = {self.names[role]!r}" for role in roles if role in used]
        unused = [name for n, name in enumerate(header) if name and n not in used.values()]
        ending = f"; not used: {listing(unused)}" if unused else ""
        return f"{'' if self.source.has_header else ' (no header)'}: {', '.join(parts)}{ending}"

    def _tidy(self, block: Block, positions: list[int]) -> Records:
        header, columns, lines = self.header, {}, block.lines
        blank = np.ones(len(lines), bool)
        repeats_header = np.full(len(lines), self.source.has_header)
        for position, cells in zip(positions, block.columns, strict=True):
            if cells.type == pa.string():
                cells = pc.utf8_trim(cells, SPACES)
                blank &= flags(pc.is_in(cells, _FILLERS if len(positions) > 1 else _FILLERS[:1]))
                repeats_header &= flags(pc.equal(cells, header[position].strip(SPACES)))
            else:
                blank &= flags(cells.is_null())
                repeats_header[:] = False
            columns[position] = cells
        if (dropped := blank | repeats_header).any():
            columns = {position: cells.filter(~dropped) for position, cells in columns.items()}
            lines = lines[~dropped]
        for position in range(len(self.source.header), len(header)):
            columns[position] = pa.repeat(self.wanted.constants[header[position]], len(lines))
        cells = {role: columns[position] for role, position in self.positions.items()}
        return Records(cells, self, lines, list(block.broken))


def title_of(sheets: list[Sheet]) -> str:
    """What to call the files of one input."""
    more = len(sheets) - 1
    return sheets[0].source.name + (f" and {more:,} more" if more else "")
