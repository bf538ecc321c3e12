"""A request's filters as the pool of POIs that candidates come from."""

import math
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.categories import named, short_name, under
from graphrec.data.derived import EARTH_KM, on_globe
from graphrec.data.ids import UNKNOWN, Id, id_text
from graphrec.data.relations import CATEGORY
from graphrec.data.snapshot import Snapshot
from graphrec.errors import InputError, NotFoundError
from graphrec.inputs import read_ids
from graphrec.kernels.arrays import Bools
from graphrec.runtime.hints import close_names
from graphrec.signals.network import Network

Names = Id | Iterable[Id]


def listed(names: Names) -> list[str]:
    many = isinstance(names, Iterable) and not isinstance(names, str | bytes)
    return [id_text(name) for name in (names if many else [names])]  # type: ignore[union-attr]


def passing(
    network: Network,
    near: tuple[float, float] | None,
    within: float | None,
    category: Names | None,
    exclude: Names,
    only: Any,
) -> Bools | None:
    """By POI, whether it passes every filter. None if there is no filter."""
    snapshot, masks = network.snapshot, []
    if within is not None:
        masks.append(_within(network, near, within))
    if category is not None and (names := listed(category)):
        masks.append(under(snapshot, np.any([_category(snapshot, it) for it in names], axis=0)))
    if excluded := listed(exclude):
        masks.append(~_among(snapshot, excluded))
    if only is not None:
        is_table = isinstance(only, os.PathLike | pd.DataFrame)
        is_file = isinstance(only, str) and snapshot.pois.row(only) == UNKNOWN
        masks.append(_among(snapshot, read_ids(only) if is_table or is_file else listed(only)))
    return np.all(masks, axis=0) if masks else None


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


def _among(snapshot: Snapshot, pois: list[str]) -> Bools:
    rows = snapshot.pois.rows(pois)
    mask = np.zeros(len(snapshot.pois), dtype=bool)
    mask[rows[rows != UNKNOWN]] = True
    return mask
