"""PathSim(x, y) = 2·M[x,y] / (M[x,x] + M[y,y]), where M counts a symmetric path's instances."""

import numpy as np
from scipy.sparse import csr_array

from graphrec.errors import PathError
from graphrec.kernels.arrays import Floats
from graphrec.paths.shape import is_symmetric, reverse, spell
from graphrec.paths.terms import MetaPath


def check_symmetric(path: MetaPath) -> None:
    """Refuse a path on which PathSim is not defined."""
    if len(path.steps) == 1 or not is_symmetric(path):
        round_trip = MetaPath(path.steps + reverse(path).steps)
        raise PathError(
            f"PathSim needs a symmetric path, which can lead a node back to itself. "
            f"{spell(path)} is not one. There and back, it is {spell(round_trip)}."
        )


def pathsim_rows(counts: csr_array, row_own: Floats, column_own: Floats) -> csr_array:
    """PathSim for some rows or a pruned matrix, given each row's and each column's M[x,x]."""
    total = np.repeat(row_own, np.diff(counts.indptr)) + column_own[counts.indices]
    scores = np.divide(2 * counts.data, total, out=np.zeros(len(total)), where=total > 0)
    return csr_array((scores, counts.indices.copy(), counts.indptr.copy()), shape=counts.shape)
