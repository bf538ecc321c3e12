"""Time `load`, and the same load again, beside the usual way. Each side gets its own server.

    python -m benchmarks.loading DATA_FOLDER/foursquare-saopaulo
    python -m benchmarks.loading --generated 1000000
    python -m benchmarks.loading --cold DATA_FOLDER/foursquare-nyc

Each server is warmed by smaller loads, unless `--cold` has it load as soon as it has started.

The usual way sends batches of 10,000 maps, and merges the user, the place and the check-in, with
the same constraints. Both sides read the same check-ins, with local times or none. graphrec also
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
MERGE (user)-[visit:CHECKED_IN %s]->(poi)
SET visit.count = row.count
"""
TIME = "{at: localdatetime(row.time)}"
STORED = "MATCH ()-[visit:CHECKED_IN]->() RETURN count(visit), sum(visit.count)"
EMPTY = [
    "MATCH ()-[link]->() CALL (link) { DELETE link } IN TRANSACTIONS",
    "MATCH (node) CALL (node) { DELETE node } IN TRANSACTIONS",
]


def usual(graph, file):
    for label in ("User", "POI"):
        graph.runner.write(CONSTRAINT.format(label))
    rows = pd.read_csv(file, dtype={"user": str, "poi": str, "time": str})
    if "count" not in rows:
        rows = rows.value_counts(sort=False).reset_index()
    query = USUAL % (TIME if "time" in rows else "")
    for start in range(0, len(rows), BATCH):
        graph.runner.write(query, rows=rows[start : start + BATCH].to_dict("records"))


def ours(graph, file):
    graph.load(file)


def measure(load, file, warm_up):
    """The seconds of a first and a second load, and what they stored. `warm_up` may be None."""
    with tempfile.TemporaryDirectory() as home:
        server = LocalServer(home)
        try:
            with graphrec.connect(server.start(), mapping=Schema(), home=home) as graph:
                for _ in range(2 if warm_up else 0):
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
    parser.add_argument("--cold", action="store_true", help="do not warm the servers")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, chosen_source(arguments) as data:
        file, warm_up = data.file("train"), Path(scratch, "warm-up.csv")
        pd.read_csv(file, dtype=str, nrows=WARM_UP).to_csv(warm_up, index=False)
        warm_up = None if arguments.cold else warm_up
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
