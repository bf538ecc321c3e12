"""Generate check-ins at any scale, with the skew of real data.

    python -m benchmarks.generated FOLDER --checkins 10000000 --seed 1

One POI is visited by a third of the users, one category holds half the POIs, and one user has
50,000 check-ins (a quarter of them all, below 200,000). There are 20 check-ins per user and POI.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

HUB_POI = HEAVY_USER = 0
HEAVY_CHECKINS = 50_000
BIG_CATEGORY = "Group 0 > Kind 0"
POIS_PER_DISTRICT = 250
START, SPAN = np.datetime64("2023-01-02T00:00:00"), 364
BUSY_HOURS = np.array([2, 1, 1, 1, 1, 1, 2, 5, 8, 7, 6, 7, 10, 9, 7, 6, 7, 9, 11, 11, 9, 7, 5, 3])


def generate(checkins, seed=0):
    """Frames of check-ins in time order, POIs and friends, with integer ids."""
    rng = np.random.default_rng(seed)
    size = max(checkins // 20, 10)
    districts = max(size // POIS_PER_DISTRICT, 1)
    return (
        _checkins(rng, checkins, size, districts),
        _pois(rng, size, districts),
        _friends(rng, size, districts),
    )


def write(folder, checkins, seed=0):
    """Write a data set's folder. `test.csv.gz` holds a fifth as many check-ins, all later."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    visits, pois, friends = generate(checkins, seed)
    size = len(pois)
    rng = np.random.default_rng([seed, 1])
    later = _checkins(rng, checkins // 5, size, max(size // POIS_PER_DISTRICT, 1), SPAN, SPAN // 5)
    files = {"train.csv.gz": visits, "test.csv.gz": later, "pois.csv": pois, "friends.csv": friends}
    for name, frame in files.items():
        table = pa.Table.from_pandas(frame, preserve_index=False)
        if "time" in frame:
            times = pc.replace_substring(table["time"].cast(pa.string()), " ", "T")
            table = table.set_column(2, "time", times)
        with pa.output_stream(folder / name) as file:
            file.write(",".join(frame.columns).encode() + b"\n")
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            pyarrow.csv.write_csv(table, file, options)
    return folder


def _member(rng, district, size, districts, skew):
    """A user or POI of each district, which holds the ids equal to it modulo `districts`."""
    members = (size - district + districts - 1) // districts
    return district + districts * (members * rng.random(len(district)) ** skew).astype(np.int64)


def _checkins(rng, count, size, districts, first_day=0, days=SPAN):
    heavy, fans = min(HEAVY_CHECKINS, count // 4), min(size // 3, count // 4)
    others = np.arange(1, size)
    activity = rng.lognormal(0, 1, size - 1)
    spare = rng.multinomial(max(count - heavy - fans - len(others), 0), activity / activity.sum())
    user = np.concatenate([np.full(heavy, HEAVY_USER), np.repeat(others, 1 + spare)])
    user = user[: count - fans]
    # Most visits are in the user's own district, and some in the next ones.
    district = (user + rng.geometric(0.75, len(user)) - 1) % districts
    district[:heavy] = rng.integers(min(districts, 40), size=heavy)
    poi = _member(rng, district, size, districts, skew=2.5)
    # A revisit repeats the user's last new place.
    is_new = (rng.random(len(user)) > 0.35) | (np.diff(user, prepend=-1) != 0)
    poi = poi[np.maximum.accumulate(np.where(is_new, np.arange(len(user)), 0))]
    user = np.concatenate([user, rng.choice(others, fans, replace=False)])
    poi = np.concatenate([poi, np.full(fans, HUB_POI)])
    hours = rng.choice(24, count, p=BUSY_HOURS / BUSY_HOURS.sum())
    seconds = (rng.integers(first_day, first_day + days, count) * 24 + hours) * 3600
    seconds += rng.integers(3600, size=count)
    order = np.argsort(seconds, kind="stable")
    times = START + seconds[order].astype("timedelta64[s]")
    return pd.DataFrame({"user": user[order], "poi": poi[order], "time": times})


def _pois(rng, size, districts):
    poi = np.arange(size)
    side = int(np.ceil(np.sqrt(districts)))
    row, column = np.divmod(poi % districts, side)
    kind = np.where(rng.permutation(size) < size // 2, 0, 1 + (299 * rng.random(size) ** 2))
    names = np.array([f"Group {n % 10} > Kind {n}" for n in range(300)])
    return pd.DataFrame(
        {
            "poi": poi,
            "lat": (47.0 + 0.02 * row + rng.normal(0, 0.005, size)).round(6),
            "lon": (1.0 + 0.03 * column + rng.normal(0, 0.007, size)).round(6),
            "category": names[kind.astype(int)],
        }
    )


def _friends(rng, size, districts):
    user = rng.integers(size, size=4 * size)
    friend = _member(rng, user % districts, size, districts, skew=2)
    pairs = pd.DataFrame({"user": np.minimum(user, friend), "friend": np.maximum(user, friend)})
    return pairs[user != friend].drop_duplicates(ignore_index=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("--checkins", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    write(arguments.folder, arguments.checkins, arguments.seed)
