"""The peers of a very busy user or place along its visits, for less than an exact walk costs.

Checking each visit's time, rating and conditions is half the cost of a walk. A walk without the
checks can only overcount, so it caps each score, and only the likeliest peers are counted exactly.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from graphrec.data.relations import VISIT
from graphrec.db.client.cypher import template
from graphrec.db.mapping.parts import id_keys
from graphrec.db.read.compiler import Compiler, Filter
from graphrec.db.read.counting import Counting
from graphrec.db.read.halves import degree
from graphrec.runtime.parallel import side_by_side, thread_count

HUB_LINKS = 5000
_CANDIDATES_PER_PEER = 100
_MOST_PARTS = 4


def hub_scores(
    counting: Counting, source: str, k: int, shown: Filter, hidden: Sequence[str]
) -> dict[str, float] | None:
    """The `k` best scores by id, or None if this is no hub or the caps settle nothing."""
    path = counting.path
    if [(step.relation.name, step.constraints) for step in path.steps] != [(VISIT.name, ())] * 2:
        return None
    node = counting.nodes[counting.first]
    blanks = {"node": node.pattern("node"), "key": node.key("node")}
    links = template("paths/facts", facts=degree(counting, path.steps[0]), **blanks)
    if sum(n for (n,) in counting.pull.runner.read(links, keys=id_keys([source]))) < HUB_LINKS:
        return None
    most, parts = k * _CANDIDATES_PER_PEER, min(thread_count(), _MOST_PARTS)
    query = _unchecked(counting).likeliest(path, source, most, shown, hidden)

    def likeliest(part: int) -> pd.Series:
        parameters = query.parameters | {"part": part, "parts": parts}
        [(ids, instances)] = counting.rows(replace(query, parameters=parameters))
        return pd.Series(instances, ids, dtype=float)

    lists, mine = side_by_side(likeliest, range(parts)), _halves(counting, [source])
    # What a full list does not name has at most that list's last count.
    lasts = {part: own.min() if len(own) == most else 0 for part, own in enumerate(lists)}
    caps = (
        pd.DataFrame(dict(enumerate(lists))).fillna(lasts).sum(axis=1).sort_values(ascending=False)
    )
    weights, own = mine.set_index("end")["instances"], (mine["instances"] ** 2).sum()

    def is_settled(cap: float) -> bool:
        """By Cauchy and Schwarz, a peer that shares at most `cap` scores at most the ceiling."""
        shared = min(cap, own)
        ceiling = 2 * shared * own / (own**2 + shared**2) if shared else 0
        return not ceiling or (len(scores) == k and ceiling < 0.999999 * min(scores.values()))

    scores: dict[str, float] = {}
    for start in range(0, len(caps), 2 * k):
        if is_settled(caps.iloc[start]):
            break
        theirs = _halves(counting, caps.index[start : start + 2 * k].tolist())
        instances = theirs["instances"]
        terms = {"shared": instances * theirs["end"].map(weights), "own": instances**2}
        sums = pd.DataFrame(terms).groupby(theirs["start"]).sum().query("shared > 0")
        scores |= (2 * sums["shared"] / (own + sums["own"])).to_dict()
        scores = dict(sorted(scores.items(), key=lambda it: (-it[1], it[0]))[:k])
    return scores if is_settled(sum(lasts.values())) else None


def _unchecked(counting: Counting) -> Compiler:
    schema, unchecked = counting.pull.schema, {"time": None, "rating": None, "where": ()}
    visits = tuple(hop.model_copy(update=unchecked) for hop in schema.visits)
    return Compiler(schema.model_copy(update={"visits": visits}), counting.compiler(None).adjacency)


def _halves(counting: Counting, ids: Sequence[str]) -> pd.DataFrame:
    node = counting.nodes[counting.first]
    query = counting.compiler(None).half(counting.path, 1, [], f"{node.key('start')} IN $keys")
    query.parameters["keys"] = keys = id_keys(ids)
    [(starts, ends, instances)] = counting.rows(query)
    text = {key: str(key) for key in keys}
    columns = {"start": [text[key] for key in starts], "end": ends, "instances": instances}
    return pd.DataFrame(columns).astype({"instances": float})
