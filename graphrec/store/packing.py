"""A tree of dataclasses as JSON and named arrays. A file can build only listed classes."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def pack(root: object) -> tuple[Any, Arrays]:
    """An array that several parts share is stored once."""
    named: dict[int, tuple[str, NDArray[Any]]] = {}
    return _packed(root, named), dict(named.values())


def unpack(tree: Any, arrays: Mapping[str, NDArray[Any]], classes: Iterable[type]) -> Any:
    return _unpacked(tree, arrays, {kind.__name__: kind for kind in classes})


def _packed(value: Any, named: dict[int, tuple[str, NDArray[Any]]]) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": named.setdefault(id(value), (str(len(named)), value))[0]}
    if is_dataclass(value) or hasattr(value, "_fields"):
        keys = [it.name for it in fields(value)] if is_dataclass(value) else value._fields
        parts = {key: _packed(getattr(value, key), named) for key in keys}
        return {"class": type(value).__name__, "fields": parts}
    if isinstance(value, dict):
        return {"dict": {key: _packed(part, named) for key, part in value.items()}}
    if isinstance(value, tuple):
        return {"tuple": _packed(list(value), named)}
    if isinstance(value, list):
        return [_packed(part, named) for part in value]
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(node: Any, arrays: Mapping[str, NDArray[Any]], classes: Mapping[str, type]) -> Any:
    match node:
        case {"array": name}:
            return arrays[name]
        case {"class": name, "fields": parts}:
            return classes[name](**_unpacked({"dict": parts}, arrays, classes))
        case {"dict": parts}:
            return {key: _unpacked(part, arrays, classes) for key, part in parts.items()}
        case {"tuple": parts}:
            return tuple(_unpacked(parts, arrays, classes))
        case list():
            return [_unpacked(part, arrays, classes) for part in node]
    return node
