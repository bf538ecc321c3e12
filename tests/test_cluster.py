"""A real Dask scheduler and two worker processes, on loopback."""

import logging
import multiprocessing
import os
import pickle
import signal
import socket
import time

import distributed
import numpy as np
import pandas as pd
import pytest

import graphrec
from graphrec.db.client.worker import WorkerRunner
from graphrec.errors import DatabaseError
from graphrec.runtime import spill
from graphrec.runtime.cluster import ClusterError
from graphrec.runtime.parallel import across
from tests.pipeline.cities import small_city

# Without times there are two folds, not twelve.
SETTINGS = {"cases": 300, "candidates": 40}


@pytest.fixture(scope="module")
def client(server):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            env=server.environment(),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


class Counted:
    """Counts how often a process receives one."""

    arrivals = 0

    def __reduce__(self):
        return arrive, ()


def arrive():
    Counted.arrivals += 1
    return Counted()


def arrivals(shared, item):
    return os.getpid(), Counted.arrivals


def test_a_large_input_reaches_each_worker_once(client):
    shared = Counted()
    with graphrec.on_cluster(client.scheduler.address):
        found = {*across(arrivals, [shared], range(30)), *across(arrivals, [shared], range(30))}
    assert {count for _, count in found} == {1}
    assert os.getpid() not in {pid for pid, _ in found}


def total(array, item):
    return array.sum()


def hold_and_wait(address, holding):
    with graphrec.on_cluster(address):
        across(total, [np.ones(spill.SMALLEST)], range(8))
        holding.set()
        time.sleep(600)


def spill_files(client):
    return sum(client.run(lambda: len(spill._files)).values())


def held_inputs(client):
    lists = client.run(lambda dask_worker: list(dask_worker.plugins))
    lists["scheduler"] = client.run_on_scheduler(
        lambda dask_scheduler: [*dask_scheduler.worker_plugins]
    )
    return [name for names in lists.values() for name in names if name.startswith("graphrec")]


def test_a_killed_job_leaves_nothing_on_the_cluster_and_spares_other_jobs(client):
    context = multiprocessing.get_context("spawn")
    holding = context.Event()
    job = context.Process(target=hold_and_wait, args=(client.scheduler.address, holding))
    with graphrec.on_cluster(client.scheduler.address):
        across(max, [0], [1])
        ours = held_inputs(client)
        job.start()
        try:
            assert holding.wait(120)
            assert len(held_inputs(client)) == 3 * len(ours) == 9  # the array travels alone
            assert spill_files(client) == 2
        finally:
            job.kill()
            job.join()
        deadline = time.monotonic() + 30
        while (held_inputs(client) != ours or spill_files(client)) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert held_inputs(client) == ours
        assert spill_files(client) == 0
    assert held_inputs(client) == []


def test_the_lists_equal_the_local_ones_though_a_worker_is_killed(
    client, graph, server, monkeypatch
):
    monkeypatch.setattr("graphrec.pipeline.listing.CANDIDATES_PER_BLOCK", 4_000)  # several blocks
    checkins, pois, friends = small_city()
    graph.load(checkins.drop(columns="time"), pois, friends)
    local = {kind: graphrec.train(graph, kind, **SETTINGS) for kind in ("path-fm", "latent-fm")}
    expected = {
        kind: model.recommend(all=True, k=60, reasons=True) for kind, model in local.items()
    }

    sent, works, victim = [], set(), next(iter(client.run(os.getpid).values()))
    alive = [victim]
    submit, register = distributed.Client.submit, distributed.Client.register_plugin

    def watched_submit(self, function, *arguments, **options):
        sent.append(pickle.dumps(arguments))
        works.add(arguments[1].__name__)
        if len(sent) >= 25 and alive:
            os.kill(alive.pop(), signal.SIGKILL)
        return submit(self, function, *arguments, **options)

    def watched_register(self, plugin, **options):
        sent.append(pickle.dumps(plugin))
        return register(self, plugin, **options)

    monkeypatch.setattr(distributed.Client, "submit", watched_submit)
    monkeypatch.setattr(distributed.Client, "register_plugin", watched_register)
    with graphrec.on_cluster(client.scheduler.address):
        for kind, table in expected.items():
            model = graphrec.train(graph, kind, **SETTINGS)
            found = model.recommend(all=True, k=60, reasons=True)
            pd.testing.assert_frame_equal(found, table, check_exact=True)
    assert works == {"_page", "_fit", "_describe", "fit_batch", "_factor", "_rank"}
    assert victim not in client.run(os.getpid).values()
    assert not any(server.password.encode() in message for message in sent)


def test_training_through_temporary_files_gives_the_same_lists_and_leaves_none(client, monkeypatch):
    checkins, pois, friends = small_city()
    tables = {"checkins": checkins, "pois": pois, "friends": friends}
    monkeypatch.setattr("graphrec.training.folds.MOST_WINDOWS", 2)
    local = graphrec.train(**tables, **SETTINGS)

    def spill_from(size):
        spill.SMALLEST = size

    client.wait_for_workers(2)
    usual = spill.SMALLEST
    monkeypatch.setattr(spill, "SMALLEST", 8192)
    client.run(spill_from, spill.SMALLEST)
    try:
        with graphrec.on_cluster(client.scheduler.address):
            model = graphrec.train(**tables, **SETTINGS)
            assert spill_files(client) > 0
    finally:
        client.run(spill_from, usual)
    assert spill_files(client) == 0
    for options in ({}, {"at": checkins["time"].max(), "revisits": True}):
        found, expected = (it.recommend(all=True, reasons=True, **options) for it in (model, local))
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_a_worker_refuses_to_read_another_database(server_env, monkeypatch):
    with pytest.raises(DatabaseError, match="another database"):
        WorkerRunner(None, "some other id").read("RETURN 1")
    for name in ("URI", "USERNAME", "PASSWORD", "DATABASE"):
        monkeypatch.delenv(f"NEO4J_{name}", raising=False)
    with pytest.raises(DatabaseError, match="no Neo4j named"):
        WorkerRunner(None, "some other id").read("RETURN 1")


def test_an_absent_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr("graphrec.runtime.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ClusterError, match="Cannot reach"), graphrec.on_cluster(address):
            pass
