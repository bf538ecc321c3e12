"""Meta-path scores as channels. A path's last hop counts only the events inside the window."""

import numpy as np
from scipy import sparse

from graphrec.data.privacy import CROWD
from graphrec.data.snapshot import NO_VALUE
from graphrec.forecast.index import AsOfView
from graphrec.forecast.windows import tally
from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.kernels.hops import spread
from graphrec.kernels.rows import Rows, strongest

_PEERS = 20
_HUB_USERS = 200
"""An item links at most this many of its users, which keeps the time linear."""


def like_minded(view: AsOfView) -> sparse.csr_array:
    """Each user's closest peers by PathSim on `U-P-U`."""
    # Ties go by a hash of the row, so users who first appear later must not shift the rows.
    seen = np.flatnonzero(np.diff(view.pair_matrix.indptr))
    matrix = view.pair_matrix[seen]
    own, back = Rows.of(matrix), strongest(Rows.of(matrix.T), _HUB_USERS)
    loops, rows = own.lengths.astype(np.float32), np.arange(len(seen), dtype=np.int32)
    anyone = np.ones(len(seen), dtype=bool)
    peers = spread(own, back, _PEERS, rows, 1, loops, anyone, 1, np.zeros_like(loops))
    cells = (seen[peers.owners], seen[peers.columns])
    return sparse.csr_array((peers.values, cells), shape=view.index.log.friends.shape)


def path_features(view: AsOfView, peers: sparse.csr_array, pairs: Ints) -> dict[str, Floats]:
    """Arrays of pairs by behaviors (or all behaviors as one) by windows, as log(1 + score)."""
    index = view.index
    shelves, of_pair = np.unique(index.pair_shelf[pairs], return_inverse=True)
    on_shelf = tally(view, index.by_shelf, shelves)[0][of_pair]
    on_shelf[index.log.category[index.pair_item[pairs]] == NO_VALUE] = 0
    of_peers, _ = _events_of_others(view, peers, pairs, view.crawlers)
    silent = view.crawlers | index.log.opted_out
    of_friends, friends = _events_of_others(view, index.log.friends, pairs, silent)
    return {
        "U-P-C-P": np.log1p(on_shelf),
        "U-P-U-P": np.log1p(of_peers),
        "U-U-P": np.log1p(of_friends * (friends >= CROWD)),
    }


def _events_of_others(
    view: AsOfView, others: sparse.csr_array, pairs: Ints, ignored: Bools
) -> tuple[Floats, Floats]:
    """The linked users' events on each pair's item, and how many of those users had any."""
    index, windows = view.index, np.array(view.settings.windows)
    line = index.by_pair
    scores, people = np.zeros((2, len(pairs), 1, len(windows)), dtype=np.float32)
    _add_events_of_others(
        (others.indptr, others.indices, others.data),
        (index.user_pairs, index.pair_user, index.pair_item),
        (line.starts, line.hour, line.count),
        pairs,
        ignored,
        view.cutoff,
        windows,
        scores,
        people,
    )
    return scores, people


@kernel
def _add_events_of_others(
    links: tuple[Ints, Ints, Floats],
    pair_tables: tuple[Ints, Ints, Ints],
    events: tuple[Ints, Ints, Ints],
    pairs: Ints,
    ignored: Bools,
    cutoff: int,
    windows: Ints,
    scores: Floats,
    people: Floats,
) -> None:
    link_starts, linked, weight = links
    user_pairs, pair_user, pair_item = pair_tables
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
                for window, length in enumerate(windows):
                    acted = False
                    for row in range(starts[pair], starts[pair + 1]):
                        if 0 < cutoff - hour[row] <= length:
                            scores[n, 0, window] += weight[link] * count[row]
                            acted = True
                    people[n, 0, window] += acted
        first = end
