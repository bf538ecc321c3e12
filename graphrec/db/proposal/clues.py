"""What names and values suggest."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from neo4j.spatial import Point
from neo4j.time import Date, DateTime

from graphrec.db.proposal.survey import Samples

# Each is a pattern for one whole word of a name.
USERS = "users?|customers?|persons?|people|members?|clients?|guests?|accounts?|visitors?|patrons?"
PLACES = (
    "pois?|places?|venues?|business(es)?|restaurants?|shops?|stores?|merchants?|hotels?|spots?|"
    "attractions?|locations?|cafes?|bars?"
)
VISITS = (
    r"visit\w*|check\w*|review\w*|rat(ed|es|ings?)|order\w*|book(ed|s|ings?)|bought|buys?|"
    r"purchas\w+|went|dined|ate|stay\w*|reserv\w+|attend\w*|paid|transactions?"
)
NOT_VISITS = (
    r"dislik\w+|block\w*|report\w*|hid\w*|cancel\w*|own\w*|manag\w+|works?|lives?|recommend\w*|"
    r"similar|wants?|wish\w*|not|never"
)
FRIENDS = r"friend\w*|knows|buddy|buddies|connected"
FOLLOWS = r"follow\w*|subscrib\w+|fans?|trusts?"
BLOCKS = r"block\w*|mut(e|ed|es)|ban(ned|s)?|ignor\w+"
CATEGORIES = r"(sub)?categor\w+|cuisines?|genres?|types?|kinds?"
IDS = r"\w*id|key|code|number|no|ref|slug|handle|username"
NAMES = "name|title"
TIMES = r"time\w*|date\w*|at|on|ts|when|created|epoch|day"
EDITS = r"updated|modified|edited|imported|loaded|synced|deleted|expir\w+"
RATINGS = "stars?|ratings?|score"
COUNTS = "counts?|visits?|times|checkins?|n|num|number|of|total|frequency"
OPT_OUTS = re.compile(r"opt(ed)? ?out|unsubscribed|do not|no (marketing|contact|recommend)")
CONSENTS = re.compile(r"opt(ed)? ?in|consent")
DOWNWARD = re.compile(
    r"(has|contains|includes)(?! (parent|super|broader)).*|(is )?parent( \w+)? of"
)
CLOSED = re.compile(r"(is |permanently )*(closed|deleted|inactive)( permanently)?")
OPEN = re.compile(r"(is )?(open|active)")

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")


def words(name: str) -> list[str]:
    """`checkedInAt` and `CHECKED_IN_AT` are the same three words."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def says(name: str, clue: str) -> bool:
    return any(re.fullmatch(clue, word) for word in words(name))


def phrase(name: str) -> str:
    return " ".join(words(name))


def holding(samples: Samples, fits: Callable[[Any], object]) -> list[str]:
    """The properties whose values all fit."""
    return [name for name, values in samples.items() if all(map(fits, values))]


def saying(names: Iterable[str], clue: str) -> list[str]:
    """The names with such a word, the shortest first."""
    return sorted((name for name in names if says(name, clue)), key=lambda name: len(words(name)))


def number(value: object) -> float | None:
    return float(str(value)) if _NUMBER.fullmatch(str(value)) else None


def is_number(value: object) -> bool:
    return number(value) is not None


def is_text(value: object) -> bool:
    return isinstance(value, str)


def is_flag(value: object) -> bool:
    return value in (0, 1)


def location(samples: Samples) -> str | list[str] | None:
    """A point, or a latitude and a longitude."""
    numbers = holding(samples, lambda value: value == "" or is_number(value))
    lat, lon = saying(numbers, "lat|latitude"), saying(numbers, "lon|lng|long|longitude")
    points = holding(samples, lambda value: isinstance(value, Point))
    return points[0] if points else [lat[0], lon[0]] if lat and lon else None


def times(samples: Samples) -> list[str]:
    """The properties that hold a time, the likeliest to be the visit's first."""
    found = holding(samples, lambda value: isinstance(value, Date | DateTime))
    found += holding(samples, lambda value: is_text(value) and (not value or _ISO.fullmatch(value)))
    found += saying(holding(samples, lambda value: (number(value) or 0) > 19000000), TIMES)
    found = [name for name in found if any(samples[name])]
    return sorted(found, key=lambda name: (says(name, EDITS), not says(name, VISITS)))


def is_utc(value: object) -> bool:
    """Whether a time says nothing of the local clock."""
    if isinstance(value, DateTime):
        return value.tzinfo is not None and not value.utcoffset()
    return is_number(value) or str(value).endswith(("Z", "UTC", "+00:00"))
