"""Compile the kernels while Neo4j starts and loads, by training on a village in another process.

The compiler holds the GIL, so a thread would hold up the load. The disk cache carries the result.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphrec.runtime import machine


@contextmanager
def compiling() -> Iterator[None]:
    """Nothing waits for it: a kernel that it has not reached yet compiles on first use, as ever."""
    if machine.cores() == 1:
        yield
        return
    # Run by its path, and with -P, it imports nothing from the current folder or from this one.
    command = [sys.executable, "-P", __file__]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.kill()


def rehearse() -> None:
    """Train and recommend as briefly as will call the kernels that the demo needs."""
    from graphrec.data.building import build_snapshot
    from graphrec.demo import generate_city
    from graphrec.inputs import read_tables
    from graphrec.training.fit import fit

    tables = read_tables(*generate_city(users=60, places=150, days=28))
    assert tables.checkins is not None
    snapshot = build_snapshot(tables.checkins, tables.pois, tables.friends)
    model = fit(snapshot, context=False, select=False, candidates=20, cases=1000)
    model.recommend(model.users.values[0], reasons=True)


def _is_worthwhile() -> bool:
    """Whether there is a cache, and it lacks the kernel that only a whole training calls."""
    from graphrec.kernels.arrays import cache_folder
    from graphrec.models import lasso

    if not (folder := cache_folder(lasso._descend)):
        return False
    edited = Path(lasso.__file__).stat().st_mtime
    return not any(index.stat().st_mtime > edited for index in Path(folder).glob("lasso.*.nbi"))


if __name__ == "__main__" and _is_worthwhile():
    rehearse()
