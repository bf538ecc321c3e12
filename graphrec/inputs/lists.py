"""Cells that hold a list or a table, as JSON, Python, NumPy or a database prints them."""

import ast
import csv
import re
import warnings
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from graphrec.inputs.source import NESTED

COMMA = r",(?!\s*(?:[^,>]+,\s*)?(?:and|&|or)\s)"
"""Between names, but not within one such as `Cafe, Coffee, and Tea House`."""


def nested(text: str) -> list[Any] | dict[Any, Any] | None:
    """What a cell holds, or None if it is plain text."""
    text = text.removeprefix(NESTED)
    if not re.fullmatch(r"""\[.*\]|\{.*\}|\(['"].*\)|'.*'""", text, re.DOTALL):
        return None
    try:
        value = from_json(text)
    except ValueError:
        value = _python_value(text)
    if isinstance(value, dict):
        return value or []
    if value is not None:
        return list(value) if isinstance(value, list | tuple | set) else [value]
    if text[0] not in "[{":
        return None
    inner = " ".join(text[1:-1].split())
    if '"' in inner:
        return next(csv.reader([inner[: csv.field_size_limit()]], skipinitialspace=True))
    return [member.strip(" '[]") for member in re.split(f"[;|]|{COMMA}", inner)]


def _python_value(text: str) -> Any:
    with_commas = re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", text)  # NumPy prints none
    failures = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
    with suppress(*failures), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(with_commas)
    return None
