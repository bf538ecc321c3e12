"""The condition language: `price<=2`, `status=paid|sent`, `deleted_at is null`, `Tag=vegan`.

`graphrec.data.selection` evaluates it on a snapshot, and `graphrec.db.mapping.where` in Cypher.
"""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from graphrec.errors import InputError

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ABSENT, PRESENT = "is null", "is not null"
CATEGORY_NAMES = ("category", "Category", "C")
DAY_PATTERN = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
MAX_LENGTH = 10_000

_FLAGS: dict[str, list[str | int]] = {
    "true": [True, 1, "1", "yes"],
    "false": [False, 0, "0", "no"],
}
_NUMBER = re.compile(r"[-+]?[0-9]{1,18}(\.[0-9]+)?|[-+]?\.[0-9]+")
_COMPARISON = re.compile(r"(`[^`]+`\s*|[^`=!<>]+)(<=|>=|!=|==|=|<|>)(.*)", re.DOTALL)
_PRESENCE = re.compile(r"(`[^`]+`|[^`=!<>]+)\sis\s+(not\s+)?null", re.IGNORECASE)
_VALUE = re.compile(r"""\s*+(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^|=<>][^|=<]*+))\s*+(\||\Z)""")
_FORMS = "Write it like price<=2, status=paid|sent, or deleted_at is null."


@dataclass(frozen=True)
class Condition:
    name: str
    operator: str
    values: tuple[str, ...] = ()
    is_property: bool = False
    """The name was in backticks, so it is not `category` or a node type."""

    def __str__(self) -> str:
        if not self.values:
            return f"{self.name} {self.operator}"
        return f"{self.name}{self.operator}{'|'.join(self.values)}"

    @property
    def is_negated(self) -> bool:
        """Whether it holds where no value passes its test, and so where there is none."""
        return self.operator in ("!=", ABSENT)

    @property
    def bound(self) -> float | str:
        """What an ordering compares with: a number, or a day as text."""
        return float(self.values[0]) if _NUMBER.fullmatch(self.values[0]) else self.values[0]

    def accepted(self) -> list[str | float]:
        """Every stored value that equals one of its own. Text is in lower case."""
        return [stored for value in self.values for stored in _spellings(value.lower())]

    def objection(self, found: Iterable[str]) -> str | None:
        """Why it can never tell such values apart, with the cure. None if it can."""
        found = list(found)
        kinds = {kind for text in found for kind in _kinds(text)}
        if not found or not self.values or any(self._needs(it) & kinds for it in self.values):
            return None
        cure = "Compare it with such a value"
        if self.values[0].lower() in _FLAGS:
            cure = f"Write '{self.name} {ABSENT}' or '{self.name} {PRESENT}'"
        return (
            f"The condition {str(self)!r} can never match, since {self.name!r} holds values such "
            f"as {found[0][:40]!r}. {cure}"
        )

    def _needs(self, value: str) -> set[str]:
        if self.operator in ORDERINGS:
            return {"day" if isinstance(self.bound, str) else "number"}
        if value.lower() in _FLAGS:
            return {"flag"}
        return {"text"} | _kinds(value) - {"flag"} | ({"flag"} if value in ("yes", "no") else set())


def parse_conditions(given: str | Condition | Iterable[str | Condition]) -> tuple[Condition, ...]:
    """One condition or several, all of which must hold."""
    several = [given] if isinstance(given, str | Condition) else given
    return tuple(it if isinstance(it, Condition) else parse_condition(it) for it in several)


@lru_cache(1024)
def parse_condition(text: str) -> Condition:
    if len(text) > MAX_LENGTH:
        raise InputError(f"A condition has at most {MAX_LENGTH:,} characters.")
    text = text.strip()
    if found := _PRESENCE.fullmatch(text):
        sign, values = PRESENT if found[2] else ABSENT, None
    elif found := _COMPARISON.fullmatch(text):
        sign, values = found[2].replace("==", "="), _values(found[3], text)
    else:
        raise InputError(f"{text!r} is not a condition. {_FORMS}")
    name = found[1].strip()
    if sign in ORDERINGS and values and (values[1:] or not _kinds(values[0]) & {"number", "day"}):
        raise InputError(f"In {text!r}, {sign} needs one number, or a day such as 2024-01-31.")
    return Condition(name.strip("`"), sign, values or (), name.startswith("`"))


def _values(text: str, whole: str) -> tuple[str, ...]:
    values, at = [], 0
    while found := _VALUE.match(text, at):
        *quoted, bare, bar = found.groups()
        if bare and bare.strip().lower() == "null":
            raise InputError(f"In {whole!r}, write `{ABSENT}` or `{PRESENT}`.")
        values.append(bare.strip() if bare else "".join(filter(None, quoted)))
        if not bar:
            return tuple(values)
        at = found.end()
    raise InputError(
        f"{whole!r} is not one condition. {_FORMS} Give each condition by itself, and put a value "
        "that holds |, = or < in quotes."
    )


def _spellings(value: str) -> list[str | float]:
    if _NUMBER.fullmatch(value) and not re.match("0[0-9]", value):  # 007 is a code
        number = float(value) if "." in value else int(value)
        return [value, number, str(number if number % 1 else int(number))]
    said: dict[str, list[str | float]] = {"yes": [True, "true"], "no": [False, "false"]}
    return [value, *_FLAGS.get(value, ()), *said.get(value, ())]


def _kinds(text: str) -> set[str]:
    folded = text.lower()
    if folded in _FLAGS:
        return {"flag"}
    kinds = {"flag"} if any(folded in spellings for spellings in _FLAGS.values()) else set()
    if _NUMBER.fullmatch(text):
        return kinds | {"number"}
    return kinds | {"day" if re.match(DAY_PATTERN, text) else "text"}
