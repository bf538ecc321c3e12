"""The memory that fitting and saving a model takes, on one machine or on a local Dask cluster.

    python -m benchmarks.memory FOLDER --checkins 10000000 [--workers 2]

It needs no database. The first run writes a snapshot of generated check-ins to FOLDER, and each
run leaves its model there. It reads /proc, so it runs on Linux only.
"""

import argparse
import hashlib
import logging
import multiprocessing
import os
import threading
import time
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path

import pandas as pd

import graphrec
from benchmarks import generated
from graphrec.data.building import build_snapshot
from graphrec.runtime.progress import Progress
from graphrec.runtime.spill import spilled
from graphrec.store import archive
from graphrec.store.packing import pack, unpack
from graphrec.training.fit import fit

LISTED_USERS = 2000


def write_snapshot(path, checkins):
    def as_text(column):
        return pd.Categorical(column).rename_categories(str)

    visits, pois, friends = generated.generate(checkins)
    snapshot = build_snapshot(
        {"user": as_text(visits["user"]), "poi": as_text(visits["poi"]), "time": visits["time"]},
        pois.assign(poi=pois["poi"].map(str), categories=[(it,) for it in pois["category"]]),
        {name: as_text(column) for name, column in friends.items()},
    )
    archive.save(path, "snapshot", 1, *pack({"snapshot": snapshot}))


def read_snapshot(path):
    """Held as a pull leaves it."""
    stored = archive.load(path, "snapshot", 1)
    return spilled(deepcopy(unpack(stored.metadata["snapshot"], stored.arrays)))


def gigabytes(pid, name):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name)) / 2**20


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def scratch_gigabytes(pid):
    """The disk that the process's open, nameless files take."""
    sizes = {}
    for link in Path(f"/proc/{pid}/fd").iterdir():
        try:
            found = link.stat()
        except OSError:
            continue
        sizes[found.st_ino] = found.st_blocks * 512 * (found.st_nlink == 0)
    return sum(sizes.values()) / 2**30


class Watch(Progress):
    """Samples each process ten times a second, and prints the peaks after each step."""

    def __init__(self, processes):
        self.processes, self.peaks, self.together = processes, {}, 0.0
        threading.Thread(target=self._sample, daemon=True).start()

    def _sample(self):
        while True:
            resident = 0
            for name, pid in self.processes.items():
                now = gigabytes(pid, "VmRSS"), gigabytes(pid, "RssAnon"), scratch_gigabytes(pid)
                self.peaks[name] = tuple(map(max, now, self.peaks.get(name, now)))
                resident += now[0]
            self.together = max(self.together, resident)
            time.sleep(0.1)

    @contextmanager
    def task(self, description, total=None):
        yield lambda amount: None
        peaks, self.peaks = self.peaks, {}
        for name, (resident, own, scratch) in peaks.items():
            pid = self.processes[name]
            print(
                f"{description}, {name}: {resident:.2f} GB resident, {own:.2f} not from files, "
                f"{scratch:.2f} of scratch files. So far {gigabytes(pid, 'VmHWM'):.2f} GB at most "
                f"and {cpu_seconds(pid):.0f} CPU seconds",
                flush=True,
            )


@contextmanager
def local_cluster(workers):
    """The scheduler and each worker have a process of their own. Yields the address and those."""
    from distributed import Client, LocalCluster

    def serve(addresses):
        with LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            processes=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.ERROR,
            threads_per_worker=1,
            memory_limit=0,
        ) as cluster:
            cluster.scale(workers)
            addresses.send(cluster.scheduler_address)
            addresses.recv()

    ours, theirs = multiprocessing.Pipe()
    scheduler = multiprocessing.get_context("fork").Process(target=serve, args=(theirs,))
    scheduler.start()
    try:
        with Client(address := ours.recv(), set_as_default=False) as client:
            client.wait_for_workers(workers)
            pids = {f"worker {at}": pid for at, pid in enumerate(client.run(os.getpid).values(), 1)}
        yield address, {"scheduler": scheduler.pid} | pids
    finally:
        ours.send("stop")
        scheduler.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--checkins", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--prepare", action="store_true", help="only write the snapshot")
    arguments = parser.parse_args()
    source = arguments.folder / f"{arguments.checkins}.snapshot"
    if not source.exists():
        writer = multiprocessing.Process(target=write_snapshot, args=(source, arguments.checkins))
        writer.start()
        writer.join()
    if arguments.prepare:
        return
    path = source.with_suffix(".graphrec")
    with ExitStack() as stack:
        processes = {"caller": os.getpid()}
        if arguments.workers:
            address, others = stack.enter_context(local_cluster(arguments.workers))
            stack.enter_context(graphrec.on_cluster(address))
            processes |= others
        watch = Watch(processes)
        model = fit(read_snapshot(source), progress=watch)
        with watch.task("Saving the model"):
            model.save(path)
        watch.processes = {}
    users = model.users.values[:: max(len(model.users) // LISTED_USERS, 1)].tolist()
    lists = graphrec.load_model(path).recommend(users, raw=True)[["user", "poi", "score"]]
    print(f"All processes together: {watch.together:.2f} GB resident at most")
    print(f"The model: {path.stat().st_size / 2**30:.2f} GB")
    print(f"The lists' digest: {hashlib.sha256(lists.to_csv().encode()).hexdigest()[:16]}")


if __name__ == "__main__":
    main()
