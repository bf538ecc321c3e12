"""Excel and OpenDocument workbooks."""

import datetime
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any
from xml.etree.ElementTree import iterparse

import numpy as np

from graphrec.errors import InputError
from graphrec.inputs.columns import HEADER_SEARCH_ROWS, Wanted
from graphrec.inputs.roles import simplify
from graphrec.inputs.source import Block, Source, column_of, text_of

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_Cell = tuple[int, int]


def workbook_source(content: IO[bytes], name: str, wanted: Wanted) -> Source:
    """The sheet that has the wanted columns. Among several, the one named after the input."""
    sheets = _read_sheets(content, name)
    heads = {
        title: [[text_of(cell) for cell in row] for row in rows[:HEADER_SEARCH_ROWS]]
        for title, rows in sheets.items()
    }
    fitting = [title for title, head in heads.items() if wanted.find_header(head)]
    titles = fitting or [title for title, rows in sheets.items() if rows] or list(sheets)
    titles = [title for title in titles if simplify(title) == wanted.layout.kind] or titles
    if len(titles) != 1:
        raise InputError(
            f"{name}: cannot tell which sheet to read, of {', '.join(map(repr, titles))}. "
            f"Rename one '{wanted.layout.kind}', or save it as a file of its own."
        )
    [title] = titles
    header = wanted.find_header(heads[title]) or wanted.assume_header(heads[title], name)
    rows = sheets[title][header.first_row :]

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        columns = [column_of(_with_midnights([row[n] for row in rows])) for n in positions]
        yield Block(columns, np.arange(len(rows)) + header.first_row + 1)

    return Source(f"{name}, sheet {title!r}", header.names, blocks, "row", header.in_file)


def _read_sheets(content: IO[bytes], name: str) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(content)
        return {
            sheet.name: _read_cells(book, sheet.name, content)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise InputError(
            f"Cannot read the workbook {name} ({error}). Save it again, without a password."
        ) from error


def _read_cells(book: Any, title: str, content: IO[bytes]) -> list[list[Any]]:
    """A sheet's rows. A cell merged over several rows holds for each of them."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        merges = _open_document_merges(content, title)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _open_document_merges(content: IO[bytes], title: str) -> Iterator[tuple[_Cell, _Cell]]:
    """The top and bottom cell of each merge in a sheet, which the reader does not tell."""
    with zipfile.ZipFile(content) as archive, archive.open("content.xml") as file:
        sheet, row, column = None, 0, 0
        for event, element in iterparse(file, ("start", "end")):
            match event, element.tag.removeprefix(_TABLE):
                case "start", "table":
                    sheet, row = element.get(f"{_TABLE}name"), 0
                case "end", "table-row":
                    row, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
                    element.clear()
                case "end", "table-cell" | "covered-table-cell":
                    if sheet == title and (height := element.get(f"{_TABLE}number-rows-spanned")):
                        yield (row, column), (row + int(height) - 1, column)
                    column += int(element.get(f"{_TABLE}number-columns-repeated", 1))


def _with_midnights(cells: list[Any]) -> list[Any]:
    """The reader gives midnight as a bare date, also in a column of times."""
    if not any(isinstance(cell, datetime.datetime) for cell in cells):
        return cells
    return [f"{cell}T00:00:00" if type(cell) is datetime.date else cell for cell in cells]
