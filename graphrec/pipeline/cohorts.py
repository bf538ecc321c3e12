"""Split a query's users into those whose lists are made in the same way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphrec.errors import InputError
from graphrec.kernels.arrays import Ints
from graphrec.pipeline.catalogue import Catalogue
from graphrec.pipeline.criteria import Criteria
from graphrec.pipeline.listing import Listing
from graphrec.pipeline.locality import Locality
from graphrec.pipeline.ranker import Plan, Ranker
from graphrec.pipeline.tastes import CarriedTaste, rising
from graphrec.pipeline.together import MOST_MEMBERS, Group
from graphrec.signals.query import Query

_LOCAL, _NEWCOMER, _TOURIST = range(3)
_TOURISTS_BREADTH = 4


def cohorts(
    criteria: Criteria, query: Query, locality: Locality, catalogue: Catalogue
) -> Iterator[tuple[Ints, Listing]]:
    """Users in one area who are all locals, all newcomers or all tourists, and their listing."""
    request = criteria.request
    standing = np.where(query.history().lengths > 0, _LOCAL, _NEWCOMER)
    if not (request.raw or criteria.listing.likeness):
        standing[locality.is_abroad(query)] = _TOURIST
    for rows, listing in _by_area(criteria, query, locality):
        for kind in set(standing[rows].tolist()) or {_LOCAL}:
            yield rows[standing[rows] == kind], _for(kind, listing, catalogue)


def for_group(
    criteria: Criteria, members: Query, locality: Locality, ranker: Ranker, catalogue: Catalogue
) -> Listing:
    """The listing for `together.as_one(members)`."""
    if not 1 < len(members) <= MOST_MEMBERS:
        raise InputError(f"`together` takes 2 to {MOST_MEMBERS} users. Name each of them once.")
    listing = criteria.listing
    for _, own in _by_area(criteria, members, locality):
        listing = replace(listing, allowed=listing.allowed.narrowed(own.allowed.new))
    if criteria.listing.allowed.new.any() and not listing.allowed.new.any():
        raise InputError("No place is within reach of the whole group. Say where with `near`.")
    centres = locality.centres(members) if criteria.request.near is None else np.zeros((0, 3))
    group = Group.of(ranker, members, listing.allowed, centres, catalogue.network.points)
    return replace(listing, instead=Plan(group, [group]))


def _by_area(
    criteria: Criteria, query: Query, locality: Locality
) -> Iterator[tuple[Ints, Listing]]:
    request, listing = criteria.request, criteria.listing
    says_where = request.within is not None or request.only is not None
    if says_where or ((request.raw or listing.likeness) and request.near is None):
        yield np.arange(len(query)), listing
        return
    for rows, area in locality.groups(query):
        yield (
            rows,
            listing if area is None else replace(listing, allowed=listing.allowed.narrowed(area)),
        )


def _for(standing: int, listing: Listing, catalogue: Catalogue) -> Listing:
    """Prices are set on locals' lists. Whoever is new to a city is glad of its famous places."""
    reranker = listing.reranker
    if standing == _LOCAL:
        return listing
    if reranker.prices is not None:
        reranker = replace(reranker, prices=catalogue.costs)
    listing = replace(listing, has_history=False, reranker=reranker)
    network = catalogue.network
    if standing == _NEWCOMER:
        if not len(reranker.parts.turns):
            return listing
        bonus = network.current.get("rising", lambda: rising(network))
        return replace(listing, bonuses=(*listing.bonuses, bonus))
    taste = network.current.get("carried taste", lambda: CarriedTaste.of(catalogue))
    return replace(listing, bonuses=(*listing.bonuses, taste), breadth=_TOURISTS_BREADTH)
