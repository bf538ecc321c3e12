"""Small graphs to train on."""

import numpy as np
import pandas as pd

from graphrec.data.building import build_snapshot
from graphrec.demo import generate_city

QUICK = {"cases": 1500, "candidates": 40}


def small_city():
    return generate_city(seed=1, users=150, places=200, days=56)


def snapshot_of(checkins, pois=None, friends=None, **options):
    if pois is not None and "category" in pois:
        pois = pois.assign(
            categories=[tuple(filter(None, it.split("|"))) for it in pois["category"]]
        )
    return build_snapshot(checkins, pois, friends, **options)


def visits(*rows):
    """`"ann a b"` means that ann has been to a and to b."""
    pairs = [(row.split()[0], poi) for row in rows for poi in row.split()[1:]]
    return pd.DataFrame(pairs, columns=["user", "poi"])


def loyal_customers(users=400, places=600, brands=150, seed=0):
    """Visits and brands, where each user keeps to a few brands and nothing else matters."""
    random = np.random.default_rng(seed)
    liked = random.integers(brands, size=(users, 2))
    user = np.repeat(np.arange(users), 7)
    poi = liked[user, random.integers(2, size=len(user))]
    poi += brands * random.integers(places // brands, size=len(user))
    checkins = pd.DataFrame({"user": user, "poi": poi}).drop_duplicates().astype(str)
    return checkins, pd.DataFrame(
        {"source": range(places), "target": np.arange(places) % brands}
    ).astype(str)


def lists(table):
    return table.groupby("user", sort=False)["poi"].apply(list).to_dict()
