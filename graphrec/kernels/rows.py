"""Sparse rows in the plain form that compiled loops take."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.kernels.sorting import ascending

_INFINITY_BITS = 0x7F800000


class Rows(NamedTuple):
    """A CSR matrix without SciPy's checks, which cost more than scoring one user does."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Rows":
        matrix = matrix.tocsr()
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32),
            matrix.data.astype(np.float32),
        )

    @classmethod
    def grouped(cls, owners: Ints, columns: Ints, values: Floats, height: int) -> "Rows":
        """From cells that are sorted by their row."""
        starts = np.searchsorted(owners, np.arange(height + 1))
        return cls(starts, columns.astype(np.int32), values.astype(np.float32))

    @classmethod
    def stacked(cls, parts: Sequence["Rows"]) -> "Rows":
        """The rows of each part, one part after another."""
        offsets = np.cumsum([0, *(len(part.columns) for part in parts)])
        starts = [part.starts[:-1] + at for part, at in zip(parts, offsets, strict=False)]
        return cls(
            np.concatenate([*starts, offsets[-1:]]),
            np.concatenate([np.zeros(0, np.int32), *(part.columns for part in parts)]),
            np.concatenate([np.zeros(0, np.float32), *(part.values for part in parts)]),
        )

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """The row of each cell."""
        return np.repeat(np.arange(self.height), self.lengths)

    @property
    def positions(self) -> Ints:
        """Each cell's place in its row, from 0."""
        return np.arange(len(self.columns)) - self.starts[self.owners]

    def span(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row + 1])

    def holding(self, values: Floats) -> "Rows":
        return Rows(self.starts, self.columns, values.astype(np.float32, copy=False))

    def where(self, keep: Bools) -> "Rows":
        starts = np.concatenate(([0], np.cumsum(keep)))[self.starts]
        return Rows(starts, self.columns[keep], self.values[keep])

    def take(self, rows: Ints) -> "Rows":
        """Some rows, in any order. Row -1 is empty."""
        starts, cells = ranges(self.starts[rows], np.where(rows < 0, 0, self.starts[rows + 1]))
        return Rows(starts, self.columns[cells], self.values[cells])

    def best(self, k: int) -> Ints:
        """The cells of each row's k largest values, in order. Ties go to the lower column."""
        return _best_cells(self.holding(self.values), k)

    def only(self, cells: Ints) -> "Rows":
        """These cells, which are listed row by row."""
        return Rows.grouped(
            self.owners[cells], self.columns[cells], self.values[cells], self.height
        )

    def within(self, other: "Rows") -> Bools:
        """For each cell, whether the same row of `other` has its column."""
        own, theirs = (pair_keys(rows.owners, rows.columns) for rows in (self, other))
        return np.isin(own, theirs, kind="sort")

    def sums(self, values: Floats | Bools) -> Floats:
        """Add up one value per cell within each row."""
        return np.bincount(self.owners, values, self.height).astype(np.float32)

    def matrix(self, width: int) -> sparse.csr_array:
        return sparse.csr_array((self.values, self.columns, self.starts), (self.height, width))


def pair_keys(first: Ints, second: Ints) -> Ints:
    """One integer for each pair of rows, which sorts as the pairs do."""
    return first.astype(np.int64) << 32 | second


def ranges(firsts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Many ranges end to end: where each starts in the result, and all their members."""
    lengths = np.maximum(stops - firsts, 0)
    starts = np.concatenate(([0], np.cumsum(lengths)))
    return starts, np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])


@kernel
def _best_cells(rows: Rows, k: int) -> Ints:
    best, size = np.empty(len(rows.columns), np.int64), 0
    for row in range(len(rows.starts) - 1):
        start, stop = rows.starts[row], rows.starts[row + 1]
        keys = _rank_keys(rows.columns[start:stop], rows.values[start:stop])
        weakest, count = max(least_kept(keys, k), 1), 0
        cells = np.empty(len(keys), np.int64)
        for cell in range(len(keys)):
            key = keys[cell]
            cells[np.uint64(count)], keys[np.uint64(count)] = start + cell, -key
            count += key >= weakest
        for at in ascending(keys[:count])[:k]:
            best[size] = cells[at]
            size += 1
    return best[:size]


@kernel
def _rank_keys(columns: Ints, values: Floats) -> Ints:
    """Positive integers that grow with the value, and then fall with the column. NaN gets 0."""
    bits = values.view(np.int32)
    keys = np.empty(len(columns), np.int64)
    for cell in range(len(columns)):
        magnitude = bits[cell] & 0x7FFFFFFF
        level = 2**31 + (magnitude if bits[cell] >= 0 else -magnitude)
        keys[cell] = (level << 31) - columns[cell] if magnitude <= _INFINITY_BITS else 0
    return keys


def strongest(rows: Rows, limit: int) -> Rows:
    """Keep each row's largest cells.

    Ties go by a hash of the column, so that a cut hub keeps a fair sample of its links.
    """
    if not len(rows.columns) or rows.lengths.max() <= limit:
        return rows
    return rows.where(_among_strongest(rows, limit))


@kernel
def _among_strongest(rows: Rows, limit: int) -> Bools:
    keep = np.ones(len(rows.columns), dtype=np.bool_)
    for row in range(len(rows.starts) - 1):
        start, stop = rows.starts[row], rows.starts[row + 1]
        if stop - start > limit:
            keys = strength_keys(rows.columns[start:stop], rows.values[start:stop])
            weakest = least_kept(keys, limit)
            for cell in range(len(keys)):
                keep[start + cell] = keys[cell] >= weakest
    return keep


@kernel
def strength_keys(columns: Ints, values: Floats) -> Ints:
    """Distinct integers in the order of the non-negative values."""
    bits = values.view(np.int32)
    keys = np.empty(len(columns), np.int64)
    for cell in range(len(columns)):
        keys[cell] = np.int64(bits[cell]) << 32 | (
            np.int64(columns[cell]) * 2654435761 & 0xFFFFFFFF
        )
    return keys


@kernel
def least_kept(keys: Ints, limit: int) -> int:
    """The smallest of the `limit` largest keys, all 0 or more. A histogram spares most work."""
    if len(keys) <= limit:
        return 0
    if limit == 0:
        return 2**63 - 1
    counts, bucket = np.zeros(1 << 12, np.int32), 0
    for key in keys:
        counts[np.uint32(key >> 51)] += 1
        bucket = max(bucket, key >> 51)
    while counts[bucket] < limit:
        limit -= counts[bucket]
        bucket -= 1
    tied, size = np.empty(counts[bucket] + 1, np.int64), 0
    for key in keys:
        tied[size] = key
        size += key >> 51 == bucket
    return int(tied[ascending(tied[:size])[size - limit]])


_per_thread = threading.local()


def scratch(size: int, dtype: type[np.generic] = np.float32) -> NDArray[Any]:
    """Zeros that a kernel borrows and leaves as zeros, so a request never pays per POI."""
    held = _per_thread.__dict__.get(dtype.__name__)
    if held is None or len(held) < size:
        held = _per_thread.__dict__[dtype.__name__] = np.zeros(size, dtype=dtype)
    return held
