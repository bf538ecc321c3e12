"""graphrec's training and lists beside the peers' time for the same job.

    python -m benchmarks.peer_speed DATA_FOLDER --out RESULTS [--set yelp] [--only ...]

RESULTS is the folder of `benchmarks.accuracy`, which says what settings validation chose for GDS.
Every side starts from data in memory or in its database, with its compiled loops loaded.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import GRIDS
from benchmarks.datasets import Dataset, measure
from benchmarks.peers import libraries
from benchmarks.peers.gds import gds_server
from graphrec.runtime.parallel import thread_count
from graphrec.training.fit import fit
from graphrec.training.latent_fm import DEFAULTS

K = 10
SMALL_GRIDS = {
    "als": GRIDS["als"],
    "rp3beta": [settings for settings in GRIDS["rp3beta"] if settings["alpha"] == 0.6],
    "ease": GRIDS["ease"][1:5],
    "lightfm": GRIDS["lightfm"][:3],
}


def timed(work, repeats=1):
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def show(job, ours, peer, theirs):
    print(f"{job}: {ours:.2f} s; {peer}: {theirs:.2f} s; ratio {theirs / ours:.2f}", flush=True)


def against_tuning(data, _):
    def tune():
        split, users = data.validation, data.validation.new_places[0]
        for name, grid in SMALL_GRIDS.items():
            peer = getattr(libraries, name)
            best = max(grid, key=lambda it: measure(split, peer(split, **it)(users, K))["recall"])
            peer(data.test, **best)

    settings = sum(map(len, SMALL_GRIDS.values()))
    ours = timed(lambda: fit(data.snapshot), repeats=2)
    show("train", ours, f"tuning four peers on {settings} settings", timed(tune))


def against_implicit(data, _):
    from implicit.cpu.als import AlternatingLeastSquares

    model, visits = fit(data.snapshot, model="latent-fm"), csr_matrix(data.test.counts)
    ours = timed(lambda: model.recommend(all=True, k=K), repeats=3)
    with threadpool_limits(1, "blas"):
        peer = AlternatingLeastSquares(DEFAULTS.fm.rank, num_threads=thread_count(), iterations=2)
        peer.fit(visits, show_progress=False)
        users = np.arange(visits.shape[0])
        theirs = timed(lambda: peer.recommend(users, visits, N=K), repeats=3)
    show("latent-fm, top 10 for all users", ours, "implicit", theirs)


def against_gds(data, out):
    chosen = out / f"at-{K}" / data.folder.name / "gds-fastrp.json"
    settings, users = (
        json.loads(chosen.read_text())["settings"],
        np.arange(len(data.snapshot.users)),
    )
    ours = timed(lambda: fit(data.snapshot).recommend(all=True, k=K), repeats=2)
    with gds_server() as gds:
        gds.fast_rp(data.test, **settings | {"dimension": 16, "neighbours": 5})(users, K)  # warms
        theirs = timed(lambda: gds.fast_rp(data.test, **settings)(users, K))
    show("train, then top 10 for all users", ours, f"GDS at {settings}", theirs)


def main():
    rows = {"tuning": against_tuning, "implicit": against_implicit, "gds": against_gds}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("build/accuracy"))
    parser.add_argument("--set", default="yelp")
    parser.add_argument("--only", nargs="+", choices=rows, default=rows)
    arguments = parser.parse_args()
    data = Dataset(arguments.data / arguments.set)
    print(f"{arguments.set}: {len(data.snapshot.users):,} users, {len(data.snapshot.pois):,} POIs")
    for name in arguments.only:
        rows[name](data, arguments.out)


if __name__ == "__main__":
    main()
