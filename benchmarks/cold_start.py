"""Cold start: a fifth of the places lose all their training visits. Who is sent to them?

    python -m benchmarks.cold_start DATA_FOLDER [--sets ...] [--validation]

Each user who later goes to such a place gets a list of ten of them. The baseline multiplies a
match of categories by a closeness, and is tuned on the very cases that it is tested on. A few
famous places decide much of a draw's recall, so the figures are means over several draws.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.datasets import Dataset, measure
from graphrec.evaluation.baselines import once
from graphrec.evaluation.splits import Split
from graphrec.kernels.dense import best_columns
from graphrec.kernels.rows import Rows
from graphrec.signals.network import Network, inverse_power, scaled
from graphrec.training.fit import fit

SETS = ("foursquare-nyc", "gowalla", "yelp", "movielens", "amazon")
K, WITHHELD, MOST_USERS = 10, 0.2, 2000
SCALES_KM, POWERS, RARITIES = (0.1, 0.5, 2), (0, 0.5, 1, 2), (0, 1)


def withhold(split, seed):
    """The withheld places, and a split that tests only first visits to them, for some users."""
    random, train, test = np.random.default_rng(seed), split.train, split.test
    is_cold = (random.random(len(train.pois)) < WITHHELD) & train.places.eligible
    places = np.flatnonzero(is_cold)
    visits = train.visits.take(~is_cold[train.visits.poi])
    test = test.take(np.isin(test.poi, places))
    is_new = split.seen[test.user, test.poi] == 0
    users = random.permutation(np.intersect1d(test.user[is_new], visits.user))[:MOST_USERS]
    return places, Split(
        replace(train, visits=visits), test.take(is_new & np.isin(test.user, users))
    )


def category_and_distance(split, places):
    """The best recall over the grid."""
    network, users = Network(split.train), split.new_places[0]
    histories, categories = once(split.counts)[users], network.categories
    nothing = Rows.grouped(np.zeros(0), np.zeros(0), np.zeros(0), len(users))
    matches = []
    for rarity in RARITIES:
        weighed = scaled(categories, columns=inverse_power(categories.sum(axis=0), rarity))
        match = (histories @ weighed @ categories[places].T).toarray()
        matches.append(match + 0.3 * match.mean(axis=1, keepdims=True) + 1e-9)
    closeness = np.ones((len(SCALES_KM), len(users), len(places)), np.float32)
    if not np.isnan(network.points).all():
        for row, own in enumerate(np.split(histories.indices, histories.indptr[1:-1])):
            squares = np.square(network.points[own, None] - network.points[places]).sum(axis=2)
            for at, km in enumerate(SCALES_KM):
                closeness[at, row] = np.nansum(1 / (1 + squares / km**2), axis=0)
    return max(
        measure(split, places[best_columns(np.float32(near * match**power), nothing, K)])["recall"]
        for near, match, power in product(closeness, matches, POWERS)
    )


def recall(model, split, places):
    users, only = split.train.users.values[split.new_places[0]], split.train.pois.values[places]
    ranked = model.recommend(users.tolist(), K, only=only.tolist(), raw=True)
    return measure(split, split.lists(ranked, K))["recall"]


def one_draw(whole, informed, seed):
    """Recall for graphrec, the baseline, a random list, and a model that saw the visits."""
    places, split = withhold(whole, seed)
    ours = recall(fit(split.train, context=False, seed=seed), split, places)
    baseline = category_and_distance(split, places)
    return ours, baseline, K / len(places), recall(informed, split, places)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--validation", action="store_true", help="leave the test split alone")
    arguments = parser.parse_args()
    for folder in arguments.sets:
        data = Dataset(arguments.data / folder)
        split = data.validation if arguments.validation else data.test
        informed = fit(split.train, context=False)
        draws = np.array([one_draw(split, informed, seed) for seed in range(arguments.draws)])
        ours, baseline, random, ceiling = draws.mean(axis=0)
        print(
            f"{folder}: Recall@{K} {ours:.4f}, by category and distance {baseline:.4f} "
            f"({ours / baseline:.2f} times; by draw {(draws[:, 0] / draws[:, 1]).round(2)}), "
            f"at random {random:.4f}, with the visits {ceiling:.4f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
