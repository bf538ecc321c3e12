"""Time `load`, and the same load again, beside the usual way. Each side gets a warm server.

    python -m benchmarks.loading DATA_FOLDER/foursquare-saopaulo
    python -m benchmarks.loading --generated 1000000

The usual way sends batches of 10,000 maps, and merges the user, the place and the check-in, with
the same constraints. Both sides read the same file of check-ins with local times. graphrec also
checks every row, and stores slots and the counts per slot.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import pandas as pd

import graphrec
from benchmarks.datasets import add_source, chosen_source
from graphrec.db.local.server import LocalServer
from graphrec.db.mapping.schema import Schema

BATCH = 10_000
WARM_UP = 50_000
CONSTRAINT = "CREATE CONSTRAINT IF NOT EXISTS FOR (node:{}) REQUIRE node.id IS UNIQUE"
USUAL = """
UNWIND $rows AS row
MERGE (user:User {id: row.user})
MERGE (poi:POI {id: row.poi})
MERGE (user)-[visit:CHECKED_IN {at: localdatetime(row.time)}]->(poi)
SET visit.count = row.count
"""
STORED = "MATCH ()-[visit:CHECKED_IN]->() RETURN count(visit), sum(visit.count)"
EMPTY = [
    "MATCH ()-[link]->() CALL (link) { DELETE link } IN TRANSACTIONS",
    "MATCH (node) CALL (node) { DELETE node } IN TRANSACTIONS",
]


def usual(graph, file):
    for label in ("User", "POI"):
        graph.runner.write(CONSTRAINT.format(label))
    rows = pd.read_csv(file, dtype=str).value_counts(sort=False).reset_index()
    for start in range(0, len(rows), BATCH):
        graph.runner.write(USUAL, rows=rows[start : start + BATCH].to_dict("records"))


def ours(graph, file):
    graph.load(file)


def measure(load, file, warm_up):
    """The seconds of a first and a second load, and what they stored."""
    with tempfile.TemporaryDirectory() as home:
        server = LocalServer(home)
        try:
            with graphrec.connect(server.start(), mapping=Schema(), home=home) as graph:
                for _ in range(2):
                    load(graph, warm_up)
                    load(graph, warm_up)
                    for query in EMPTY:
                        graph.runner.write(query)
                seconds = []
                for _ in range(2):
                    start = time.perf_counter()
                    load(graph, file)
                    seconds.append(time.perf_counter() - start)
                return seconds, graph.runner.read(STORED)[0].values()
        finally:
            server.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_source(parser)
    parser.add_argument("--alone", action="store_true", help="leave out the usual way")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, chosen_source(arguments) as data:
        file, warm_up = data.file("train"), Path(scratch, "warm-up.csv")
        pd.read_csv(file, dtype=str, nrows=WARM_UP).to_csv(warm_up, index=False)
        seconds, stored = measure(ours, file, warm_up)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{stored[1]:,} check-ins; Python's peak memory is {peak:.2f} GiB")
        lines = [
            f"{work:11} graphrec {taken:6.2f} s"
            for work, taken in zip(("first load", "load again"), seconds, strict=True)
        ]
        if not arguments.alone:
            usual_seconds, usual_stored = measure(usual, file, warm_up)
            assert usual_stored == stored
            for row, taken in enumerate(usual_seconds):
                lines[row] += f"   usual {taken:6.2f} s   {taken / seconds[row]:5.1f} times"
        print("\n".join(lines))


if __name__ == "__main__":
    main()
