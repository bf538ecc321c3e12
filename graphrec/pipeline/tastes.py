"""Taste where there is no history nearby: a newcomer's picks, and a tourist's habits at home."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphrec.kernels.arranging import Parts
from graphrec.kernels.arrays import Bools, Floats
from graphrec.kernels.hops import gather
from graphrec.kernels.rows import Rows, scratch
from graphrec.pipeline.adjustments import Bonus, share, term_of
from graphrec.pipeline.catalogue import Catalogue
from graphrec.pipeline.scorers import Term
from graphrec.signals.network import Network, inverse_power
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal
from graphrec.signals.traits import as_matrix
from graphrec.signals.walk import Transition

LAST_TURN = 1 << 30
_PICKED, _CARRIED = share("people with these tastes", "taste"), share("taste at home", "category")
PICKED_WEIGHT, PICKED_PRIOR = 1.0, 10.0
CARRIED_WEIGHT, CARRIED_PRIOR = 1.0, 5.0
"""Each is a log lift times its weight, drawn towards none as if by so many usual visits."""


def parts_of(tastes: Sequence[Bools]) -> Parts:
    """A place belongs to the narrowest taste that holds it. All other places come last."""
    of_poi = np.full(len(tastes[0]), len(tastes), np.int32)
    for part in np.argsort([-it.sum() for it in tastes], kind="stable"):
        of_poi[tastes[part]] = part
    return Parts(of_poi, np.array([0] * len(tastes) + [LAST_TURN], np.int32))


def picked(network: Network, tastes: Sequence[Bools]) -> Bonus:
    """Favours the places whose visitors have these tastes more than others do."""
    visited = network.visited()
    shares = [visited @ it * inverse_power(visited.sum(axis=1), 1) for it in tastes]
    match = np.sum(np.sqrt(shares), axis=0) ** 2
    fans, visitors = match @ visited, visited.sum(axis=0)
    usual = max(fans.sum() / max(visitors.sum(), 1), 1e-9)
    lift = (fans / usual + PICKED_PRIOR) / (visitors + PICKED_PRIOR)
    return Bonus(_PICKED, (PICKED_WEIGHT * np.log(lift)).astype(np.float32))


@dataclass(frozen=True, eq=False)
class CarriedTaste:
    """Favours the places whose categories and attributes the user chooses more than others do."""

    traits: Transition
    usual: Floats
    """By POI: how alike it is to the mean visited place."""

    @classmethod
    def of(cls, catalogue: Catalogue) -> "CarriedTaste":
        traits = sparse.hstack([*map(as_matrix, (catalogue.kinds, catalogue.traits))], format="csr")
        visitors = catalogue.network.visitors
        usual = traits @ (visitors @ traits) / max(visitors.sum(), 1)
        return cls(Transition.of(traits), usual + 1e-4)

    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term:
        history, traits = query.history(), self.traits
        profile = traits.take(history, query.own)
        alike = gather(profile, traits.links, candidates, scratch(traits.width))[0]
        places = history.sums(history.values)[candidates.owners]
        lift = (alike / self.usual[candidates.columns] + CARRIED_PRIOR) / (places + CARRIED_PRIOR)
        return term_of({_CARRIED: CARRIED_WEIGHT * np.log(lift)})
