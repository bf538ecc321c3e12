"""Segments of users: the communities among their PathSim peers."""

import numbers
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphrec.analysis.report_pictures import plot_segments
from graphrec.analysis.traits import descriptions, traits_of
from graphrec.data.privacy import CROWD, Privacy
from graphrec.data.relations import USER
from graphrec.db.read.counting import MAX_PAIRS
from graphrec.db.read.path_reader import PathReader
from graphrec.db.read.public_peers import public_peers
from graphrec.errors import InputError, MissingExtraError, NotFoundError, PathError
from graphrec.kernels.arrays import Ints
from graphrec.pipeline.audience import check_holdout, control_groups
from graphrec.runtime.display import Display, Displayed
from graphrec.runtime.limits import checked_k

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Segments(Displayed):
    path: str
    table: pd.DataFrame
    """`segment, users, description`, the largest first."""
    traits: pd.DataFrame
    """`segment, kind, trait, users, share, elsewhere, lift`: what sets each segment apart."""
    _members: pd.DataFrame = field(kw_only=True)
    _graph: PathReader = field(kw_only=True)

    def members(self) -> pd.DataFrame:
        """`user, segment, score`, without those who have opted out or been forgotten since.

        The score is the summed PathSim to the user's peers within the segment.
        """
        still = self._graph.reachable(self._members["user"].tolist())
        return self._members[still].reset_index(drop=True)

    def audience(self, segment: int, *, holdout: float = 0, seed: int = 0) -> pd.DataFrame:
        """`user, rank, score, reason, group`, as `Model.audience` gives: the typical first.

        holdout: the part of the list to mark as `control`, at random by `seed`.
        """
        if not len(found := self.table[self.table["segment"] == segment]):
            raise NotFoundError(f"There is no segment {segment!r}. `table` lists them.")
        check_holdout(holdout)
        members = self.members()
        own = members[members["segment"] == segment]
        return pd.DataFrame(
            {
                "user": own["user"].to_numpy(),
                "rank": np.arange(1, len(own) + 1),
                "score": own["score"].to_numpy(),
                "reason": found["description"].item(),
                "group": control_groups(own["user"].tolist(), f"{seed}\n{self.path}", holdout),
            }
        )

    def plot(self) -> "Figure":
        return plot_segments(self.table, self.traits)

    def _display(self) -> Display:
        title = f"{len(self.table)} segments of {len(self._members):,} users, along {self.path}"
        return Display(title, [], {"What sets each apart": self.table})


def find_segments(
    graph: PathReader,
    path: str = "U-P-U",
    k: int = 20,
    *,
    resolution: float = 1.0,
    smallest: int = 10,
    seed: int = 0,
) -> Segments:
    """Link each user to `k` peers, and find communities among them with the Leiden method.

    Segments are audiences, so they obey the privacy rules, as `pathsim(write=...)` does.

    resolution: a higher one gives more and smaller segments.
    smallest: users in a smaller community, and users with no peer, are in no segment.
    """
    if not isinstance(resolution, numbers.Real) or not 0 < resolution < np.inf:
        raise InputError(f"`resolution` is {resolution!r}. Give a number above 0, such as 1.")
    counting = graph.counting(path)
    if counting.first != USER:
        raise PathError("Segments are of users. Give a symmetric path from U, such as U-P-U.")
    world = counting.whole
    if (privacy := Privacy.of(world, graph.schema.privacy)).unrecognised:
        raise InputError(
            "Most places' categories are not recognised, so a segment could be a clinic's "
            "patients. Add a [privacy] table to graphrec.toml, even an empty one."
        )
    peers = public_peers(counting, checked_k(k), (), MAX_PAIRS)
    cells = world.users.rows(peers["id"]), world.users.rows(peers["peer"])
    links = csr_array((peers["score"].to_numpy(), cells), (len(world.users),) * 2)
    links = links.maximum(links.T).tocoo()
    segment = _numbered(_communities(links, resolution, seed), max(smallest, CROWD))
    inside = segment[links.row] == segment[links.col]
    score = np.bincount(links.row[inside], links.data[inside], len(segment))
    members = pd.DataFrame({"user": world.users.values, "segment": segment, "score": score})
    members = members[segment > 0].sort_values(["segment", "score"], ascending=[True, False])
    traits = traits_of(world, privacy, segment)
    table = members.groupby("segment").size().reset_index(name="users")
    table["description"] = descriptions(traits, table["segment"])
    return Segments(path, table, traits, _members=members, _graph=graph)


def _communities(links: csr_array, resolution: float, seed: int) -> Ints:
    try:
        from sknetwork.clustering import Leiden
    except ImportError as error:
        raise MissingExtraError("Finding segments", "analysis") from error
    from scipy.sparse import csr_matrix

    if not links.nnz:
        return np.arange(links.shape[0])
    leiden = Leiden(
        resolution,
        shuffle_nodes=True,
        return_probs=False,
        return_aggregate=False,
        random_state=seed,
    )
    return np.asarray(leiden.fit_predict(csr_matrix(links)))


def _numbered(communities: Ints, smallest: int) -> Ints:
    """From 1, by size. Those that are too small become 0."""
    sizes = np.bincount(communities)
    numbers = np.argsort(np.argsort(-sizes, kind="stable")) + 1
    return np.where(sizes >= smallest, numbers, 0)[communities]
