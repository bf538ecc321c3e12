"""Named requests: the `[screens.NAME]` tables of the mapping."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from graphrec.errors import InputError, MappingError, NotFoundError
from graphrec.pipeline.request import ListRequest, list_options
from graphrec.runtime.hints import near_matches

Screens = Mapping[str, Mapping[str, Any]]

_OPTIONS = {option.name: option for option in list_options()}
_KEYS = {"k", *_OPTIONS} - {"screen", "explain"}
_ADDED_UP = ("where", "exclude", "max_per", "boost")
_PAIRED = {"max_per": "=", "boost": ":"}


def resolved(request: ListRequest, screens: Screens) -> ListRequest:
    """The request with its screen's options, and with each iterator read into a list.

    An option of the request replaces the screen's, but conditions, exclusions, caps and boosts
    are added to the screen's.
    """
    own = {name: _plain(name, getattr(request, name)) for name in ("k", *_OPTIONS)}
    screen = {} if request.screen is None else _screen(str(request.screen), screens)
    for name, value in screen.items():
        if own[name] is None or own[name] is False:
            own[name] = value
        elif name in _ADDED_UP:
            own[name] = [*several(value), *several(own[name])]
    for name, option in _OPTIONS.items():
        if option.wire is bool and own[name] not in (True, False, None):
            raise InputError(f"`{name}` is {own[name]!r}. Give true or false.")
    own["screen"] = None
    request = replace(request, **own)
    return replace(request, k=request.length)


def several(given: Any) -> list[Any]:
    """None, one value or many, as a list."""
    if given is None:
        return []
    many = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return list(given) if many else [given]


def _screen(name: str, screens: Screens) -> dict[str, Any]:
    if name not in screens:
        known = f"There are {', '.join(screens)}." if screens else "The mapping has none."
        raise NotFoundError(
            f"There is no screen {name[:200]!r}{near_matches(name, screens)}. {known} A screen is "
            "a [screens.NAME] table in graphrec.toml."
        )
    options = {key.replace("-", "_"): value for key, value in screens[name].items()}
    for key in options.keys() - _KEYS:
        raise MappingError(
            f"[screens.{name}] cannot set {key!r}{near_matches(key, _KEYS)}. It takes "
            f"{', '.join(sorted(_KEYS))}."
        )
    return {key: _plain(key, value) for key, value in options.items()}


def _plain(name: str, value: Any) -> Any:
    if name in _PAIRED and isinstance(value, Mapping):
        return [f"{key}{_PAIRED[name]}{number}" for key, number in value.items()]
    return list(value) if isinstance(value, Iterator) else value
