"""Time the pull and `path_counts` beside the usual ways, on a server of its own.

    python -m benchmarks.pulling DATA_FOLDER/foursquare-saopaulo
    python -m benchmarks.pulling --generated 1000000

The usual pull takes a row for each check-in into a DataFrame. graphrec's is timed for the
check-ins, and for the whole graph, with its friendships and categories. The usual count walks the
whole path in Cypher, summing between hops. It is timed on a sample of users and scaled to all of
them, without sending its pairs to the client.
"""

import argparse
import statistics
import time
from functools import partial

import numpy as np

from benchmarks.datasets import add_source, chosen_source
from benchmarks.service_client import loaded

PATH = "U-[slot=t]-P-[slot=t]-U"
USUAL_PULL = """
MATCH (user:User)-[visit:CHECKED_IN]->(poi:POI)
RETURN user.id AS user, poi.id AS poi, visit.at AS at, visit.count AS count
"""
USUAL_COUNTS = """
MATCH (user:User)-[visit:CHECKED_IN]->(poi:POI) WHERE user.id IN $users
WITH user, poi, visit.slot AS slot, sum(visit.count) AS visits
MATCH (poi)<-[visit:CHECKED_IN]-(peer:User) WHERE visit.slot = slot
WITH user, peer, sum(visits * visit.count) AS instances
RETURN sum(instances) AS instances
"""
SAMPLED_USERS = 400


def seconds(work, runs):
    """The median, after a run to warm up."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def report(work, ours, usual):
    print(f"{work:14} graphrec {ours:6.2f} s   usual {usual:6.2f} s   {usual / ours:5.1f} times")


def measure(graph):
    snapshot = graph.snapshot()
    assert graph.query(USUAL_PULL)["count"].sum() == snapshot.visits.weight.sum()
    usual = seconds(lambda: graph.query(USUAL_PULL), 3)
    # A path through `next` needs each check-in with its time, and no other link.
    checkins = partial(graph._pull().for_path, graph.parse_path("U-P-[next]->P"))
    assert np.array_equal(checkins().visits.instant, snapshot.visits.instant)
    report("check-ins", seconds(checkins, 9), usual)
    report("whole graph", seconds(graph.snapshot, 9), usual)

    rows = np.random.default_rng(0).permutation(len(snapshot.users))[:SAMPLED_USERS]
    users = snapshot.users.values[rows].tolist()
    [instances] = graph.query(USUAL_COUNTS, users=users)["instances"]
    assert instances == graph.path_counts(PATH).matrix[rows].sum()
    usual = seconds(lambda: graph.query(USUAL_COUNTS, users=users), 3)
    ours = seconds(lambda: graph.path_counts(PATH), 9)
    report("path_counts", ours, usual * len(snapshot.users) / len(users))

    asked = iter(users * 5)
    one = seconds(lambda: graph.histories([next(asked)], snapshot), 5 * len(users) - 1)
    print(f"one history    graphrec {1000 * one:6.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_source(parser)
    with chosen_source(parser.parse_args()) as data, loaded(data.folder) as (graph, _):
        measure(graph)


if __name__ == "__main__":
    main()
