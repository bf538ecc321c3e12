"""Build each list rank by rank, so that what is listed already bears on what comes next."""

from typing import NamedTuple

import numpy as np

from graphrec.kernels.arrays import Floats, Ints, kernel
from graphrec.kernels.rows import Rows

WINDOW = 10
"""Variety and caps hold within any run of this many ranks."""
_STEP_DOWN = 1e-3


class Tags(NamedTuple):
    """POIs by what they may have in common. With a width of 0, there are no rows."""

    rows: Rows
    width: int


class Parts(NamedTuple):
    """Groups of POIs that take turns in a list."""

    of_poi: Ints
    turns: Ints
    """By part: when its first turn is due."""
    waits: Ints
    """By part: how much later each further turn is due."""


NO_TAGS = Tags(Rows(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32)), 0)
NO_PARTS = Parts(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.int32))


@kernel
def arranged(
    candidates: Rows, listed: Rows, k: int, variety: Tags, caps: Tags, parts: Parts, counts: Ints
) -> tuple[Ints, Floats]:
    """The cells that continue each row of `listed` up to `k` POIs, and scores that never rise.

    Each row of `candidates` comes best first.
    A value of `variety` is the cost of each recent POI with the same tag, and a value of `caps`
    is the most POIs with that tag in a window. `counts` is scratch, one for each tag of both.
    """
    cells, size = np.empty(len(candidates.columns), np.int64), 0
    scores = np.empty(len(cells), np.float32)
    repeats, capped = counts[: variety.width], counts[variety.width :]
    enter = int(np.int64(1))  # `_count` would compile once for a bare 1, and again for -1
    for row in range(len(candidates.starts) - 1):
        order = np.arange(candidates.starts[row], candidates.starts[row + 1])
        earlier = listed.columns[listed.starts[row] : listed.starts[row + 1]]
        last = listed.values[listed.starts[row + 1] - 1] if len(earlier) else np.float32(np.inf)
        shown = np.empty(min(k, len(earlier) + len(order)), np.int32)
        turns, length = parts.turns.copy(), 0
        while length < len(shown):
            if length < len(earlier):
                shown[length] = earlier[length]
            else:
                at, score = _next(candidates, order, variety, repeats, caps, capped, parts, turns)
                if at < 0:
                    break
                last = score if score <= last else np.float32(last - _STEP_DOWN)
                cells[size], scores[size] = order[at], last
                shown[length] = candidates.columns[order[at]]
                for later in range(at, 0, -1):
                    order[later] = order[later - 1]
                order, size = order[1:], size + 1
            if len(turns):
                part = parts.of_poi[shown[length]]
                turns[part] += parts.waits[part]
            _count(shown[length], enter, variety, repeats, caps, capped)
            length += 1
            if length >= WINDOW:
                _count(shown[length - WINDOW], -enter, variety, repeats, caps, capped)
        for poi in shown[max(length - WINDOW + 1, 0) : length]:
            _count(poi, -enter, variety, repeats, caps, capped)
    return cells[:size], scores[:size]


@kernel
def _next(
    candidates: Rows,
    order: Ints,
    variety: Tags,
    repeats: Ints,
    caps: Tags,
    capped: Ints,
    parts: Parts,
    turns: Ints,
) -> tuple[int, np.float32]:
    """The best of the parts whose turn is due soonest, or -1 if the caps leave none."""
    best, best_turn, best_score = -1, 0, np.float32(0)
    soonest = turns[0] if len(turns) else 0
    for due in turns:
        soonest = min(soonest, due)
    for at in range(len(order)):
        poi, score = candidates.columns[order[at]], candidates.values[order[at]]
        if best >= 0 and best_turn == soonest and score <= best_score:
            break  # costs only lower a score, and the rest start lower
        fits, turn = True, turns[parts.of_poi[poi]] if len(turns) else 0
        if caps.width:
            for cell in range(caps.rows.starts[poi], caps.rows.starts[poi + 1]):
                fits &= capped[caps.rows.columns[cell]] < caps.rows.values[cell]
        if variety.width:
            for cell in range(variety.rows.starts[poi], variety.rows.starts[poi + 1]):
                score -= np.float32(repeats[variety.rows.columns[cell]]) * variety.rows.values[cell]
        if fits and (best < 0 or turn < best_turn or (turn == best_turn and score > best_score)):
            best, best_turn, best_score = at, turn, score
    return best, best_score


@kernel
def _count(poi: int, step: int, variety: Tags, repeats: Ints, caps: Tags, capped: Ints) -> None:
    for tags, counts in ((variety, repeats), (caps, capped)):
        if tags.width:
            for cell in range(tags.rows.starts[poi], tags.rows.starts[poi + 1]):
                counts[tags.rows.columns[cell]] += step
