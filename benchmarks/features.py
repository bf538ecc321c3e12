"""Time each feature from Python, over HTTP and on the command line, on one graph.

    python -m benchmarks.features DATA_FOLDER/foursquare-nyc
    python -m benchmarks.features --generated 1000000 [--seed N] [--only WORD ...]

Python and HTTP give the median of warm calls, or the first call if it takes over 5 s. A command
starts cold, so it opens the model anew. Each request for a list has another user, unless the row
names one, so that the service's cache hides nothing. The data needs times, coordinates and
categories. Its places get random prices, chains and opening hours.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count, cycle
from typing import NamedTuple

import numpy as np
import pandas as pd

import graphrec
from benchmarks.commands import GRAPHREC, measured, use_home
from benchmarks.datasets import add_source, chosen_source
from benchmarks.service_client import Client, loaded, serving
from graphrec import analysis
from graphrec.data.relations import CATEGORY, IN_CATEGORY
from graphrec.db.mapping.schema import Schema

SLOTTED = "U-[slot=t]-P-[slot=t]-U"
SECONDS = 0.5
SERVER_WARM_UP_SECONDS = 15
HOURS = ("Mo-Fr 07:00-15:00", "Mo-Su 11:00-23:00", "Tu-Su 18:00-02:00", "24/7")


class Feature(NamedTuple):
    python: Callable | None = None
    command: tuple = ()
    http: Callable | None = None


def questions(graph, model):
    snapshot = model.snapshot
    typical, busiest = middle_and_top(model.users, np.bincount(snapshot.visits.user))
    active = np.unique(snapshot.visits.user)
    public = ~model.trained.privacy.sensitive[snapshot.visits.poi]
    place, hub = middle_and_top(snapshot.pois, np.bincount(snapshot.visits.poi[public]))
    at = np.nanmedian([snapshot.places.lat, snapshot.places.lon], axis=1)
    near = ",".join(map(str, at))
    largest = np.bincount(snapshot.links[IN_CATEGORY.name].target).argmax()
    category = snapshot.nodes[CATEGORY].values[largest]
    users = cycle(np.random.default_rng(0).permutation(model.users.values[active]).tolist())
    found, group = snapshot.pois.values[:100].tolist(), model.users.values[active[1:5]].tolist()
    minutes = (np.datetime64("2030-01-01T00:00") + step for step in count())

    def ask(call, command, name, value, **options):
        """`value` is an id, or gives another each time."""
        given = value if callable(value) else lambda: value
        flags = [
            f"-k{it}" if key == "k" else f"--{key.replace('_', '-')}" + f"={it}" * (it is not True)
            for key, it in options.items()
        ]
        return Feature(
            lambda: call(given(), **options),
            (command, given(), *flags),
            lambda client: client.get(f"/{command}", **{name: given()}, **options),
        )

    def recommend(user=users.__next__, **options):
        return ask(model.recommend, "recommend", "user", user, **options)

    return {
        "recommend": recommend(),
        "recommend, the busiest user": recommend(busiest),
        "recommend, here and now": recommend(at="now", near=near, revisits=True),
        "recommend, within 1 km": recommend(near=near, within=1),
        "recommend, the largest category": recommend(category=category),
        "recommend, where": recommend(where="price<=2"),
        "recommend, open now": recommend(open=True),
        "recommend, a rotated later page": recommend(offset=20, rotate="monday"),
        "recommend, boosted and capped": recommend(boost="price=4:3", max_per="chain=1"),
        "recommend, like a place": recommend(like=place),
        "recommend, like the busiest place": recommend(like=hub),
        "recommend, a newcomer's taste": recommend(lambda: f"new {next(users)}", taste=category),
        "recommend, four together": Feature(
            partial(model.recommend, group, together=True),
            ("recommend", *group, "--together"),
            lambda client: client.post("/recommend", users=group, together=True),
        ),
        "rerank 100 places": Feature(
            partial(model.rerank, typical, found),
            http=lambda client: client.post("/rerank", user=typical, pois=found),
        ),
        "recommend, 1,000 places": recommend(k=1000),
        "recommend, with reasons": recommend(reasons=True),
        "recommend, explained": recommend(explain=True),
        "audience": ask(model.audience, "audience", "poi", place),
        "audience, the busiest place": ask(model.audience, "audience", "poi", hub),
        "similar users": ask(graph.similar, "similar", "id", typical),
        "similar users, by slot": ask(graph.similar, "similar", "id", typical, path=SLOTTED),
        "similar to the busiest place": ask(graph.similar, "similar", "id", hub, path="P-U-P"),
        "summary": Feature(graph.summary),
        "venue report": Feature(partial(analysis.venue_report, graph, place, places=snapshot)),
        "venue report, the busiest place": Feature(
            partial(analysis.venue_report, graph, hub, places=snapshot)
        ),
        "vectors": Feature(partial(analysis.vectors, model)),
        "segments": Feature(partial(analysis.find_segments, graph)),
        "paths count": Feature(
            partial(graph.path_instances, typical, path=SLOTTED),
            ("paths", "count", typical, "--path", SLOTTED),
        ),
        "paths list": Feature(graph.paths, ("paths", "list")),
        "paths weights": Feature(model.weights, ("paths", "weights")),
        "doctor": Feature(command=("doctor",)),
        "check in": Feature(
            lambda: graph.check_in(typical, hub, str(next(minutes))),
            http=lambda client: client.post(
                "/checkins", user=typical, poi=hub, time=str(next(minutes))
            ),
        ),
    }


def jobs(model):
    """A command does nothing here but call the Python API, so each is timed once, as a command."""
    commands = {
        "recommend --all": ("recommend", "--all", "--format", "csv"),
        "similar --all": ("similar", "--all", "--format", "csv"),
        "similar --all --write": ("similar", "--all", "--write", "PEER"),
        "publish": ("publish",),
        "publish again": ("publish",),
        "publish --similar --vectors": ("publish", "--similar", "--vectors"),
        "unpublish": ("unpublish",),
        "evaluate": ("evaluate",),
        "forecast": ("forecast",),
        "forget": ("forget", model.users.values[0]),
        "train --model latent-fm": ("train", "--model", "latent-fm"),
    }
    return {name: Feature(command=command) for name, command in commands.items()}


def describe_places(graph, data):
    pois, random = data.frame("pois")["poi"], np.random.default_rng(0)
    drawn = {
        "price": random.integers(1, 5, len(pois)),
        "chain": [f"Chain {it}" for it in random.integers(len(pois) // 20, size=len(pois))],
        "hours": random.choice(HOURS, len(pois)),
    }
    graph.load(pois=pd.DataFrame({"poi": pois, **drawn}), attributes=["price", "chain"])


def middle_and_top(ids, counts):
    order = np.argsort(counts)[-np.count_nonzero(counts) :]
    return ids.values[order[[len(order) // 2, -1]]]


def times_for(work, seconds):
    times, end = [], time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        work()
        times.append(time.perf_counter() - start)
    return times


def warm_seconds(work):
    if (first := times_for(work, SECONDS)[0]) > 10 * SECONDS:
        return first
    return statistics.median(times_for(work, SECONDS))


def row(name, feature, client):
    def over_http():
        status, body = feature.http(client)
        assert status in (200, 201) and not body.get("degraded"), body

    cells = [
        f"{1000 * warm_seconds(work):,.1f} ms" if offered else ""
        for work, offered in ((feature.python, feature.python), (over_http, feature.http))
    ]
    cold = feature.command and measured(*GRAPHREC, *feature.command)
    cells.append(f"{cold[0]:.1f} s, {cold[1] / 1024:.1f} GB" if cold else "")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def measure(graph, model, words):
    def chosen(features):
        return [it for it in features.items() if any(word in it[0] for word in words)]

    use_home(graph.home)
    print("| | Python | HTTP | command line |\n| --- | --- | --- | --- |")
    with serving(graph.home, "--checkins") as port:
        asked = questions(graph, model)
        times_for(asked["recommend"].python, SERVER_WARM_UP_SECONDS)
        for name, feature in chosen(asked):
            with closing(Client(port)) as client:
                row(name, feature, client)
    for name, feature in chosen(jobs(model)):
        row(name, feature, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_source(parser)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="in a row's name")
    arguments = parser.parse_args()
    mapping = Schema(privacy={})  # or generated categories would get no audience
    with chosen_source(arguments) as data, loaded(data.folder, mapping) as (graph, _):
        describe_places(graph, data)
        measure(graph, graphrec.train(graph), arguments.only)


if __name__ == "__main__":
    main()
