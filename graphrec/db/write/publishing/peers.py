"""Store PathSim peers as relationships, for GDS or plain Cypher to use."""

import pandas as pd

from graphrec.data.relations import POI
from graphrec.db.client.batches import BATCH_ROWS
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Runner
from graphrec.db.read.counting import Counting
from graphrec.db.read.peer_filters import Conditions
from graphrec.db.read.public_peers import public_peers
from graphrec.db.write.publishing.lists import ListKind, replace_lists
from graphrec.errors import InputError
from graphrec.paths.shape import spell

KIND = "peers"


def write_peers(
    counting: Counting,
    type: str,
    k: int,
    where: Conditions,
    limit: float,
) -> pd.DataFrame:
    """Make these the only lists of this relationship type from the path's first label."""
    pull, naming = counting.pull, counting.naming(counting.first)
    if not naming.node:
        raise InputError(f"The graph has no nodes of the type {counting.first} to link.")
    _check_free(counting, type)
    peers = public_peers(counting, k, where, limit)
    consents = "true" if counting.first == POI else f"NOT {pull.schema.user.opted_out('node')}"
    kind = ListKind(KIND, type, naming.node, naming.node, consents, consents)
    rows = peers[["id", "peer", "score"]].assign(path=spell(counting.path))
    with pull.progress.task("Writing the peers"):
        counts = replace_lists(pull.runner, kind, [rows], "pathsim")
    pull.progress.note(
        f"{counts.relationships:,} {type} relationships stand: {counts.replaced:,} lists written, "
        f"{counts.unchanged:,} unchanged, {counts.removed:,} removed."
    )
    return peers


def remove_peers_through_users(runner: Runner) -> list[str]:
    """Delete the stored peers that other people's links stand behind, and return their types."""
    removed = []
    for name in runner.read(template("read/names"))[0]["types"]:
        first = runner.read(template("publish/is_kind", type=quote(name)), kind=KIND)
        query = template("publish/remove_peers", type=quote(name))
        while first and first[0][0] and runner.write(query, kind=KIND, most=BATCH_ROWS)[0][0]:
            removed.append(name)
    return sorted(set(removed))


def _check_free(counting: Counting, type: object) -> None:
    if not isinstance(type, str) or not type.strip() or "\x00" in type:
        raise InputError(f"`write` is {type!r}. Give a relationship type, such as 'PEER'.")
    schema = counting.pull.schema
    summaries = schema.summaries
    hops = schema.stored_hops()
    taken = {name for hop in hops for name in hop.types()}
    taken |= {
        *schema.publish.model_dump().values(),
        summaries.in_area,
        summaries.active_in,
        summaries.busy_in,
    }
    pattern, other = f"()-[link:{quote(type)}]->()", "coalesce(link.graphrec, '') <> $kind"
    query = template("read/any", pattern=pattern, condition=other)
    if type in taken or counting.pull.runner.read(query, kind=KIND)[0][0]:
        raise InputError(
            f"The relationship type {type!r} already means something else in this graph. "
            "Write the peers under a type of their own, such as 'PEER'."
        )
