"""A home's copy of the record of erasures, which holds even while Neo4j is away."""

import json
import os
from pathlib import Path

from filelock import FileLock

from graphrec.data.erasures import Erasure, Erasures
from graphrec.errors import GraphrecError
from graphrec.runtime.home import home as find_home

NAME = "erasures.json"


def read(home: Path) -> Erasures:
    try:
        return Erasures(Erasure(**fields) for fields in json.loads((home / NAME).read_bytes()))
    except FileNotFoundError:
        return Erasures()
    except (ValueError, TypeError) as error:
        raise GraphrecError(
            f"{home / NAME}, the record of who was forgotten, is damaged. Restore it, or delete "
            "it, and the next command that reads the graph copies the graph's record."
        ) from error


def add(home: Path, erasures: Erasures) -> None:
    with FileLock(find_home(home) / f"{NAME}.lock"):
        draft = home / f"{NAME}.draft"
        draft.touch(0o600)
        with draft.open("w", encoding="utf-8") as file:
            json.dump([vars(erasure) for erasure in read(home) | erasures], file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(home / NAME)


def stamp(home: Path) -> int:
    """Changes whenever the record does, since a record only grows."""
    try:
        return (home / NAME).stat().st_size
    except FileNotFoundError:
        return 0
