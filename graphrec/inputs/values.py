"""Check and convert one column of a block. A bad cell is noted in the rows, and reading goes on."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.inputs.roles import simplify
from graphrec.inputs.rows import Rows, is_nothing, matches
from graphrec.inputs.source import LIST_SEPARATOR
from graphrec.inputs.tables import BEHAVIORS
from graphrec.kernels.arrays import Bools, Floats, Ints

MAX_CELL = 1_000  # characters, which keeps an id within the size of a Neo4j index key
MAX_COUNT = 1_000_000_000

_ROUNDED_NUMBER = r"^-?\d([.,]\d+)?[eE]\+\d\d$"
_SPREADSHEET_ERROR = r"^#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!)$"
_CONTROL = r"[\x00-\x1f]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_BEHAVIOR_WORDS = {
    "view": "view viewed views pv click clicked browse pageview",
    "favorite": "favorite favourite favorited fav collect wishlist addtowishlist",
    "cart": "cart carted addtocart addcart basket addtobasket",
    "buy": "buy bought purchase purchased order transaction",
}
_BEHAVIOR_OF = {word: name for name, words in _BEHAVIOR_WORDS.items() for word in words.split()}


def ids(rows: Rows, role: str) -> pa.Array:
    texts = rows.text(role)
    rows.refuse(role, pc.binary_length(texts).to_numpy() == 0, f"is empty: the {role} is needed")
    _refuse_long(rows, role, texts)
    if matches(texts, f"{_CONTROL}|{_ROUNDED_NUMBER}|{_SPREADSHEET_ERROR}").any():
        rows.refuse(role, matches(texts, _CONTROL), "is not one id on one line")
        rows.refuse(role, matches(texts, _SPREADSHEET_ERROR), "is a spreadsheet's error, not an id")
        rounded = matches(texts, _ROUNDED_NUMBER)
        rows.refuse(role, rounded, "is an id that has lost digits: export the column as text")
    return texts


def listed_ids(rows: Rows, role: str) -> pa.Array:
    """The ids of a list of POIs or items, where a closing total would pass for one more."""
    texts = ids(rows, role)
    if len(rows) and re.fullmatch(r"(grand )?totals?:?|sum", texts[-1].as_py().lower()):
        rows.refuse(role, rows.lines == rows.lines[-1], "looks like a row of totals")
    return texts


def labels(rows: Rows, role: str) -> pa.Array:
    """Optional text, empty where it is unknown."""
    texts = rows.text(role)
    if role not in rows.cells:
        return texts
    _refuse_long(rows, role, texts)
    rows.refuse(role, matches(texts, f"^{LIST_SEPARATOR}"), "is a nested object, not text")
    unknown = matches(texts, _SPREADSHEET_ERROR)
    if role != "name":  # a bar may well be called None
        unknown |= is_nothing(texts)
    return pc.if_else(unknown, "", texts)


def counts(rows: Rows) -> Ints:
    if "count" not in rows.cells:
        return np.ones(len(rows), np.int64)
    texts = rows.text("count")
    unclear = matches(texts, r"^[1-9]\d{0,2}[.,]\d{3}$")
    rows.refuse("count", unclear, "may have a decimal or a thousands mark: write it without one")
    grouped = matches(texts, r"^\d{1,3}((,\d{3}){2,}|(\.\d{3}){2,}|([\pZ'\x{2019}]\d{3})+)$")
    if grouped.any():
        texts = pc.if_else(grouped, pc.replace_substring_regex(texts, r"\D", ""), texts)
    numbers = np.where(is_nothing(texts), 1, _numbers(texts))
    whole = (numbers >= 1) & (numbers <= MAX_COUNT) & (numbers == np.floor(numbers))
    rows.refuse("count", ~whole, f"is not a whole number from 1 to {MAX_COUNT:,}")
    return np.where(whole, numbers, 1).astype(np.int64)


def coordinates(rows: Rows) -> tuple[Floats, Floats]:
    """Latitudes and longitudes. Both are NaN where one is empty, and at 0,0."""
    lat, lon = (_degrees(rows, role) for role in ("lat", "lon"))
    unknown = np.isnan(lat + lon) | ((lat == 0) & (lon == 0))
    return np.where(unknown, np.nan, lat), np.where(unknown, np.nan, lon)


def degrees(texts: pa.Array, role: str) -> tuple[Floats, Bools, str]:
    """Decimal degrees, where they are impossible, and what to say then."""
    name, limit, ahead, back = (
        ("latitude", 90, *"NS") if role == "lat" else ("longitude", 180, *"EW")
    )
    numbers = _numbers(texts)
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


def behaviors(rows: Rows, codes: Mapping[str, str]) -> pa.Array:
    encoded = rows.text("behavior").dictionary_encode()
    known = {**_BEHAVIOR_OF, **codes}
    names = [known.get(simplify(word), "") for word in encoded.dictionary.to_pylist()]
    texts = pa.array(names, pa.string()).take(encoded.indices)
    problem = f"is not one of {', '.join(BEHAVIORS)} (--preset tianchi reads them as 1 to 4)"
    rows.refuse("behavior", pc.binary_length(texts).to_numpy() == 0, problem)
    return texts


def category_names(text: str, commas: bool) -> set[str]:
    """The full names in one cell. With `commas`, a cell with no other mark is split on them."""
    marks = f"[|{LIST_SEPARATOR}]"
    if commas and not re.search(f"{marks}|>", text):
        marks = ","
    names = (
        " > ".join(filter(None, map(str.strip, name.split(">"))))
        for name in re.split(marks, unicodedata.normalize("NFC", text).replace("\xa0", " "))
    )
    return set(filter(None, names))


def _degrees(rows: Rows, role: str) -> Floats:
    if role not in rows.cells:
        return np.full(len(rows), np.nan)
    numbers, impossible, problem = degrees(rows.text(role), role)
    rows.refuse(role, impossible, problem)
    return np.where(impossible, np.nan, numbers)


def _numbers(texts: pa.Array) -> Floats:
    """Numbers with a decimal point or comma, and NaN for anything else."""
    texts = pc.replace_substring(pc.replace_substring(texts, ",", "."), "\N{MINUS SIGN}", "-")
    numbers = pc.if_else(matches(texts, _NUMBER), texts, None).cast(pa.float64())
    return np.asarray(numbers.to_numpy(zero_copy_only=False))


def _refuse_long(rows: Rows, role: str, texts: pa.Array) -> None:
    too_long = pc.utf8_length(texts).to_numpy() > MAX_CELL
    rows.refuse(role, too_long, f"is over the limit of {MAX_CELL:,} characters")
