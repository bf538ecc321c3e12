"""A data set gives the same lists from a platform's own graph as from one that graphrec loaded.

    python -m benchmarks.mapped_graph DATA_FOLDER/foursquare-nyc

The platform's graph is written by plain Cypher, with review nodes, integer user ids, times as text
and no index. `init` maps it, and a dump shows that reading leaves it unchanged.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import graphrec
from benchmarks.datasets import Dataset
from graphrec.db.local.options import ServerOptions
from graphrec.db.local.server import LocalServer
from graphrec.db.mapping.schema import Schema
from tests.conftest import empty
from tests.paths.worlds import assert_same, everything

PEERS = ("U-P-U", "U-[slot=t]-P-[slot=t]-U")
WRITES = {
    "users": "CREATE (:Customer {customerNo: toInteger(row)})",
    "pois": """CREATE (:Business {businessId: row.poi, latitude: row.lat,
        longitude: row.lon, categories: split(row.category, '|')})""",
    "friends": """MATCH (a:Customer {customerNo: toInteger(row.user)})
        MATCH (b:Customer {customerNo: toInteger(row.friend)})
        CREATE (a)-[:KNOWS]->(b), (b)-[:KNOWS]->(a)""",
    "train": """MATCH (c:Customer {customerNo: toInteger(row.user)})
        MATCH (b:Business {businessId: row.poi})
        CREATE (c)-[:WROTE]->(:Review {postedAt: row.time})-[:REVIEWS]->(b)""",
}


def write_as_reviews(runner, data):
    frames = {name: data.frame(name) for name in ("pois", "friends", "train")}
    users = {*frames["train"]["user"], *frames["friends"]["user"], *frames["friends"]["friend"]}
    rows = {"users": sorted(users)} | {
        name: frame.astype(object).where(frame.notna(), None).to_dict("records")
        for name, frame in frames.items()
    }
    runner.write("CREATE INDEX customers FOR (n:Customer) ON (n.customerNo)")
    runner.write("CREATE INDEX businesses FOR (n:Business) ON (n.businessId)")
    runner.write("CALL db.awaitIndexes()")
    for name, write in WRITES.items():
        for start in range(0, len(rows[name]), 10_000):
            runner.write(f"UNWIND $rows AS row {write}", rows=rows[name][start : start + 10_000])
    runner.write("DROP INDEX customers")
    runner.write("DROP INDEX businesses")


def answers(graph):
    snapshot = graph.snapshot()
    users = snapshot.users.values.tolist()
    peers = pd.concat(graph.similar(user, path) for user in users[::400] for path in PEERS)
    return snapshot, peers, graphrec.train(graph).recommend(users)


def compare(login, home, data):
    with graphrec.connect(login, mapping=Schema(), home=home / "loaded") as graph:
        graph.load(data.file("train"), data.file("pois"), data.file("friends"))
        loaded = answers(graph)
        empty(graph.runner, keep=())
        write_as_reviews(graph.runner, data)
        before = everything(graph.runner)
        mapping = graph.propose_mapping().text
    print(mapping)
    with graphrec.connect(login, mapping=Schema.parse(mapping), home=home / "mapped") as graph:
        mapped = answers(graph)
        assert everything(graph.runner) == before
    print(f"The dump of {before[0].total():,} nodes and relationships is unchanged.")
    assert_same(mapped[0], loaded[0])
    print(f"The snapshots of {len(loaded[0].visits):,} visits are identical.")
    for name, ours, theirs in zip(
        ("peers", "recommendations"), loaded[1:], mapped[1:], strict=True
    ):
        pd.testing.assert_frame_equal(theirs, ours, check_exact=True)
        print(f"All {len(ours):,} {name} are identical.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    data = Dataset(parser.parse_args().folder)
    with tempfile.TemporaryDirectory() as home:
        options = ServerOptions(heap="1g", settings={"db.memory.transaction.max": "256m"})
        server = LocalServer(Path(home), options)
        try:
            compare(server.start(), Path(home), data)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
