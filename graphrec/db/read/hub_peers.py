"""The peers of a very busy user or place along its visits, for less than an exact walk costs.

Checking each visit's time, rating and conditions is half the cost of a walk. A walk without the
checks can only overcount, so it caps each score, and only the likeliest peers are counted exactly.
"""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from graphrec.data.relations import VISIT
from graphrec.db.client.cypher import template
from graphrec.db.mapping.parts import id_keys
from graphrec.db.read.compiler import Compiler, Filter
from graphrec.db.read.counting import Counting
from graphrec.db.read.halves import degree
from graphrec.runtime.parallel import side_by_side

HUB_LINKS = 5000
_CANDIDATES_PER_PEER = 100


def hub_scores(
    counting: Counting, source: str, k: int, shown: Filter, hidden: Sequence[str]
) -> dict[str, float] | None:
    """The `k` best scores by id, or None if this is no hub or the caps settle nothing."""
    path, schema = counting.path, counting.pull.schema
    if [(step.relation.name, step.constraints) for step in path.steps] != [(VISIT.name, ())] * 2:
        return None
    node = counting.nodes[counting.first]
    blanks = {"node": node.pattern("node"), "key": node.key("node")}
    query = template("paths/facts", facts=degree(counting, path.steps[0]), **blanks)
    if sum(n for (n,) in counting.pull.runner.read(query, keys=id_keys([source]))) < HUB_LINKS:
        return None
    unchecked = {"time": None, "rating": None, "where": ()}
    visits = tuple(hop.model_copy(update=unchecked) for hop in schema.visits)
    loose = Compiler(
        schema.model_copy(update={"visits": visits}), counting.compiler(None).adjacency
    )
    most = k * _CANDIDATES_PER_PEER
    jobs = (
        partial(counting.rows, loose.likeliest(path, source, most, shown, hidden)),
        partial(_halves, counting, [source]),
    )
    [(ids, caps)], mine = side_by_side(lambda job: job(), jobs)
    weights, own = mine.set_index("end")["instances"], (mine["instances"] ** 2).sum()
    scores: dict[str, float] = {}
    for start in range(0, len(ids), 2 * k):
        shared = min(caps[start], own)
        # By Cauchy and Schwarz, no later peer scores more than this.
        ceiling = 2 * shared * own / (own**2 + shared**2) if own else 0
        if len(scores) == k and ceiling < 0.999999 * min(scores.values()):
            return scores
        theirs = _halves(counting, ids[start : start + 2 * k])
        instances = theirs["instances"]
        terms = {"shared": instances * theirs["end"].map(weights), "own": instances**2}
        sums = pd.DataFrame(terms).groupby(theirs["start"]).sum().query("shared > 0")
        scores |= (2 * sums["shared"] / (own + sums["own"])).to_dict()
        scores = dict(sorted(scores.items(), key=lambda it: (-it[1], it[0]))[:k])
    return scores if len(ids) < most else None


def _halves(counting: Counting, ids: Sequence[str]) -> pd.DataFrame:
    node = counting.nodes[counting.first]
    query = counting.compiler(None).half(counting.path, 1, [], f"{node.key('start')} IN $keys")
    query.parameters["keys"] = keys = id_keys(ids)
    [(starts, ends, instances)] = counting.rows(query)
    text = {key: str(key) for key in keys}
    columns = {"start": [text[key] for key in starts], "end": ends, "instances": instances}
    return pd.DataFrame(columns).astype({"instances": float})
