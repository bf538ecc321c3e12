"""Next visit: the public `recommend` beside simple baselines, each tuned on validation data.

python -m benchmarks.next_visit DATA_FOLDER [--sets ...] [--validation] [--cases N]
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.datasets import Dataset
from graphrec.data.clock import DAY
from graphrec.data.derived import on_globe
from graphrec.evaluation.baselines import RP3beta
from graphrec.evaluation.tasks import NextVisits
from graphrec.training.fit import fit


class Protocol:
    """Each case's earlier visits, as (POIs, days before the case), and its right answer."""

    def __init__(self, split, limit):
        self.split, self.task = split, NextVisits.of(split, limit, seed=0)
        train, test = split.train.visits, split.test
        self.width = len(split.train.pois)
        self.answers = test.poi[self.task.rows]
        self.histories = []
        starts = np.searchsorted(train.user, np.arange(len(split.train.users) + 1))
        for row, earlier in zip(self.task.rows, self.task.earlier(), strict=True):
            own = slice(*starts[test.user[row] : test.user[row] + 2])
            instants = np.append(train.instant[own], test.instant[earlier])
            pois = np.append(train.poi[own], test.poi[earlier])
            self.histories.append((pois, (test.instant[row] - instants) / DAY))
        pairs = zip(self.answers, self.histories, strict=True)
        self.new = np.flatnonzero([poi not in pois for poi, (pois, _) in pairs])

    def own_places(self, half_life, markov=0):
        """Hit rate @1 of the most visited place, or of the usual one after the last."""
        hits = 0
        for answer, (pois, days) in zip(self.answers, self.histories, strict=True):
            weights = 0.5 ** (days / half_life)
            visits = np.bincount(pois, weights, self.width)
            follows = np.bincount(pois[1:], weights[1:] * (pois[:-1] == pois[-1:]), self.width)
            hits += np.argmax(markov * follows + visits / max(visits.max(), 1e-300)) == answer
        return hits / len(self.answers)

    def walks(self, settings, discounts):
        """Hit rate @10 on new places of RP3beta, for each (km, power) of a distance discount."""
        score, places = settings(self.split.counts), self.split.train.places
        points, hits = on_globe(places.lat, places.lon), np.zeros(len(discounts))
        for case in self.new:
            pois, _ = self.histories[case]
            if self.answers[case] >= self.width or not len(pois):
                continue
            scores = score(csr_array(np.bincount(pois, minlength=self.width)[None]))[0]
            scores[pois] = 0
            km = np.linalg.norm(points - points[pois[-1]], axis=1)
            for at, (scale, power) in enumerate(discounts):
                discounted = scores / (1 + km / scale) ** power
                hits[at] += (discounted >= discounted[self.answers[case]]).sum() <= 10
        return hits / len(self.new)

    def ours(self, model):
        new = replace(self.task, rows=self.task.rows[self.new], stops=self.task.stops[self.new])
        first = self.task.by_model(model, 1, lambda _: None)
        top = new.by_model(model, 10, lambda _: None, revisits=False)
        found = (top == self.answers[self.new, None]).any(axis=1)
        return (first[:, 0] == self.answers).mean(), found.mean()


def baselines(tuning, test):
    half_lives = (7, 30, 90, 1e9)
    half_life = max(half_lives, key=tuning.own_places)
    chain = max(product(half_lives, (0.3, 1, 1e3)), key=lambda it: tuning.own_places(*it))
    discounts = [(1, 0), *product((0.05, 0.2, 1), (0.5, 1, 1.5))]
    walks = [RP3beta(alpha, beta) for alpha, beta in product((0.3, 0.6, 1), (0, 0.3))]
    rates = np.array([tuning.walks(walk, discounts) for walk in walks])
    walk, discount = np.unravel_index(rates.argmax(), rates.shape)
    return {
        "any place @1: most visited": test.own_places(half_life),
        "any place @1: personal Markov chain": test.own_places(*chain),
        "new places @10: RP3beta": test.walks(walks[rates[:, 0].argmax()], discounts[:1])[0],
        "new places @10: RP3beta by distance": test.walks(walks[walk], [discounts[discount]])[0],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["foursquare-nyc", "foursquare-nyc-dense"])
    parser.add_argument("--validation", action="store_true", help="leave the test split alone")
    parser.add_argument("--cases", type=int, default=10**9)
    arguments = parser.parse_args()
    for folder in arguments.sets:
        data = Dataset(arguments.data / folder)
        split = data.validation if arguments.validation else data.test
        test = Protocol(split, arguments.cases)
        any_place, new_places = test.ours(fit(split.train))
        print(f"{folder}: {len(test.answers):,} cases, {len(test.new):,} at new places")
        print(f"  graphrec: any place @1 {any_place:.4f}, new places @10 {new_places:.4f}")
        for name, rate in baselines(Protocol(data.validation, 5000), test).items():
            ours = any_place if name.startswith("any") else new_places
            print(f"  {name} {rate:.4f} (graphrec: {ours / rate:.2f} times)", flush=True)


if __name__ == "__main__":
    main()
