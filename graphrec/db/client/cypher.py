"""Cypher text: quoted names, and the templates in `graphrec/db/templates`."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

_COMMENT_OR_BLANK = re.compile(r"^\s*//.*$|\{\{(\w+)\}\}", re.MULTILINE)


def quote(name: str) -> str:
    """A label, relationship type or property name, safe to put in a query."""
    # Cypher reads the text \u0060 as a backtick, even inside backticks.
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def collect_each(columns: Iterable[str]) -> str:
    """A list for each expression, named `c0`, `c1` and so on."""
    return ", ".join(f"collect({text}) AS c{at}" for at, text in enumerate(columns))


def template(name: str, /, **fragments: str) -> str:
    """`templates/<name>.cypher`, with each `{{blank}}` replaced by a fragment of Cypher.

    Fragments go in as they are, so names in them come from `quote`, and values stay parameters.
    Comment lines are never filled, since a name may hold a line break.
    """
    return _COMMENT_OR_BLANK.sub(
        lambda match: fragments[match[1]] if match[1] else match[0], _source(name)
    )


@cache
def _source(name: str) -> str:
    return files("graphrec.db").joinpath("templates", f"{name}.cypher").read_text(encoding="utf-8")
