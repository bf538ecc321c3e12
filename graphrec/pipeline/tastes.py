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
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal
from graphrec.signals.statistics import first_and_last_visits
from graphrec.signals.traits import as_matrix
from graphrec.signals.walk import Transition

_RISING, _CARRIED = share("rising lately", "trend"), share("taste at home", "category")
_PICKED_PER_OTHER = 3
_RISING_WEIGHT, _HALF_LIFE_DAYS = 0.5, 60
_USUAL_VISITS = 15.0
"""A tourist's taste is drawn towards everyone's, as if by so many more visits."""


def parts_of(tastes: Sequence[Bools]) -> Parts:
    """A place belongs to the narrowest taste that holds it. All others share every fourth rank."""
    count = len(tastes)
    of_poi = np.full(len(tastes[0]), count, np.int32)
    for part in np.argsort([-it.sum() for it in tastes], kind="stable"):
        of_poi[tastes[part]] = part
    turns, waits = [0] * count + [2], [count] * count + [_PICKED_PER_OTHER]
    return Parts(of_poi, np.array(turns, np.int32), np.array(waits, np.int32))


def rising(network: Network) -> Bonus:
    """Favours the places that people have lately been discovering. A newcomer discovers all."""
    poi, days, _ = first_and_last_visits(network)
    lately = np.bincount(poi, 0.5 ** (days / _HALF_LIFE_DAYS), len(network.visitors))
    usual = network.visitors * lately.sum() / max(network.visitors.sum(), 1)
    lift = np.log((lately + 0.5) / (usual + 0.5)) * network.crowded
    return Bonus(_RISING, (_RISING_WEIGHT * lift).astype(np.float32))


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
        lift = (alike / self.usual[candidates.columns] + _USUAL_VISITS) / (places + _USUAL_VISITS)
        return term_of({_CARRIED: np.log(lift)})
