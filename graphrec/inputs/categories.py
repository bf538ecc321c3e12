"""Split a column of categories into full names such as `Food > Café`."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from graphrec.data.categories import SUBCATEGORY_MARK
from graphrec.inputs.lists import COMMA, nested
from graphrec.inputs.roles import is_sequence, simplify
from graphrec.inputs.source import text_of

_COLON = r"(?<![\d:]):+(?!//)|:+(?![\d/:])"  # but not in 24:7, or in an address
_NEVER = "(?!)"
_WORDS = {"none": _NEVER, "space": r"\s", "tab": r"\t"}
_NAME_KEYS = ("name", "title", "label", "primary", "main", "alternate")


@dataclass(frozen=True)
class Separators:
    """What the user has settled. None leaves it to the column."""

    between: str | None = None
    below: str | None = None

    def names(self, cells: Iterable[str], column: str) -> dict[str, set[str]]:
        """The full names in each of one column's distinct cells."""
        texts = {cell: _clean(cell) for cell in cells}
        lists = {cell: nested(text) for cell, text in texts.items()}
        plain = [text for cell, text in texts.items() if lists[cell] is None]
        between = _pattern(self.between) if self.between else self._shown_by(plain, column)
        return {
            cell: set(filter(None, map(self._full_name, members)))
            for cell, held in lists.items()
            for members in [re.split(between, texts[cell]) if held is None else _members(held)]
        }

    def _shown_by(self, texts: list[str], column: str) -> str:
        """Bars and semicolons always separate. Commas do where the column shows that they do."""
        marks = "|".join(re.escape(mark) for mark in "|;" if mark != self.below)
        marked = sum(bool(re.search(marks, text)) for text in texts)
        pieces = [{piece.strip() for piece in re.split(COMMA, text)} for text in texts]
        several = [
            own
            for text, own in zip(texts, pieces, strict=True)
            if len(own) > 1 and not re.search(marks, text)
        ]
        if is_sequence(column) and not (marked or several):
            return r"\s"
        if self.below == "," or marked >= len(several):
            return marks
        seen = Counter(piece for own in pieces for piece in own)
        recurring = sum(any(seen[piece] > 1 for piece in own) for own in several)
        is_plural = simplify(column).endswith(("s", "list")) or is_sequence(column)
        if 2 * recurring > len(several) or (is_plural and ">" not in "".join(texts)):
            return f"{marks}|{COMMA}"
        # Among paths, a comma may be part of a name, unless another path follows it.
        return f"{marks}|{COMMA}(?=[^,]*>)" if is_plural else marks

    def _full_name(self, name: str) -> str:
        below = _pattern(self.below) if self.below else _NEVER if ">" in name else _COLON
        levels = (level.strip() for level in re.split(f">|{below}", name))
        return SUBCATEGORY_MARK.join(filter(None, levels))


def _pattern(separator: str) -> str:
    return _WORDS.get(separator.lower(), re.escape(separator))


def _clean(cell: str) -> str:
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), cell)
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _members(held: Any, is_path: bool = False) -> Iterator[str]:
    """A list within the list is a path, and an object stands for its name."""
    if isinstance(held, dict):
        for value in [held[key] for key in _NAME_KEYS if key in held] or held.values():
            yield from _members(value)
    elif not isinstance(held, list | tuple):
        yield text_of(held)
    elif is_path:
        yield ">".join(name for level in held for name in _members(level))
    else:
        for member in held:
            yield from _members(member, is_path=True)
