"""Saved models: a ZIP file of NumPy arrays and JSON, with checksums and no pickle.

`header.json` holds the model's kind, format version and metadata. Each array of numbers is
`arrays/NAME.npy`, and each array of text is `texts/NAME.json`.
"""

import errno
import json
import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphrec.errors import ModelError

_HEADER = "header.json"
_DRAFT = ".graphrec-draft"


class Archive(NamedTuple):
    metadata: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def save(
    path: str | Path,
    kind: str,
    version: int,
    metadata: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
) -> None:
    """Write a model that only its owner can read. A reader sees the old file or the new one."""
    header = {"kind": kind, "version": version, "metadata": dict(metadata), "count": len(arrays)}
    try:
        with _replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
            for name, array in arrays.items():
                _write_array(archive, name, np.asarray(array))
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full. Free some space" if full else f"{error.strerror}. Check the path"
        raise ModelError(f"Cannot save the model to {path}: {cause}, and try again.") from error


def load(path: str | Path, kind: str, newest_version: int) -> Archive:
    """Read a model's metadata and arrays."""
    with _opened(path, kind, newest_version) as (archive, metadata):
        members = [name for name in archive.namelist() if name != _HEADER]
        return Archive(metadata, dict(_read_array(archive, member) for member in members))


def load_metadata(path: str | Path, kind: str, newest_version: int) -> dict[str, Any]:
    """Read a model's metadata alone."""
    with _opened(path, kind, newest_version) as (_, metadata):
        return metadata


def _write_array(archive: zipfile.ZipFile, name: str, array: NDArray[Any]) -> None:
    if array.dtype == object:
        content = {"shape": array.shape, "values": array.ravel().tolist()}
        text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
        archive.writestr(zipfile.ZipInfo(f"texts/{name}.json"), text.encode(errors="surrogatepass"))
    else:
        with archive.open(f"arrays/{name}.npy", "w", force_zip64=True) as member:
            np.save(member, array, allow_pickle=False)


def _read_array(archive: zipfile.ZipFile, member: str) -> tuple[str, NDArray[Any]]:
    folder, file_name = member.split("/", 1)
    name = file_name.rsplit(".", 1)[0]
    with archive.open(member) as file:
        if folder == "texts":
            content = json.load(file)
            return name, np.array(content["values"], dtype=object).reshape(content["shape"])
        array = np.lib.format.read_array(file, allow_pickle=False)
        if file.read(1):  # the checksum is only compared at the member's end
            raise ValueError(f"{member} is longer than its array")
        return name, array


@contextmanager
def _opened(
    path: str | Path, kind: str, newest_version: int
) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
            if header["kind"] != kind:
                raise ModelError(f"{path} holds a {header['kind']}, not a {kind}. Check the path.")
            if header["version"] > newest_version:
                raise ModelError(
                    f"{path} was saved by a newer release (format {header['version']}; this one "
                    f"reads up to {newest_version}). Upgrade graphrec, or train again."
                )
            if len(archive.namelist()) != header["count"] + 1:
                raise ValueError("the list of members is cut short")
            yield archive, header["metadata"]
    except FileNotFoundError as error:
        raise ModelError(f"There is no model at {path}. Train one first.") from error
    except (PermissionError, IsADirectoryError) as error:
        raise ModelError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    except (ModelError, MemoryError):
        raise
    except Exception as error:  # zipfile, json and NumPy each fail in many ways on damaged bytes
        raise ModelError(f"{path} is damaged, or is not a graphrec model. Train again.") from error


def _remove_orphans(folder: Path) -> None:
    """A killed save leaves its draft, and with it people's histories."""
    from psutil import pid_exists

    for draft in folder.glob(f".*{_DRAFT}"):
        writer = draft.name.split(".")[1]
        if writer.isdecimal() and not pid_exists(int(writer)):
            draft.unlink(missing_ok=True)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _remove_orphans(path.parent)
    descriptor, draft = tempfile.mkstemp(_DRAFT, f".{os.getpid()}.", path.parent)  # mode 0600
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    if os.name == "posix":  # the rename lasts only once the folder is on disk too
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
