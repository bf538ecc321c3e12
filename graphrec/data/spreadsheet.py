"""Write CSV that is safe to open in a spreadsheet, and leaves ordinary ids as they are."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_STARTS_A_FORMULA = r"^([\t\r]|\s*[=+\-@])"
# Such as -5, +4917, @ann or -x_9: with no bracket, pipe or quote, nothing can be called.
_ORDINARY_ID = r"^[+\-@][\pL\pN_.\-]*$"
_NEEDS_QUOTES = r'[",;\t\r\n]'


def csv_text(frame: pd.DataFrame, header: bool = True) -> str:
    """The frame as CSV. Text that would run as a formula gets a leading apostrophe."""
    lines = []
    if header:
        lines.append(",".join(_cells(frame.columns.to_series().astype(str)).to_pylist()))
    if len(frame):
        columns = [_cells(column) for _, column in frame.items()]
        lines += pc.binary_join_element_wise(*columns, ",").to_pylist()
    return "\n".join([*lines, ""])


def json_text(value: object) -> str:
    """Any value as JSON, with NaN as null."""
    from pydantic_core import to_json

    return to_json(value, inf_nan_mode="null", fallback=_built_in).decode()


def cell_text(value: object) -> str:
    """One value as text. A nested one becomes JSON."""
    if isinstance(value, dict | list | tuple | np.ndarray | bool):
        return json_text(value)
    return "" if value is None else str(value)


def _built_in(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iufb":
        return pa.array(column, from_pandas=True).cast(pa.string()).fill_null("")
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(cell_text, na_action="ignore").astype("str")
    texts = pa.array(column).cast(pa.string()).fill_null("")
    formulas = pc.and_not(
        pc.match_substring_regex(texts, _STARTS_A_FORMULA),
        pc.match_substring_regex(texts, _ORDINARY_ID),
    )
    texts = pc.if_else(formulas, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), quoted, texts)
