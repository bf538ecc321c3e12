"""Check a request's options against a model, and turn them into the stages' settings."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphrec.data.conditions import parse_condition
from graphrec.data.ids import UNKNOWN
from graphrec.data.privacy import Privacy
from graphrec.errors import InputError, NotFoundError
from graphrec.kernels.arranging import NO_TAGS
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.pipeline import tastes
from graphrec.pipeline.adjustments import Bonus, share
from graphrec.pipeline.allowed import allowed_items, listed
from graphrec.pipeline.catalogue import Catalogue
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.here_and_now import HereAndNow
from graphrec.pipeline.likeness import Likeness
from graphrec.pipeline.listing import Listing
from graphrec.pipeline.prices import price_list
from graphrec.pipeline.ranker import Ranker
from graphrec.pipeline.request import ListRequest
from graphrec.pipeline.reranking import Reranker
from graphrec.pipeline.screens import several
from graphrec.runtime.limits import MAX_K, checked_k

MOST_VALUES = 50
"""Of each of the options that cost a pass over the places for each value."""
_BOOST = share("boost")


@dataclass(frozen=True, eq=False)
class Criteria:
    request: ListRequest
    """With its screen's options."""
    here_and_now: HereAndNow
    listing: Listing
    """For users with a history, wherever they are."""
    tastes: tuple[str, ...] = ()
    boosts: Floats | None = None
    """By POI, in log odds."""
    ignored: tuple[str, ...] = ()
    """The ids that the model does not know."""

    @classmethod
    def of(
        cls, request: ListRequest, ranker: Ranker, evidence: Evidence, reach_km: float
    ) -> "Criteria":
        network, privacy, catalogue = evidence.network, evidence.privacy, evidence.catalogue
        _check(request)
        is_for_hours = request.open and not network.has_times
        here_and_now = HereAndNow.of(
            replace(request, at=None) if is_for_hours else request, network
        )
        allowed, ignored = allowed_items(catalogue, privacy, request, here_and_now.position)
        reranker = _reranker(request, ranker, catalogue)
        depth = (request.offset or 0) + request.length
        listing = Listing(allowed, depth, request.reasons or request.explain, reranker)
        if len(seeds := _seeds(catalogue, privacy, listed(request.like))):
            says_where = request.near is not None or request.only is not None
            listing = like(listing, evidence, np.inf if says_where else reach_km, seeds)
        if names := tuple(dict.fromkeys(listed(request.taste))):
            listing = _with_tastes(listing, catalogue, names)
        boosts = _boosts(catalogue, several(request.boost))
        if boosts is not None:
            bonuses = *listing.bonuses, Bonus(_BOOST, boosts)
            listing = replace(listing, bonuses=bonuses, pools=(*listing.pools, boosts > 0))
        return cls(request, here_and_now, listing, names, boosts, tuple(ignored))


def like(listing: Listing, evidence: Evidence, reach_km: float, seeds: Ints | None) -> Listing:
    """List places like the seeds or, without any, like each user's history."""
    catalogue, allowed = evidence.catalogue, listing.allowed
    likeness = evidence.network.current.get(
        ("likeness", evidence.privacy), lambda: Likeness.of(catalogue, evidence.privacy)
    )
    if seeds is not None:
        others = np.ones(len(allowed.new), dtype=bool)
        others[seeds] = False
        allowed = allowed.narrowed(others)
    likeness = replace(likeness, seeds=seeds, reach_km=reach_km)
    return replace(listing, allowed=allowed, likeness=likeness)


def _check(request: ListRequest) -> None:
    k, offset = checked_k(request.length), request.offset or 0
    if isinstance(offset, bool) or not isinstance(offset, numbers.Integral) or offset < 0:
        raise InputError(f"`offset` is {offset!r}. Give a whole number from 0 up.")
    if offset + k > MAX_K:
        raise InputError(f"`offset` and k add up to {offset + k:,}, and a list ends at {MAX_K:,}.")
    for name in ("where", "like", "taste", "max_per", "boost"):
        if len(several(getattr(request, name))) > MOST_VALUES:
            raise InputError(f"`{name}` takes at most {MOST_VALUES} values.")
    if request.together and request.revisits:
        raise InputError(
            "`together` lists only places that are new to all, since any other would show the "
            "group where a member has been. Omit `revisits`."
        )


def _reranker(request: ListRequest, ranker: Ranker, catalogue: Catalogue) -> Reranker:
    limits = tuple(_limits(several(request.max_per)).items())
    reranker = Reranker(caps=catalogue.caps(limits) if limits else NO_TAGS)
    if request.rotate is not None:
        key = pd.util.hash_array(np.array([str(request.rotate)], dtype=object), categorize=False)
        reranker = replace(reranker, rotation=catalogue.hashes ^ key)
    if request.raw or request.revisits:
        return reranker
    if several(request.like):
        return replace(reranker, prices=catalogue.costs, variety=catalogue.variety_of_names)
    return replace(reranker, prices=price_list(ranker, catalogue), variety=catalogue.variety)


def _limits(given: Iterable[object]) -> dict[str, int]:
    limits = {}
    for text in map(str, given):
        name, _, number = (part.strip() for part in text.rpartition("="))
        if not name or not number.isdecimal() or len(number) > 9 or int(number) < 1:
            raise InputError(
                f"`max_per` has {text[:200]!r}. Give a name and a whole number from 1 up, such as "
                "category=2."
            )
        limits[name] = int(number)
    return limits


def _boosts(catalogue: Catalogue, given: list[object]) -> Floats | None:
    if not given:
        return None
    boosts = np.zeros(len(catalogue.snapshot.pois), np.float32)
    for text in map(str, given):
        condition, _, number = text.rpartition(":")
        factor = float(pd.to_numeric(number, errors="coerce"))
        if not condition or not 0 < factor < math.inf:
            raise InputError(
                f"`boost` has {text[:200]!r}. Give a condition and a factor above 0, such as "
                "sponsored=true:3."
            )
        boosts += np.float32(math.log(factor)) * catalogue.meeting(parse_condition(condition))
    return boosts


def _seeds(catalogue: Catalogue, privacy: Privacy, pois: list[str]) -> Ints:
    rows = catalogue.snapshot.pois.rows(pois)
    for poi, row in zip(pois, rows, strict=True):
        if row == UNKNOWN:
            raise NotFoundError(f"The model has no place {poi[:200]!r}. Check the id in `like`.")
        if privacy.home[row]:
            raise InputError(
                f"{poi[:200]!r} is taken for a home, and the places like it would show where it "
                "is. Ask with `category` and `near` instead."
            )
    return np.unique(rows)


def _with_tastes(listing: Listing, catalogue: Catalogue, names: tuple[str, ...]) -> Listing:
    pools: list[Bools] = [catalogue.under(catalogue.category(name)) for name in names]
    parts = catalogue.kept(("tastes", names), lambda: tastes.parts_of(pools))
    return replace(listing, reranker=replace(listing.reranker, parts=parts), pools=tuple(pools))
