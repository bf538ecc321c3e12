"""A mapping file in the making, with what was guessed and what is still open."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

HEADER = "# How graphrec reads this graph. `graphrec init` guessed it: check each comment."


@dataclass
class Proposal:
    lines: list[str] = field(default_factory=lambda: [HEADER])
    guessed: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The mapping as TOML."""
        return "\n".join(self.lines) + "\n"

    def guess(self, remark: str) -> None:
        self.guessed.append(remark)
        self._comment(remark)

    def doubt(self, remark: str) -> None:
        self.undecided.append(remark)
        self._comment(f"Undecided: {remark}")

    def gap(self) -> None:
        self.lines.append("")

    def table(self, header: str, entries: Mapping[str, object], active: bool = True) -> None:
        """Entries that are None are left out. What is not `active` is offered as a comment."""
        lines = [header] if header else []
        lines += [f"{key(name)} = {_value(it)}" for name, it in entries.items() if it is not None]
        self.lines += lines if active else [f"# {line}" for line in lines]

    def _comment(self, remark: str) -> None:
        self.lines.append("# " + "".join(mark if mark.isprintable() else " " for mark in remark))


def key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{key(name)} = {_value(item)}" for name, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
