"""Check and convert one column of a block. A bad cell is noted in the rows, and reading goes on."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.inputs.ratings import Scale
from graphrec.inputs.roles import simplify
from graphrec.inputs.rows import SPACES, Records, flags, is_nothing, matches
from graphrec.inputs.source import NESTED
from graphrec.inputs.tables import BEHAVIORS
from graphrec.kernels.arrays import Bools, Floats

MAX_CELL = 1_000  # characters, which keeps an id within the size of a Neo4j index key
MAX_DETAIL = 10_000
MAX_COUNT = 1_000_000_000
MOST_DEGREES = {"lat": 90, "lon": 180}
UNCLEAR = "may have a decimal or a thousands mark: write it without one, or with four decimals"

_SPREADSHEET_ERROR = r"^#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!)$"
_NO_ID = {
    r"[\x00-\x1f]": "is not one id on one line",
    _SPREADSHEET_ERROR: "is a spreadsheet's error, not an id",
    r"^-?[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}$": "is an id that has lost digits: export it as text",
}
_GAPS = r"\pZ'\x{2019}"
_THUMBS = {
    np.inf: "up thumbsup like liked true t yes y positive good recommended \N{THUMBS UP SIGN}",
    -np.inf: "down thumbsdown dislike disliked false f no n negative bad notrecommended "
    "\N{THUMBS DOWN SIGN}",
}
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_BEHAVIOR_WORDS = {
    "view": "view viewed views pv click clicked browse pageview",
    "favorite": "favorite favourite favorited fav collect wishlist addtowishlist",
    "cart": "cart carted addtocart addcart basket addtobasket",
    "buy": "buy bought purchase purchased order transaction",
}
_BEHAVIOR_OF = {word: name for name, words in _BEHAVIOR_WORDS.items() for word in words.split()}


def id_problem(text: str) -> str:
    """Why no file could give this id, as the end of a sentence. Empty for a valid one."""
    if not 0 < len(text) <= MAX_CELL:
        return f"is over the limit of {MAX_CELL:,} characters" if text else "is empty"
    if text != text.strip(SPACES):
        return "has spaces around it"
    if re.search(r"[\ud800-\udfff]", text):
        return "is not valid Unicode"
    return next((problem for pattern, problem in _NO_ID.items() if re.search(pattern, text)), "")


def ids(rows: Records, role: str) -> pa.Array:
    """`id_problem` for a whole column."""
    texts = rows.text(role)
    rows.refuse(role, pc.binary_length(texts).to_numpy() == 0, f"is empty: the {role} is needed")
    texts = _within_limit(rows, role, MAX_CELL)
    if matches(texts, "|".join(_NO_ID)).any():
        for pattern, problem in _NO_ID.items():
            rows.refuse(role, matches(texts, pattern), problem)
    return texts


def listed_ids(rows: Records, role: str) -> pa.Array:
    """The ids of a list of POIs or items, where a closing total would pass for one more."""
    texts = ids(rows, role)
    if len(rows) and re.fullmatch(r"(grand )?totals?:?|sum", texts[-1].as_py().lower()):
        rows.refuse(role, rows.lines == rows.lines[-1], "looks like a row of totals")
    return texts


def labels(rows: Records, role: str) -> pa.Array:
    """Optional text, empty where it is unknown."""
    if role not in rows.cells:
        return rows.text(role)
    texts = _within_limit(rows, role, MAX_CELL)
    if role != "category" or rows.sheet.kind in ("events", "items"):
        rows.refuse(role, matches(texts, f"^{NESTED}"), "is a list or an object, not text")
    unknown = matches(texts, _SPREADSHEET_ERROR)
    if role != "name":  # a bar may well be called None
        unknown |= is_nothing(texts)
    return pc.if_else(unknown, "", texts)


def details(rows: Records, role: str) -> pa.Array:
    """Opening hours or an attribute, empty where unknown."""
    texts = _within_limit(rows, role, MAX_DETAIL)
    return pc.if_else(is_nothing(texts) | matches(texts, _SPREADSHEET_ERROR), "", texts)


def counts(rows: Records) -> Floats:
    """How often, or how much: a visit may have a fractional weight."""
    if "count" not in rows.cells:
        return np.ones(len(rows))
    is_weight = "weight" in rows.sheet.names["count"].lower()
    texts, unclear = ungrouped(rows.text("count"), is_weight or rows.sheet.source.is_typed)
    rows.refuse("count", unclear, UNCLEAR)
    numbers = np.where(is_nothing(texts), 1, _numbers(texts))
    usable = (numbers > 0) & (numbers <= MAX_COUNT)
    rows.refuse("count", ~usable, f"is not a number above 0 and up to {MAX_COUNT:,}")
    if rows.sheet.kind == "events":
        rows.refuse("count", numbers != np.floor(numbers), "is not a whole number")
    return np.where(usable, numbers, 1)


def ungrouped(texts: pa.Array, has_points: bool) -> tuple[pa.Array, Bools]:
    """Numbers without their thousands marks, and where nothing shows what `1.250` means.

    `has_points` says that a point is a decimal one, unless the numbers show otherwise.
    """
    if not matches(texts, rf"\d[.,{_GAPS}]\d{{3}}(\D|$)").any():
        return texts, np.zeros(len(texts), bool)
    decimal = [
        mark
        for mark, other in (".,", ",.")
        if matches(
            texts, rf"[{mark}](\d\d?|\d{{4,}})$|^-?(0|\d{{4,}})[{mark}]|[{other}]\d+[.,]"
        ).any()
    ] or ["."] * has_points
    marks = _GAPS + ({".": ",", ",": "."}[decimal[0]] if len(decimal) == 1 else "")
    grouped = matches(texts, rf"^-?[1-9]\d{{0,2}}([{marks}]\d{{3}})+([^{marks}\d]\d+)?$")
    texts = pc.if_else(grouped, pc.replace_substring_regex(texts, f"[{marks}]", ""), texts)
    return texts, matches(texts, r"^-?[1-9]\d{0,2}[.,]\d{3}$") & (len(decimal) != 1)


def ratings(rows: Records, scale: Scale | None) -> Floats:
    """NaN where there is none. A thumb is beyond any scale, and so infinite."""
    texts = rows.text("rating")
    numbers = _numbers(texts).copy()
    if (unread := np.isnan(numbers) & ~is_nothing(texts)).any():
        words = pc.replace_substring_regex(pc.utf8_lower(texts), r"[ _]|stars?$|%$|\x{fe0f}", "")
        numbers[unread] = _numbers(words)[unread]
        for value, thumbs in _THUMBS.items():
            numbers[flags(pc.is_in(words, pa.array(thumbs.split())))] = value
        problem = (
            "is not a number, or a thumb such as up or down (--column rating= ignores ratings)"
        )
        rows.refuse("rating", unread & np.isnan(numbers), problem)
    if scale:
        outside = np.isfinite(numbers) & ((numbers < scale.low) | (numbers > scale.high))
        rows.refuse("rating", outside, f"is outside the scale {scale}")
    return numbers


def coordinates(rows: Records) -> tuple[Floats, Floats]:
    """Latitudes and longitudes. Both are NaN where one is empty, and at 0,0."""
    lat, lon = (_degrees(rows, role) for role in ("lat", "lon"))
    unknown = np.isnan(lat + lon) | ((lat == 0) & (lon == 0))
    return np.where(unknown, np.nan, lat), np.where(unknown, np.nan, lon)


def degrees(texts: pa.Array, role: str) -> tuple[Floats, Bools, str]:
    """Decimal degrees, where they are impossible, and what to say then."""
    name, ahead, back = ("latitude", *"NS") if role == "lat" else ("longitude", *"EW")
    numbers, limit = _numbers(texts), MOST_DEGREES[role]
    if (unread := np.isnan(numbers) & ~is_nothing(texts)).any():
        for pattern, signed in (
            (r"\s*°\s*", ""),
            (rf"^{ahead}\s*([\d.,]+)$|^([\d.,]+)\s*{ahead}$", r"\1\2"),
            (rf"^{back}\s*([\d.,]+)$|^([\d.,]+)\s*{back}$", r"-\1\2"),
        ):
            texts = pc.replace_substring_regex(texts, pattern, signed)
        numbers = _numbers(texts)
    impossible = (unread & np.isnan(numbers)) | (np.abs(numbers) > limit)
    return numbers, impossible, f"is not a {name} in decimal degrees, from -{limit} to {limit}"


def behaviors(rows: Records, codes: Mapping[str, str]) -> pa.Array:
    encoded = rows.text("behavior").dictionary_encode()
    known = {**_BEHAVIOR_OF, **codes}
    names = [known.get(simplify(word), "") for word in encoded.dictionary.to_pylist()]
    texts = pa.array(names, pa.string()).take(encoded.indices)
    problem = f"is not one of {', '.join(BEHAVIORS)}"
    problem += "" if codes else " (--preset tianchi reads them as 1 to 4)"
    rows.refuse("behavior", pc.binary_length(texts).to_numpy() == 0, problem)
    return texts


def _degrees(rows: Records, role: str) -> Floats:
    column = "point" if "point" in rows.cells else role
    if column not in rows.cells:
        return np.full(len(rows), np.nan)
    texts = rows.text(column)
    if column == "point":  # as Neo4j writes one, or as WKT
        key, place = ("latitude|y", 2) if role == "lat" else ("longitude|x", 1)
        texts = pc.replace_substring_regex(texts, rf"^.*\b(?:{key})\W?:\s*([^,}}\s]+).*$", r"\1")
        texts = pc.replace_substring_regex(texts, r"(?i)^.*point ?\((\S+) (\S+)\)$", rf"\{place}")
    numbers, impossible, problem = degrees(texts, role)
    rows.refuse(column, impossible, problem)
    return np.where(impossible, np.nan, numbers)


def _numbers(texts: pa.Array) -> Floats:
    """Numbers with a decimal point or comma, and NaN for anything else."""
    texts = pc.replace_substring(pc.replace_substring(texts, ",", "."), "\N{MINUS SIGN}", "-")
    numbers = pc.if_else(matches(texts, _NUMBER), texts, None).cast(pa.float64())
    return np.asarray(numbers.to_numpy(zero_copy_only=False))


def _within_limit(rows: Records, role: str, limit: int) -> pa.Array:
    texts = rows.text(role)
    too_long = pc.utf8_length(texts).to_numpy() > limit
    rows.refuse(role, too_long, f"is over the limit of {limit:,} characters")
    return texts
