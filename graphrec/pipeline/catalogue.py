"""What requests ask about the places, worked out once for a model and kept."""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csr_array

from graphrec.data.attributes import Attribute, Labels
from graphrec.data.categories import named, short_name, under
from graphrec.data.conditions import Condition
from graphrec.data.relations import CATEGORY, POI, SUBCATEGORY, USER
from graphrec.data.selection import attribute_of, holds
from graphrec.errors import NotFoundError
from graphrec.kernels.arranging import NO_TAGS, Tags
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows, strongest
from graphrec.runtime.hints import close_names
from graphrec.signals.network import VISITS, Network, inverse_power, scaled, table_property
from graphrec.signals.traits import as_matrix, held, place_traits, trait_names
from graphrec.signals.walk import FAN_OUT

if TYPE_CHECKING:
    from graphrec.pipeline.opening import OpeningTimes

SAME_CATEGORY, SAME_BRANCH, SAME_NAME = 0.3, 0.03, 1.5
"""What a place loses in log odds for each such place among the nine before it."""
_NAMELESS = 1.5
_KEPT_ANSWERS = 128

Answer = TypeVar("Answer")


class Catalogue:
    def __init__(self, network: Network) -> None:
        self.network, self.snapshot = network, network.snapshot
        self._slot: Callable[[Hashable], list[Any]] = lru_cache(_KEPT_ANSWERS)(lambda key: [])

    def kept(self, key: Hashable, compute: Callable[[], Answer]) -> Answer:
        """Remember the latest answers. Requests choose the keys, so there is no keeping all."""
        if not (slot := self._slot(key)):
            slot.append(compute())
        answer: Answer = slot[0]
        return answer

    def meeting(self, condition: Condition) -> Bools:
        return self.kept(condition, lambda: holds(self.snapshot, POI, condition))

    def category(self, name: str) -> Bools:
        """By category: those that the name means."""
        found = self.kept(("named", name), lambda: named(self.snapshot, name))
        if not found.any():
            close = close_names(name, map(short_name, self.snapshot.nodes[CATEGORY].values))
            hint = f"Did you mean {' or '.join(map(repr, close))}?" if close else "Check the name."
            raise NotFoundError(f"There is no category {name[:200]!r}. {hint}")
        return found

    def under(self, categories: Bools) -> Bools:
        return self.kept(categories.tobytes(), lambda: under(self.snapshot, categories))

    def attribute(self, name: str) -> Attribute:
        return self.kept(("attribute", name), lambda: attribute_of(self.snapshot, POI, name))

    def values_of(self, name: str) -> csr_array:
        """POIs by the distinct values of an attribute, a linked node type or `category`."""
        column = self.attribute(name)
        return held(column, None if isinstance(column, Labels) else _distinct(column)[1:])

    def caps(self, limits: tuple[tuple[str, int], ...]) -> Tags:
        return self.kept(limits, lambda: _tags([self.values_of(name) * n for name, n in limits]))

    @cached_property
    def linked_types(self) -> list[str]:
        """The mapped node types that places link to, such as `Brand`."""
        ends = [{it.source, it.target} for it in self.snapshot.relations if it.name in self._links]
        return sorted({end for pair in ends if POI in pair for end in pair} - {USER, POI, CATEGORY})

    @table_property
    def costs(self) -> Floats:
        """By POI, in log odds. Where most places have a name, one without is hard to show."""
        nameless = np.asarray(self.snapshot.places.name) == ""
        return np.asarray(_NAMELESS * (nameless & (nameless.mean() < 0.5)), dtype=np.float32)

    @table_property
    def variety(self) -> Tags:
        own, lineage = self.network.categories, self._lineage
        costs = [(own, SAME_CATEGORY), (csr_array(lineage > 0) > csr_array(own > 0), SAME_BRANCH)]
        shared = [scaled(it, cost * inverse_power(it.sum(axis=1), 1)) for it, cost in costs]
        return _tags([*shared, self._namesakes * SAME_NAME])

    @cached_property
    def variety_of_names(self) -> Tags:
        return _tags([self._namesakes * SAME_NAME])

    @cached_property
    def kinds(self) -> Rows:
        """POIs by their categories and all above them, as unit vectors. Rarer ones weigh more."""
        return _unit(self._lineage)

    @cached_property
    def traits(self) -> Rows:
        """The same for their attributes, and for the nodes that they link to."""
        parts = [as_matrix(place_traits(self.network, it)) for it in trait_names(self.network)]
        parts += [self.values_of(name) for name in self.linked_types]
        return _unit(sparse.hstack([csr_array((len(self.snapshot.pois), 1)), *parts], format="csr"))

    @table_property
    def visitors(self) -> Rows:
        """POIs by a fair sample of their visitors. A place with too few has none."""
        return strongest(Rows.of(self.network.hop_back(VISITS, 0)), FAN_OUT)

    @cached_property
    def hashes(self) -> Ints:
        """By POI, from its id alone, so that a new place changes no other's."""
        ids = np.asarray(self.snapshot.pois.values)
        return np.asarray(pd.util.hash_array(ids, categorize=False))

    @cached_property
    def opening_times(self) -> "OpeningTimes":
        from graphrec.pipeline.opening import OpeningTimes

        return OpeningTimes(self.snapshot.places)

    @property
    def _links(self) -> dict[str, Any]:
        return self.snapshot.links

    @cached_property
    def _lineage(self) -> csr_array:
        tree, found = self._links[SUBCATEGORY.name], csr_array(self.network.categories > 0)
        shape = (found.shape[1],) * 2
        parents = csr_array((np.ones(len(tree.source), bool), (tree.source, tree.target)), shape)
        while (more := found + found @ parents).nnz > found.nnz:
            found = more
        return csr_array(found, dtype=np.float32)

    @cached_property
    def _namesakes(self) -> csr_array:
        """POIs by the names that several have, as a chain's branches do."""
        names = pd.Series(np.asarray(self.snapshot.places.name)).str.casefold()
        pois = np.flatnonzero(names.duplicated(keep=False) & (names != ""))
        codes, distinct = pd.factorize(names.iloc[pois])
        return csr_array((np.ones(len(pois)), (pois, codes)), (len(names), len(distinct)))


def _distinct(numbers: Floats) -> Floats:
    return np.unique(numbers[~np.isnan(numbers)])


def _tags(parts: list[csr_array]) -> Tags:
    if not any(part.nnz for part in parts):
        return NO_TAGS
    matrix = sparse.hstack(parts, format="csr")
    return Tags(Rows.of(matrix), matrix.shape[1])


def _unit(matrix: csr_array) -> Rows:
    matrix = csr_array(matrix > 0, dtype=np.float32)
    rarity = np.log((matrix.shape[0] + 1) / np.maximum(matrix.sum(axis=0), 1))
    return Rows.of(scaled(matrix, inverse_power(matrix @ rarity, 0.5), np.sqrt(rarity)))
