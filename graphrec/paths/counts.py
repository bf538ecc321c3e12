"""A path's matrix of counts, with the ids of its rows and columns."""

from dataclasses import dataclass

import pandas as pd
from scipy.sparse import csr_array

from graphrec.data.ids import UNKNOWN, Id, Ids, id_text
from graphrec.errors import NotFoundError


@dataclass(frozen=True)
class PathCounts:
    """The instances of a path between each source, a row, and each target, a column."""

    matrix: csr_array
    rows: Ids
    columns: Ids

    def __getitem__(self, pair: tuple[Id, Id]) -> float:
        """The count between two ids."""
        cell = self.rows.row(id_text(pair[0])), self.columns.row(id_text(pair[1]))
        if UNKNOWN in cell:
            raise NotFoundError(f"There is no node {pair[cell.index(UNKNOWN)]!r} at that end.")
        return float(self.matrix[cell])

    def to_frame(self) -> pd.DataFrame:
        """`source, target, instances` for each pair that has any."""
        cells = self.matrix.tocoo()
        source, target = self.rows.values[cells.row], self.columns.values[cells.col]
        return pd.DataFrame({"source": source, "target": target, "instances": cells.data})
