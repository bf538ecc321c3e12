"""Time lists from Python, beside collaborative filtering in Cypher.

    python -m benchmarks.service_python DATA_FOLDER/foursquare-saopaulo

Both sides read the same server, for the same users, each after 15 s of warming up. graphrec
reads each history live. The query's time for all users is scaled from the sample's mean.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import graphrec
from benchmarks.service import COLLABORATIVE_FILTERING
from benchmarks.service_client import latency, loaded

WARM_UP_SECONDS = 15


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def each(work, users):
    """The seconds for each user, once the server has compiled the queries' hot code."""
    warm = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        for user in users:
            work(user)
    return np.array([timed(work, user) for user in users])


def one_user(graph, model, users):
    """Returns the query's mean seconds."""
    usual = each(lambda user: graph.runner.read(COLLABORATIVE_FILTERING, user=user), users)
    print(f"{'collaborative filtering':26}{latency(usual)}")
    questions = {"recommend": {}, "  with reasons": {"reasons": True}}
    if model.report.data.timed_visits:
        questions["  here and now"] = {"at": "now", "revisits": True}
    for name, options in questions.items():
        ours = each(lambda user, options=options: model.recommend(user, **options), users)
        median, slowest = np.quantile(usual, [0.5, 0.99]) / np.quantile(ours, [0.5, 0.99])
        print(f"{name:26}{latency(ours)}   {median:.1f} and {slowest:.1f} times")
    return usual.mean()


def all_users(model, usual_each):
    users = np.count_nonzero(~model.opted_out)
    ours = np.median([timed(lambda: model.recommend(all=True)) for _ in range(4)][1:])
    usual = usual_each * users
    print(
        f"top 10 for {users:,} users    graphrec {ours:.2f} s   the query {usual:.1f} s   "
        f"{usual / ours:.1f} times"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--users", type=int, default=500, help="the size of the sample")
    options = parser.parse_args()
    with loaded(options.folder) as (graph, _):
        model = graphrec.train(graph)
        active = model.users.values[np.unique(model.snapshot.visits.user)]
        users = np.random.default_rng(0).permutation(active)[: options.users].tolist()
        all_users(model, one_user(graph, model, users))


if __name__ == "__main__":
    main()
