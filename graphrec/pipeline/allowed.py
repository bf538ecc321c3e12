"""The places that a request may list, by its filters and by the privacy rules."""

import logging
import math
import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.categories import named, short_name, under
from graphrec.data.derived import EARTH_KM, on_globe
from graphrec.data.ids import UNKNOWN, id_text
from graphrec.data.privacy import Privacy
from graphrec.data.relations import CATEGORY
from graphrec.data.snapshot import Snapshot
from graphrec.errors import InputError, NotFoundError
from graphrec.inputs import read_ids
from graphrec.kernels.arrays import Bools
from graphrec.pipeline.request import ListRequest, Names
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.runtime.hints import close_names
from graphrec.signals.network import Network

log = logging.getLogger("graphrec")


def listed(names: Names | None) -> list[str]:
    if names is None:
        return []
    many = isinstance(names, Iterable) and not isinstance(names, str | bytes)
    return [id_text(name) for name in (names if many else [names])]  # type: ignore[union-attr]


def allowed_items(
    network: Network, privacy: Privacy, request: ListRequest, near: tuple[float, float] | None
) -> AllowedItems:
    """A sensitive place is new to a user only if the request names it or its category."""
    snapshot = network.snapshot
    passing, named_places = snapshot.places.eligible, np.zeros(len(snapshot.pois), dtype=bool)
    if request.within is not None:
        passing = passing & _within(network, near, request.within)
    if names := listed(request.category):
        categories = np.any([_category(snapshot, name) for name in names], axis=0)
        passing = passing & under(snapshot, categories)
        named_places |= under(snapshot, categories & privacy.sensitive_categories)
    if excluded := listed(request.exclude):
        passing = passing & ~_among(snapshot, excluded, "exclude")
    if request.only is not None:
        chosen = _among(snapshot, _only(snapshot, request.only), "only")
        passing, named_places = passing & chosen, named_places | chosen
    hidden = privacy.home if request.raw else privacy.home | (privacy.sensitive & ~named_places)
    return AllowedItems(passing & ~hidden, passing if request.revisits else None)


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


def _category(snapshot: Snapshot, name: str) -> Bools:
    if not (found := named(snapshot, name)).any():
        close = close_names(name, map(short_name, snapshot.nodes[CATEGORY].values))
        hint = f"Did you mean {' or '.join(map(repr, close))}?" if close else "Check the name."
        raise NotFoundError(f"There is no category {name[:200]!r}. {hint}")
    return found


def _among(snapshot: Snapshot, pois: list[str], option: str) -> Bools:
    """A place may be newer than the model, so an unknown id alone is no error."""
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
    if unknown:
        log.warning("The model does not know %d of the places in `%s`.", len(unknown), option)
    mask = np.zeros(len(snapshot.pois), dtype=bool)
    mask[rows[rows != UNKNOWN]] = True
    return mask
