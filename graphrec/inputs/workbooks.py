"""Excel and OpenDocument workbooks.

Calamine is fast, but fills the whole rectangle around a sheet's cells, and one stray cell makes
that gigabytes. So the rectangles are measured first.
"""

import datetime
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any
from xml.etree.ElementTree import ParseError, iterparse

import numpy as np

from graphrec.errors import InputError
from graphrec.inputs.columns import HEADER_SEARCH_ROWS, Wanted, listing
from graphrec.inputs.roles import simplify
from graphrec.inputs.source import Block, Source, column_of, text_of

_Cells = dict[int, list[Any]]
"""The rows that hold something, by their number from 0."""
_Merge = tuple[tuple[int, int], tuple[int, int]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_SMALL_AREA = 2_000_000  # cells
_MAX_COLUMNS = 1_000
_MIDNIGHT = datetime.time()


def workbook_source(content: IO[bytes], name: str, wanted: Wanted) -> Source:
    """The sheet that has the wanted columns. Among several, the one named after the input."""
    sheets = _read_sheets(content, name)
    heads = {
        title: [list(map(text_of, rows.get(n, ()))) for n in range(HEADER_SEARCH_ROWS)]
        for title, rows in sheets.items()
    }
    fitting = [title for title, head in heads.items() if wanted.find_header(head)]
    titles = fitting or [title for title, rows in sheets.items() if rows] or list(sheets)
    titles = [title for title in titles if simplify(title) == wanted.layout.kind] or titles
    if len(titles) != 1:
        raise InputError(
            f"{name}: cannot tell which sheet to read, of {listing(titles)}. "
            f"Rename one '{wanted.layout.kind}', or save it as a file of its own."
        )
    [title] = titles
    header = wanted.find_header(heads[title]) or wanted.assume_header(heads[title], name)
    rows = {n: row for n, row in sheets[title].items() if n >= header.first_row}

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        cells = ([row[n] if n < len(row) else "" for row in rows.values()] for n in positions)
        yield Block([column_of(_days_or_times(own)) for own in cells], np.fromiter(rows, int) + 1)

    return Source(f"{name}, sheet {title!r}", header.names, blocks, "row", header.in_file)


def _read_sheets(content: IO[bytes], name: str) -> dict[str, _Cells]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        merges = None
        if zipfile.is_zipfile(content):
            archive = zipfile.ZipFile(content)
            sheets = [part for part in archive.namelist() if "worksheets/" in part]
            if "content.xml" in archive.namelist():
                merges = _survey_open_document(archive.open("content.xml"), name)
            elif any(_sprawls(archive.open(part)) for part in sheets):
                return _read_sparse(content)
        content.seek(0)
        book, found = CalamineWorkbook.from_filelike(content), {}
        for title in (
            s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible
        ):
            sheet = book.get_sheet_by_name(title, load_merged_cells=merges is None)
            own = sheet.merged_cell_ranges if merges is None else merges[title]
            found[title] = _filled(sheet.to_python(skip_empty_area=False), own)
        return found
    except (CalamineError, ParseError, KeyError, ValueError) as error:
        cure = "without a password" if isinstance(error, PasswordError) else "as xlsx or CSV"
        raise InputError(f"Cannot read the workbook {name} ({error}). Save it {cure}.") from error


def _filled(rows: Iterable[Sequence[Any]], merges: Iterable[_Merge]) -> _Cells:
    """A cell that is merged over several rows holds for each of them."""
    cells = {n: list(row) for n, row in enumerate(rows) if any(c not in ("", None) for c in row)}
    last = max(cells, default=0)
    for (top, column), (bottom, _) in merges:
        for n in range(top + 1, min(bottom, last) + 1) if top in cells else ():
            if row := cells.get(n):
                row += [""] * (column - len(row))
                row[column : column + 1] = cells[top][column : column + 1]
    return cells


def _is_mostly_empty(area: int, cells: int) -> bool:
    return area > max(_SMALL_AREA, 20 * cells)


def _found_in(sheet: IO[bytes], pattern: bytes) -> Iterator[list[Any]]:
    """The matches in an xlsx sheet's tags, piece by piece."""
    rest = b""
    while piece := sheet.read(1 << 22):
        tags, _, rest = (rest[-1000:] + piece).rpartition(b">")
        yield re.findall(pattern, tags)


def _sprawls(sheet: IO[bytes]) -> bool:
    height = width = cells = 0
    for found in filter(None, _found_in(sheet, rb"""\sr=["']([A-Z]{1,3})(\d+)""")):
        columns, rows = zip(*found, strict=True)
        # Base 36 counts letters generously, which is good enough here.
        width = max(width, *(int(letters, 36) - 9 for letters in set(columns)))
        height, cells = max(height, *map(int, set(rows))), cells + len(found)
    return _is_mostly_empty(height * width, cells)


def _read_sparse(content: IO[bytes]) -> dict[str, _Cells]:
    """With openpyxl, which is slower, but goes row by row."""
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    found = {}
    with warnings.catch_warnings(action="ignore"):  # of styles that it does not know
        for sheet in load_workbook(content, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()
                ranges = _found_in(sheet._get_source(), rb'mergeCell ref="([A-Z0-9:]+)"')
                bounds = (range_boundaries(text.decode()) for own in ranges for text in own)
                merges = [((top - 1, left - 1), (end - 1, 0)) for left, top, _, end in bounds]
                found[sheet.title] = _filled((row[:_MAX_COLUMNS] for row in sheet.values), merges)
    return found


def _survey_open_document(file: IO[bytes], name: str) -> dict[str, list[_Merge]]:
    """Each sheet's merges, which Calamine does not tell."""
    merges, sheet = defaultdict(list), ""
    row = column = width = cells = 0
    for event, element in iterparse(file, ("start", "end")):
        match event, element.tag.removeprefix(_TABLE):
            case "start", "table":
                sheet, row, width, cells = element.get(f"{_TABLE}name"), 0, 0, 0
            case "end", "table-row":
                row, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
                if any(map(len, element)) and _is_mostly_empty(row * width, cells):
                    raise InputError(
                        f"{name}, sheet {sheet!r}, reaches row {row:,} and column {width:,} with "
                        "only a few cells. Delete the stray ones, or save it as xlsx."
                    )
                element.clear()
            case "end", "table-cell" | "covered-table-cell":
                if height := element.get(f"{_TABLE}number-rows-spanned"):
                    merges[sheet].append(((row, column), (row + int(height) - 1, column)))
                column += int(element.get(f"{_TABLE}number-columns-repeated", 1))
                if len(element):
                    width, cells = max(width, column), cells + 1
    return merges


def _days_or_times(cells: list[Any]) -> list[Any]:
    """Midnight is a time only in a column that has others, whichever way the reader gives it."""
    if any(isinstance(cell, datetime.datetime) and cell.time() != _MIDNIGHT for cell in cells):
        return [f"{cell}T00:00:00" if type(cell) is datetime.date else cell for cell in cells]
    return [cell.date() if isinstance(cell, datetime.datetime) else cell for cell in cells]
