"""A request for lists. Python's keywords, the flags and the HTTP parameters all come from it.

The command line imports this module to print its help, so it imports nothing heavy.
"""

# ruff: noqa: RUF009

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    import pandas as pd

    from graphrec.inputs import Input

Names: TypeAlias = str | int | Iterable[str | int]
Time: TypeAlias = str | int | float | date
Position: TypeAlias = str | Iterable[float]


class Option(NamedTuple):
    """A field of `ListRequest`, as the interfaces that take plain values show it."""

    name: str
    default: Any
    help: str
    wire: Any
    """Its type in HTTP and in TOML: `bool`, `int`, `float`, `str` or `list[str]`."""
    metavar: str | None = None
    flag: Any = None
    """Its type on the command line, where that differs."""


def _option(
    default: Any, wire: Any, help: str, metavar: str | None = None, flag: Any = None
) -> Any:
    return field(default=default, metadata={"option": (help, wire, metavar, flag)})


@dataclass(frozen=True)
class ListRequest:
    user: Names | None = None
    k: int = 10
    _: KW_ONLY
    all: bool = False
    history: "Input | None" = None
    at: Time | None = _option(None, str, "When: a local or zoned time, or now.", "TIME")
    near: Position | None = _option(None, str, "Where the user is, as LAT,LON.", "LAT,LON")
    within: float | None = _option(None, float, "Only places this many km from `near`.", "KM")
    category: Names | None = _option(
        None, list[str], "Only these categories, and those below them.", "NAME"
    )
    exclude: Names | None = _option(None, list[str], "Leave out these places.", "POI")
    only: "Names | PathLike[str] | pd.DataFrame | None" = _option(
        None, list[str], "Choose only from these places.", "FILE", flag=Path
    )
    revisits: bool = _option(False, bool, "Also list places where the user has been.")
    raw: bool = _option(False, bool, "The ranker's own order, with sensitive places included.")
    reasons: bool = _option(False, bool, "Add a sentence to show the user.")
    explain: bool = _option(
        False, bool, "Add the reason, the score's shares and path instances, which name people."
    )


def list_options() -> Iterator[Option]:
    for it in fields(ListRequest):
        if "option" in it.metadata:
            yield Option(it.name, it.default, *it.metadata["option"])
