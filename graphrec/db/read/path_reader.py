"""The questions that analysts ask along meta paths."""

from collections.abc import Iterable

import pandas as pd

from graphrec.data.ids import Id, id_text
from graphrec.data.relations import POI
from graphrec.db.client.literals import with_literals
from graphrec.db.client.marks import check_finished
from graphrec.db.read.counting import MAX_FOLLOWED, MAX_PAIRS, Counting, PathCounts
from graphrec.db.read.reader import GraphReader
from graphrec.paths.enumerate import list_paths
from graphrec.paths.parse import parse_node_type
from graphrec.paths.shape import is_symmetric, spell
from graphrec.paths.terms import MetaPath
from graphrec.runtime.limits import checked_k


class PathReader(GraphReader):
    def similar(
        self,
        id: Id,
        path: str = "U-P-U",
        k: int = 10,
        *,
        exclude: Iterable[Id] = (),
        limit: float = MAX_FOLLOWED,
    ) -> pd.DataFrame:
        """`id, rank, score`: a node's PathSim peers along a symmetric path, counted in Cypher.

        Ineligible places and people who opted out are left out, as are the ids in `exclude`.
        A path that is estimated to follow more than `limit` links is refused.
        """
        counting = self._counting(path)
        hidden = [*self._hidden(counting.path), *map(id_text, exclude)]
        return counting.peers(id_text(id), checked_k(k), hidden, limit)

    def path_counts(self, path: str, *, limit: float = MAX_PAIRS) -> PathCounts:
        """A path's exact matrix, with its ids. One of over `limit` estimated pairs is refused."""
        return self._counting(path).matrix(limit)

    def path_instances(self, source: Id, target: Id | None = None, *, path: str) -> pd.DataFrame:
        """`source, target, path, instances` for each atomic path, counted in Cypher.

        With no target, they are counted to every node that the path reaches.
        """
        return self._counting(path).atomic_instances(id_text(source), _text(target))

    def path_cypher(self, path: str, source: Id | None = None, target: Id | None = None) -> str:
        """A query that counts a path's instances, and runs as it stands in Neo4j Browser."""
        query = self._counting(path, pasted=True).instances_query(_text(source), _text(target))
        return with_literals(query.text, query.parameters)

    def similar_cypher(self, id: Id, path: str = "U-P-U", k: int = 10) -> str:
        """The query behind `similar`, to run as it stands."""
        counting = self._counting(path, pasted=True)
        hidden = self._hidden(counting.path)
        query = counting.peers_query(id_text(id), checked_k(k), hidden, MAX_FOLLOWED)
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

    def _counting(self, text: str, pasted: bool = False) -> Counting:
        check_finished(self.runner)
        return Counting(self._pull(), self.parse_path(text), pasted)

    def _hidden(self, path: MetaPath) -> list[str]:
        """The places that are ineligible for a reason which only the whole graph shows."""
        rule = self.schema.eligible
        if path.steps[0].source == POI and (
            rule.categories or rule.not_categories or rule.min_visitors
        ):
            snapshot = self.snapshot()
            return list(snapshot.pois.values[~snapshot.places.eligible])
        return []


def _text(id: Id | None) -> str | None:
    return None if id is None else id_text(id)
