"""A tree of dataclasses as JSON and named arrays. A file can build only listed classes."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def pack(root: object) -> tuple[Any, Arrays]:
    arrays: Arrays = {}
    names: dict[int, str] = {}

    def packed(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name = names.setdefault(id(value), str(len(names)))
            arrays[name] = value
            return {"array": name}
        if is_dataclass(value) or hasattr(value, "_fields"):
            keys = [it.name for it in fields(value)] if is_dataclass(value) else value._fields
            parts = {key: packed(getattr(value, key)) for key in keys}
            return {"class": type(value).__name__, "fields": parts}
        if isinstance(value, dict):
            return {"dict": {key: packed(part) for key, part in value.items()}}
        if isinstance(value, tuple):
            return {"tuple": [packed(part) for part in value]}
        if isinstance(value, list):
            return [packed(part) for part in value]
        return value.item() if isinstance(value, np.generic) else value

    return packed(root), arrays


def unpack(tree: Any, arrays: Mapping[str, NDArray[Any]], classes: Iterable[type]) -> Any:
    known = {kind.__name__: kind for kind in classes}

    def unpacked(node: Any) -> Any:
        match node:
            case {"array": name}:
                return arrays[name]
            case {"class": name, "fields": parts}:
                return known[name](**{key: unpacked(part) for key, part in parts.items()})
            case {"dict": parts}:
                return {key: unpacked(part) for key, part in parts.items()}
            case {"tuple": parts}:
                return tuple(map(unpacked, parts))
            case list():
                return list(map(unpacked, node))
        return node

    return unpacked(tree)
