"""What each kind of path is worth to `path-fm`, and what the lasso saves, on validation data.

python -m benchmarks.ablation DATA_FOLDER [--sets ...] [--only kinds|lasso]
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import PLACE_SETS, Dataset, measure
from graphrec.data.relations import BUSY, IN_CATEGORY, NEAR, NEXT
from graphrec.signals import defaults
from graphrec.signals.network import Network
from graphrec.training.fit import fit

KINDS = {
    "truncated SVDs and SVD++": lambda spec: spec.kind.tag in ("svd", "svdpp"),
    "friends": lambda spec: (spec.path or "").startswith("U-U"),
    "categories": lambda spec: "C" in (spec.path or "") or IN_CATEGORY in spec.needs,
    "geography": lambda spec: re.search("near|A", spec.path or "") or NEAR in spec.needs,
    "time": lambda spec: re.search("slot|next", spec.path or "") or {NEXT, BUSY} & {*spec.needs},
}


def run(split, seed=0, **options):
    """Recall@10, the paths kept and tried, and the CPU seconds to count and to list."""
    model = fit(split.train, context=False, seed=seed, **options)
    users = split.train.users.values[split.new_places[0]].tolist()
    started = time.process_time()
    model.trained.ranker.refit(Network(split.train, seed))
    counted = time.process_time()
    lists = split.lists(model.recommend(users, raw=True), 10)
    listed, paths = time.process_time(), model.weights().query("path != ''")
    return {
        "recall": measure(split, lists)["recall"],
        "kept": paths["kept"].sum(),
        "tried": len(paths),
        "count, s": counted - started,
        "list, s": listed - counted,
    }


def kinds(split, whole):
    """Recall without each kind, over the whole model's. NaN where the data lacks the kind."""
    network = Network(split.train)
    present, ratios = [spec for spec in defaults.NEW_PLACES if spec.has_data(network)], {}
    for name, is_of_kind in KINDS.items():
        others = [spec for spec in present if not is_of_kind(spec)]
        is_absent = others == present
        ratios[name] = (
            np.nan if is_absent else run(split, built_in=others)["recall"] / whole["recall"]
        )
    return ratios


def lasso(split, whole):
    dense = run(split, select=False)
    return whole | {f"{name}, no selection": value for name, value in dense.items()}


def main():
    tables = {"lasso": lasso, "kinds": kinds}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=PLACE_SETS)
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    arguments = parser.parse_args()
    splits = {folder: Dataset(arguments.data / folder).validation for folder in arguments.sets}
    whole = {folder: run(split) for folder, split in splits.items()}
    for name in arguments.only:
        table = {folder: tables[name](split, whole[folder]) for folder, split in splits.items()}
        print(pd.DataFrame(table).round(4).to_string(), flush=True)


if __name__ == "__main__":
    main()
