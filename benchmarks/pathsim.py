"""Time every user's ten peers, from the database to a frame, beside GDS Node Similarity.

    python -m benchmarks.pathsim DATA_FOLDER

Both read the same graph in one server, with the same weights and as many threads. GDS has no
PathSim, so it computes the weighted cosine, which takes the same inner products. Its time includes
the projection, and its rows come back as collected lists, the quickest way that the driver has.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.datasets import add_source, chosen_source
from benchmarks.peers.gds import gds_server
from graphrec.db.mapping.schema import Schema
from graphrec.graph import Graph
from graphrec.runtime.parallel import thread_count

K = 10
_PROJECT = """
CALL gds.graph.project('peers', ['User', 'POI'],
    {CHECKED_IN: {properties: {count: {aggregation: 'SUM', defaultValue: 1}}}},
    {readConcurrency: $threads})
"""
_STREAM = """
CALL gds.nodeSimilarity.stream('peers', {
    similarityMetric: $metric, relationshipWeightProperty: $weight, topK: $k,
    concurrency: $threads})
YIELD node1, node2, similarity
RETURN collect(gds.util.asNode(node1).id) AS id, collect(gds.util.asNode(node2).id) AS peer,
       collect(similarity) AS score
"""


def node_similarity(runner, metric, weight):
    threads = min(thread_count(), 4)  # the most that the free edition takes
    runner.write(_PROJECT, threads=threads)
    try:
        [lists] = runner.write(_STREAM, metric=metric, weight=weight, k=K, threads=threads)
    finally:
        runner.write("CALL gds.graph.drop('peers') YIELD graphName")
    return pd.DataFrame(dict(lists))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_source(parser)
    parser.add_argument("--rounds", type=int, default=3, help="after one that warms both up")
    arguments = parser.parse_args()
    with (
        chosen_source(arguments) as data,
        gds_server() as gds,
        tempfile.TemporaryDirectory() as home,
    ):
        graph = Graph(gds.runner, Schema(), Path(home))
        graph.load(data.file("train"))
        ways = {
            "graphrec pathsim": lambda: graph.pathsim("U-P-U", K),
            "GDS, weighted cosine": lambda: node_similarity(gds.runner, "COSINE", "count"),
            "GDS, unweighted Jaccard": lambda: node_similarity(gds.runner, "JACCARD", None),
        }
        seconds, rows = {name: [] for name in ways}, {}
        for _ in range(1 + arguments.rounds):
            for name, way in ways.items():
                start = time.perf_counter()
                rows[name] = len(way())
                seconds[name].append(time.perf_counter() - start)
    ours = median(seconds["graphrec pathsim"][1:])
    for name, (first, *later) in seconds.items():
        print(
            f"{name:24} {rows[name]:>9,} rows   first {first:6.2f} s   then {median(later):6.2f} s"
            f"   {median(later) / ours:5.1f} times graphrec's"
        )


if __name__ == "__main__":
    main()
