"""Saved models: a ZIP file of NumPy arrays and JSON, with checksums and no pickle.

`header.json` holds the model's kind, format version and metadata. An array of numbers is
`arrays/NAME.npy`, uncompressed and aligned, so that it is mapped into memory and not read. An
array of text is its UTF-8 in `utf8/NAME.npy`, and the character at which each text ends in
`ends/NAME.npy`. A long one has the byte at which each starts in `offsets/NAME.npy` instead, so that
it too is mapped.
"""

import errno
import json
import math
import mmap
import os
import struct
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphrec.data.texts import PackedTexts
from graphrec.errors import ModelError
from graphrec.runtime.spill import release_pages

ALWAYS_VERIFIED = 2**27
"""Comparing the checksums of this many bytes takes about a tenth of a second."""
DECODED_AT_ONCE = 20_000
"""A longer array of text is opened as `PackedTexts`."""
_HEADER = "header.json"
_ALIGNMENT, _LOCAL_HEADER, _PADDING_FIELD = 64, 30, 0xD935
_DRAFT = ".graphrec-draft"


class Archive(NamedTuple):
    version: int
    metadata: dict[str, Any]
    arrays: dict[str, Any]


def save(
    path: str | Path,
    kind: str,
    version: int,
    metadata: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
) -> None:
    """Write a model that only its owner can read. A reader sees the old file or the new one."""
    members = dict(_members(arrays))
    header = {"kind": kind, "version": version, "metadata": dict(metadata), "count": len(members)}
    try:
        with _replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
            for name, array in members.items():
                with archive.open(_aligned(name, file.tell()), "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
                release_pages()
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full. Free some space" if full else f"{error.strerror}. Check the path"
        raise ModelError(f"Cannot save the model to {path}: {cause}, and try again.") from error


def load(path: str | Path, kind: str, newest_version: int, *, verify: bool = False) -> Archive:
    """Map a model's arrays. The checksums of a large file are compared only with `verify`."""
    with _opened(path, kind, newest_version) as (file, archive, found):
        content = _content(file)
        if (verify or len(content) <= ALWAYS_VERIFIED) and archive.testzip():
            raise ValueError("a checksum differs")
        members = {
            it.filename.removesuffix(".npy"): _mapped(content, file, it)
            for it in archive.infolist()
            if it.filename.endswith(".npy")
        }
        for member, array in members.items():
            folder, _, name = member.partition("/")
            if folder == "arrays":
                found.arrays[name] = array
            elif folder == "ends":
                found.arrays[name] = _texts(members[f"utf8/{name}"], array)
            elif folder == "offsets":
                found.arrays[name] = PackedTexts(members[f"utf8/{name}"], array)
        return found


def load_header(path: str | Path, kind: str, newest_version: int) -> Archive:
    """The same without the arrays."""
    with _opened(path, kind, newest_version) as (_, _, found):
        return found


def _members(arrays: Mapping[str, NDArray[Any]]) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, array in arrays.items():
        if array.dtype == object and len(array) > DECODED_AT_ONCE:
            packed = PackedTexts.of(array)
            yield f"utf8/{name}.npy", packed.utf8
            yield f"offsets/{name}.npy", packed.offsets
        elif array.dtype == object:
            text = "".join(array).encode(errors="surrogatepass")
            yield f"utf8/{name}.npy", np.frombuffer(text, np.uint8)
            yield f"ends/{name}.npy", np.cumsum([len(it) for it in array], dtype=np.int64)
        else:
            yield f"arrays/{name}.npy", array


def _texts(utf8: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    text = utf8.tobytes().decode(errors="surrogatepass")
    return np.array([text[a:b] for a, b in pairwise([0, *ends.tolist()])], dtype=object)


def _aligned(name: str, position: int) -> zipfile.ZipInfo:
    """A member whose bytes will start at a multiple of `_ALIGNMENT`, as NumPy's data then does."""
    member = zipfile.ZipInfo(name)
    member.CRC = 0
    padding = -(position + len(member.FileHeader(zip64=True)) + 4) % _ALIGNMENT
    member.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
    return member


def _content(file: IO[bytes]) -> mmap.mmap | bytearray:
    """Private pages count as writable, so numba need not compile each loop a second time."""
    if os.name == "nt":  # where a mapped file can be neither replaced nor deleted
        file.seek(0)
        return bytearray(file.read())
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def _mapped(content: mmap.mmap | bytearray, file: IO[bytes], member: zipfile.ZipInfo) -> Any:
    lengths = struct.unpack_from("<HH", content, member.header_offset + _LOCAL_HEADER - 4)
    file.seek(member.header_offset + _LOCAL_HEADER + sum(lengths))
    np.lib.format.read_magic(file)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    flat = np.frombuffer(content, dtype, math.prod(shape), file.tell())
    return np.require(flat.reshape(shape, order="F" if is_fortran else "C"), requirements="A")


@contextmanager
def _opened(
    path: str | Path, kind: str, newest_version: int
) -> Iterator[tuple[IO[bytes], zipfile.ZipFile, Archive]]:
    with explained(path), Path(path).open("rb") as file, zipfile.ZipFile(file) as archive:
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
        yield file, archive, Archive(header["version"], header["metadata"], {})


@contextmanager
def explained(path: str | Path) -> Iterator[None]:
    """Turn any failure to read a model into an error that names the cause."""
    try:
        yield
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
