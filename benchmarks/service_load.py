"""Load the service on loopback while its model is replaced, and Neo4j is killed and restarted.

    python -m benchmarks.service_load DATA_FOLDER/foursquare-nyc

It fails if a read fails, if an acknowledged check-in is not in the graph exactly once, or if the
run never showed the new model, the outage and the recovery.
"""

import argparse
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

import graphrec
from benchmarks.service_client import Client, latency, loaded, serving
from graphrec.db.local import java
from graphrec.db.mapping.schema import Schema
from graphrec.store import kept
from graphrec.training.fit import fit

READERS = 4
MIX = {"list": 100, "now": 90, "batch": 9, "similar": 1}
PATIENCE_SECONDS = 120
FIRST_TIME = datetime(2030, 1, 1)
WRITTEN = """
MATCH (user:User)-[visit:CHECKED_IN]->(poi:POI) WHERE visit.at >= $since
RETURN user.id, poi.id, visit.at, visit.count
"""


class Read(NamedTuple):
    kind: str
    model: str
    degraded: bool
    seconds: float


@dataclass
class Traffic:
    port: int
    users: list
    pois: list
    over: threading.Event = field(default_factory=threading.Event)
    reads: list = field(default_factory=list)
    failures: list = field(default_factory=list)
    acknowledged: list = field(default_factory=list)
    refused: list = field(default_factory=list)

    def read(self, seed):
        rng = random.Random(seed)
        with closing(Client(self.port)) as client:
            questions = {
                "list": lambda: client.get("/recommend", user=rng.choice(self.users), reasons=True),
                "now": lambda: client.get("/recommend", user=rng.choice(self.users), at="now"),
                "batch": lambda: client.post("/recommend", users=rng.sample(self.users, 10)),
                "similar": lambda: client.get("/similar", id=rng.choice(self.pois), path="P-U-P"),
            }
            while not self.over.is_set():
                [kind], start = rng.choices([*MIX], MIX.values()), time.perf_counter()
                status, body = _outcome(client, questions[kind])
                if status == 200:
                    seconds = time.perf_counter() - start
                    self.reads.append(Read(kind, body["model"], body["degraded"], seconds))
                else:
                    self.failures.append(f"a read: {status} {body}")

    def write(self):
        rng = random.Random(0)
        with closing(Client(self.port)) as client:
            for second in count():
                if self.over.wait(0.02):
                    return
                at = (FIRST_TIME + timedelta(seconds=second)).isoformat()
                visit = {"user": rng.choice(self.users), "poi": rng.choice(self.pois), "time": at}
                status, body = _outcome(client, lambda it=visit: client.post("/checkins", **it))
                if status in (200, 201, 503):
                    (self.refused if status == 503 else self.acknowledged).append(visit)
                else:
                    self.failures.append(f"a check-in: {status} {body}")

    def expect(self, event, has_happened):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not has_happened():
            if time.monotonic() > deadline:
                return self.failures.append(f"never saw {event}")
            time.sleep(0.05)
        return None


def _outcome(client, ask):
    try:
        return ask()
    except (OSError, HTTPException, ValueError) as error:
        client.close()
        return None, repr(error)


def disturb(traffic, home, server, successor, seconds):
    """Replace the model after a quarter of the time, and kill Neo4j after a half."""
    start, reads = time.monotonic(), traffic.reads

    def until(part):
        time.sleep(max(start + part * seconds - time.monotonic(), 0))

    until(0.25)
    traffic.expect("a first read and check-in", lambda: reads and traffic.acknowledged)
    kept.promote(successor.trained, home, force=True)
    traffic.expect("the new model", lambda: reads[-1].model == successor.id)
    until(0.5)
    process = psutil.Process(server.status().pid)
    process.kill()
    traffic.expect("the outage", lambda: reads[-1].degraded and not java.is_alive(process))
    before = len(traffic.acknowledged)
    server.start()
    traffic.expect(
        "the recovery", lambda: not reads[-1].degraded and len(traffic.acknowledged) > before
    )
    until(1)


def load_test(home, server, successor, seconds):
    """The traffic of one run. All is well if it has no `failures`."""
    users, pois = (ids.values.tolist() for ids in (successor.users, successor.snapshot.pois))
    with serving(home, "--checkins") as port, ThreadPoolExecutor(READERS + 1) as pool:
        traffic = Traffic(port, users, pois)
        clients = [pool.submit(traffic.read, seed) for seed in range(READERS)]
        clients.append(pool.submit(traffic.write))
        try:
            disturb(traffic, home, server, successor, seconds)
        finally:
            traffic.over.set()
        for client in clients:
            client.result()
    stored = Counter()
    with graphrec.connect(server.start(), mapping=Schema(), home=home) as graph:
        for user, poi, at, times in graph.runner.read(WRITTEN, since=FIRST_TIME):
            stored[user, poi, at.to_native().isoformat()] += times
    for visit in traffic.acknowledged:
        if (times := stored[tuple(visit.values())]) != 1:
            traffic.failures.append(f"stored {times} times: {visit}")
    return traffic


def report(traffic):
    _, models, degraded, _ = zip(*traffic.reads, strict=True)
    print(f"{len(models):,} reads from {len(set(models))} models, {sum(degraded):,} degraded")
    for kind in MIX:
        if seconds := [read.seconds for read in traffic.reads if read.kind == kind]:
            print(f"{kind:9}{latency(seconds)}   slowest {1000 * max(seconds):.0f} ms")
    print(f"{len(traffic.acknowledged):,} check-ins acknowledged, {len(traffic.refused):,} refused")
    print(f"{len(traffic.failures):,} failed or lost", *traffic.failures[:20], sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with loaded(options.folder) as (graph, server):
        successor = fit(graphrec.train(graph).snapshot, seed=1)
        traffic = load_test(graph.home, server, successor, options.seconds)
    report(traffic)
    sys.exit(bool(traffic.failures))


if __name__ == "__main__":
    main()
