"""What sets each segment of users apart from the other users."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from graphrec.analysis.names import place_name
from graphrec.data.categories import short_name
from graphrec.data.privacy import CROWD, Privacy
from graphrec.data.relations import CATEGORY, IN_CATEGORY
from graphrec.data.snapshot import NO_VALUE, Snapshot
from graphrec.db.read.public_peers import public_places
from graphrec.kernels.arrays import Ints

COLUMNS = ["segment", "kind", "trait", "users", "share", "elsewhere", "lift"]
_MOST_OF_A_KIND = 5
_LEAST_LIFT = 1.25
_LEAST_PART = 0.05
"""Of a segment's users, who must have a trait for it to describe them."""


def traits_of(world: Snapshot, privacy: Privacy, segment: Ints) -> pd.DataFrame:
    """`share` is the part of a member's visits that has the trait, on average.

    `elsewhere` is the same for the users of the other segments, and `lift` is their ratio.
    """
    members = np.flatnonzero(segment)
    belongs = _matrix(segment[members], members, (segment.max(initial=0) + 1, len(segment)))
    sizes, rows = belongs.sum(axis=1), []
    for kind, name, counts in _habits(world, privacy):
        shares = belongs @ diags_array(1 / np.maximum(counts.sum(axis=1), 1)) @ counts
        users = belongs @ (counts != 0)
        all_shares, all_users = shares.sum(axis=0), users.sum(axis=0)
        for number in range(1, len(sizes)):
            own, people = (it[[number]].toarray()[0] for it in (shares, users))
            share = own / sizes[number]
            # Where few others have the trait, their part is not told, and the lift is a least one.
            is_rare = all_users - people < CROWD
            others = np.where(is_rare, CROWD * own / np.maximum(people, 1), all_shares - own)
            elsewhere = np.maximum(others / max(len(members) - sizes[number], 1), 1e-12)
            lift = share / elsewhere
            enough = people >= max(CROWD, _LEAST_PART * sizes[number])
            found = np.flatnonzero(enough & (lift >= _LEAST_LIFT))
            order = np.argsort(-share[found] * np.log(lift[found]), kind="stable")
            rows += [
                (number, kind, name(at), int(people[at]), share[at], elsewhere[at], lift[at])
                for at in found[order[:_MOST_OF_A_KIND]]
            ]
    return pd.DataFrame(rows, columns=COLUMNS).sort_values(
        "segment", kind="stable", ignore_index=True
    )


def descriptions(traits: pd.DataFrame, segments: Iterable[int]) -> list[str]:
    return [_described(traits[traits["segment"] == segment]) for segment in segments]


def _described(traits: pd.DataFrame) -> str:
    def named(kind: str, most: int) -> str:
        return " and ".join(traits["trait"][traits["kind"] == kind].drop_duplicates().head(most))

    parts = {
        "More visits to {}.": named("category", 2),
        "Often at {}.": named("place", 2),
        "More {} visits.": named("slot", 1),
    }
    said = " ".join(form.format(names) for form, names in parts.items() if names)
    return said or "Nothing sets their visits apart."


def _habits(
    world: Snapshot, privacy: Privacy
) -> Iterator[tuple[str, Callable[[int], str], csr_array]]:
    """For each kind of trait, the name of each column, and a users-by-traits matrix."""
    visits, users = world.visits, len(world.users)
    visits = visits.take(visits.liked & public_places(world, privacy)[visits.poi])
    # A place counts once, or one person's daily coffee would describe a whole segment.
    places = (_matrix(visits.user, visits.poi, (users, len(world.pois))) != 0).astype(np.float64)
    own = world.links[IN_CATEGORY.name]
    full_names = world.nodes[CATEGORY].values
    codes, names = pd.factorize(np.array([short_name(name) for name in full_names], object))
    kinds = _matrix(own.source, codes[own.target], (len(world.pois), len(names)))
    yield "category", names.__getitem__, places @ kinds
    yield "place", partial(place_name, world), places
    slot, slots = visits.attributes["slot"], world.values["slot"]
    timed = slot != NO_VALUE
    spoken = [name.replace("_", " ") for name in slots]
    yield "slot", spoken.__getitem__, _matrix(visits.user[timed], slot[timed], (users, len(slots)))


def _matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape)
