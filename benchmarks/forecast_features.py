"""The time and memory that the forecast's features take, on generated events.

    python -m benchmarks.forecast_features [--events 10000000] [--pandas-events 1000000]

Both sides run on one thread, start from a frame of events, and must give the same numbers.
"""

import argparse
import resource
import time

import numpy as np
import pandas as pd

from benchmarks.forecast_pandas import pandas_features
from graphrec.forecast.features import BLOCK, feature_blocks
from graphrec.forecast.index import AsOfView, EventIndex
from graphrec.forecast.log import EventLog
from graphrec.forecast.settings import PRESETS
from graphrec.forecast.windows import window_features
from graphrec.inputs.tables import BEHAVIORS

SPAN_DAYS, FIRST_DAY, COMPARED_DAYS = 30, 19_000, 3


def generate(size, seed=0):
    """A month with skewed users and items, and about three events for each pair."""
    random = np.random.default_rng(seed)
    users, items, pairs = size // 100, size // 10, size // 3
    pair = random.integers(pairs, size=size)

    def ids(count, skew):
        codes = (count * random.random(pairs) ** skew).astype(np.int32)[pair]
        return pd.Categorical.from_codes(codes, np.arange(count).astype(str))

    hour = random.integers(SPAN_DAYS * 24, size=pairs)[pair] + random.exponential(24, size)
    events = {
        "user": ids(users, 2),
        "item": ids(items, 4),
        "behavior": pd.Categorical.from_codes(
            random.choice(4, size, p=[0.88, 0.03, 0.06, 0.03]), BEHAVIORS
        ),
        "hour": FIRST_DAY * 24 + hour.astype(np.int32) % (SPAN_DAYS * 24),
        "count": np.ones(size, dtype=np.int32),
        "geohash": "",
    }
    catalog = {"item": np.arange(items).astype(str), "geohash": "", "target": True}
    catalog["category"] = random.integers(1000, size=items).astype(str)
    return pd.DataFrame(events), pd.DataFrame(catalog)


def at_scale(size):
    events, items = generate(size)
    start = time.perf_counter()
    index = EventIndex(EventLog.of_events(events, items))
    view = AsOfView(index, FIRST_DAY + SPAN_DAYS, PRESETS["default"])
    numbers = sum(
        part.planes.size + part.steady.size for part in feature_blocks(view, view.candidates)
    )
    seconds, pairs = time.perf_counter() - start, len(view.candidates)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{size:,} events: {numbers // pairs} features for each of {pairs:,} pairs in "
        f"{seconds:.1f} s. The process peaked at {peak:.2f} GB."
    )


def beside_pandas(size):
    events, items = generate(size)
    settings = PRESETS["paper"].model_copy(update={"crawler_views": size})  # pandas has no filter
    start = time.perf_counter()
    index = EventIndex(EventLog.of_events(events, items))
    ours, theirs = time.perf_counter() - start, 0
    for day in range(FIRST_DAY + SPAN_DAYS - COMPARED_DAYS, FIRST_DAY + SPAN_DAYS):
        start = time.perf_counter()
        view = AsOfView(index, day, settings)
        pairs = view.candidates
        blocks = [
            window_features(view, pairs[at : at + BLOCK]) for at in range(0, len(pairs), BLOCK)
        ]
        ours += time.perf_counter() - start
        named = {
            "user": index.log.users.values[index.pair_user[pairs]],
            "item": index.log.items.values[index.pair_item[pairs]],
        }
        named = pd.DataFrame(named).astype(events.dtypes[["user", "item"]])
        start = time.perf_counter()
        expected = pandas_features(events, named, day, settings.windows)
        theirs += time.perf_counter() - start
        for name, values in expected.items():
            np.testing.assert_allclose(np.concatenate([b[name] for b in blocks]), values, rtol=1e-5)
    return ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--pandas-events", type=int, default=1_000_000)
    options = parser.parse_args()
    warm = AsOfView(
        EventIndex(EventLog.of_events(*generate(3000))), FIRST_DAY + 9, PRESETS["default"]
    )
    list(feature_blocks(warm, warm.candidates))  # compiles the kernels
    at_scale(options.events)
    ours, theirs = beside_pandas(options.pandas_events)
    print(
        f"{options.pandas_events:,} events, the paper's features for {COMPARED_DAYS} days: "
        f"{ours:.2f} s, and {theirs:.1f} s with pandas, which is {theirs / ours:.1f} times as long."
    )


if __name__ == "__main__":
    main()
