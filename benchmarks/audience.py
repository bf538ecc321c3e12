"""Audiences: how many of a venue's later first-time visitors a list of 100 users holds.

python -m benchmarks.audience DATA_FOLDER [--sets ...] [--validation]
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.datasets import PLACE_SETS, Dataset
from graphrec.data.clock import DAY
from graphrec.data.derived import on_globe
from graphrec.data.snapshot import NO_TIME
from graphrec.evaluation.baselines import once
from graphrec.training.fit import fit

K, VENUES, FEWEST_NEWCOMERS = 100, 100, 3
RADII_KM = (0.2, 0.5, 1, 2, 5)


def rivals(split):
    """For each baseline, its variants: functions from a venue to a score for each user."""
    visits, places = split.train.visits, split.train.places
    points, count = on_globe(places.lat, places.lon), len(split.train.users)
    weights = [visits.weight, 1 / split.counts[visits.user, visits.poi] * visits.weight]
    if (visits.instant != NO_TIME).all():
        lately = 0.5 ** ((visits.instant.max() - visits.instant) / (60 * DAY))
        weights += [it * lately for it in weights]

    def within(weight, km):
        def score(poi):
            close = ~(np.linalg.norm(points - points[poi], axis=1) > km)
            return np.bincount(visits.user, weight * (close[visits.poi] + 1e-6), count)

        return score

    found = {"most active": [within(it, np.inf) for it in weights]}
    if not np.isnan(places.lat).all():
        found["most active nearby"] = [within(it, km) for it in weights for km in RADII_KM]
    return found


def recall(split, venues, audience):
    users, truth = split.new_places
    newcomers = truth.T.tocsr()
    return np.mean(
        [np.isin(users[newcomers[[poi]].indices], audience(poi)).mean() for poi in venues]
    )


def ranking(split, score):
    been = once(split.seen).T.tocsr()

    def audience(poi):
        scores = score(poi)
        scores[been[[poi]].indices] = -1
        return np.argsort(-scores, kind="stable")[:K]

    return audience


def report(split, model):
    newcomers = split.new_places[1].sum(axis=0)[: len(split.train.pois)]
    possible = (newcomers >= FEWEST_NEWCOMERS) & ~model.trained.privacy.sensitive
    venues = np.random.default_rng(0).permutation(np.flatnonzero(possible))[:VENUES]
    users, ids = split.train.users, split.train.pois.values
    found = {
        "graphrec": recall(
            split, venues, lambda poi: users.rows(model.audience(ids[poi], K)["user"])
        )
    }
    # Each baseline gets its best variant on these very venues, which can only flatter it.
    for name, variants in rivals(split).items():
        found[name] = max(recall(split, venues, ranking(split, score)) for score in variants)
    return ", ".join(f"{name} {value:.3f}" for name, value in found.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=PLACE_SETS)
    parser.add_argument("--validation", action="store_true", help="leave the test split alone")
    arguments = parser.parse_args()
    for folder in arguments.sets:
        data = Dataset(arguments.data / folder)
        split = data.validation if arguments.validation else data.test
        print(f"{folder}: {report(split, fit(split.train, context=False))}", flush=True)


if __name__ == "__main__":
    main()
