"""Which home wrote a set of lists, so that another cannot replace them unnoticed."""

import hashlib
import secrets
from contextlib import suppress
from pathlib import Path

from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Runner
from graphrec.db.write.publishing.lists import ListKind
from graphrec.errors import ModelError
from graphrec.runtime.home import home

_FILE = "publisher"


def publisher_of(folder: Path) -> str:
    """A random name that stays with the home. One that is read-only goes by its path."""
    file = home(folder) / _FILE
    with suppress(OSError):
        if not file.exists():
            # A link makes the file appear whole, and only one of two first publishes makes it.
            draft = file.with_suffix(f".{(name := secrets.token_hex(6))}")
            draft.write_text(name, encoding="ascii")
            with suppress(OSError):
                file.hardlink_to(draft)
            draft.unlink()
        return file.read_text(encoding="ascii").strip()
    return hashlib.sha256(bytes(folder)).hexdigest()[:12]


def check_own(runner: Runner, kind: ListKind, publisher: str) -> None:
    """Lists that name no publisher are anyone's."""
    pattern = f"()-[link:{quote(kind.type)}]->()"
    condition = "link.graphrec = $kind AND link.publisher <> $publisher"
    query = template("read/any", pattern=pattern, condition=condition)
    if runner.read(query, kind=kind.name, publisher=publisher)[0][0]:
        raise ModelError(
            f"The {kind.type} lists in this graph were published from another home. Pass --force "
            "to replace them. To keep both, name another type under [publish] in graphrec.toml, "
            "or publish a screen."
        )
