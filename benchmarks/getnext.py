"""Acc@1 on the split that the papers on the next point of interest share.

python -m benchmarks.getnext DATA_FOLDER [--validation] [--seeds N]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import Dataset
from graphrec.training.fit import fit


def accuracy(model, data, part):
    """With the case's time and without. A case is given the user's earlier check-ins."""
    later = pd.concat(data.frame(name).assign(part=name) for name in dict.fromkeys(("tune", part)))
    hits = []
    for user, own in later.groupby("user"):
        for case in own[(own["part"] == part) & (own["is_case"] == 1)].itertuples():
            history = own.loc[own["time"] < case.time, ["poi", "time"]]
            asked = {"history": history if len(history) else None, "revisits": True, "raw": True}
            lists = (model.recommend(user, 1, at=at, **asked) for at in (case.time, None))
            hits.append([it["poi"].tolist() == [case.poi] for it in lists])
    return np.mean(hits, axis=0), len(hits)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--validation", action="store_true", help="leave the test split alone")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    data, part = Dataset(arguments.data / "getnext-nyc"), "tune" if arguments.validation else "test"
    for seed in range(arguments.seeds):
        (timed, untimed), cases = accuracy(fit(data.snapshot, seed=seed), data, part)
        print(
            f"seed {seed}, {cases:,} cases: Acc@1 {timed:.4f} with the time, {untimed:.4f} without",
            flush=True,
        )


if __name__ == "__main__":
    main()
