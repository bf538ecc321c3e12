"""Give a POI file's further columns the types that their cells show."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from graphrec.errors import InputError
from graphrec.inputs.lists import nested
from graphrec.inputs.source import NESTED, text_of

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)?(e-\d\d?)?", re.ASCII)  # so 02134 stays text
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def typed(cells: Iterable[str], column: str) -> tuple[dict[str, Any], str]:
    """The value of each distinct cell of a column, and what they are."""
    texts = {cell: re.sub(r"^u?'([^']*)'$", r"\1", cell) for cell in cells}  # as Yelp quotes them
    lists = {cell: nested(text) for cell, text in texts.items()}
    if column.endswith(("[]", "_seq")):
        mark = ";" if column.endswith("[]") else None
        lists = {cell: lists[cell] or text.split(mark) for cell, text in texts.items()}
    is_list = [isinstance(held, list) for held in lists.values()]
    if any(is_list) and not any(isinstance(held, dict) for held in lists.values()):
        members = {
            cell: list(filter(None, map(_plain, [texts[cell]] if held is None else held)))
            for cell, held in lists.items()
        }
        convert, kind = _type_of([one for own in members.values() for one in own], column)
        return {cell: list(map(convert, own)) for cell, own in members.items()}, f"lists of {kind}"
    convert, kind = _type_of(list(texts.values()), column)
    return {cell: convert(text) for cell, text in texts.items()}, kind


def hours_text(cell: str) -> str:
    """A table of days as JSON, however it was printed. Other text stays as it is."""
    table = nested(cell)
    if isinstance(table, dict):
        return json.dumps({str(day): hours for day, hours in table.items()}, default=str)
    return cell if table is None else "; ".join(map(_plain, table))


def _type_of(texts: list[str], column: str) -> tuple[Callable[[str], Any], str]:
    if not texts or re.search(r":(string|token)", column):
        return _plain, "text"
    if all(text.lower() in _TRUTHS for text in texts):
        return lambda text: _TRUTHS[text.lower()], "booleans"
    if not all(map(_NUMBER.fullmatch, texts)):
        return _plain, "text"
    commas = [text for text in texts if "," in text]
    if commas and all(map(_THOUSANDS.fullmatch, commas)):
        raise InputError(
            f"--attribute: {commas[0]!r} in the column {column!r} may have a decimal or a "
            "thousands mark. Write it with a decimal point, or with no mark."
        )
    numbers = {text: float(text.replace(",", ".")) for text in texts}
    if all(number.is_integer() for number in numbers.values()):
        return lambda text: int(numbers[text]), "numbers"
    return numbers.__getitem__, "numbers"


def _plain(value: object) -> str:
    return text_of(value).removeprefix(NESTED).strip()
