"""What clients get back. Rows go to JSON directly, and `described` documents them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd
from fastapi import Response

from graphrec.data.spreadsheet import csv_text, json_text
from graphrec.service.backend import Answer

DEGRADED_HEADER = "Graphrec-Degraded"
DEGRADED = {False: (b"graphrec-degraded", b"false"), True: (b"graphrec-degraded", b"true")}

Row = dict[str, Any]


def rows_of(columns: Mapping[str, Sequence[Any]]) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def records(frame: pd.DataFrame) -> list[Row]:
    return rows_of({name: column.tolist() for name, column in frame.items()})


def encoded(rows: object) -> bytes:
    return json_text(rows).encode()


def as_json(answer: Answer[Any]) -> Response:
    """Rows that are bytes have been `encoded` already."""
    rows = answer.value if isinstance(answer.value, bytes) else encoded(answer.value)
    body = b"%s%s}" % (_opening(answer.model, answer.degraded), rows)
    return _response(body, "application/json", answer.degraded)


def as_csv(answer: Answer[pd.DataFrame]) -> Response:
    return _response(csv_text(answer.value).encode(), "text/csv", answer.degraded)


@lru_cache(4)
def _opening(model: str, degraded: bool) -> bytes:
    return b'{"model":%s,"degraded":%s,"rows":' % (encoded(model), encoded(degraded))


def _response(body: bytes, media_type: str, degraded: bool) -> Response:
    response = Response(body, media_type=media_type)
    response.raw_headers.append(DEGRADED[degraded])
    return response
