"""Catch ids that a spreadsheet or an export has respelt in one file, but not in the other."""

import re
import unicodedata

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.errors import InputError

_DRESSED_NUMBER = re.compile(r"(\d+)(?:\.0)?|\d{1,3}(?:[,.\s]\d{3})+")


def count_unmatched(ids: pd.Series, source: str, other_ids: pd.Series, other_source: str) -> int:
    """How many distinct ids the other input lacks. Near misses, as `007` and `7`, are refused."""
    own, other = (pc.unique(pa.array(column)) for column in (ids, other_ids))
    missing = _missing_from(own, other)
    unmatched = {_bare(text): text for text in missing}
    for text in _missing_from(other, own) if unmatched else ():
        if twin := unmatched.get(_bare(text)):
            raise InputError(
                f"{source} has the id {twin!a} where {other_source} has {text!a}. Ids must match "
                "exactly: export both as text. If they do differ, load the files one by one."
            )
    return len(missing)


def _missing_from(ids: pa.Array, others: pa.Array) -> list[str]:
    return list(ids.filter(pc.invert(pc.is_in(ids, others))).to_pylist())


def _bare(text: str) -> str:
    if number := _DRESSED_NUMBER.fullmatch(text):
        return re.sub(r"\D", "", number[1] or text).lstrip("0")
    return unicodedata.normalize("NFC", text)
