"""The folder that holds the local database and the trained models."""

import os
from pathlib import Path

from graphrec.errors import InputError


def home(path: str | os.PathLike[str] | None = None, *, create: bool = True) -> Path:
    """`path`, or else `GRAPHREC_HOME`, or else `.graphrec`, as an absolute path.

    A new folder is for its owner alone and hidden from git, since it will hold where people go.
    """
    folder = Path(path or os.environ.get("GRAPHREC_HOME") or ".graphrec").expanduser().resolve()
    if create and not folder.is_dir():
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
        except OSError as error:
            raise InputError(
                f"Cannot create {folder}: {error.strerror}. Set GRAPHREC_HOME to a writable folder."
            ) from error
    return folder
