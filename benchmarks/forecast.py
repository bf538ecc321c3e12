"""LBCNN beside the paper's baselines on three data sets, with each preset.

    python -m benchmarks.forecast DATA_FOLDER --out FOLDER

Each run of a model is kept in `--out`, so the command goes on where it was stopped.
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from benchmarks.forecast_sets import SETS, periods, read_index
from graphrec.forecast.baselines import RULES
from graphrec.forecast.comparison import LBCNN, Outcome, report, resampled_scores, trial
from graphrec.forecast.settings import PRESETS, settings_of

VARIANTS = PRESETS | {"paper+": settings_of("paper", meta_paths=True, location=True)}
SLOWEST_FIRST = ("random forest", LBCNN, "SVM", "GBDT", "LR", RULES)


def run(data, out, model, name, preset, seed):
    file = out / f"{name} {preset} {model} {seed}.json"
    if not file.exists():
        index = read_index(data, name)
        outcomes = [
            asdict(replace(outcome, model=f"{outcome.model} ({preset})"))
            for days in periods(index, name)
            for outcome in trial(index, days, VARIANTS[preset], seed, [model])
        ]
        draft = file.with_suffix(".part")
        draft.write_text(json.dumps(outcomes, default=np.ndarray.tolist))
        draft.replace(file)
        print(file.stem, flush=True)
    return [_outcome(**fields) for fields in json.loads(file.read_text())]


def _outcome(model, seed, precision_sum, **users):
    arrays = {name: np.array(values, dtype=int) for name, values in users.items()}
    return Outcome(model, seed, precision_sum=precision_sum, **arrays)


def print_table(name, outcomes):
    print(f"\n{name}\n\n| model | listed | precision | recall | F1 | average precision |")
    print("| --- | --- | --- | --- | --- | --- |")
    for row in report(outcomes).sort_values("f1", ascending=False).to_dict("records"):
        cells = [
            f"{100 * row[key]:.1f} ({100 * row[f'{key}_low']:.1f}-{100 * row[f'{key}_high']:.1f})"
            for key in ("precision", "recall", "f1")
        ]
        cells = [
            row["model"],
            f"{row['listed']:.0f}",
            *cells,
            f"{100 * row['average_precision']:.2f}",
        ]
        print(f"| {' | '.join(cells)} |")


def print_ratios(outcomes_of):
    """The default's F1 over the best baseline's, with a paired bootstrap interval."""
    scores = {name: resampled_scores(outcomes) for name, outcomes in outcomes_of.items()}
    for preset in VARIANTS:
        print(f"\nThe default over the best baseline on the {preset} preset's features")
        ratios = {}
        for name, of_model in scores.items():
            f1 = {model: measures["f1"] for model, measures in of_model.items()}
            rivals = [model for model in f1 if f"({preset})" in model and LBCNN not in model]
            best = max(rivals, key=lambda model: f1[model][0])
            ratios[f"{name}, {best}"] = f1[f"{LBCNN} (default)"] / f1[best]
        ratios["geometric mean"] = gmean(list(ratios.values()))
        for title, values in ratios.items():
            low, high = np.quantile(values[1:], [0.025, 0.975])
            print(f"  {title}: {values[0]:.2f} ({low:.2f}-{high:.2f})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    os.environ.update(GRAPHREC_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    jobs = list(product(SLOWEST_FIRST, options.sets[::-1], VARIANTS, range(options.seeds)))
    outcomes_of = {name: [] for name in options.sets}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        futures = [pool.submit(run, options.data, options.out, *job) for job in jobs]
        for (_, name, *_), future in zip(jobs, futures, strict=True):
            outcomes_of[name] += future.result()
    for name, outcomes in outcomes_of.items():
        print_table(name, outcomes)
    print_ratios(outcomes_of)


if __name__ == "__main__":
    main()
