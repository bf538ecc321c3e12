"""The folder that holds the local database and the trained models."""

import os
from pathlib import Path

from graphrec.errors import InputError


def home(path: str | os.PathLike[str] | None = None, *, create: bool = True) -> Path:
    """`path`, or else `GRAPHREC_HOME`, or else `.graphrec`, as an absolute path.

    A new folder is for its owner alone, since it will hold where people go.
    """
    folder = Path(path or os.environ.get("GRAPHREC_HOME") or ".graphrec").expanduser().resolve()
    if create:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot create {folder}: {error.strerror}. Set GRAPHREC_HOME to a writable folder."
            ) from error
    return folder
