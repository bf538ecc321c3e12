"""Time the service beside an earlier release's, under wrk, on one Neo4j and on loopback.

    python -m benchmarks.service DATA_FOLDER/foursquare-nyc FOLDER_OF_RELEASE_0.2.0

Each release trains its own model, and the two serve in turn, each row after a warm-up of the same
requests. Check-ins go straight to Neo4j, so neither service is told of them. No position and no
audience's venue is asked for twice. The collaborative-filtering query is asked by one driver.
"""

import argparse
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil

import graphrec
from benchmarks.service_client import environment, loaded, service_process
from benchmarks.service_wrk import wrk

CLIENTS, CHECK_INS_PER_SECOND = 16, 20
ADDRESSES = 100_000
FIRST_TIME = datetime(2020, 1, 1)
COLLABORATIVE_FILTERING = """
MATCH (me:User {id: $user})-[:CHECKED_IN]->(place:POI)
WITH me, collect(DISTINCT place) AS mine
CALL (me, mine) {
  UNWIND mine AS place
  MATCH (place)<-[:CHECKED_IN]-(peer) WHERE peer <> me
  WITH DISTINCT peer
  MATCH (peer)-[:CHECKED_IN]->(other)
  WITH DISTINCT peer, other
  RETURN other, count(*) AS peers
}
WITH other, peers WHERE NOT other IN mine
RETURN other.id AS poi, peers ORDER BY peers DESC, poi LIMIT 10
"""
CHECK_IN = """
MATCH (user:User {id: $user}), (poi:POI {id: $poi})
CREATE (user)-[:CHECKED_IN {at: $at, count: 1, benchmark: true}]->(poi)
"""
UNDO = "MATCH ()-[visit:CHECKED_IN WHERE visit.benchmark]->() DELETE visit"


class Traffic:
    """The requests of each row, which are the same for both releases."""

    def __init__(self, model):
        snapshot, self.rng = model.snapshot, np.random.default_rng(0)
        self.users = model.users.values[np.unique(snapshot.visits.user)]
        self.pois = snapshot.pois.values
        visitors = np.bincount(snapshot.visits.poi, minlength=len(self.pois))
        venues = self.pois[(visitors > 0) & ~model.trained.privacy.sensitive]
        self.audiences = [_address("audience", poi=it) for it in self.rng.permutation(venues)]
        self.plain = [_address("recommend", user=it) for it in self._some_users()]
        places = snapshot.places
        where = np.column_stack([places.lat, places.lon])[snapshot.visits.poi]
        where = self.rng.choice(where[~np.isnan(where[:, 0])], ADDRESSES)
        where += self.rng.normal(0, 0.002, where.shape)
        self.here_and_now = [
            _address("recommend", user=user, at="now", near=f"{lat:.6f},{lon:.6f}")
            for user, (lat, lon) in zip(self._some_users(), where, strict=True)
        ]

    def _some_users(self):
        return self.rng.choice(self.users, ADDRESSES)


def _address(route, **parameters):
    return f"/{route}?{urlencode(parameters)}"


@contextmanager
def check_ins(graph, traffic):
    """Random users check in at a steady rate. Afterwards, the graph is as it was."""
    over, rng, start = threading.Event(), random.Random(0), time.monotonic()

    def write():
        done = 0
        while not over.wait(max(start + done / CHECK_INS_PER_SECOND - time.monotonic(), 0)):
            user, poi = rng.choice(traffic.users), rng.choice(traffic.pois)
            graph.runner.write(CHECK_IN, user=user, poi=poi, at=FIRST_TIME + timedelta(0, done))
            done += 1
        return done / (time.monotonic() - start)

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            yield
        finally:
            over.set()
    graph.runner.write(UNDO)
    if writer.result() < 0.9 * CHECK_INS_PER_SECOND:
        print(f"Only {writer.result():.1f} check-ins a second were written.")


def measure(graph, server, traffic, home, source, seconds, *options):
    """One release's runs, by row."""
    with service_process(home, *options, source=source, login=server.start()) as (process, port):
        watched = process, psutil.Process(server.status().pid)

        def run(addresses, clients, warm_up=seconds / 2):
            half = len(addresses) // 2
            wrk(port, addresses[:half], clients, warm_up)
            return wrk(port, addresses[half:], clients, seconds, watched)

        runs = {"plain lists": run(traffic.plain, CLIENTS, 2 * seconds)}  # the cache fills
        runs["one client"] = run(traffic.plain, 1)
        with check_ins(graph, traffic):
            runs["lists beside check-ins"] = run(traffic.plain, CLIENTS)
        runs["here and now"] = run(traffic.here_and_now, CLIENTS)
        runs["audience"] = run(traffic.audiences, 1)
    return runs


def slowest_query(graph, users, seconds):
    """The 99th percentile of collaborative filtering in Cypher, in seconds."""

    def times(duration):
        end = time.perf_counter() + duration
        while (start := time.perf_counter()) < end:
            graph.runner.read(COLLABORATIVE_FILTERING, user=random.choice(users))
            yield time.perf_counter() - start

    list(times(seconds))
    return np.quantile(list(times(seconds)), 0.99)


def report(ours, theirs, query):
    print(f"{'':24}{'a second':>18}{'times':>7}{'ms of CPU each: service, Neo4j':>38}")
    print(f"{'':24}{'now':>9}{'before':>9}{'':7}{'now':>19}{'before':>19}")
    for row, new in ours.items():
        old = theirs[row]
        spent = "".join(f"{1000 * it.cpu[0]:11.3f},{1000 * it.cpu[1]:7.3f}" for it in (new, old))
        print(f"{row:24}{new.rate:9,.1f}{old.rate:9,.1f}{new.rate / old.rate:7.1f}{spent}")
    new, old = ours["one client"].slowest, theirs["one client"].slowest
    print(
        f"one client's 99th percentile: {1000 * new:.2f} ms now, {1000 * old:.2f} ms before, "
        f"{1000 * query:.1f} ms for collaborative filtering: {query / new:.1f} times"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("earlier", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--seconds", type=int, default=10, help="for each row and release")
    parser.add_argument("--workers", default="1", help="of this release")
    options = parser.parse_args()
    earlier, seconds = options.earlier.resolve(), options.seconds
    with loaded(options.folder) as (graph, server):
        traffic, old_home = Traffic(graphrec.train(graph)), graph.home / "earlier"
        old_home.mkdir()
        subprocess.run(
            [sys.executable, "-m", "graphrec", "train"],
            cwd=old_home,
            env=environment(old_home, earlier, server.start()),
            stdout=subprocess.DEVNULL,
            check=True,
        )
        query = slowest_query(graph, traffic.users, seconds)
        theirs = measure(graph, server, traffic, old_home, earlier, seconds)
        workers = "--workers", options.workers
        ours = measure(graph, server, traffic, graph.home, None, seconds, *workers)
    report(ours, theirs, query)


if __name__ == "__main__":
    main()
