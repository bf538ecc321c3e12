"""Bad rows either stop the reading, or go to a file."""

import os
from pathlib import Path

import pandas as pd

from graphrec.data.spreadsheet import csv_text
from graphrec.errors import InputError
from graphrec.inputs.source import BadRow, Source

_HEADER = b"file,line,column,value,problem\n"
_SHOWN, _KEPT = 80, 10_000  # characters of a value, in a message and in the file


class Rejects:
    def __init__(self, path: str | os.PathLike[str] | None = None, cure: str = "") -> None:
        self.path = None if path is None else Path(path).expanduser()
        self.cure = cure
        self.count = 0
        if self.path:
            self._write(_HEADER, "wb")

    def add(self, source: Source, rows: list[BadRow]) -> None:
        """Take each line's first fault. With no file to write it to, raise the first of all."""
        first_faults = sorted({row.line: row for row in reversed(rows)}.values())
        if not first_faults:
            return
        if self.path is None:
            raise InputError(f"{_describe(source, first_faults[0])}.{self.cure}")
        frame = pd.DataFrame(first_faults)
        frame["value"] = frame["value"].str[:_KEPT]
        frame.insert(0, "file", source.name)
        self._write(csv_text(frame, header=False).encode(errors="backslashreplace"), "ab")
        self.count += len(frame)

    def _write(self, content: bytes, mode: str) -> None:
        assert self.path is not None
        try:
            if mode == "wb" and self.path.is_file():
                with self.path.open("rb") as file:
                    if file.read(len(_HEADER)) not in (b"", _HEADER):
                        raise InputError(
                            f"{self.path} exists and is not a list of bad rows. "
                            "Give --skip-bad-rows a new file to write them to."
                        )
            self.path.touch(0o600)
            with self.path.open(mode) as file:
                file.write(content)
        except OSError as error:
            raise InputError(
                f"Cannot write the bad rows to {self.path}: {error.strerror}."
            ) from error


def _describe(source: Source, row: BadRow) -> str:
    column = f", column {row.column!r}" if row.column else ""
    value = row.value[:_SHOWN] + "..." * (len(row.value) > _SHOWN)
    return f"{source.name}, {source.unit} {row.line}{column}: {value!r} {row.problem}"
