"""Time the first `graphrec demo`, with no kernel compiled, beside a checkout of another release.

    python -m benchmarks.first_demo CHECKOUT_OF_0.2.0

Each side gets a new home and an empty cache for numba. Both use this Python and its packages, find
Neo4j's jars downloaded, and have their bytecode compiled, as after an installation.
"""

import argparse
import compileall
import os
import subprocess
import tempfile
import time
from pathlib import Path

import graphrec
from benchmarks.commands import GRAPHREC, use_home
from graphrec.db.local import jars


def first_demo(checkout):
    """Its seconds."""
    compileall.compile_dir(checkout / "graphrec", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        use_home(Path(scratch, "home"))
        own = {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(Path(scratch, "kernels"))}
        started = time.perf_counter()
        command = [*GRAPHREC, "demo"]
        subprocess.run(command, cwd=scratch, env=os.environ | own, check=True)
        return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, nargs="?", help="without it, time this one alone")
    checkout = parser.parse_args().checkout
    if checkout and not (checkout / "graphrec").is_dir():  # or this release would run twice
        parser.error(f"{checkout} has no folder named graphrec")

    jars.fetch(jars.LOCKS / f"{jars.RELEASES[0]}.lock")
    ours = first_demo(Path(graphrec.__file__).parents[1])
    line = f"first demo   graphrec {ours:6.1f} s"
    if checkout:
        theirs = first_demo(checkout.resolve())
        line += f"   {checkout} {theirs:6.1f} s   {theirs / ours:4.1f} times"
    print(line)


if __name__ == "__main__":
    main()
