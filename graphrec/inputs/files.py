"""Open a file of any supported format. Its first bytes say which, whatever its name."""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from graphrec.errors import InputError
from graphrec.inputs.columns import Wanted
from graphrec.inputs.delimited import delimited_source
from graphrec.inputs.json_lines import json_source
from graphrec.inputs.source import BLOCK_ROWS, Block, Source, column_of_arrow
from graphrec.inputs.workbooks import workbook_source

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_JSON = re.compile(r'\ufeff?\s*(?:(?P<array>\[\s*[{\]])|(?:(?://|```).*\s+)?\{\s*")')
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowInvalid, OSError)


@dataclass(frozen=True)
class _File:
    path: Path
    encoding: str | None
    piped: bytes | None
    """The content of a pipe, which can be read only once."""

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            file = io.BytesIO(self.piped) if self.piped is not None else self.path.open("rb")
            stack.enter_context(file)
            try:
                yield stack.enter_context(_unpacked(file, self.path))
            except _DAMAGE as error:
                raise InputError(
                    f"{self.path} is damaged or cut short ({str(error).strip()}). "
                    "Download or export it again."
                ) from error

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with self.binary() as file:
            encoding = self.encoding or json.detect_encoding(_start(file))
            try:
                yield io.TextIOWrapper(file, encoding)
            except UnicodeDecodeError as error:
                near = error.object[max(0, error.start - 20) : error.end + 20]
                raise InputError(
                    f"{self.path} is not {error.encoding} text, near {near!r}. Save it as UTF-8, "
                    "or name its encoding, such as --encoding cp1252 for Excel on Western Windows."
                ) from error


def file_source(path: Path, wanted: Wanted) -> Source:
    try:
        file = _File(path, wanted.encoding, None if path.is_file() else path.read_bytes())
        with file.binary() as content:
            start = _start(content)
            if start.startswith((_ZIP, _OLD_EXCEL)):
                return workbook_source(content, str(path), wanted)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if start.startswith(_PARQUET):
        return _parquet_source(file)
    with file.text() as text:
        opening = _JSON.match(text.read(4096))
    if opening:
        return json_source(file.text, str(path), is_array=bool(opening["array"]))
    return delimited_source(file.text, str(path), wanted)


def _start(file: IO[bytes]) -> bytes:
    start = file.read(8)
    file.seek(0)
    return start


def _unpacked(file: IO[bytes], path: Path) -> Any:
    start = _start(file)
    for magic, unpack in _UNPACKERS.items():
        if start.startswith(magic):
            return unpack(file)
    if start.startswith(_ZIP):
        archive = zipfile.ZipFile(file)
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        names = [name for name in names if not name.endswith("/")]
        if not {"[Content_Types].xml", "mimetype"} & set(names):  # which mark a workbook
            if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
                raise InputError(f"{path} holds several files, or has a password. Unpack it first.")
            return archive.open(names[0])
        file.seek(0)
    return file


def _parquet_source(file: _File) -> Source:
    from pyarrow.parquet import ParquetFile

    with file.binary() as content:
        names = ParquetFile(content).schema_arrow.names

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        wanted, row = [names[n] for n in positions], 1
        with file.binary() as content:
            for batch in ParquetFile(content).iter_batches(BLOCK_ROWS, columns=wanted):
                columns = [column_of_arrow(batch[name]) for name in wanted]
                yield Block(columns, np.arange(row, row + len(batch)))
                row += len(batch)

    return Source(str(file.path), names, blocks, "row")
