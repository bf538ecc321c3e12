"""SVD++ beside Surprise's, one thread each: 20 factors, 20 epochs, the same rate and penalty.

    python -m benchmarks.svdpp DATA_FOLDER

The ratings are Yelp's counts clipped to 5. Biases alone do well on those, so the two also meet on
planted low-rank ratings, where they do not.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
import surprise
from scipy.sparse import csr_array

from benchmarks.datasets import Dataset
from graphrec.models.svdpp import SVDppSettings, fit_with_users

SCALE = (1, 5)


def yelp(folder):
    """Training and test frames of `user, poi, rating`."""
    frames = (Dataset(folder / "yelp").frame(part) for part in ("train", "test"))
    return [frame.assign(rating=frame.pop("count").clip(*SCALE)) for frame in frames]


def planted(users=1500, pois=400, rank=4, ratings=120_000):
    random = np.random.default_rng(0)
    user, poi = np.divmod(random.choice(users * pois, ratings, replace=False), pois)
    tastes, traits = random.normal(0, 0.65, (users, rank)), random.normal(0, 0.65, (pois, rank))
    rating = 3 + np.sum(tastes[user] * traits[poi], axis=1) + random.normal(0, 0.4, ratings)
    frame = pd.DataFrame({"user": user, "poi": poi, "rating": rating.clip(*SCALE)})
    return frame[ratings // 5 :], frame[: ratings // 5]


def by_surprise(algorithm, train, test):
    data = surprise.Dataset.load_from_df(train, surprise.Reader(rating_scale=SCALE))
    trainset = data.build_full_trainset()
    started = time.perf_counter()
    algorithm.fit(trainset)
    seconds = time.perf_counter() - started
    return seconds, [algorithm.predict(user, poi).est for user, poi, _ in test.to_numpy(object)]


def by_graphrec(train, test, seed):
    both = pd.concat([train, test])
    user, poi = (pd.factorize(both[column])[0] for column in ("user", "poi"))
    cells, shape = (user[: len(train)], poi[: len(train)]), (user.max() + 1, poi.max() + 1)
    matrix = csr_array((train["rating"].to_numpy(np.float32), cells), shape)
    fit_with_users(matrix[:10], SVDppSettings())  # loads the compiled loops
    started = time.perf_counter()
    model, users = fit_with_users(matrix, SVDppSettings(seed=seed))
    seconds = time.perf_counter() - started
    return seconds, model.predict(users, user[len(train) :], poi[len(train) :]).clip(*SCALE)


def compare(name, train, test, seeds):
    """Means over some seeds, since after 20 epochs the error still depends on the start."""
    peers = [
        surprise.SVDpp(n_factors=20, n_epochs=20, cache_ratings=True, random_state=seed)
        for seed in range(seeds)
    ]
    runs = {
        "biases alone": [by_surprise(surprise.BaselineOnly(verbose=False), train, test)],
        "Surprise": [by_surprise(peer, train, test) for peer in peers],
        "graphrec": [by_graphrec(train, test, seed) for seed in range(seeds)],
    }
    print(f"{name}, {len(train):,} ratings, seeds: {seeds}")
    means, ratings = {}, test["rating"].to_numpy()
    for who, own in runs.items():
        figures = [(took, np.sqrt(np.mean((ratings - guess) ** 2))) for took, guess in own]
        seconds, error = means[who] = np.mean(figures, axis=0)
        print(f"  {who:14}{seconds:8.3f} s   test RMSE {error:.4f}")
    slower, error = means["Surprise"] / means["graphrec"]
    print(f"  {slower:.0f} times as fast, RMSE {1 / error - 1:+.2%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    compare("yelp", *yelp(parser.parse_args().data), seeds=1)
    compare("planted", *planted(), seeds=3)


if __name__ == "__main__":
    main()
