"""`forget` in a process that is killed at a random point."""

import multiprocessing
import os
import random
import shutil
import signal
import sys

import graphrec
from graphrec.store import kept
from tests.db.stored import FixedLists, assert_slot_counts_agree, rows
from tests.erasure.people import ANN, OTHERS, in_files, in_graph, village

KILLS = int(os.environ.get("GRAPHREC_TEST_KILLS", "5"))
SIMILAR = "MATCH (a)-[link:SIMILAR_TO]->(b) RETURN a.id, b.id, link.score, link.model"
STEPS = ("forgetting.py", "erasure_file.py", "journal.py", "kept.py", "archive.py", "forget.py")


def forget_and_die(server, home, line, lines):
    """Dies just before that line of those that `forget` runs in the modules of `STEPS`."""

    def count(frame, event, _):
        if not frame.f_code.co_filename.endswith(STEPS) or "array" in frame.f_code.co_name:
            return None
        lines.value += event == "line"
        if lines.value == line:
            os.kill(os.getpid(), signal.SIGKILL)
        return count

    graphrec.db.write.forget.LINKS_PER_TRANSACTION = 4
    with graphrec.connect(server, home=home) as graph:
        sys.settrace(count)
        graph.forget(ANN)


def test_the_next_command_finishes_a_killed_forget(graph, runner, server, tmp_path):
    graph.load(**village())
    kept.promote(graphrec.train(graph).trained)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["graphrec.graph", "graphrec.model", "pytest"])

    def run(line):
        home, lines = tmp_path / str(line), context.RawValue("i")
        shutil.copytree(graph.home, home)
        runner.write("MATCH (n) DETACH DELETE n")
        own = type(graph)(runner, graph.schema, home)
        own.load(**village())
        stale = FixedLists(own, {ANN: ["inn"]}, vectors={"inn": [1, 0], "bar": [1, 1]})
        own.publish(stale, similar=True)
        child = context.Process(target=forget_and_die, args=(server, home, line, lines))
        child.start()
        child.join()
        assert child.exitcode == (-signal.SIGKILL if line > 0 else 0)
        return home, lines.value

    _, total = run(-1)
    similar = rows(runner, SIMILAR)
    assert "first" not in {model for *_, model in similar}
    random_, finished = random.Random(0), 0
    for part in range(KILLS):
        line = 1 + int((part + random_.random()) * (total - 1) / KILLS)
        home, _ = run(line)
        if not kept.erasures_stamp(home):  # it had not begun, so nothing may have changed
            assert len(rows(runner, "MATCH (:User {id: $id})-->(p:POI) RETURN p.id", id=ANN)) == 5
            continue
        served = graphrec.load_model(kept.current(home))  # as a service does, with no database
        assert list(served.users.values) == OTHERS, line
        graphrec.connect(server, home=home).close()
        assert in_graph(runner) == in_files(home) == [], line
        assert rows(runner, SIMILAR) == similar, line
        assert_slot_counts_agree(runner)
        finished += 1
    assert finished >= KILLS // 2
