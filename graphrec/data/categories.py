"""Find categories by name, and the places that they hold."""

import numpy as np

from graphrec.data.relations import CATEGORY, IN_CATEGORY, SUBCATEGORY
from graphrec.data.snapshot import Snapshot
from graphrec.kernels.arrays import Bools

SUBCATEGORY_MARK = " > "


def short_name(name: str) -> str:
    return name.rpartition(SUBCATEGORY_MARK)[2]


def named(snapshot: Snapshot, name: str) -> Bools:
    """The categories that a name means, in any case. `Café` and `Food > Café` both name one."""
    wanted, names = name.strip().casefold(), snapshot.nodes[CATEGORY].values
    return np.array([wanted in (it.casefold(), short_name(it).casefold()) for it in names], bool)


def below(snapshot: Snapshot, categories: Bools) -> Bools:
    """These categories, and all that are below them."""
    chosen, tree = categories.copy(), snapshot.links[SUBCATEGORY.name]
    while len(narrower := tree.source[chosen[tree.target] & ~chosen[tree.source]]):
        chosen[narrower] = True
    return chosen


def under(snapshot: Snapshot, categories: Bools) -> Bools:
    """The places in these categories, or in any below them."""
    chosen, own = below(snapshot, categories), snapshot.links[IN_CATEGORY.name]
    return np.bincount(own.source[chosen[own.target]], minlength=len(snapshot.pois)) > 0
