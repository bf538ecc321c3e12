"""Attributes of places and users: a number, or any amount of labels, for each node."""

import numbers
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from graphrec.data.ids import UNKNOWN, Ids
from graphrec.kernels.arrays import Bools, Floats, Ints, Texts

# A leading zero, or more digits than a float holds, makes it a code.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


@dataclass(frozen=True, eq=False)
class Labels:
    """Text, booleans (`true` and `false`) or lists. Node n has `codes[starts[n]:starts[n + 1]]`."""

    starts: Ints
    codes: Ints
    values: Texts
    """What each code stands for, in text order."""

    @classmethod
    def of(cls, lists: Sequence[Iterable[str]], values: Texts | None = None) -> "Labels":
        """With `values`, any other label is left out."""
        known = Ids.of(chain(*lists)) if values is None else Ids(values)
        codes = [sorted({*map(known.row, own)} - {UNKNOWN}) for own in lists]
        flat = np.fromiter(chain(*codes), np.int32)
        return cls(_starts([*map(len, codes)]), flat, known.values)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: Bools | Ints | slice) -> "Labels":
        """Some of the nodes, as an array of numbers would give them."""
        first, lengths = self.starts[:-1][rows], np.diff(self.starts)[rows]
        starts = _starts(lengths)
        taken = np.repeat(first - starts[:-1], lengths) + np.arange(starts[-1])
        return Labels(starts, self.codes[taken], self.values)

    def owners(self) -> Ints:
        """The node of each code."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    def compacted(self) -> "Labels":
        """Without the values that no node has any more."""
        used, codes = np.unique(self.codes, return_inverse=True)
        return Labels(self.starts, codes.astype(np.int32), self.values[used])


Attribute: TypeAlias = Floats | Labels
"""By node. An absent number is NaN."""


def make_attribute(cells: Iterable[Any], like: Attribute | None = None) -> Attribute:
    """Numbers if no node has anything but one number. With `like`, its form and its codes."""
    lists = [texts_of(cell) for cell in cells]
    if isinstance(like, Labels):
        return Labels.of(lists, like.values)
    found = [_number(own[0]) if len(own) == 1 else np.nan for own in lists]
    if like is None and np.count_nonzero(~np.isnan(found)) < sum(map(bool, lists)):
        return Labels.of(lists)
    return np.array(found, dtype=np.float64)


def texts_of(cell: Any) -> list[str]:
    """A stored value, or each item of a list, as text. Empty text and NaN are absent."""
    items = cell if isinstance(cell, list | tuple | np.ndarray) else [cell]
    return [text for text in map(_text, items) if text]


def _text(item: Any) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, bool | np.bool_):
        return "true" if item else "false"
    if isinstance(item, numbers.Integral):
        return str(item)
    if pd.isna(item) is True:
        return ""
    return np.format_float_positional(item, trim="-") if isinstance(item, float) else str(item)


def _number(text: str) -> float:
    return float(text) if _NUMBER.fullmatch(text) else np.nan


def _starts(lengths: Sequence[int] | Ints) -> Ints:
    return np.append(0, np.cumsum(lengths, dtype=np.int64))
