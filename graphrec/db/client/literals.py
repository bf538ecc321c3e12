"""Values as Cypher text, for a mapping's constants and for queries that people paste."""

import json
import re
from collections.abc import Mapping

from graphrec.db.client.cypher import quote

_VERBATIM = r"""`[^`]*`|"(?:[^"\\]|\\.)*"|'[^']*'|//.*"""  # names, texts and comments
_PARAMETER = re.compile(_VERBATIM + r"|\$(\w+)")
_LINE = re.compile(rf"(?:{_VERBATIM}|.)+")


def literal(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{quote(key)}: {literal(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    # Cypher reads `\u0022` as a quote before it parses, so no backslash may precede a `u`.
    return json.dumps(value, ensure_ascii=False).replace("\\\\", "\\u005C\\u005C")


def with_literals(query: str, parameters: Mapping[str, object]) -> str:
    """The query with these parameters written out. Given them all, it runs as it stands."""
    filled = _PARAMETER.sub(
        lambda found: literal(parameters[found[1]]) if found[1] in parameters else found[0],
        _indented(query),
    )
    # A terminal would obey a control code in a name. Cypher reads its escape as the code itself.
    return "".join(
        mark if mark.isprintable() or mark == "\n" or ord(mark) > 0xFFFF else f"\\u{ord(mark):04X}"
        for mark in filled
    )


def _indented(query: str) -> str:
    """Nested templates know nothing of their depth, so it is set from the braces."""
    lines, depth = [], 0
    for line in filter(None, map(str.strip, _LINE.findall(query))):
        depth -= line.startswith("}")
        lines.append("  " * (depth + line.startswith(("WHEN", "THEN", "ELSE"))) + line)
        depth += line.endswith("{")
    return "\n".join(lines)
