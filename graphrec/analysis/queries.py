"""The queries that people read and paste."""

from pathlib import Path

from graphrec.errors import NotFoundError

_PACKAGE = Path(__file__).parents[1]


def cypher(name: str) -> str:
    """The text of `cypher/<name>.cypher`, for `graph.query`."""
    installed = _PACKAGE / "cypher"  # a wheel has the folder inside the package
    folder = installed if installed.is_dir() else _PACKAGE.parent / "cypher"
    files = {file.stem: file for file in sorted(folder.glob("*.cypher"))}
    if (file := files.get(name.removesuffix(".cypher"))) is None:
        raise NotFoundError(f"There is no query {name!r}. Choose from: {', '.join(files)}.")
    return file.read_text(encoding="utf-8")
