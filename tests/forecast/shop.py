"""Generated shops for the forecast's tests."""

import numpy as np
import pandas as pd

from graphrec.forecast.index import EventIndex
from graphrec.forecast.log import EventLog
from graphrec.inputs.tables import BEHAVIORS

FIRST_DAY = 19_000  # 2022-01-08
QUICK = {"networks": 1, "epochs": 4, "learning_rate": 0.01, "averaging": 0.5, "kernels": 8}


def random_events(seed, size=3000, users=40, items=60, days=30, first_day=FIRST_DAY, prefix=""):
    random = np.random.default_rng(seed)
    columns = {
        "user": [f"{prefix}u{n}" for n in random.integers(users, size=size)],
        "item": [f"{prefix}i{n}" for n in random.integers(items, size=size)],
        "behavior": random.choice(BEHAVIORS, size, p=[0.6, 0.1, 0.15, 0.15]),
        "hour": first_day * 24 + random.integers(days * 24, size=size),
        "count": random.integers(1, 4, size),
        "geohash": random.choice(["", "", f"{prefix}95jnuqm", "95jnab1", "96ulbnj"], size),
    }
    return pd.DataFrame(columns)


def items_of(events):
    item = pd.Series(events["item"].unique())
    digit = item.str[-1].astype(int)
    geohash = np.array(["", "95jnuqq", "9q00000"])[digit % 3]
    category = np.array(["", "a", "b", "c"])[digit % 4]
    return pd.DataFrame({"item": item, "geohash": geohash, "category": category, "target": False})


def index_of(events, items=None):
    events = pd.DataFrame(events)
    events = events.assign(count=events.get("count", 1), geohash=events.get("geohash", ""))
    return EventIndex(EventLog.of_events(events, items_of(events) if items is None else items))


def planted_order(days=12, per_day=60, seed=0):
    """Each pair is viewed on one day and carted on another. Only view, then cart, is bought.

    The pairs that are not bought swap the two events, so totals, recency, users and items tell
    nothing.
    """
    random, rows = np.random.default_rng(seed), []
    for day in range(FIRST_DAY, FIRST_DAY + days):
        for n in range(per_day):
            user, item = f"u{random.integers(30)}", f"i{day}-{random.integers(10**9)}"
            story = ["view", "cart", "buy"] if n % 2 else ["cart", "view"]
            rows += [(user, item, act, (day + at) * 24 + 12) for at, act in enumerate(story)]
    events = pd.DataFrame(rows, columns=["user", "item", "behavior", "hour"])
    return events[events["hour"] < (FIRST_DAY + days) * 24]
