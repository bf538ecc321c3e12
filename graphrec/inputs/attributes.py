"""Give a POI file's further columns the types that their cells show."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

from graphrec.errors import InputError
from graphrec.inputs.lists import nested
from graphrec.inputs.roles import is_sequence
from graphrec.inputs.rows import matches
from graphrec.inputs.source import NESTED, text_of
from graphrec.inputs.values import UNCLEAR, ungrouped

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_NUMBER = r"^[+-]?(0|[1-9]\d{0,14})([.,]\d+)?([eE][+-]\d\d?)?$"  # so 02134 stays text


def typed(cells: Iterable[str], column: str, has_points: bool) -> tuple[dict[str, Any], str]:
    """The value of each distinct cell of a column, and what they are."""
    texts = {cell: re.sub(r"^u?'([^']*)'$", r"\1", cell) for cell in cells}  # as Yelp quotes them
    lists = {cell: nested(text) for cell, text in texts.items()}
    if column.endswith("[]") or is_sequence(column):
        mark = ";" if column.endswith("[]") else None
        lists = {cell: lists[cell] or text.split(mark) for cell, text in texts.items()}
    is_list = [isinstance(held, list) for held in lists.values()]
    if any(is_list) and not any(isinstance(held, dict) for held in lists.values()):
        members = {
            cell: list(filter(None, map(_plain, [texts[cell]] if held is None else held)))
            for cell, held in lists.items()
        }
        convert, kind = _type_of([one for own in members.values() for one in own], column, True)
        return {cell: list(map(convert, own)) for cell, own in members.items()}, f"lists of {kind}"
    convert, kind = _type_of(list(texts.values()), column, has_points)
    return {cell: convert(text) for cell, text in texts.items()}, kind


def hours_text(cell: str) -> str:
    """A table of days as JSON, however it was printed. Other text stays as it is."""
    table = nested(cell)
    if isinstance(table, dict):
        return json.dumps({str(day): hours for day, hours in table.items()}, default=str)
    return cell if table is None else "; ".join(map(_plain, table))


def _type_of(texts: list[str], column: str, has_points: bool) -> tuple[Callable[[str], Any], str]:
    if not texts or re.search(r":(string|token)", column):
        return _plain, "text"
    if all(text.lower() in _TRUTHS for text in texts):
        return lambda text: _TRUTHS[text.lower()], "booleans"
    digits, unclear = ungrouped(pa.array(texts), has_points or all("." in text for text in texts))
    if not matches(digits, _NUMBER).all():
        return _plain, "text"
    if unclear.any():
        raise InputError(f"--attribute: {texts[unclear.argmax()]!r} in {column!r} {UNCLEAR}.")
    pairs = zip(texts, digits.to_pylist(), strict=True)
    numbers = {text: float(number.replace(",", ".")) for text, number in pairs}
    if all(number.is_integer() and abs(number) < 2**53 for number in numbers.values()):
        return lambda text: int(numbers[text]), "numbers"
    return numbers.__getitem__, "numbers"


def _plain(value: object) -> str:
    return text_of(value).removeprefix(NESTED).strip()
