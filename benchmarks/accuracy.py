"""New places: graphrec beside peers that are each tuned on validation data.

    python -m benchmarks.accuracy DATA_FOLDER --out RESULTS [--sets ...] [--models ...]

Each run is kept in RESULTS and not repeated, so the peers and graphrec can be run at different
times. graphrec's own runs are always made afresh if asked for. The table shows all that is there.
"""

import argparse
import json
import time
from contextlib import ExitStack
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import NEW_PLACES_SETS, Dataset, measure
from benchmarks.peers import libraries
from benchmarks.peers.gds import gds_server

OURS = ("path-fm", "latent-fm")


def grid(**choices):
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def rows(names, *settings):
    return [dict(zip(names.split(), values, strict=True)) for values in settings]


GRIDS = {
    "popularity": [{}],
    "rp3beta": grid(alpha=(0.3, 0.6, 1.0), beta=(0.0, 0.2, 0.4), neighbours=(100, 500)),
    "ease": grid(penalty=(30, 100, 300, 1000, 3000, 10_000)),
    "als": rows(
        "factors alpha penalty",
        *((32, 8, 150), (64, 4, 60), (128, 4, 150), (128, 8, 60), (128, 16, 150)),
        *((128, 32, 400), (512, 8, 60), (512, 16, 150)),
        *((32, 2, 10), (64, 2, 20), (128, 4, 30), (128, 8, 40)),
    ),
    "lightfm": rows(
        "components epochs penalty",
        (32, 10, 1e-4),
        (64, 20, 1e-5),
        (64, 20, 1e-4),
        (32, 10, 1e-3),
        (64, 8, 1e-6),
    ),
    "gds-node-similarity": [
        *grid(metric=["JACCARD"], weight=[None], neighbours=(300, 100, 50, 20)),
        *grid(metric=["COSINE"], weight=["weight"], neighbours=(300, 100, 50, 20)),
    ],
    "gds-fastrp": [
        *grid(
            dimension=[256],
            iterations=([1, 0, 1], [0, 1]),
            normalization=[-0.5],
            neighbours=(300, 100, 50, 20),
        ),
        *grid(dimension=[1024], iterations=[[1, 0, 1]], normalization=[-0.5], neighbours=(40, 20)),
    ],
}


class Bench:
    def __init__(self, out, k, stack):
        self.out, self.k = out, k
        self._gds = cache(lambda: stack.enter_context(gds_server()))

    def peer(self, data, name):
        """Run the grid on validation data, and the setting with the best recall on the test."""
        tried = [self._run(data, name, "validation", settings) for settings in GRIDS[name]]
        best = max(tried, key=lambda run: run["recall"])
        self._save(data, name, self._run(data, name, "test", best["settings"]))

    def ours(self, data, name, seeds):
        from graphrec.training.fit import fit

        split, runs = data.test, []
        users = split.train.users.values[split.new_places[0]].tolist()
        for seed in range(seeds):
            started = time.perf_counter()
            ranked = fit(split.train, model=name, seed=seed, context=False).recommend(
                users, k=self.k, raw=True
            )
            seconds = time.perf_counter() - started
            runs.append(measure(split, split.lists(ranked, self.k)) | {"seconds": seconds})
        self._save(data, name, pd.DataFrame(runs).mean().to_dict() | {"runs": runs})

    def _run(self, data, name, part, settings):
        log = self._path(data, name).with_suffix(".jsonl")
        for run in map(json.loads, log.read_text().splitlines() if log.exists() else []):
            if (run["part"], run["settings"]) == (part, settings):
                return run
        split, fit = getattr(data, part), self._fit(name)
        started = time.perf_counter()
        lists = fit(split, **settings)(split.new_places[0], self.k)
        run = {"part": part, "settings": settings, "seconds": time.perf_counter() - started}
        run |= measure(split, lists)
        with log.open("a") as file:
            print(json.dumps(run), file=file)
        print(f"{data.folder.name} {name} {part} {settings}: {run['recall']:.4f}", flush=True)
        return run

    def _fit(self, name):
        if name.startswith("gds-"):
            return self._gds().fast_rp if name == "gds-fastrp" else self._gds().node_similarity
        return getattr(libraries, name)

    def _save(self, data, name, result):
        self._path(data, name).write_text(json.dumps(result))

    def _path(self, data, name):
        folder = self.out / f"at-{self.k}" / data.folder.name
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{name}.json"

    def table(self, sets):
        """Recall / NDCG in Markdown, and each of our models' recall over the best peer's."""
        found = {
            (name, folder): json.loads(path.read_text())
            for name, folder in product((*GRIDS, *OURS), sets)
            if (path := self.out / f"at-{self.k}" / folder / f"{name}.json").exists()
        }
        results = pd.DataFrame(found).T
        cells = results.apply(lambda run: f"{run['recall']:.4f} / {run['ndcg']:.4f}", axis=1)
        table = cells.unstack(sort=False).fillna("")
        recall = results["recall"].astype(float).unstack(sort=False)
        best = recall.drop(list(OURS), errors="ignore").max()
        for name in recall.index.intersection(OURS):
            ratios = recall.loc[name] / best
            label = f"{name} / best peer, geometric mean {np.exp(np.log(ratios).mean()):.3f}"
            table.loc[label] = ratios.map("{:.3f}".format)
        lines = [[f"Recall@{self.k} / NDCG@{self.k}", *table], ["---"] * (1 + table.shape[1])]
        return "\n".join(f"| {' | '.join(line)} |" for line in [*lines, *table.itertuples()])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("build/accuracy"))
    parser.add_argument("--sets", nargs="+", default=NEW_PLACES_SETS)
    parser.add_argument("--models", nargs="+", choices=[*GRIDS, *OURS], default=[*GRIDS, *OURS])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("-k", type=int, default=10)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        bench = Bench(arguments.out, arguments.k, stack)
        for folder in arguments.sets:
            data = Dataset(arguments.data / folder)
            for name in arguments.models:
                if name in OURS:
                    bench.ours(data, name, arguments.seeds)
                else:
                    bench.peer(data, name)
        print(bench.table(arguments.sets))


if __name__ == "__main__":
    main()
