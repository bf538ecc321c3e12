"""Look at what a test left in the graph."""

import copy
import itertools
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd

from graphrec.data.ids import Ids
from graphrec.graph import Graph


def dump(runner, ignore=("published_at",)):
    """Every node and relationship, free of internal ids, so that equal graphs compare equal."""

    def text(properties):
        return repr(
            sorted((key, str(value)) for key, value in properties.items() if key not in ignore)
        )

    rows = runner.read("MATCH (n) RETURN elementId(n), labels(n), properties(n)")
    nodes = {element: f"{labels} {text(properties)}" for element, labels, properties in rows}
    links = runner.read(
        "MATCH (a)-[r]->(b) RETURN elementId(a), type(r), properties(r), elementId(b)"
    )
    return Counter(
        [
            *nodes.values(),
            *(f"{nodes[a]} {kind} {text(own)} {nodes[b]}" for a, kind, own, b in links),
        ]
    )


def rows(runner, query, **parameters):
    return sorted((tuple(record) for record in runner.read(query, **parameters)), key=repr)


def visits(runner):
    return rows(
        runner,
        "MATCH (u:User)-[v:CHECKED_IN]->(p:POI) RETURN u.id, p.id, toString(v.at), v.slot, v.count",
    )


def assert_slot_counts_agree(runner):
    for node, visit, summary in [
        ("User", "-[v:CHECKED_IN]->", "ACTIVE_IN"),
        ("POI", "<-[v:CHECKED_IN]-", "BUSY_IN"),
    ]:
        counted = (
            f"MATCH (n:{node}){visit}() WHERE v.slot IS NOT NULL RETURN n.id, v.slot, sum(v.count)"
        )
        stored = f"MATCH (n:{node})-[r:{summary}]->(t:TimeSlot) RETURN n.id, t.name, r.count"
        assert rows(runner, stored) == rows(runner, counted)


def checkins(*given, columns=("user", "poi", "time")):
    return pd.DataFrame(given, columns=list(columns))


def town(size, seed=0):
    """Check-ins with UTC times, places in two time zones, and friends."""
    rng = np.random.default_rng(seed)
    count = max(size // 20, 5)
    times = pd.Timestamp("2024-03-01", tz="UTC") + pd.to_timedelta(rng.integers(0, 4e6, size), "s")
    visited = {"user": rng.integers(count, size=size), "poi": rng.integers(count, size=size)}
    lat, lon = np.array([[40.7, -74.0], [35.7, 139.7]])[np.arange(count) % 2].T
    places = {"poi": np.arange(count), "lat": lat + rng.normal(0, 0.01, count), "lon": lon}
    return {
        "checkins": pd.DataFrame(visited | {"time": times}),
        "pois": pd.DataFrame(places | {"category": rng.choice(["Food > Café", "Park"], count)}),
        "friends": pd.DataFrame({"user": np.arange(count - 1), "friend": np.arange(1, count)}),
    }


class FixedLists:
    """A model that recommends what it is told to."""

    def __init__(self, graph, lists, id="first", opted_out=(), vectors=None):
        self.id, self.lists, self.vectors = id, lists, vectors
        self.database = graph.database_id()
        self.users = Ids.of(lists)
        self.opted_out = np.isin(self.users.values, list(opted_out))

    def public_lists(self, k):
        def rows(users):
            found = [
                (user, poi, 1 / rank, f"Because of {poi}")
                for user in users
                for rank, poi in enumerate(self.lists[user][:k], start=1)
            ]
            return pd.DataFrame(found, columns=["user", "poi", "score", "reason"])

        return SimpleNamespace(k=k or 10, rows=rows)

    def privacy_notes(self):
        return []

    def similar_places(self, k):
        pairs = [(a, b, 0.5) for a in self.vectors for b in [b for b in self.vectors if b != a][:k]]
        return pd.DataFrame(pairs, columns=["poi", "similar", "score"])

    def place_vectors(self):
        return list(self.vectors), np.array(list(self.vectors.values()), dtype=np.float32)


def before_write(graph, number, action, writes=None):
    """The same graph, where `action` happens just before a certain write."""
    runner, writes = copy.copy(graph.runner), writes or itertools.count()

    def guard(method):
        def guarded(*arguments, **parameters):
            if next(writes) == number:
                action()
            return method(*arguments, **parameters)

        return guarded

    runner.write, runner.transaction = guard(runner.write), guard(runner.transaction)
    return Graph(runner, graph.schema, graph.home)


def load_and_publish(graph, publisher=None):
    graph.load(**town(600))
    lists = {str(user): [str(poi) for poi in range(user % 7, 30, 3)] for user in range(30)}
    (publisher or graph).publish(FixedLists(graph, lists))
