"""A model's parts as JSON and named arrays. A file can build only the classes that have a tag.

A part is stored under its tag and version, with each field under its name. So a class can be
renamed or moved freely, but a change to its fields needs a new version, and a translation.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from graphrec.data.attributes import Labels
from graphrec.data.ids import Ids
from graphrec.data.privacy import Privacy
from graphrec.data.relations import Relation
from graphrec.data.snapshot import Links, Places, Snapshot, Visits
from graphrec.data.texts import PackedTexts
from graphrec.errors import ModelError
from graphrec.kernels.rows import Rows
from graphrec.models.fm import FM
from graphrec.models.svdpp import SVDpp
from graphrec.paths.terms import Constraint, MetaPath, Step
from graphrec.pipeline.cold_start import ColdScorer
from graphrec.pipeline.latent_fm import LatentFM, PathMatrix, Squash
from graphrec.pipeline.ranker import Ranker
from graphrec.pipeline.retrieval import PopularityFallback
from graphrec.pipeline.scorers import FMScorer, Scaling
from graphrec.signals.signal import BY_TAG, SignalSpec, installed_signals
from graphrec.signals.walk import Transition

Arrays = dict[str, NDArray[Any]]

PARTS: dict[type, tuple[str, int]] = {
    Snapshot: ("snapshot", 1),
    Visits: ("visits", 1),
    Links: ("links", 1),
    Places: ("places", 1),
    Ids: ("ids", 1),
    Labels: ("labels", 1),
    Relation: ("relation", 1),
    MetaPath: ("meta_path", 1),
    Step: ("step", 1),
    Constraint: ("constraint", 1),
    Privacy: ("privacy", 1),
    Rows: ("rows", 1),
    Transition: ("transition", 1),
    SignalSpec: ("signal_spec", 1),
    Ranker: ("ranker", 1),
    PopularityFallback: ("popularity_fallback", 1),
    FMScorer: ("fm_scorer", 1),
    ColdScorer: ("cold_scorer", 1),
    Scaling: ("scaling", 1),
    FM: ("fm", 1),
    LatentFM: ("latent_fm", 1),
    PathMatrix: ("path_matrix", 1),
    Squash: ("squash", 1),
    SVDpp: ("svdpp", 1),
}
"""The tag and version of each part. A signal declares its own."""
_BY_TAG = {tag: kind for kind, (tag, _) in PARTS.items()}
_SIGNAL = "signal:"


def pack(parts: Mapping[str, object]) -> tuple[Any, Arrays]:
    """An array is named by the way to it. One that several parts share is stored once."""
    named: dict[int, tuple[str, NDArray[Any]]] = {}
    return {key: _packed(part, key, named) for key, part in parts.items()}, dict(named.values())


def unpack(node: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    match node:
        case {"array": name}:
            return arrays[name]
        case {"part": tag, "version": version, "fields": parts}:
            return _class(tag, version)(**unpack({"dict": parts}, arrays))
        case {"part": tag, "version": version}:
            return _class(tag, version)
        case {"dict": parts}:
            return {key: unpack(part, arrays) for key, part in parts.items()}
        case {"tuple": parts}:
            return tuple(unpack(parts, arrays))
        case list():
            return [unpack(part, arrays) for part in node]
    return node


def field_names(kind: Any) -> list[str]:
    return [it.name for it in fields(kind)] if is_dataclass(kind) else list(kind._fields)


def _packed(value: Any, name: str, named: dict[int, tuple[str, Any]]) -> Any:
    def below(key: object, part: object) -> Any:
        return _packed(part, f"{name}/{quote(str(key), safe='')}", named)

    if isinstance(value, np.ndarray | PackedTexts):
        return {"array": named.setdefault(id(value), (name, value))[0]}
    if isinstance(value, type):
        return dict(zip(("part", "version"), _stamp(value), strict=True))
    if is_dataclass(value) or hasattr(value, "_fields"):
        parts = {key: below(key, getattr(value, key)) for key in field_names(value)}
        return _packed(type(value), name, named) | {"fields": parts}
    if isinstance(value, dict):
        return {"dict": {key: below(key, part) for key, part in value.items()}}
    if isinstance(value, tuple | list):
        items = [below(index, part) for index, part in enumerate(value)]
        return {"tuple": items} if isinstance(value, tuple) else items
    if not isinstance(value, np.generic | str | int | float | None):
        raise ModelError(f"Cannot save {name}, a {type(value).__name__}. Hold it as arrays.")
    return value.item() if isinstance(value, np.generic) else value


def _stamp(kind: Any) -> tuple[str, int]:
    return PARTS.get(kind) or (_SIGNAL + kind.tag, kind.version)


def _class(tag: str, version: int) -> type:
    signal = tag.removeprefix(_SIGNAL)
    if signal != tag and signal not in BY_TAG:
        installed_signals()
        if signal not in BY_TAG:
            raise ModelError(
                f"The model uses the signal {signal!r}. Install its package or import its module."
            )
    kind = _BY_TAG[tag] if signal == tag else BY_TAG[signal]
    if version != (known := _stamp(kind)[1]):
        raise ModelError(
            f"The model holds version {version} of {signal!r}, and version {known} is installed. "
            "Train again."
        )
    return kind
