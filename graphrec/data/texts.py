"""Many texts as UTF-8 in a mapped file, which are decoded only when they are asked for."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from graphrec.kernels.arrays import Ints, Texts

_FEW = 1 / 16


class PackedTexts(NDArrayOperatorsMixin):
    """Stands for an array of text. Taking a few decodes those, and any other use decodes all."""

    dtype = np.dtype(object)

    def __init__(self, utf8: Ints, offsets: Ints) -> None:
        self.utf8, self.offsets = utf8, offsets

    @classmethod
    def of(cls, texts: "Texts | PackedTexts") -> "PackedTexts":
        if isinstance(texts, PackedTexts):
            return texts
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            row = range(len(self))[rows]
            return self._text(self.offsets[row], self.offsets[row + 1])
        if isinstance(rows, np.ndarray | list):
            starts, stops = self.offsets[:-1][rows], self.offsets[1:][rows]
            if starts.ndim == 1 and len(starts) < _FEW * len(self):
                return np.array([*map(self._text, starts.tolist(), stops.tolist())], dtype=object)
        return self._decoded[rows]

    def __iter__(self) -> Iterator[str]:
        return iter(self._decoded)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self._decoded, name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Texts:
        return np.array(self._decoded, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        arrays = (it._decoded if isinstance(it, PackedTexts) else it for it in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __arrow_array__(self, type: Any = None) -> Any:
        """Arrow holds text the same way, so nothing is copied."""
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.utf8)]
        array = pa.Array.from_buffers(pa.large_string(), len(self), buffers)
        return array if type in (None, array.type) else array.cast(type)

    def __reduce__(self) -> tuple[type, tuple[Ints, Ints]]:
        return PackedTexts, (self.utf8, self.offsets)

    def _text(self, start: int, stop: int) -> str:
        return str(self.utf8.data[start:stop], "utf-8", "surrogatepass")

    @cached_property
    def _decoded(self) -> Texts:
        utf8, spans = self.utf8.tobytes(), pairwise(self.offsets.tolist())
        return np.array([utf8[a:b].decode(errors="surrogatepass") for a, b in spans], dtype=object)
