"""Rating scales, and which of them a column of numbers is on."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphrec.errors import InputError
from graphrec.kernels.arrays import Floats

LIKED_STARS = 3
THUMBS = "thumbs"
"""Stands for the scale of ratings that are words."""
_ENOUGH = 30  # this many ratings would not all keep to the lower half of their scale
_STRAY = 0.15  # a smaller share of high numbers may be slips of the finger


class Scale(NamedTuple):
    low: float
    high: float

    @classmethod
    def parse(cls, text: str) -> "Scale":
        number = r"\s*(-?\d+(?:\.\d+)?)\s*"
        found = re.fullmatch(f"{number}(?:-|\N{EN DASH}|\\.\\.|to|,){number}", text)
        if not found or float(found[1]) >= float(found[2]):
            raise InputError(f"--rating-scale: {text!r} is no scale. Give one like 1-5 or -1..1.")
        low, high = float(found[1]), float(found[2])
        return cls(0 if low == 1 and high in (5, 10, 100) else low, high)

    def __str__(self) -> str:
        return f"{self.low:g}{'..' if self.low < 0 else '-'}{self.high:g}"

    @property
    def liked_from(self) -> float:
        """Three stars in five on the scales that count like stars, and else the middle."""
        return self.high * LIKED_STARS / 5 if self in _LIKE_STARS else (self.low + self.high) / 2

    def holds(self, numbers: Floats) -> bool:
        return bool(((self.low <= numbers) & (numbers <= self.high)).all())

    def stars(self, ratings: Floats) -> Floats:
        """The ratings out of five. Thumbs, which are infinite, become one or five."""
        stars = np.interp(ratings, self, (1, 5))
        if self in _LIKE_STARS:
            stars = np.where(np.isfinite(ratings), ratings * 5 / self.high, stars)
        return np.round(stars, 6)


_LIKE_STARS = (Scale(0, 5), Scale(0, 10), Scale(0, 100))
_USUAL = (Scale(0, 1), Scale(-1, 1), Scale(0, 2), *_LIKE_STARS)


def scale_of(ratings: Floats, source: str, known: Sequence[Scale] = ()) -> Scale | None:
    """The scale that other ratings are `known` to be on, or else the smallest usual one.

    None where there are only thumbs. Whatever leaves a doubt is refused.
    """
    numbers = ratings[np.isfinite(ratings)]
    if not len(numbers):
        return None
    low, high = numbers.min(), numbers.max()
    own = next((scale for scale in _USUAL if scale.holds(numbers)), None)
    if known:
        fitting = [scale for scale in known if scale.holds(numbers)]
        if len(fitting) == 1 and (len(numbers) < _ENOUGH or 2 * high > fitting[0].high):
            return fitting[0]
        doubt = f"and others are on the scale {' or '.join(map(str, known))}"
    elif own is None:
        doubt = "which is no usual scale"
    elif own == Scale(0, 2) and low >= 1:
        doubt = "which may be the top of one scale or the bottom of another"
    elif own.high > 5 and (numbers > (5 if own.high == 10 else 10)).mean() < _STRAY:
        doubt = "but so few are high that those may be mistakes"
    else:
        return own
    raise InputError(
        f"{source}: the ratings run from {low:g} to {high:g}, {doubt}. Name their scale with "
        "--rating-scale LOW-HIGH, or leave them out with --column rating="
    )
