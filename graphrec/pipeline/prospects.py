"""Retrieval for an audience: a rough guess, for all users at once, at who would pick a venue."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.ids import UNKNOWN
from graphrec.kernels import pairs
from graphrec.kernels.arrays import Floats
from graphrec.pipeline.likeness import for_each
from graphrec.signals.extension import Renumbered
from graphrec.signals.network import Network, inverse_power, scaled
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal
from graphrec.signals.svd import TruncatedSVD

_FLOOR = 0.1
"""Added to each measure, as a part of its mean, so that no single one rules a user out."""


def rough_chances(
    everyone: Query, network: Network, signals: Mapping[str, Signal], venue: int
) -> Floats:
    """A product of six measures, each a mean over the user's places.

    The powers are a least-squares fit to the ranker's own chances, on four validation sets.
    """
    visited, points, count = network.visited(), network.points, len(network.visitors)
    is_venue = (np.arange(count) == venue).astype(np.float32)
    histories, breadth = network.current.get("mean histories", lambda: _means(everyone, visited))
    squares = np.square(points - points[venue]).sum(axis=1)
    measures = [
        (0.25, (visited @ is_venue * breadth) @ visited * inverse_power(network.visitors, 0.5)),
        (0.39, _cosines(signals, venue, count) ** 3),
        (0.2, np.nan_to_num(1 / (1 + squares / 0.2**2))),
        (0.14, np.nan_to_num(1 / (1 + squares))),
        (0.12, network.categories @ (is_venue @ network.categories)),
        (-1.13, np.log1p(network.visitors)),
    ]
    powers, by_place = zip(*measures, strict=True)
    by_user = histories @ np.column_stack(by_place).astype(np.float32)
    by_user /= np.maximum(by_user.mean(axis=0, dtype=np.float64), 1e-30)
    return np.asarray(np.exp((np.log(by_user + _FLOOR) * powers).sum(axis=1)))


def _means(everyone: Query, visited: csr_array) -> tuple[csr_array, Floats]:
    """Each user's history with weights that add up to 1, and a discount for having many places."""
    histories = everyone.history("log").matrix(visited.shape[1])
    shares = scaled(histories, inverse_power(histories.sum(axis=1), 1))
    return shares, inverse_power(visited.sum(axis=1), 0.5)


def _cosines(signals: Mapping[str, Signal], venue: int, count: int) -> Floats:
    """From the venue to each place, in the first SVD that has factors for it."""
    for key in sorted(signals, key=lambda it: (it != "svd_log", not it.startswith("svd"), it)):
        held = signals[key]
        signal = held.signal if isinstance(held, Renumbered) else held
        rows = held.rows.earlier if isinstance(held, Renumbered) else np.arange(count)
        is_known = rows != UNKNOWN
        if isinstance(signal, TruncatedSVD) and is_known[venue] and signal.incoming[rows[venue]]:
            found = pairs.cosines(for_each(rows[[venue]], 1), for_each(rows, 1), signal.vectors)
            return np.asarray(np.maximum(found, 0) * is_known)
    return np.zeros(count)
