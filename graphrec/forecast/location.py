"""How close an item is to where its user was last seen, and to where they usually are."""

import numpy as np

from graphrec.data.snapshot import NO_VALUE
from graphrec.forecast.index import AsOfView
from graphrec.kernels.arrays import Floats, Ints, kernel


def location_features(view: AsOfView, pairs: Ints) -> dict[str, Floats]:
    """Where either position is unknown, all three features are 0."""
    index, log = view.index, view.index.log
    users, of_pair = np.unique(index.pair_user[pairs], return_inverse=True)
    events = index.events
    last, usual = _whereabouts(
        index.by_user.starts, events.hour, events.position, users, view.cutoff
    )
    there = log.item_position[index.pair_item[pairs]]
    known = (there != NO_VALUE) & (last[of_pair] != NO_VALUE)
    features: dict[str, Floats] = {"location known": known.astype(np.float32)}
    for name, position in (("near last position", last), ("near usual position", usual)):
        features[name] = np.zeros(len(pairs), dtype=np.float32)
        features[name][known] = log.positions.closeness(position[of_pair][known], there[known])
    return features


@kernel
def _whereabouts(
    starts: Ints, hour: Ints, position: Ints, users: Ints, cutoff: int
) -> tuple[Ints, Ints]:
    """Each user's latest and most frequent position. Ties go to the first position by name."""
    last, usual = np.full(len(users), NO_VALUE), np.full(len(users), NO_VALUE)
    for n, user in enumerate(users):
        rows = slice(starts[user], starts[user + 1])
        located = (hour[rows] < cutoff) & (position[rows] != NO_VALUE)
        hours, places = hour[rows][located], position[rows][located]
        if len(places):
            last[n] = places[hours == hours.max()].min()
            places.sort()
            repeats = np.searchsorted(places, places, "right") - np.searchsorted(places, places)
            usual[n] = places[repeats.argmax()]
    return last, usual
