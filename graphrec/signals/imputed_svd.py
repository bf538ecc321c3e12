"""The truncated SVD, with factors imputed for the places that have too few visitors for any."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from graphrec.data.ids import UNKNOWN
from graphrec.kernels.arrays import Floats, Ints
from graphrec.signals import traits
from graphrec.signals.network import Network, inverse_power, scaled
from graphrec.signals.query import Counts
from graphrec.signals.svd import Directions, TruncatedSVD, directions

Donors = Literal["traits", "neighbours"]
"""A place takes the factors of those that share its traits, or of those around it."""

_RANK = 128
_COLUMNS_AT_ONCE = 32
"""A graph can have several times as many traits as places."""


@dataclass(frozen=True, eq=False)
class ImputedSVD(TruncatedSVD):
    tag = "imputed_svd"
    label = "imputed SVD"
    collaborative = False

    donors: Donors

    @classmethod
    def fit(cls, network: Network, donors: Donors) -> Self:  # type: ignore[override]
        vectors, units, _ = directions(network, "plain")
        return cls._imputed(network, vectors[:, :_RANK] * units[:, None], donors)

    @classmethod
    def batch(cls, options: dict[str, Any]) -> Hashable:
        return False

    def over(self, network: Network, earlier: Ints) -> Self:
        """For a later snapshot, with no new decomposition. `earlier` has each POI's old row."""
        factors = self.vectors[earlier].astype(np.float32)
        lengths = self.incoming[earlier] * (network.crowded & (earlier != UNKNOWN))
        factors *= (lengths * inverse_power(np.einsum("ij,ij->i", factors, factors), 0.5))[:, None]
        return self._imputed(network, factors, self.donors)

    @classmethod
    def _imputed(cls, network: Network, factors: Floats, donors: Donors) -> Self:
        """`factors` are zero for the places that lack them, and are used up."""
        lacking = np.flatnonzero(~factors.any(axis=1))
        if donors == "neighbours":
            steps = [network.neighbours[0][lacking]]
        else:
            held = traits.as_matrix(traits.combined_traits(network))
            known = held.sign().T @ factors.any(axis=1)
            steps = [scaled(held, columns=inverse_power(known + 1, 0.5)).T, held[lacking]]
        for start in range(0, factors.shape[1], _COLUMNS_AT_ONCE):
            imputed = part = factors[:, start : start + _COLUMNS_AT_ONCE]
            for step in steps:
                imputed = step @ imputed
            part[lacking] = imputed
        vectors, _, lengths = Directions.of(factors)
        counts: Counts = "log"
        outgoing = lengths * inverse_power(network.visitors + 1, 0.4)
        return cls(vectors, outgoing, lengths, counts, donors)
