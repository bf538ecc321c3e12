"""How graphrec's objects show themselves at a prompt and in a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from numbers import Integral, Real
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 40


@dataclass(frozen=True)
class Display:
    title: str
    sentences: Sequence[str] = ()
    tables: Mapping[str, "pd.DataFrame"] = field(default_factory=dict)
    """By caption. An empty one is left out."""

    def text(self) -> str:
        parts = ["\n".join([self.title, *self.sentences])]
        for caption, table in self._tables():
            parts.append(f"{caption}\n{table.to_string(index=False, max_rows=_MOST_ROWS)}")
        return "\n\n".join(parts)

    def html(self) -> str:
        """Styled by the notebook, so that it suits a light theme and a dark one."""
        parts = [f"<h4>{escape(self.title)}</h4>"]
        parts += [f"<p>{escape(sentence)}</p>" for sentence in self.sentences]
        for caption, table in self._tables():
            rows = table.to_html(index=False, border=0, max_rows=_MOST_ROWS)
            parts.append(
                '<div style="display: inline-block; vertical-align: top; margin: 0 2em 1em 0">'
                f"<strong>{escape(caption)}</strong>{rows}</div>"
            )
        # The classes keep MathJax from reading a name such as `$5 Pizza $` as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _tables(self) -> list[tuple[str, "pd.DataFrame"]]:
        return [(caption, table.map(_cell)) for caption, table in self.tables.items() if len(table)]


class Displayed:
    """A dataclass that inherits this passes `repr=False`."""

    def _display(self) -> Display:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        return f"{value:,.0f}" if abs(float(value)) >= 1000 else f"{value:.3g}"
    return str(value)
