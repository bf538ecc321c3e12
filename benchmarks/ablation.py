"""What each kind of path is worth to `path-fm`, and what the lasso saves, on validation data.

python -m benchmarks.ablation DATA_FOLDER [--sets ...] [--only kinds|lasso]
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.datasets import NEW_PLACES_SETS, Dataset, measure
from graphrec.signals import catalogue
from graphrec.signals.network import Network
from graphrec.training import selection
from graphrec.training.train import fit

KINDS = {
    "spectra and SVD++": lambda entry: entry.kind in ("spectrum", "factors"),
    "friends": lambda entry: entry.path.startswith("U-U"),
    "categories": lambda entry: "C" in entry.path,
    "geography": lambda entry: "near" in entry.path or "A" in entry.path,
    "time": lambda entry: any(word in entry.path for word in ("slot", "next", "T")),
}


def run(split, seed=0):
    """Recall@10, the paths kept and tried, and the CPU seconds to count and to list."""
    model = fit(split.train, context=False, seed=seed)
    users = split.train.users.values[split.new_places[0]].tolist()
    started = time.process_time()
    model.trained.engine.recount(Network(split.train, seed))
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
    _, absent = catalogue.recipes(catalogue.NEW_PLACES, split.train)
    present, ratios = [it for it in catalogue.NEW_PLACES if it.name not in absent], {}
    for name, is_of_kind in KINDS.items():
        others = [entry for entry in present if not is_of_kind(entry)]
        with patch.object(catalogue, "NEW_PLACES", others):
            ratios[name] = run(split)["recall"] / whole["recall"] if others != present else np.nan
    return ratios


def lasso(split, whole):
    with patch.object(selection, "LAMBDAS_W", selection.LAMBDAS_W[:1]):
        dense = run(split)
    return whole | {f"{name}, no selection": value for name, value in dense.items()}


def main():
    tables = {"lasso": lasso, "kinds": kinds}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=NEW_PLACES_SETS)
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    arguments = parser.parse_args()
    splits = {folder: Dataset(arguments.data / folder).validation for folder in arguments.sets}
    whole = {folder: run(split) for folder, split in splits.items()}
    for name in arguments.only:
        table = {folder: tables[name](split, whole[folder]) for folder, split in splits.items()}
        print(pd.DataFrame(table).round(4).to_string(), flush=True)


if __name__ == "__main__":
    main()
