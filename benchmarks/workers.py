"""The memory of `serve --workers` under load, beside the size of the model that they share.

    python -m benchmarks.workers MODEL_FILE

Neo4j is stopped once they are ready, so they answer from the model's own histories, and a model of
any size can be measured without loading its graph. A shared page counts once. Linux only.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import graphrec
from benchmarks.service_client import service_process
from benchmarks.service_wrk import wrk
from graphrec.db.local.server import LocalServer

CLIENTS = 16


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--workers", default="4")
    parser.add_argument("--seconds", type=int, default=20)
    options = parser.parse_args()
    users = np.random.default_rng(0).choice(graphrec.load_model(options.model).users.values, 10**5)
    with tempfile.TemporaryDirectory() as home:
        (folder := Path(home, "models")).mkdir()
        (folder / "1-measured.graphrec").symlink_to(options.model.resolve())
        server = LocalServer(home)
        try:
            serving = service_process(home, "--workers", options.workers, login=server.start())
            with serving as (process, port):
                server.stop()
                addresses = [f"/recommend?user={user}&reasons=true" for user in users]
                rate = wrk(port, addresses, CLIENTS, options.seconds, degraded="true").rate
                family = process, *process.children(recursive=True)
                used = sum(it.memory_full_info().pss for it in family) / 2**30
        finally:
            server.stop()
    size = options.model.stat().st_size / 2**30
    print(f"{rate:.0f} lists a second in {used:.2f} GB: {used / size:.2f} times the model's file")


if __name__ == "__main__":
    main()
