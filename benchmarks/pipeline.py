"""The whole job through the command line, each step from a cold start, with its peak memory.

    python -m benchmarks.pipeline DATA_FOLDER/yelp [--starts]
    python -m benchmarks.pipeline --generated 1000000 [--seed N] [--steps load train publish]
    python -m benchmarks.pipeline --generated 10000000 --steps load --beside CHECKOUT_OF_0.2.0

It uses a local Neo4j of its own. Run it twice after installing: the first run compiles.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import GRAPHREC, measured, use_home
from benchmarks.datasets import add_source, chosen_source

STEPS = ("load", "train", "recommend", "publish")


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


def similar(data, earlier):
    """The peers of the busiest place: the best of three commands of each release, in turn."""
    hub = data.frame("train")["poi"].value_counts().index[0]
    command = sys.executable, "-P", *GRAPHREC[1:], "similar", hub, "--path", "P-U-P"
    sides = (), ("env", f"PYTHONPATH={earlier.resolve()}")
    runs = [[measured(*side, *command)[0] for side in sides] for _ in range(3)]
    own, other = map(min, zip(*runs, strict=True))
    print(f"similar: {own:.1f} s; {earlier}: {other:.1f} s; {other / own:.1f} times", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_source(parser)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--starts", action="store_true", help="also time two short commands")
    parser.add_argument("--beside", type=Path, help="time `similar` beside this checkout's")
    parser.add_argument("--home", type=Path, help="keep the graph and the model in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, chosen_source(arguments) as data:
        use_home(arguments.home or home)
        try:
            measured(*GRAPHREC, "db", "start")
            job(data, arguments.steps)
            if arguments.starts:
                starts(data)
            if arguments.beside:
                similar(data, arguments.beside)
        finally:
            measured(*GRAPHREC, "db", "stop")


if __name__ == "__main__":
    main()
