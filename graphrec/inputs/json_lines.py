"""JSON Lines, and a JSON array of objects."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from pydantic_core import from_json

from graphrec.errors import InputError
from graphrec.inputs.delimited import OpenText, lines_of
from graphrec.inputs.source import BadRow, Block, Source, column_of

_BLOCK_RECORDS = 20_000  # a record may carry long text that is not used


def json_source(open_text: OpenText, name: str, is_array: bool) -> Source:
    def records() -> Iterator[tuple[int, Any]]:
        return _array(open_text, name) if is_array else _lines(open_text, name)

    # Writers leave out empty fields, so any record may be the first with some key.
    keys = list({key: 0 for _, record in records() if isinstance(record, dict) for key in record})

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        numbered = records()
        while batch := list(islice(numbered, _BLOCK_RECORDS)):
            good = {line: record for line, record in batch if isinstance(record, dict)}
            broken = [
                BadRow(line, "", str(record), "is not a JSON object")
                for line, record in batch
                if line not in good
            ]
            columns = [column_of(row.get(keys[n]) for row in good.values()) for n in positions]
            yield Block(columns, np.fromiter(good, int), broken)

    return Source(name, keys, blocks, "record" if is_array else "line")


def _lines(open_text: OpenText, name: str) -> Iterator[tuple[int, Any]]:
    with open_text() as text:
        for number, line in enumerate(lines_of(text, name), 1):
            if line := line.lstrip("\ufeff").strip():
                try:
                    yield number, from_json(line)
                except ValueError:
                    yield number, line
            if line == "{":
                raise InputError(f"{name}, line {number}: write each object on one line.")


def _array(open_text: OpenText, name: str) -> Iterator[tuple[int, Any]]:
    with open_text() as text:
        content = text.read().lstrip("\ufeff")
    try:
        return enumerate(from_json(content), 1)
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}. Check the export.") from error
