"""The whole job through the command line, each step from a cold start, with its peak memory.

    python -m benchmarks.pipeline DATA_FOLDER/yelp [--starts]
    python -m benchmarks.pipeline --generated 1000000 [--seed N] [--steps load train publish]

It uses a local Neo4j of its own. Run it twice after installing: the first run compiles.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import generated
from benchmarks.datasets import Dataset

GRAPHREC = (sys.executable, "-m", "graphrec")
STEPS = ("load", "train", "recommend", "publish")


def measured(*command):
    """Seconds, and the process's peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def job(data, steps):
    files = {"--checkins": "train", "--pois": "pois", "--friends": "friends"}
    given = [
        it for flag, name in files.items() if data.file(name) for it in (flag, data.file(name))
    ]
    arguments = {"load": given, "recommend": ["--all", "--format", "csv"]}
    for step in steps:
        seconds, peak = measured(*GRAPHREC, step, *arguments.get(step, []))
        print(f"{step}: {seconds:.1f} s, {peak:,.0f} MB", flush=True)


def starts(data):
    user = data.frame("train")["user"].iloc[0]
    for ours, imports in (
        (["--help"], "pandas"),
        (["recommend", user], "pandas, scipy.sparse, neo4j"),
    ):
        commands = (*GRAPHREC, *ours), (sys.executable, "-c", f"import {imports}")
        own, other = (min(measured(*command)[0] for _ in range(5)) for command in commands)
        print(f"{ours[0]}: {own:.2f} s; import {imports}: {other:.2f} s; ratio {own / other:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("folder", type=Path, nargs="?")
    source.add_argument("--generated", type=int, metavar="CHECKINS")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--starts", action="store_true", help="also time two short commands")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home:
        os.environ["GRAPHREC_HOME"] = home
        if arguments.generated:
            # In a process of its own, since a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(
                    generated.write, Path(home, "data"), arguments.generated, arguments.seed
                ).result()
        data = Dataset(arguments.folder or Path(home, "data"))
        try:
            measured(*GRAPHREC, "db", "start")
            job(data, arguments.steps)
            if arguments.starts:
                starts(data)
        finally:
            measured(*GRAPHREC, "db", "stop")


if __name__ == "__main__":
    main()
