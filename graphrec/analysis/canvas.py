"""What every picture shares. matplotlib is an extra, so it is imported when one is drawn."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from graphrec.errors import MissingExtraError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, QUIET, LINE = "#1c2430", "#626c7a", "#c9cfd8"
RECOMMENDED, VISITED, PERSON, OTHER, WEIGHT = "#cf4419", "#2563b0", "#6b4bb8", "#8b96a5", "#1f8a78"


def styled(**more: Any) -> dict[str, Any]:
    """The style of all text. Otherwise a name with two dollar signs would be read as a formula."""
    return {"parse_math": False, "color": INK, "fontsize": 9, **more}


def new_figure(title: str, width: float, height: float) -> "Figure":
    figure = _figure_class()(figsize=(width, height), layout="constrained", facecolor="white")
    figure.suptitle(title, x=0.01, ha="left", weight="bold", **styled(fontsize=12))
    return figure


def bars(
    axes: "Axes",
    title: str,
    labels: Sequence[str],
    values: Sequence[float],
    colour: Any,
    form: str,
    room: int,
) -> None:
    """Level bars with their values, from the top down, with `room` for so many."""
    drawn = axes.barh(range(len(values)), values, height=0.68, color=colour)
    axes.bar_label(drawn, [form.format(value) for value in values], padding=3, **styled())
    axes.set_yticks(range(len(labels)), [short(label, 34) for label in labels], **styled())
    axes.set_title(title, loc="left", weight="bold", **styled(fontsize=10))
    axes.set(xticks=[], ylim=(max(len(values), room) - 0.4, -0.6))
    axes.margins(x=0.22)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def short(text: str, most: int) -> str:
    by_words = shorten(text, most, placeholder="…")
    return by_words if len(by_words) > min(len(text), most) // 2 else f"{text[: most - 1]}…"


@cache
def _figure_class() -> type["Figure"]:
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise MissingExtraError("A picture", "analysis") from error

    class Picture(Figure):
        """A figure that shows in a notebook once, and that pyplot does not keep."""

        def _repr_png_(self) -> bytes:
            self.savefig(file := BytesIO(), format="png")
            return file.getvalue()

    return Picture
