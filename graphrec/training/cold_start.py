"""Cases for the scorer of unvisited places: hide all visits to some, and ask who comes later."""

from collections.abc import Sequence

import numpy as np

from graphrec.kernels.arrays import Bools
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.runtime.progress import Progress
from graphrec.signals.network import Network
from graphrec.signals.query import Query, first_visits
from graphrec.training import queries
from graphrec.training.folds import Fold, validating
from graphrec.training.study import FoldCases, study_fold
from graphrec.training.table import TrainingTable

_PARTS, _MOST_ROUNDS = 5, 3
_WINDOWS, _USER_WINDOWS = 4, 2


def gather_cold(
    table: TrainingTable,
    network: Network,
    folds: Sequence[Fold],
    allowed: Bools,
    limit: int,
    progress: Progress,
) -> None:
    """Each round hides another fifth of the places, until there are half of `limit` cases."""
    whole, validates = Query.everyone(network.snapshot), validating(network)
    visits, is_first = whole.visits, first_visits(whole)
    part = np.random.default_rng(network.seed).permutation(len(allowed)) % _PARTS
    # One window has too few visits to the hidden places, so several of the latest are joined.
    joined = folds[: _WINDOWS if folds[0].is_in_time else _USER_WINDOWS][-1]
    found = 0
    for turn in range(_MOST_ROUNDS):
        fold = joined if joined.is_ordered else folds[turn % len(folds)]
        hidden = (part == turn) & (network.visitors > 0)
        known = fold.earlier & ~hidden[visits.poi]
        if 2 * found >= limit or not visits.liked[known].any():
            break
        earlier, later = network.having(visits.take(known)), ~fold.earlier & is_first
        cases = queries.new_places(
            earlier, whole, fold._replace(held=later), hidden & allowed, limit - found
        )
        asked = FoldCases(table, cases, validates[cases.users], AllowedItems(hidden & allowed))
        study_fold(earlier, [asked], progress, f"Studying places without visits, round {turn + 1}")
        found += len(cases)
