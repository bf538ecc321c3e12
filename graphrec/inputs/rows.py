"""An input's rows by role, block by block, and the faults found in them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.errors import InputError
from graphrec.inputs.columns import Wanted
from graphrec.inputs.files import file_source
from graphrec.inputs.source import BadRow, Block, Source, frame_source
from graphrec.kernels.arrays import Bools, Ints

Input: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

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
class Rows:
    cells: dict[str, pa.Array]
    names: dict[str, str]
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
                BadRow(line, self.names[role], value, problem)
                for line, value in zip(self.lines[where].tolist(), values, strict=True)
            )

    def good(self) -> Bools:
        return ~np.isin(self.lines, [row.line for row in self.bad])


@dataclass(frozen=True)
class Sheet:
    """A source whose columns have their roles."""

    source: Source
    wanted: Wanted
    positions: dict[str, int]

    @classmethod
    def open(cls, given: Input, wanted: Wanted) -> "Sheet":
        kind = wanted.layout.kind
        if isinstance(given, pd.DataFrame):
            source = frame_source(given, f"the {kind} frame")
        elif isinstance(given, str | os.PathLike):
            source = file_source(Path(given).expanduser(), wanted)
        else:
            raise InputError(f"Give {kind} as a path or a DataFrame, not {type(given).__name__}.")
        return cls(source, wanted, wanted.positions(source.header, source.name))

    def rows(self) -> Iterator[Rows]:
        """Blocks of trimmed cells, at least one, without blank rows and repeated headers."""
        distinct = sorted(set(self.positions.values()))
        is_empty = True
        for block in self.source.blocks(distinct):
            is_empty = False
            yield self._tidy(block, distinct)
        if is_empty:
            empty = Block([pa.array([], pa.string())] * len(distinct), np.empty(0, int))
            yield self._tidy(empty, distinct)

    def reading(self) -> str:
        """How the columns are read, as a line for the user."""
        header, used = self.source.header, self.positions
        roles = [role for role in self.wanted.layout.roles if role in used]
        if self.source.has_header:
            parts = [f"{role} = {header[used[role]]!r}" for role in roles]
        else:
            parts = [f"{role} = column {used[role] + 1}" for role in roles]
        unused = [repr(name) for n, name in enumerate(header) if name and n not in used.values()]
        ending = f"; not used: {', '.join(unused[:20])}" if unused else ""
        opening = self.source.name + ("" if self.source.has_header else " (no header)")
        return f"{opening}: {', '.join(parts)}{ending}"

    def _tidy(self, block: Block, positions: list[int]) -> Rows:
        header, columns, lines = self.source.header, {}, block.lines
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
        return Rows(
            {role: columns[position] for role, position in self.positions.items()},
            {role: header[position] for role, position in self.positions.items()},
            lines,
            list(block.broken),
        )
