"""Every node's PathSim peers: Cypher counts the path's halves, and Python multiplies them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from graphrec.data.ids import Ids
from graphrec.db.read.counting import MULTIPLICATIONS_PER_PAIR, Counting
from graphrec.db.read.halves import count_halves
from graphrec.db.read.peer_filters import Conditions, eligibility, meeting
from graphrec.paths.cost import check_size
from graphrec.paths.pathsim import Halves, check_symmetric
from graphrec.paths.shape import spell


def all_peers(counting: Counting, k: int, where: Conditions, limit: float) -> pd.DataFrame:
    check_symmetric(counting.path)
    ids, halves = count_halves(counting, limit)
    names = counting.naming(counting.first).shown(ids.values.tolist())
    return ranked(counting, ids, halves, names, k, where, limit)


def ranked(
    counting: Counting,
    ids: Ids,
    halves: Halves,
    names: Mapping[str, str],
    k: int,
    where: Conditions,
    limit: float,
) -> pd.DataFrame:
    """The lists of the nodes in `names`, which are also the only peers."""
    path, naming = counting.path, counting.naming(counting.first)
    eligible, ineligible = eligibility(counting)
    wanted = eligible & meeting(counting, where)
    peers = set(names if wanted.text == "true" else naming.shown(list(names), wanted))
    allowed = np.zeros(len(ids), bool)
    allowed[ids.rows(peers.difference(ineligible))] = True
    work = halves.multiplications()
    check_size(path, work, limit * MULTIPLICATIONS_PER_PAIR, "multiplications")
    check_size(path, min(work, len(names) * min(k, len(names))), limit, "rows")
    with counting.pull.progress.task("Ranking the peers"):
        node, rank, peer, score = halves.peers(np.sort(ids.rows(names)), allowed, k)
    texts = pd.array(ids.values, dtype="str")
    frame = pd.DataFrame({"id": texts[node], "rank": rank, "peer": texts[peer], "score": score})
    if naming.name:
        texts = pd.array([names.get(id, "") for id in ids.values], dtype="str")
        frame = frame.assign(name=texts[node], peer_name=texts[peer])
    if len(frame):
        return frame
    if not halves.there.nnz:
        return counting.explained(frame, f"The graph has no instance of {spell(path)} to count.")
    why = f"{spell(path)} joins no two nodes that the conditions and the privacy rules allow."
    return counting.explained(frame, why)
