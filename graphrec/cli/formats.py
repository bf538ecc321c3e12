"""Blocks of rows as a table, CSV or JSON. Each function yields the text piece by piece."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# What a terminal would obey instead of showing: control codes, and overrides of text direction.
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """Text with its control codes spelt out, so that a terminal only shows it."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def as_table(blocks: "Iterable[pd.DataFrame]") -> Iterator[str]:
    """Aligned columns, never cut short. A column widens when a later block needs it."""
    from rich.cells import cell_len

    widths: dict[int, int] = {}
    for number, block in enumerate(blocks):
        columns = []
        for position, (name, column) in enumerate(block.items()):
            texts = ([str(name)] if number == 0 else []) + _readable(column)
            cells = [plain(text).replace("\n", r"\n") for text in texts]
            sizes = [cell_len(cell) for cell in cells]
            width = widths[position] = max([widths.get(position, 0), *sizes])
            pad = str.rjust if column.dtype.kind in "iuf" else str.ljust
            columns.append(
                [pad(cell, width + len(cell) - n) for cell, n in zip(cells, sizes, strict=True)]
            )
        yield "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def as_csv(blocks: "Iterable[pd.DataFrame]") -> Iterator[str]:
    from graphrec.data.spreadsheet import csv_text

    for number, block in enumerate(blocks):
        yield csv_text(block, header=number == 0)


def as_json(blocks: "Iterable[pd.DataFrame]") -> Iterator[str]:
    """One array, with an object per line."""
    from graphrec.data.spreadsheet import json_text

    opening = "[\n"
    for block in blocks:
        if len(block):
            columns = [_values(column) for _, column in block.items()]
            rows = (dict(zip(block, row, strict=True)) for row in zip(*columns, strict=True))
            text = ",\n".join(map(json_text, rows))
            yield opening + CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
            opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def _values(column: "pd.Series") -> list[Any]:
    if column.dtype == "float32":  # by way of text, or 0.1 would print as 0.10000000149
        column = column.astype(str).astype(float)
    return list(column.astype(object).where(column.notna(), None))


def _readable(column: "pd.Series") -> list[str]:
    from graphrec.data.spreadsheet import cell_text

    return [
        f"{value:.4f}" if isinstance(value, float) else cell_text(value)
        for value in _values(column)
    ]
