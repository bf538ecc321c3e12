"""How close two positions are: by distance, or by the prefix that two geohashes share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphrec.data.derived import on_globe
from graphrec.kernels.arrays import Floats, Ints, Texts

_GEOHASH_LENGTH = 12
_FAR_KM = 100


@dataclass(frozen=True)
class Coordinates:
    lat: Floats
    lon: Floats

    def closeness(self, a: Ints, b: Ints) -> Floats:
        """Falls with the log of the distance, to 0 at 100 km."""
        gap = on_globe(self.lat[a], self.lon[a]) - on_globe(self.lat[b], self.lon[b])
        km = np.linalg.norm(gap, axis=1)
        return np.asarray(np.maximum(np.log(_FAR_KM / (km + 0.1)), 0))


@dataclass(frozen=True)
class Geohashes:
    """They are never decoded: Tianchi's are scrambled, and only their prefixes mean anything."""

    letters: Ints
    """One row of code points for each geohash, padded with zeros."""

    @classmethod
    def of(cls, texts: Texts) -> Self:
        return cls(texts.astype(f"U{_GEOHASH_LENGTH}").view(np.uint32).reshape(-1, _GEOHASH_LENGTH))

    def closeness(self, a: Ints, b: Ints) -> Floats:
        """The length of the shared prefix."""
        same = (self.letters[a] == self.letters[b]) & (self.letters[a] != 0)
        return np.asarray(np.logical_and.accumulate(same, axis=1).sum(axis=1), dtype=np.float32)
