"""What a model can tell a platform about places alone: their peers and their vectors."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphrec.data.privacy import CROWD
from graphrec.kernels.arrays import Bools, Floats
from graphrec.kernels.rows import Rows, strongest
from graphrec.runtime.parallel import side_by_side
from graphrec.signals.network import VISITS, Network
from graphrec.signals.svdpp import SVDppScore
from graphrec.signals.walk import FAN_OUT, Transition

_CELLS_PER_BLOCK = 100_000


def similar(network: Network, allowed: Bools, k: int) -> pd.DataFrame:
    """PathSim along `P-U-P`, with each visitor counted once and hubs cut as in ranking.

    Two places are linked only if `CROWD` people go to both.
    """
    visitors = strongest(Rows.of(network.hop_back(VISITS, 0)), FAN_OUT)
    matrix = visitors.matrix(len(network.snapshot.users))
    hop = replace(Transition.of(matrix.T, 1, visitors.sums(visitors.values**2)), least=CROWD)
    pois = np.flatnonzero(allowed).astype(np.int32)
    blocks = np.array_split(pois, len(pois) * k // _CELLS_PER_BLOCK + 1)
    peers = Rows.stacked(
        side_by_side(lambda own: hop.take(visitors.take(own), own, k, allowed), blocks)
    )
    peers, ids = peers.only(peers.best(k)), network.snapshot.pois.values
    return pd.DataFrame(
        {
            "poi": ids[pois[peers.owners]],
            "rank": peers.positions + 1,
            "similar": ids[peers.columns],
            "score": peers.values.astype(np.float64),
        }
    )


def vectors(network: Network, allowed: Bools) -> tuple[list[str], Floats]:
    factors = SVDppScore.fit(network).model.q
    known = allowed & network.crowded & factors.any(axis=1)
    return list(network.snapshot.pois.values[known]), factors[known]
