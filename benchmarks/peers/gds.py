"""Neo4j Graph Data Science: find each user's most similar users, and rank those users' places."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from graphrec.data.ids import UNKNOWN
from graphrec.db.client.runner import Runner
from graphrec.db.local.options import ServerOptions
from graphrec.db.local.server import LocalServer
from graphrec.runtime.parallel import thread_count

_BATCH = 200
_LOAD = """
UNWIND $users AS given
CREATE (user:User {row: given.row})
WITH user, given UNWIND range(0, size(given.pois) - 1) AS i
MATCH (poi:POI {row: given.pois[i]})
CREATE (user)-[:VISITED {weight: given.weights[i]}]->(poi)
"""
_PROJECT = """
CALL gds.graph.project('visits', ['User', 'POI'],
    {VISITED: {orientation: $orientation, properties: 'weight'}})
"""
_FAST_RP = """
CALL gds.fastRP.mutate('visits', {
    embeddingDimension: $dimension, iterationWeights: $iterations, mutateProperty: 'vector',
    normalizationStrength: $normalization, relationshipWeightProperty: 'weight', randomSeed: 0,
    concurrency: $threads})
"""
# At kNN's own sample rate, each round for 300 neighbours costs more than comparing all users.
_KNN = """
CALL gds.knn.write('visits', {
    nodeLabels: ['User'], nodeProperties: {vector: 'COSINE'}, topK: $neighbours,
    sampleRate: CASE WHEN $neighbours > 40 THEN 20.0 / $neighbours ELSE 0.5 END,
    writeRelationshipType: 'SIMILAR', writeProperty: 'score', concurrency: $threads})
"""
_NODE_SIMILARITY = """
CALL gds.nodeSimilarity.write('visits', {
    similarityMetric: $metric, relationshipWeightProperty: $weight, topK: $neighbours,
    writeRelationshipType: 'SIMILAR', writeProperty: 'score', concurrency: $threads})
"""
_LISTS = """
UNWIND $users AS row
MATCH (user:User {row: row})
WITH row, user, COLLECT { MATCH (user)-[:VISITED]->(poi) RETURN poi } AS seen
CALL (user, seen) {
    MATCH (user)-[similar:SIMILAR]->(peer)
    WITH similar, peer ORDER BY similar.score DESC, peer.row LIMIT $neighbours
    MATCH (peer)-[:VISITED]->(poi)
    WITH poi, sum(similar.score) AS score
    WHERE NOT poi IN seen
    WITH poi ORDER BY score DESC, poi.row LIMIT $k
    RETURN collect(poi.row) AS pois
}
RETURN row, pois
"""


@contextmanager
def gds_server():
    """A throwaway local Neo4j with the plugin."""
    options = ServerOptions(
        version="5.26",
        heap="2g",
        page_cache="512m",
        lock=Path(__file__).with_name("gds.lock"),
        plugins="org.neo4j.gds",
        settings={"dbms.security.procedures.unrestricted": "gds.*"},
    )
    with tempfile.TemporaryDirectory() as home:
        server = LocalServer(home, options)
        try:
            with Runner.open(server.start()) as runner:
                yield GDS(runner)
        finally:
            server.stop()


class GDS:
    """Each recipe is `fit(split, **settings) -> lists(users, k)`, valid until the next fit."""

    def __init__(self, runner):
        self.runner = runner
        self._split = self._recipe = None
        self._neighbours = 0

    def load(self, split):
        if split is self._split:
            return
        self._delete("()-[found]->()")
        self._delete("(found)")
        for label in ("User", "POI"):
            self.runner.write(f"CREATE INDEX IF NOT EXISTS FOR (node:{label}) ON (node.row)")
        self.runner.write("CALL db.awaitIndexes()")
        visits = split.counts.tolil()
        self.runner.write("UNWIND range(0, $n - 1) AS i CREATE (:POI {row: i})", n=visits.shape[1])
        users = [
            {"row": row, "pois": pois, "weights": (1 + np.log(counts)).tolist()}
            for row, (pois, counts) in enumerate(zip(visits.rows, visits.data, strict=True))
        ]
        for start in range(0, len(users), _BATCH):
            self.runner.write(_LOAD, users=users[start : start + _BATCH])
        self._split, self._recipe = split, None

    def fast_rp(self, split, neighbours, dimension, iterations, normalization):
        settings = {
            "dimension": dimension,
            "iterations": iterations,
            "normalization": normalization,
        }
        return self._fit(split, "UNDIRECTED", (_FAST_RP, _KNN), neighbours, settings)

    def node_similarity(self, split, neighbours, metric, weight):
        settings = {"metric": metric, "weight": weight}
        return self._fit(split, "NATURAL", (_NODE_SIMILARITY,), neighbours, settings)

    def _fit(self, split, orientation, queries, neighbours, settings):
        self.load(split)
        # A grid goes from many neighbours to few, so that one run serves them all.
        if self._recipe != settings or self._neighbours < neighbours:
            self._delete("()-[found:SIMILAR]->()")
            self.runner.write(_PROJECT, orientation=orientation)
            for query in queries:
                threads = min(thread_count(), 4)  # the most that the free edition takes
                self.runner.write(query, neighbours=neighbours, threads=threads, **settings)
            self.runner.write("CALL gds.graph.drop('visits') YIELD graphName")
            self._recipe, self._neighbours = settings, neighbours
        return lambda users, k: self._lists(users.tolist(), k, neighbours)

    def _lists(self, users, k, neighbours):
        found = {}
        for start in range(0, len(users), _BATCH):
            batch = users[start : start + _BATCH]
            rows = self.runner.read(_LISTS, users=batch, k=k, neighbours=neighbours)
            found |= {row["row"]: row["pois"] for row in rows}
        return np.array([(found[user] + [UNKNOWN] * k)[:k] for user in users])

    def _delete(self, pattern):
        query = f"MATCH {pattern} WITH found LIMIT 100000 DELETE found RETURN count(*)"
        while self.runner.write(query)[0][0]:
            pass
