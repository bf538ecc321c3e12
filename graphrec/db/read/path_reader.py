"""The questions that analysts ask along meta paths."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import pandas as pd

from graphrec.data.ids import Id, id_text
from graphrec.db.client.literals import with_literals
from graphrec.db.client.marks import check_finished
from graphrec.db.read.all_peers import all_peers
from graphrec.db.read.counting import MAX_FOLLOWED, MAX_PAIRS, Counting
from graphrec.db.read.peer_filters import Conditions, Position
from graphrec.db.read.peers import PeersOf
from graphrec.db.read.pull import Pull
from graphrec.db.read.reader import GraphReader
from graphrec.db.read.summary import Summary, described, summarise
from graphrec.db.read.unmapped import KeylessIndexes, Unmapped
from graphrec.errors import GraphrecError, MappingError, PathError
from graphrec.paths.counts import PathCounts
from graphrec.paths.enumerate import list_paths
from graphrec.paths.parse import LABELS, names_in, parse_node_type
from graphrec.paths.shape import is_symmetric, spell
from graphrec.runtime.limits import checked_k


class PathReader(GraphReader):
    """A path may use any label and relationship type, and a node may be given by its name.

    Results leave out homes and people who opted out. An empty one says why in `attrs["why"]`.
    """

    def summary(self) -> Summary:
        """The graph's labels and relationship types, with their counts. It needs no mapping."""
        return summarise(self.runner)

    def __repr__(self) -> str:
        return f"<graphrec.Graph: {described(self.runner)}{', closed' * self.runner.closed}>"

    def _repr_html_(self) -> str | None:
        with suppress(GraphrecError):
            return None if self.runner.closed else self.summary()._repr_html_()
        return None

    def similar(
        self,
        id: Id,
        path: str = "U-P-U",
        k: int = 10,
        *,
        where: Conditions = (),
        within: float | None = None,
        near: Position | None = None,
        exclude: Iterable[Id] = (),
        limit: float = MAX_FOLLOWED,
    ) -> pd.DataFrame:
        """`id, rank, score`, and `name` if they have one: a node's PathSim peers, from Cypher.

        where: conditions on the peers. Ineligible places and the ids in `exclude` are left out.
        within: only places so many km from the one asked about, or from the position `near`.
        limit: a path that is estimated to follow more links is refused.
        """
        peers = PeersOf(self.counting(path), id_text(id), limit)
        return peers.narrowed(where, within, near, exclude).best(checked_k(k))

    def pathsim(
        self, path: str = "U-P-U", k: int = 10, *, where: Conditions = (), limit: float = MAX_PAIRS
    ) -> pd.DataFrame:
        """`id, rank, peer, score`, and `name, peer_name` if they have any: every node's peers."""
        return all_peers(self.counting(path), checked_k(k), where, limit)

    def path_counts(self, path: str, *, limit: float = MAX_PAIRS) -> PathCounts:
        """A path's exact matrix, with its ids. One of over `limit` estimated pairs is refused."""
        return self.counting(path).matrix(limit)

    def path_instances(self, source: Id, target: Id | None = None, *, path: str) -> pd.DataFrame:
        """`source, target, path, instances` for each atomic path, and the target's `name`.

        With no target, they are counted to every node that the path reaches.
        """
        target = None if target is None else id_text(target)
        return self.counting(path).atomic_instances(id_text(source), target)

    def path_cypher(self, path: str, source: Id | None = None, target: Id | None = None) -> str:
        """A query that counts a path's instances, and runs as it stands in Neo4j Browser."""
        counting = self.counting(path, pasted=True)
        start, end = (
            None if node is None else counting.find(kind, id_text(node))
            for kind, node in ((counting.first, source), (counting.last, target))
        )
        query = counting.instances_query(start, end)
        return with_literals(query.text, query.parameters)

    def similar_cypher(self, id: Id, path: str = "U-P-U", k: int = 10) -> str:
        """The query behind `similar`, to run as it stands."""
        peers = PeersOf(self.counting(path, pasted=True), id_text(id))
        query = peers.pasted(checked_k(k))
        return with_literals(query.text, query.parameters)

    def paths(
        self, length: int = 3, source: str | None = None, target: str | None = None
    ) -> pd.DataFrame:
        """`path, steps, symmetric, pairs, cost`: the graph's paths, with estimated sizes."""
        relations, labels = self.schema.path_relations(), self.schema.labels()
        source, target = (
            None if end is None else parse_node_type(end, relations, labels)
            for end in (source, target)
        )
        rows = [
            (
                spell(it.path),
                len(it.path.steps),
                is_symmetric(it.path),
                round(it.pairs),
                round(it.work),
            )
            for it in list_paths(self.snapshot(), length, source, target)
        ]
        return pd.DataFrame(rows, columns=["path", "steps", "symmetric", "pairs", "cost"])

    def counting(self, text: str, pasted: bool = False) -> Counting:
        """What every question along a path starts from."""
        check_finished(self.runner)
        unfit = None
        try:
            pull = self._pull()
        except MappingError as error:
            if self.schema.model_fields_set:
                raise
            unfit = error  # there is no mapping, and this is not graphrec's layout
        else:
            with suppress(PathError):
                return Counting(self, pull, self.parse_path(text), pasted)
        unmapped = Unmapped(self.runner, None if unfit else pull.schema)
        if unfit and (names_in(text) - set(unmapped.kinds)) & set(LABELS.values()):
            labels = ", ".join(list(unmapped.kinds)[:12])
            raise MappingError(f"{unfit} Or give a path of the graph's own labels: {labels}.")
        schema, path = unmapped.parse(text)
        pull = Pull(self.runner, schema, self._any_indexes, self.progress)
        return Counting(self, pull, path, pasted)

    @cached_property
    def _any_indexes(self) -> KeylessIndexes:
        return KeylessIndexes(self.runner)
