"""PathSim peers that may be written into the graph or used as an audience.

These are not analysts' exact scores. They are counted on the graph that the privacy rules leave.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from graphrec.data.derived import FROM_VISITS
from graphrec.data.privacy import CROWD, Privacy
from graphrec.data.relations import NEXT, POI, USER
from graphrec.data.snapshot import Snapshot
from graphrec.db.client.cypher import quote, template
from graphrec.db.read.all_peers import all_peers, ranked
from graphrec.db.read.counting import Counting
from graphrec.db.read.peer_filters import Conditions
from graphrec.errors import PathError
from graphrec.kernels.arrays import Bools
from graphrec.paths.pathsim import Halves, check_symmetric
from graphrec.paths.shape import spell
from graphrec.paths.sparse import hop_matrices


def public_peers(counting: Counting, k: int, where: Conditions, limit: float) -> pd.DataFrame:
    """The rows of `pathsim`, where no walk passes a place or a person that the rules protect."""
    path, schema = counting.path, counting.pull.schema
    check_symmetric(path)
    kinds = [counting.first, *(step.target for step in path.steps)]
    _check_people_can_be_counted(counting, kinds)
    if USER not in kinds and POI not in kinds:
        return all_peers(counting, k, where, limit)
    whole = counting.whole
    privacy = Privacy.of(whole, schema.privacy)
    follows_people = USER in kinds or any(it.relation.name in FROM_VISITS for it in path.steps)
    places = public_places(whole, privacy) if follows_people else ~privacy.sensitive
    own = whole if {it.relation for it in path.steps} <= set(whole.relations) else counting.snapshot
    passable = {
        kind: np.append(mask, False)[whole.nodes[kind].rows(own.nodes[kind].values)]
        for kind, mask in ((USER, ~whole.opted_out), (POI, places))
    }
    visits = own.visits.take(passable[USER][own.visits.user] & passable[POI][own.visits.poi])
    hops = [
        _only(passable.get(step.source), hop, passable.get(step.target))
        for step, hop in zip(
            path.steps, hop_matrices(replace(own, visits=visits), path), strict=True
        )
    ]
    halves, ids = Halves.of(path, hops, limit), own.nodes[counting.first]
    if USER in kinds[1:-1] and len(own.users):
        halves = replace(halves, lift=halves.there.shape[1] // len(own.users), fewest=CROWD)
    listed = ids.values[passable.get(counting.first, slice(None))].tolist()
    names = counting.naming(counting.first).shown(listed)
    return ranked(counting, ids, halves, names, k, where, limit)


def public_places(snapshot: Snapshot, privacy: Privacy) -> Bools:
    """The places that are not sensitive, and have a crowd of visitors who have not opted out."""
    visits, shape = snapshot.visits, (len(snapshot.users), len(snapshot.pois))
    kept = visits.liked & ~snapshot.opted_out[visits.user]
    pairs = csr_array((np.ones(kept.sum(), bool), (visits.user[kept], visits.poi[kept])), shape)
    return (np.bincount(pairs.indices, minlength=shape[1]) >= CROWD) & ~privacy.sensitive


def _only(sources: Bools | None, hop: csr_array, targets: Bools | None) -> csr_array:
    """The links between these nodes. A node may have several rows or columns."""
    before, after = (
        diags_array(np.ones(size) if mask is None else 1.0 * mask.repeat(size // (len(mask) or 1)))
        for mask, size in zip((sources, targets), hop.shape, strict=True)
    )
    return csr_array(before @ hop @ after)


def _check_people_can_be_counted(counting: Counting, kinds: list[str]) -> None:
    """The people behind a link are counted in the path's middle, and only as users."""
    path, schema = counting.path, counting.pull.schema
    sides = [kind for at, kind in enumerate(kinds[1:-1], 1) if 2 * at != len(path.steps)]
    is_unseen = USER in sides or any(step.relation.name == NEXT.name for step in path.steps)
    personal = [schema.user.label, schema.poi.label]
    personal += [hop.through.label for hop in schema.visits if hop.through]
    is_personal = " OR ".join(f"node:{quote(label)}" for label in personal)
    for kind in set(kinds) & schema.nodes.keys():
        pattern = schema.nodes[kind].pattern("node")
        query = template("read/any", pattern=pattern, condition=is_personal)
        is_unseen |= counting.pull.runner.read(query)[0][0]
    if is_unseen:
        raise PathError(
            f"Along {spell(path)}, one person's visits could show through, so its peers are only "
            "for analysts. Write users and places as U and P, keep users at the ends or in the "
            "middle, and leave out `next`."
        )
