"""All features of a day's pairs, as the planes and rows that the models take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphrec.forecast.habits import habit_features
from graphrec.forecast.index import AsOfView
from graphrec.forecast.latent import fit_factors
from graphrec.forecast.location import location_features
from graphrec.forecast.metapaths import like_minded, path_features
from graphrec.forecast.windows import window_features
from graphrec.kernels.arrays import Floats, Ints

BLOCK = 32_768
_CLIP = 5
"""In standard deviations. A rare feature is otherwise enormous where it does occur."""


@dataclass(frozen=True)
class PairFeatures:
    planes: Floats
    """Pairs by channels by windows."""
    steady: Floats
    """Pairs by the channels that are the same in every window."""
    channels: tuple[str, ...]
    """The names of the planes' channels, then of the steady ones."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        planes = np.concatenate([part.planes for part in parts])
        return cls(planes, np.concatenate([part.steady for part in parts]), parts[0].channels)

    def flat(self) -> Floats:
        """The same numbers, as one row for each pair."""
        return np.hstack([self.planes.reshape(len(self.planes), -1), self.steady])


def feature_blocks(view: AsOfView, pairs: Ints) -> Iterator[PairFeatures]:
    """The features of some of a day's candidates, given in rising order, a block at a time."""
    index, settings, factors = view.index, view.settings, fit_factors(view)
    peers = like_minded(view) if settings.meta_paths else None
    for first in range(0, len(pairs), BLOCK):
        block = pairs[first : first + BLOCK]
        planes = window_features(view, block)
        if peers is not None:
            planes |= path_features(view, peers, block)
        steady = factors.features(index.pair_user[block], index.pair_item[block])
        if settings.location:
            steady |= location_features(view, block)
        if settings.habits:
            steady |= habit_features(view, block)
        names = [
            f"{name}: {behavior}" if values.shape[1] > 1 else name
            for name, values in planes.items()
            for behavior in index.log.behaviors[: values.shape[1]]
        ]
        yield PairFeatures(
            np.concatenate(list(planes.values()), axis=1),
            np.stack(list(steady.values()), axis=1, dtype=np.float32),
            (*names, *steady),
        )


@dataclass(frozen=True)
class ChannelScaling:
    """Standardises each channel, and drops those that never varied in training."""

    channels: tuple[str, ...]
    mean: Floats
    spread: Floats

    @classmethod
    def of(cls, features: PairFeatures) -> Self:
        columns = [*features.planes.swapaxes(0, 1), *features.steady.T]
        named = zip(features.channels, columns, strict=True)
        varied = {name: column for name, column in named if np.ptp(column, axis=0).any()}
        return cls(
            tuple(varied),
            np.array([column.mean() for column in varied.values()], dtype=np.float32),
            np.array([column.std() for column in varied.values()], dtype=np.float32),
        )

    def __call__(self, features: PairFeatures) -> PairFeatures:
        # By name, so that a saved model still finds its channels when later releases add others.
        kept = np.array([features.channels.index(name) for name in self.channels], dtype=int)
        in_planes = kept < features.planes.shape[1]
        planes = features.planes.take(kept[in_planes], axis=1)
        planes -= self.mean[in_planes, None]
        planes /= self.spread[in_planes, None]
        steady = features.steady.take(kept[~in_planes] - features.planes.shape[1], axis=1)
        steady = (steady - self.mean[~in_planes]) / self.spread[~in_planes]
        planes.clip(-_CLIP, _CLIP, out=planes)
        return PairFeatures(planes, steady.clip(-_CLIP, _CLIP), self.channels)
