"""Ids are text outside, and rows of arrays inside."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from graphrec.errors import InputError
from graphrec.kernels.arrays import Ints, Texts

Id: TypeAlias = str | int

UNKNOWN = -1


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

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {value: row for row, value in enumerate(self.values.tolist())}

    def row(self, value: str) -> int:
        """The row of an id, or `UNKNOWN`."""
        return self._row_of.get(value, UNKNOWN)

    def rows(self, values: Iterable[str]) -> Ints:
        row_of = self._row_of.get
        return np.array([row_of(value, UNKNOWN) for value in values], dtype=np.int32)

    def __len__(self) -> int:
        return len(self.values)
