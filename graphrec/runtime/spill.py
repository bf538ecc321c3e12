"""Move large arrays into temporary files and map them back, so that only those in use take memory.

The arrays hold people's histories. So a file is for its owner alone and has no name: the system
frees it when its last array goes, or when the process ends, even by a kill.
"""

import ctypes
import mmap
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Hashable
from copy import copy
from dataclasses import fields, is_dataclass
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value")

SMALLEST = 2**21
"""Arrays of fewer bytes stay in memory."""
_FIRST_FILE = 2**26
_ALIGNMENT = 64
_SAMPLED = 64
_ON_DISK = "/var/tmp"  # many systems keep /tmp in memory


class _File(mmap.mmap):
    writer: IO[bytes]
    used = 0


_files: list[weakref.ref[_File]] = []


class Spill:
    """Temporary files for arrays that are needed for about equally long."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._file: _File | None = None
        self._arrays: dict[Hashable, NDArray[Any]] = {}

    def hold(self, value: Value) -> Value:
        """The same value, with the large arrays in its tuples, dicts and dataclasses mapped.

        Equal arrays become one, so nothing may write into them.
        """
        held: Value = self._held(value)
        if held is not value:
            release_pages()
        return held

    def _held(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self._mapped(value) if _is_worth_spilling(value) else value
        parts = _parts(value)
        moved = {key: it for key, part in parts.items() if (it := self._held(part)) is not part}
        return _rebuilt(value, parts, moved) if moved else value

    def _mapped(self, array: NDArray[Any]) -> NDArray[Any]:
        flat = array.reshape(-1)
        key = array.dtype, array.shape, flat[:: len(flat) // _SAMPLED + 1].tobytes()
        twin = self._arrays.get(key)
        if twin is not None and np.array_equal(twin.reshape(-1).view("u1"), flat.view("u1")):
            return twin
        try:
            with self._lock:
                self._arrays[key] = self._written(flat).reshape(array.shape)
                return self._arrays[key]
        except OSError:  # with no room on disk, the work goes on in memory
            return array

    def _written(self, flat: NDArray[Any]) -> NDArray[Any]:
        file = self._file
        if file is None or file.used + flat.nbytes > len(file):
            # Doubling keeps the open files few.
            size = max(flat.nbytes, _FIRST_FILE if file is None else 2 * len(file))
            file = self._file = _new_file(size)
        start, rest = file.used, flat.view("u1").data
        file.writer.seek(start)
        while rest:  # writing through the map would crash on a full disk
            rest = rest[file.writer.write(rest) :]
        file.used += flat.nbytes + -flat.nbytes % _ALIGNMENT
        return np.frombuffer(file, flat.dtype, len(flat), start)


def spilled(value: Value) -> Value:
    """`Spill.hold`, in files of its own."""
    return Spill().hold(value)


def release_pages() -> None:
    """Hand all spilled pages back to the system's file cache. Using one maps it again."""
    for reference in [*_files]:
        if (file := reference()) is not None and hasattr(file, "madvise"):
            file.madvise(mmap.MADV_DONTNEED)


def trim_heap() -> None:
    """Give freed memory back to the system, which glibc would keep for the thread that freed it."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def _new_file(size: int) -> _File:
    folder = _ON_DISK if "TMPDIR" not in os.environ and os.access(_ON_DISK, os.W_OK) else None
    writer = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
    try:
        writer.truncate(size)
        file = _File(writer.fileno(), size)
    except OSError:
        writer.close()
        raise
    file.writer = writer
    weakref.finalize(file, writer.close)
    _files.append(weakref.ref(file, _files.remove))
    return file


def _is_worth_spilling(array: NDArray[Any]) -> bool:
    if array.nbytes < SMALLEST or array.dtype.hasobject or not array.flags.c_contiguous:
        return False
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return not isinstance(owner, mmap.mmap)


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if is_dataclass(value) and not isinstance(value, type):
        return {it.name: getattr(value, it.name) for it in fields(value)}
    return vars(value) if hasattr(value, "indptr") else {}  # a SciPy matrix


def _rebuilt(value: Any, parts: dict[Any, Any], moved: dict[Any, Any]) -> Any:
    if isinstance(value, dict):
        return value | moved
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))((parts | moved).values())
    other = copy(value)
    for name, part in moved.items():
        object.__setattr__(other, name, part)
    return other
