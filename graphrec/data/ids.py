"""Ids are text outside, and rows of arrays inside."""

import numbers
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from graphrec.data.texts import PackedTexts
from graphrec.errors import InputError
from graphrec.kernels.arrays import UNKNOWN as UNKNOWN
from graphrec.kernels.arrays import Ints, Texts

Id: TypeAlias = str | int

_IDS_PER_SEARCH = 100
"""One search among packed ids takes as long as putting about this many in a dict."""


def id_text(value: object) -> str:
    """An id as text. An integer means its decimal digits."""
    if isinstance(value, str | numbers.Integral) and not isinstance(value, bool):
        return str(value)
    raise InputError(f"{value!r} is not an id. Give text or an integer.")


@dataclass(frozen=True, eq=False)
class Ids:
    """Distinct ids in text order, so that a tie broken by row is a tie broken by id."""

    values: Texts

    @classmethod
    def of(cls, ids: Iterable[str]) -> "Ids":
        return cls(np.array(sorted(set(ids)), dtype=object))

    def row(self, value: str) -> int:
        """The row of an id, or `UNKNOWN`."""
        return self._finder(1)(value, UNKNOWN)

    def rows(self, values: Iterable[str]) -> Ints:
        values = list(values)
        find = self._finder(len(values))
        return np.array([find(value, UNKNOWN) for value in values], dtype=np.int32)

    def _finder(self, wanted: int) -> Callable[[str, int], int]:
        """A mapped model's ids are searched, until the searches have cost as much as a dict."""
        if isinstance(self.values, PackedTexts):
            searches = vars(self)["_searches"] = vars(self).get("_searches", 0) + wanted
            if searches * _IDS_PER_SEARCH < len(self):
                return self._search
        return self._row_of.get

    def _search(self, value: str, missing: int) -> int:
        row = bisect_left(self.values, value) if isinstance(value, str) else len(self)
        return row if row < len(self) and self.values[row] == value else missing

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {value: row for row, value in enumerate(self.values.tolist())}

    def __len__(self) -> int:
        return len(self.values)
