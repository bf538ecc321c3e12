"""The files that one input stands for: a list, a pattern or a folder."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

import pandas as pd

from graphrec.errors import InputError

Part: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
Input: TypeAlias = "Part | Sequence[Part]"

_TABLE_LOGS = ("_delta_log", ".hoodie", "metadata/version-hint.text")


def parts_of(given: Input, kind: str) -> list[Path | pd.DataFrame]:
    """Each file once, however often it is named."""
    parts: dict[object, Path | pd.DataFrame] = {}
    for number, part in enumerate(given if isinstance(given, list | tuple) else [given]):
        if isinstance(part, pd.DataFrame):
            parts[number] = part
        elif isinstance(part, str | os.PathLike):
            parts |= {os.path.realpath(path): path for path in _files(Path(part).expanduser())}
        else:
            raise InputError(
                f"Give {kind} as a path, a DataFrame or a list of them, not {type(part).__name__}."
            )
    if not parts:
        raise InputError(f"The list of {kind} is empty. Give at least one path or DataFrame.")
    return list(parts.values())


def partition_of(path: Path) -> dict[str, str]:
    """The columns that folders such as `city=Oslo` hold for the files in them."""
    pairs = (folder.split("=", 1) for folder in path.parent.parts if "=" in folder)
    return {
        unquote(name): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "")
        for name, value in pairs
    }


def _files(path: Path) -> list[Path]:
    try:
        is_pattern = glob.escape(str(path)) != str(path) and not path.exists()
        if not (is_pattern or path.is_dir()):
            return [path]
        matching = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
        files = list(_data_files(map(Path, matching) if is_pattern else _inside(path)))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if not files:
        raise InputError(f"{path} {'matches' if is_pattern else 'holds'} no file with data.")
    return files


def _data_files(paths: Iterator[Path]) -> Iterator[Path]:
    """Without the markers, checksums and empty parts that Spark and the like leave about."""
    for path in paths:
        if path.name.startswith((".", "~$", "_SUCCESS", "_started", "_committed", "_temporary")):
            continue
        if path.is_dir():
            yield from _data_files(_inside(path))
        elif path.stat().st_size and path.name not in ("_metadata", "_common_metadata"):
            yield path


def _inside(folder: Path) -> Iterator[Path]:
    if any((folder / log).exists() for log in _TABLE_LOGS):
        raise InputError(
            f"{folder} is a Delta, Hudi or Iceberg table, whose files also hold deleted rows. "
            "Export its current rows as plain Parquet."
        )
    return iter(sorted(folder.iterdir()))
