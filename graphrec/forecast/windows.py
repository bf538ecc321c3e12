"""The paper's features: counts, distinct counts, means and ratios in nested time windows."""

import numpy as np

from graphrec.forecast.index import AsOfView, Timeline
from graphrec.forecast.log import HOURS
from graphrec.kernels.arrays import Bools, Floats, Ints, kernel


def window_features(view: AsOfView, pairs: Ints) -> dict[str, Floats]:
    """Arrays of pairs by behaviors by windows. All but the ratios are log(1 + x)."""
    index = view.index
    count, days = tally(view, index.by_pair, pairs, distinct_days=True)
    features = {"pair count": np.log1p(count), "pair days": np.log1p(days)}
    for name, line, owner in (
        ("user", index.by_user, index.pair_user),
        ("item", index.by_item, index.pair_item),
    ):
        owners, of_pair = np.unique(owner[pairs], return_inverse=True)
        total, distinct = tally(view, line, owners)
        features[f"{name} count"] = np.log1p(total)[of_pair]
        features[f"{name} distinct"] = np.log1p(distinct)[of_pair]
        features[f"{name} mean"] = np.log1p(total / np.maximum(distinct, 1))[of_pair]
        features[f"share of {name}"] = count / np.maximum(total, 1)[of_pair]
    return features


def tally(
    view: AsOfView, line: Timeline, owners: Ints, distinct_days: bool = False
) -> tuple[Floats, Floats]:
    """Owners by behaviors by windows: the events, and the distinct pairs or days among them."""
    windows = np.array(view.settings.windows)
    shape = (len(owners), len(view.index.log.behaviors), len(windows))
    counts, distinct = np.zeros(shape, dtype=np.float32), np.zeros(shape, dtype=np.float32)
    columns = (line.starts, line.user, line.behavior, line.hour, line.count, line.repeated)
    _tally(*columns, owners, view.crawlers, view.cutoff, windows, distinct_days, counts, distinct)
    return counts, distinct


@kernel
def _tally(
    starts: Ints,
    user: Ints,
    behavior: Ints,
    hour: Ints,
    count: Ints,
    repeated: Ints,
    owners: Ints,
    ignored: Bools,
    cutoff: int,
    windows: Ints,
    distinct_days: bool,
    counts: Floats,
    distinct: Floats,
) -> None:
    for n, owner in enumerate(owners):
        for row in range(starts[owner], starts[owner + 1]):
            age = cutoff - hour[row]
            if age <= 0 or age > windows[-1] or ignored[user[row]]:
                continue
            shortest = 0
            for length in windows:
                shortest += age > length
            counts[n, behavior[row], shortest] += count[row]
            # Every window ends at the cutoff, so it holds a pair (or a day) just when it holds
            # the last of its events. Counting those needs no set.
            end = (hour[row] // HOURS + 1) * HOURS if distinct_days else cutoff
            distinct[n, behavior[row], shortest] += repeated[row] >= end
        for kind in range(counts.shape[1]):
            for window in range(1, len(windows)):
                counts[n, kind, window] += counts[n, kind, window - 1]
                distinct[n, kind, window] += distinct[n, kind, window - 1]
