"""The places that a request may list, by its filters and by the privacy rules."""

import math
import os
import re
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.conditions import CATEGORY_NAMES, Condition, parse_conditions
from graphrec.data.derived import EARTH_KM, on_globe
from graphrec.data.ids import UNKNOWN, id_text
from graphrec.data.privacy import Privacy
from graphrec.data.snapshot import Snapshot
from graphrec.errors import InputError, NotFoundError
from graphrec.inputs import read_ids
from graphrec.kernels.arrays import Bools
from graphrec.pipeline.catalogue import Catalogue
from graphrec.pipeline.request import ListRequest, Names
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.pipeline.screens import several
from graphrec.signals.network import Network


def listed(names: Names | None) -> list[str]:
    return [id_text(name) for name in several(names)]


def allowed_items(
    catalogue: Catalogue, privacy: Privacy, request: ListRequest, near: tuple[float, float] | None
) -> tuple[AllowedItems, list[str]]:
    """The allowed places, and the ids in `exclude` and `only` that the model does not know.

    A sensitive or everyday place is new to a user only if the request names it or its category.
    """
    snapshot, network = catalogue.snapshot, catalogue.network
    conditions = parse_conditions([str(it) for it in several(request.where)])
    passing = snapshot.places.eligible
    if names := listed(request.category):
        passing = passing & catalogue.under(np.any([*map(catalogue.category, names)], axis=0))
    for condition in conditions:
        passing = passing & catalogue.meeting(condition)
    hidden = _unasked(catalogue, privacy, request, conditions, passing)
    if request.within is not None:
        passing = passing & _within(network, near, request.within)
    if request.open:
        passing = passing & catalogue.opening_times.open_at(request.at)
    unknown: list[str] = []
    if excluded := listed(request.exclude):
        passing = passing & ~_among(snapshot, excluded, "exclude", unknown)
    if request.only is not None:
        passing = passing & _among(snapshot, _only(snapshot, request.only), "only", unknown)
    return AllowedItems(passing & ~hidden, passing if request.revisits else None), unknown


def _unasked(
    catalogue: Catalogue,
    privacy: Privacy,
    request: ListRequest,
    conditions: tuple[Condition, ...],
    described: Bools,
) -> Bools:
    """Homes, and the sensitive and everyday places that the request does not ask for."""
    if request.raw or request.only is not None:
        return privacy.home
    names = [*listed(request.category), *listed(request.taste)]
    for it in conditions:
        if it.name in CATEGORY_NAMES and it.operator == "=" and not it.is_property:
            names += it.values
    sensitive, everyday = privacy.sensitive, privacy.everyday
    if names:
        categories = np.any([*map(catalogue.category, names)], axis=0)
        sensitive = sensitive & ~catalogue.under(categories & privacy.sensitive_categories)
        everyday = everyday & ~catalogue.under(categories & privacy.everyday_categories)
    seeds = catalogue.snapshot.pois.rows(listed(request.like))
    # Whoever asks for a bank's branches, or for places like an airport, means everyday places.
    is_all_everyday = (names or conditions) and not (described & ~everyday & ~sensitive).any()
    if is_all_everyday or privacy.everyday[seeds[seeds != UNKNOWN]].any():
        return privacy.home | sensitive
    return privacy.home | sensitive | everyday


def _only(snapshot: Snapshot, only: Any) -> list[str]:
    is_table = isinstance(only, os.PathLike | pd.DataFrame)
    is_file = isinstance(only, str) and snapshot.pois.row(only) == UNKNOWN
    return read_ids(only) if is_table or is_file else listed(only)


def _within(network: Network, near: tuple[float, float] | None, km: float) -> Bools:
    if near is None:
        raise InputError("`within` is a distance from a position. Give `near` as well.")
    if not isinstance(km, int | float | np.number) or not km > 0:
        raise InputError(f"`within` is {km!r}. Give a distance in km above 0.")
    chord = 2 * EARTH_KM * math.sin(min(km / (2 * EARTH_KM), math.pi / 2))
    apart = network.points - on_globe(*np.array(near)[:, None])
    inside: Bools = np.einsum("ij,ij->i", apart, apart) <= chord**2
    return inside


def _among(snapshot: Snapshot, pois: list[str], option: str, ignored: list[str]) -> Bools:
    """A place may be newer than the model, so an unknown id only joins `ignored`."""
    rows = snapshot.pois.rows(pois)
    unknown = [poi for poi, row in zip(pois, rows, strict=True) if row == UNKNOWN]
    for poi in unknown:
        if (snapshot.pois.rows(re.split(r"\s*[,;]\s*|\s+", poi.strip())) != UNKNOWN).any():
            raise NotFoundError(
                f"`{option}` has {poi[:200]!r}, which is no place's id. Give each id by itself."
            )
    if unknown and option == "only" and len(unknown) == len(pois):
        raise NotFoundError(
            f"The model knows no place in `only`, such as {unknown[0][:200]!r}. Check the ids."
        )
    ignored += unknown
    mask = np.zeros(len(snapshot.pois), dtype=bool)
    mask[rows[rows != UNKNOWN]] = True
    return mask
