"""A load or a publish that is cut short, or meets another, ends as an undisturbed one does."""

import itertools
import multiprocessing
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphrec.db.client.marks import UnfinishedLoadError, read_marks
from graphrec.graph import connect
from graphrec.runtime.progress import Progress
from tests.db.stored import (
    assert_slot_counts_agree,
    before_write,
    checkins,
    dump,
    load_and_publish,
    town,
    visits,
)


class Cut(Exception):
    pass


def cut():
    raise Cut


def clear(runner):
    runner.write("MATCH (n) DETACH DELETE n")


def test_a_load_cut_before_any_of_its_writes(graph, runner):
    earlier, data = checkins(("early", 1, "2024-01-05T17:00:00-05:00")), town(40)
    graph.load(earlier)
    graph.load(**data)
    undisturbed = dump(runner)
    for number in itertools.count(1):
        clear(runner)
        graph.load(earlier)
        try:
            before_write(graph, number, cut).load(**data)
            break
        except Cut:
            with pytest.raises(UnfinishedLoadError):
                graph.snapshot()
        graph.load(**data)
        assert dump(runner) == undisturbed, number
    assert number > 10


def test_another_load_does_not_vouch_for_an_unfinished_one(graph, runner):
    notes = []
    graph.progress = Progress()
    graph.progress.note = notes.append
    with pytest.raises(Cut):
        before_write(graph, 4, cut).load(town(40)["checkins"], timezone="UTC")
    graph.load(checkins(("u", "p", "2024-01-05 10:00")))
    assert "--accept-unfinished" in notes[0]
    with pytest.raises(UnfinishedLoadError):
        graph.snapshot()
    assert graph.accept_unfinished() == 1
    assert len(graph.snapshot().visits) == 41
    assert_slot_counts_agree(runner)


def test_coordinates_loaded_at_any_point_of_another_load(graph, runner):
    visit, places = checkins(("u", 1, "2024-01-05T17:00:00-05:00")), town(40)["pois"]
    for number in range(6):
        clear(runner)
        before_write(graph, number, lambda: graph.load(pois=places)).load(visit)
        assert visits(runner)[0][3] == "weekend_morning", number
        assert_slot_counts_agree(runner)


def test_loads_at_once_leave_no_duplicate(bare_runner, graph):
    data = town(1500)
    elsewhere = data["checkins"]["time"].dt.tz_convert("Asia/Kolkata")
    exports = [data, data, data | {"checkins": data["checkins"].assign(time=elsewhere)}]
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda export: graph.load(**export), exports))
    assert sum(report.tallies["check-ins"].added for report in reports) == 1500
    together = dump(bare_runner, ignore=["at"])
    clear(bare_runner)
    graph.load(**data)
    assert dump(bare_runner, ignore=["at"]) == together


def die_within(server, number, delay):
    def arm():
        threading.Timer(delay, os.kill, [os.getpid(), signal.SIGKILL]).start()

    load_and_publish(before_write(connect(server), number, arm))
    time.sleep(60)


def test_killing_the_process_inside_a_write(graph, runner, server):
    counted, writes = [], itertools.count()
    graph.load(**town(20))  # makes the constraints, which later loads skip
    clear(runner)
    load_and_publish(before_write(graph, None, None, writes))
    last = next(writes) - 1  # the one that replaces the lists
    undisturbed, rng = dump(runner), random.Random(0)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["graphrec.graph", "pytest"])
    for number in [*rng.sample(range(1, last), 4), last]:
        clear(runner)
        child = context.Process(target=die_within, args=(server, number, rng.uniform(0, 0.02)))
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        counted.append(len(read_marks(runner).unfinished))
        load_and_publish(graph)
        assert dump(runner) == undisturbed, number
    assert any(counted)
