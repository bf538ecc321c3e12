"""Short names for array types, and the decorator for compiled loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]

UNKNOWN = -1
"""Stands where there is no row."""

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a loop with numba, cached on disk. It frees the GIL, so threads run side by side.

    A first run waits for the compiler, so write scalar loops over slices. Assigning an array to a
    slice takes it three seconds, each of NumPy's sorts one or two, and each array expression or
    index array a fifth of one. Every new type of an argument compiles the loop again.
    """
    import numba

    reorder_sums = {"reassoc", "contract", "arcp", "nsz"}  # but keep NaN and infinity honest
    compiled = numba.njit(
        nogil=True, fastmath=reorder_sums, error_model="numpy", no_cfunc_wrapper=True
    )(function)
    if numba.extending.is_jitted(compiled):  # it is not under NUMBA_DISABLE_JIT
        with suppress(RuntimeError):  # no folder can be written, so each process compiles anew
            compiled.enable_caching()
    return cast(Function, compiled)


def cache_folder(compiled: Any) -> str | None:
    """Where a kernel's machine code is kept, if anywhere."""
    return cast(str | None, compiled.stats.cache_path)
