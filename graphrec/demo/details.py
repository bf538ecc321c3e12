"""The synthetic places' opening hours and attributes. People's visits take no notice of them."""

from typing import Any

import numpy as np
import pandas as pd

from graphrec.demo.catalogue import HOME, KINDS
from graphrec.kernels.arrays import Ints

ATTRIBUTES = ("price", "chain", "vegetarian", "sponsored")
"""The columns to keep in a load: a price from 1 to 4, the owning chain if any, and two flags."""

_CHAINS = {
    "Food > Café": ("Daybreak Coffee", "Three Beans"),
    "Food > Bakery": ("Crust & Crumb",),
    "Food > Restaurant > Italian": ("Nonna's Table",),
    "Nightlife > Bar > Pub": ("Millrace Brewery",),
    "Sport > Gym": ("Stride",),
    "Shops > Grocer": ("Basket", "Corner Pantry"),
}
_DAYS = ("Mo-Su", "Mo-Su", "Mo-Sa", "Tu-Su")
_IN_A_CHAIN, _VEGETARIAN, _SPONSORED = 0.5, 0.35, 0.04


def details(seed: int, kinds: Ints) -> dict[str, Any]:
    """By column. It draws from a generator of its own, so the rest of the city stays the same."""
    rng, count = np.random.default_rng([seed, 1]), len(kinds)
    categories = pd.Series([KINDS[kind].category for kind in kinds])
    is_food = categories.str.startswith("Food").to_numpy()
    is_free = categories.str.match("Outdoors|Health|Residence").to_numpy()
    price = rng.choice([1, 2, 3, 4], count, p=[0.3, 0.4, 0.2, 0.1])
    chains = [
        str(rng.choice(_CHAINS[it])) if it in _CHAINS and rng.random() < _IN_A_CHAIN else None
        for it in categories
    ]
    vegetarian = (rng.random(count) < _VEGETARIAN) | categories.str.endswith("Vegetarian")
    return {
        "hours": [_hours(rng, kind) for kind in kinds],
        "price": pd.Series(price, dtype="Int64").mask(is_free),
        "chain": chains,
        "vegetarian": vegetarian & is_food,
        "sponsored": (rng.random(count) < _SPONSORED) & ~is_free,
    }


def _hours(rng: np.random.Generator, kind: int) -> str:
    """From a little before the first busy hour until well after the last, perhaps past midnight."""
    if kind == HOME or KINDS[kind].category.startswith("Outdoors"):
        return "" if kind == HOME else "24/7"
    busy = KINDS[kind].hours
    opens, closes = int(busy[0] - rng.integers(1, 3)), int(busy[-1] + rng.integers(3, 6))
    return f"{rng.choice(_DAYS)} {opens:02}:00-{(closes - 1) % 24 + 1:02}:00"
