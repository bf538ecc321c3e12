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
import pyarrow.compute as pc

from graphrec.errors import InputError
from graphrec.inputs.columns import Wanted
from graphrec.inputs.delimited import delimited_source
from graphrec.inputs.json_records import json_source
from graphrec.inputs.source import BLOCK_ROWS, Block, Source, column_of_arrow
from graphrec.inputs.workbooks import workbook_source

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_JSON = re.compile(r'\ufeff?\s*(?:\[\s*[{\]]|(?:(?://|```).*\s+)?\{\s*")')
_BLOCK_BYTES = 1 << 25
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
                cure = "Name its encoding, such as --encoding cp1252 for Excel on Western Windows"
                if self.encoding:
                    cure = "It has another encoding, or these bytes are damaged. Mend them"
                raise InputError(
                    f"{self.path} is not {encoding} text, near {near!r}. {cure}, or export the "
                    "file again as UTF-8."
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
        return json_source(file.text, str(path))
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
        parquet = ParquetFile(content)
        names, leaves = parquet.schema_arrow.names, [column.path for column in parquet.schema]

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        wanted, row = [names[n] for n in positions], 1
        with file.binary() as content:
            # One long value may stand for any number of rows, so few are spelt out at a time.
            parquet = ParquetFile(content, read_dictionary=leaves)
            groups = range(parquet.num_row_groups)  # a batch cannot span their dictionaries
            for whole in (b for n in groups for b in parquet.iter_batches(BLOCK_ROWS, [n], wanted)):
                step = max(1, _BLOCK_BYTES // max(map(_widest, whole.columns), default=1))
                for batch in (whole[start : start + step] for start in range(0, len(whole), step)):
                    columns = [column_of_arrow(batch[name]) for name in wanted]
                    yield Block(columns, np.arange(row, row + len(batch)))
                    row += len(batch)

    return Source(str(file.path), names, blocks, "row")


def _widest(cells: pa.Array) -> int:
    """At most how many bytes one cell takes, once it is decoded."""
    if isinstance(cells, pa.DictionaryArray):
        return 8 + int(pc.max(pc.binary_length(cells.dictionary)).as_py() or 0)
    if isinstance(cells, pa.StructArray):
        return 8 + sum(map(_widest, cells.flatten()))
    if isinstance(cells, pa.ListArray | pa.LargeListArray):
        longest = pc.max(np.diff(cells.offsets)).as_py() or 1
        return int(longest) * _widest(cells.values)
    return 8
