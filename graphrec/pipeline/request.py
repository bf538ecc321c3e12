"""A request for lists. Python's keywords, the flags and the HTTP parameters all come from it.

The command line imports this module to print its help, so it imports nothing heavy.
"""

# ruff: noqa: RUF009

from collections.abc import Iterable, Iterator, Mapping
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
Texts: TypeAlias = str | Iterable[str]

DEFAULT_K = 10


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
    k: int | None = None
    """None is the screen's length, or else `DEFAULT_K`."""
    _: KW_ONLY
    all: bool = False
    history: "Input | None" = None
    screen: str | None = _option(None, str, "Start from [screens.NAME] of the mapping.", "NAME")
    at: Time | None = _option(None, str, "When: a local or zoned time, or now.", "TIME")
    near: Position | None = _option(None, str, "Where the user is, as LAT,LON.", "LAT,LON")
    within: float | None = _option(None, float, "Only places this many km from `near`.", "KM")
    category: Names | None = _option(
        None, list[str], "Only these categories, and those below them.", "NAME"
    )
    where: Texts | None = _option(
        None, list[str], "Only places that meet this, such as price<=2.", "COND"
    )
    open: bool = _option(False, bool, "Only places that are open at `at`, or else now.")
    exclude: Names | None = _option(None, list[str], "Leave out these places.", "POI")
    only: "Names | PathLike[str] | pd.DataFrame | None" = _option(
        None, list[str], "Choose only from these places.", "FILE", flag=Path
    )
    like: Names | None = _option(
        None, list[str], "Places like this one. The user is optional.", "POI"
    )
    taste: Names | None = _option(
        None, list[str], "A category that was picked. Each gets its part of the list.", "NAME"
    )
    together: bool = _option(False, bool, "One list for all the users named.")
    offset: int | None = _option(None, int, "Skip this many ranks, for a later page.", "N")
    max_per: Texts | Mapping[str, int] | None = _option(
        None, list[str], "At most so many with one value in ten ranks, such as Chain=2.", "NAME=N"
    )
    boost: Texts | Mapping[str, float] | None = _option(
        None, list[str], "Multiply some places' odds, such as sponsored=true:3.", "COND:FACTOR"
    )
    rotate: Time | None = _option(None, str, "Vary near ties by a key, such as the date.", "KEY")
    revisits: bool = _option(False, bool, "Also list places where the user has been.")
    raw: bool = _option(
        False, bool, "The ranker's own order, with everyday and sensitive places included."
    )
    reasons: bool = _option(False, bool, "Add a sentence to show the user.")
    explain: bool = _option(
        False, bool, "Add the reason, the score's shares and path instances, which name people."
    )

    @property
    def length(self) -> int:
        return DEFAULT_K if self.k is None else self.k

    @property
    def reads_clock(self) -> bool:
        """Whether the same request may get another answer a moment later."""
        return self.open if self.at is None else str(self.at).strip().lower() == "now"

    @property
    def stands_alone(self) -> bool:
        """Whether it cannot share an answer with a request that differs in user, `at` or `near`."""
        return self.within is not None or self.open or self.together


def list_options() -> Iterator[Option]:
    for it in fields(ListRequest):
        if "option" in it.metadata:
            yield Option(it.name, it.default, *it.metadata["option"])
