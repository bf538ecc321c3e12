"""CSV and its relatives, with each row's true line number."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphrec.errors import InputError
from graphrec.inputs.columns import HEADER_SEARCH_ROWS, Header, Wanted, without_empty_end
from graphrec.inputs.source import BadRow, Block, Source

OpenText: TypeAlias = Callable[[], AbstractContextManager[IO[str]]]

BLOCK_CHARACTERS = 1 << 23
MAX_LINE = 1 << 23
_SEPARATORS = ("\t", "::", ";", ",", "|", " ")
_FOR_TWO_COLONS = "\x1e"  # the readers take only one character
_COMMENT = "# "


def delimited_source(open_text: OpenText, name: str, wanted: Wanted) -> Source:
    with open_text() as text:
        head = list(islice(lines_of(text, name), HEADER_SEARCH_ROWS))
    if any("\0" in line for line in head):
        raise InputError(f"{name} holds NUL bytes. Give CSV, JSON Lines, Parquet or a workbook.")
    separator, header = _find_dialect([line[:20_000] for line in head], name, wanted)

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        splitter = _Splitter(name, separator, header.names, positions)
        with open_text() as text:
            line = 1 + len(list(islice(text, header.first_row)))
            rest = lines_of(text, name)
            while chunk := text.read(BLOCK_CHARACTERS) + next(rest, ""):
                block, line = splitter.split(chunk, rest, line)
                yield block

    return Source(name, header.names, blocks, has_header=header.in_file, is_typed=False)


def lines_of(text: IO[str], name: str) -> Iterator[str]:
    while line := text.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise InputError(
                f"{name} has a line of over {MAX_LINE:,} characters. Check the export."
            )
        yield line


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == "::":
        lines, separator = (line.replace("::", _FOR_TWO_COLONS) for line in lines), _FOR_TWO_COLONS
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_dialect(head: list[str], name: str, wanted: Wanted) -> tuple[str, Header]:
    """The separator that shows a header, or else the first one that splits most lines."""
    head = ["" if _is_comment(line, wanted) else line for line in head]
    split = {mark: [next(_reader([line], mark)) for line in head] for mark in _SEPARATORS}
    if wanted.layout.kind == "list":  # one id per line may hold spaces and pipes
        del split[" "], split["|"], split["::"]
    filled = sum(bool(line.strip()) for line in head)
    shares = {mark: sum(len(row) > 1 for row in rows) for mark, rows in split.items()}
    common = [mark for mark, lines in shares.items() if 2 * lines >= filled]
    everywhere = [mark for mark in common if shares[mark] == filled and mark != " "]
    likely = next(iter(everywhere + common), ",")
    found = [
        (wanted.likeness(header.names), mark, header)
        for mark in dict.fromkeys([likely, *split])
        if (mark != " " or likely == " ") and (header := wanted.find_header(split[mark]))
    ]
    if found:
        _, mark, header = max(found, key=lambda option: (option[0], option[1] != " "))
        return mark, header
    return likely, wanted.assume_header(split[likely], name)


def _is_comment(line: str, wanted: Wanted) -> bool:
    """NumPy writes its header as a comment."""
    return line.startswith(_COMMENT) and not wanted.likeness(re.split("[,;\t|]", line))[0]


@dataclass(frozen=True)
class _Splitter:
    name: str
    separator: str
    names: list[str]
    positions: Sequence[int]

    @property
    def width(self) -> int:
        return len(self.names)

    def split(self, chunk: str, rest: Iterator[str], line: int) -> tuple[Block, int]:
        """The rows that start in this chunk, and the number of the next line."""
        count = chunk.count("\n") + (not chunk.endswith("\n"))
        has_comment = chunk.startswith(_COMMENT) or "\n" + _COMMENT in chunk
        odd_quotes = '"' in chunk and (self.separator + ' "' in chunk or '  "' in chunk)
        if not (has_comment or odd_quotes or chunk.count('"') % 2 or self.separator in (" ", "::")):
            with suppress(pa.ArrowInvalid):  # raised by a row of another width
                columns = self._split_regular(chunk)
                if len(columns[0]) == count:
                    return Block(columns, np.arange(line, line + count)), line + count
        return self._split_irregular(list(io.StringIO(chunk)), rest, line)

    def _split_regular(self, chunk: str) -> list[pa.Array]:
        """Ten times as fast, where each line is one row of the header's width."""
        names = [str(n) for n in range(self.width)]
        table = pyarrow.csv.read_csv(
            pa.py_buffer(chunk.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 27),
            pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[n] for n in self.positions],
            ),
        )
        return [column.combine_chunks() for column in table.columns]

    def _split_irregular(
        self, lines: list[str], rest: Iterator[str], first_line: int
    ) -> tuple[Block, int]:
        own = len(lines)
        reader = _reader(chain(lines[:], _recording(rest, lines)), self.separator)
        rows, numbers, broken = [], [], []
        while (start := reader.line_num) < own:
            try:
                row = next(reader)
            except csv.Error as error:
                raise InputError(
                    f"{self.name}, line {first_line + start}: a cell is over "
                    f"{csv.field_size_limit():,} characters long. Look for an unclosed quote."
                ) from error
            if lines[start].startswith(_COMMENT) or not "".join(row).strip("\x1a \t\xa0"):
                continue
            if len(row) != self.width or reader.line_num > start + 1:
                own_lines = lines[start : reader.line_num]
                if problem := self._fault(row, own_lines):
                    broken.append(
                        BadRow(first_line + start, "", "".join(own_lines).rstrip(), problem)
                    )
                    continue
                row += [""] * (self.width - len(row))
            rows.append(row)
            numbers.append(first_line + start)
        columns = [pa.array([row[n] for row in rows], pa.string()) for n in self.positions]
        return Block(columns, np.array(numbers, int), broken), first_line + reader.line_num

    def _fault(self, row: list[str], lines: list[str]) -> str:
        """Why a row is unusable. Empty cells at its end may be left off, or be too many."""
        if len(lines) > 1:
            try:
                list(_reader(lines, self.separator, strict=True))
            except csv.Error:
                return "opens a quote that is not closed"
        named = len(without_empty_end(self.names))
        if len(row) > self.width and len(without_empty_end(row)) > named:
            return f"has {len(row)} cells, not {self.width}: quote cells with {self.separator!r}"
        if len(row) < named and (len(row) == 1 or not lines[-1].endswith("\n")):
            return f"has {len(row)} of {self.width} cells: it may be a note, or cut short"
        return ""


def _recording(lines: Iterator[str], record: list[str]) -> Iterator[str]:
    for line in lines:
        record.append(line)
        yield line
