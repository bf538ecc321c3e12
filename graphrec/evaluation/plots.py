"""Small charts as inline SVG. The page's style sheet gives them their colours."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from graphrec.kernels.arrays import Floats

_WIDTH, _ROW, _HEIGHT = 520, 22, 260
_LONGEST_LABEL = 28


class Bar(NamedTuple):
    label: str
    value: float
    style: str
    interval: tuple[float, float] | None = None


def bars(groups: Mapping[str, Sequence[Bar]], number: str = ".4f") -> str:
    """Horizontal bars on one scale, under a heading for each named group."""
    left, span = 190, _WIDTH - 190 - 60
    ends = [(bar.interval or (0, bar.value))[1] for group in groups.values() for bar in group]
    scale, parts, y = span / (max(ends) or 1), [], 0
    for heading, group in groups.items():
        if heading:
            y += _ROW + 4
            parts.append(_text(0, y - 7, heading, "heading"))
        for bar in group:
            middle, y, end = y + _ROW / 2, y + _ROW, left + bar.value * scale
            short = bar.label[:_LONGEST_LABEL] + "…" * (len(bar.label) > _LONGEST_LABEL)
            parts += [
                _text(left - 8, middle + 4, short, "end"),
                f'<rect class="{bar.style}" x="{left}" y="{middle - 8}" width="{end - left:.1f}" '
                f'height="16" rx="2"><title>{escape(bar.label)}</title></rect>',
            ]
            if bar.interval:
                low, end = (left + value * scale for value in bar.interval)
                whisker = f"M{low:.1f} {middle - 4}v8m0-4H{end:.1f}m0-4v8"
                parts.append(f'<path class="interval" d="{whisker}"/>')
            parts.append(_text(end + 6, middle + 4, format(bar.value, number), "faint"))
    return _svg(parts, y)


def line(
    points: Sequence[tuple[float, float]],
    across: str,
    up: str,
    style: str,
    ringed: int | None = None,
) -> str:
    """Points joined in order, on labelled axes. One of them may have a ring."""
    left, right, top, bottom = 70, _WIDTH - 20, 26, _HEIGHT - 42
    xs, ys = np.array(points)[:, 0], np.array(points)[:, 1]
    x_ticks, y_ticks = _ticks(xs, least_step=1), _ticks(ys)
    parts = [_text(right, _HEIGHT - 6, across, "faint end"), _text(0, 12, up, "faint")]
    for tick, y in zip(y_ticks, np.linspace(bottom, top, len(y_ticks)), strict=True):
        parts.append(f'<path class="grid" d="M{left} {y:.1f}H{right}"/>')
        parts.append(_text(left - 8, y + 4, f"{tick:.6g}", "faint end"))
    for tick, x in zip(x_ticks, np.linspace(left, right, len(x_ticks)), strict=True):
        parts.append(_text(x, bottom + 18, f"{tick:.6g}", "faint middle"))
    xs = np.asarray(np.interp(xs, x_ticks[[0, -1]], (left, right))).round(1)
    ys = np.asarray(np.interp(ys, y_ticks[[0, -1]], (bottom, top))).round(1)
    corners = " ".join(f"{x},{y}" for x, y in zip(xs, ys, strict=True))
    parts.append(f'<polyline class="{style}" points="{corners}"/>')
    for index, (x, y) in enumerate(zip(xs, ys, strict=True)):
        parts.append(f'<circle class="{style}" cx="{x}" cy="{y}" r="4"/>')
        if index == ringed:
            parts.append(f'<circle class="interval" cx="{x}" cy="{y}" r="8"/>')
    return _svg(parts, _HEIGHT)


def _ticks(values: Floats, least_step: float = 1e-5) -> Floats:
    """A few round numbers that enclose the values."""
    rough = max(float(np.ptp(values)) / 5, least_step)
    power = 10 ** np.floor(np.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = np.floor(values.min() / step)
    return np.asarray(np.arange(first, max(np.ceil(values.max() / step), first + 1) + 1) * step)


def _text(x: float, y: float, text: str, style: str) -> str:
    return f'<text class="{style}" x="{x:.1f}" y="{y:.1f}">{escape(text)}</text>'


def _svg(parts: list[str], height: int) -> str:
    return f'<svg viewBox="0 0 {_WIDTH} {height}">{"".join(parts)}</svg>'
