"""Meta-path scores as channels. A path's last hop counts only the events inside the window."""

import numpy as np
from scipy import sparse

from graphrec.data.snapshot import NO_VALUE
from graphrec.forecast.eve import Eve
from graphrec.forecast.windows import tally
from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.kernels.hops import spread
from graphrec.kernels.rows import Rows, strongest

_PEERS = 20
_HUB_USERS = 200
"""An item links at most this many of its users, which keeps the time linear."""


def like_minded(eve: Eve) -> sparse.csr_array:
    """Each user's closest peers by PathSim on `U-P-U`."""
    # Ties go by a hash of the row, so users who first appear later must not shift the rows.
    seen = np.flatnonzero(np.diff(eve.pair_matrix.indptr))
    matrix = eve.pair_matrix[seen]
    own, back = Rows.of(matrix), strongest(Rows.of(matrix.T), _HUB_USERS)
    loops, rows = own.lengths.astype(np.float32), np.arange(len(seen), dtype=np.int32)
    anyone = np.ones(len(seen), dtype=bool)
    peers = spread(own, back, _PEERS, rows, 1, loops, anyone, np.zeros_like(loops))
    cells = (seen[peers.owners], seen[peers.columns])
    return sparse.csr_array((peers.values, cells), shape=eve.history.log.friends.shape)


def path_features(eve: Eve, peers: sparse.csr_array, pairs: Ints) -> dict[str, Floats]:
    """Arrays of pairs by behaviors (or all behaviors as one) by windows, as log(1 + score)."""
    history = eve.history
    shelves, of_pair = np.unique(history.pair_shelf[pairs], return_inverse=True)
    on_shelf = tally(eve, history.by_shelf, shelves)[0][of_pair]
    on_shelf[history.log.category[history.pair_item[pairs]] == NO_VALUE] = 0
    return {
        "U-P-C-P": np.log1p(on_shelf),
        "U-P-U-P": np.log1p(_events_of_others(eve, peers, pairs)),
        "U-U-P": np.log1p(_events_of_others(eve, history.log.friends, pairs)),
    }


def _events_of_others(eve: Eve, others: sparse.csr_array, pairs: Ints) -> Floats:
    history, windows = eve.history, np.array(eve.settings.windows)
    line = history.by_pair
    scores = np.zeros((len(pairs), 1, len(windows)), dtype=np.float32)
    _add_events_of_others(
        (others.indptr, others.indices, others.data),
        (history.user_pairs, history.pair_user, history.pair_item),
        (line.starts, line.hour, line.count),
        pairs,
        eve.crawlers,
        eve.cut,
        windows,
        scores,
    )
    return scores


@kernel
def _add_events_of_others(
    links: tuple[Ints, Ints, Floats],
    index: tuple[Ints, Ints, Ints],
    events: tuple[Ints, Ints, Ints],
    pairs: Ints,
    ignored: Bools,
    cut: int,
    windows: Ints,
    scores: Floats,
) -> None:
    link_starts, linked, weight = links
    user_pairs, pair_user, pair_item = index
    starts, hour, count = events
    row_of_item = np.full(pair_item.max() + 1, -1, dtype=np.int32)
    first = 0
    while first < len(pairs):  # one user's rows at a time
        user, end = pair_user[pairs[first]], first
        while end < len(pairs) and pair_user[pairs[end]] == user:
            row_of_item[pair_item[pairs[end]]] = end
            end += 1
        for link in range(link_starts[user], link_starts[user + 1]):
            other = linked[link]
            for pair in range(user_pairs[other], user_pairs[other + 1]):
                n = row_of_item[pair_item[pair]]
                if n < first or ignored[other]:
                    continue
                for row in range(starts[pair], starts[pair + 1]):
                    for window, length in enumerate(windows):
                        if 0 < cut - hour[row] <= length:
                            scores[n, 0, window] += weight[link] * count[row]
        first = end
