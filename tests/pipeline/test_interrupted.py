"""A training that is killed leaves the old model served, and the next one is undisturbed."""

import multiprocessing
import os
import random
import signal
import zipfile
from contextlib import contextmanager
from itertools import count

import graphrec
from graphrec.runtime.progress import Progress
from tests.pipeline.cities import lists, visits


class Steps(Progress):
    """Counts the steps, and kills the process as a certain one begins."""

    def __init__(self, fatal=None):
        self.numbers, self.fatal = count(), fatal

    @contextmanager
    def task(self, description, total=None):
        self.step()
        yield lambda amount: None

    def step(self):
        if next(self.numbers) == self.fatal:
            os.kill(os.getpid(), signal.SIGKILL)


def train_until(server, home, fatal):
    """Each file written into the model is a step too."""
    steps, write = Steps(fatal), zipfile.ZipFile.writestr

    def watched(*arguments):
        steps.step()
        return write(*arguments)

    zipfile.ZipFile.writestr = watched
    try:
        with graphrec.connect(server, home=home, progress=steps) as graph:
            return graphrec.train(graph), next(steps.numbers)
    finally:
        zipfile.ZipFile.writestr = write


def test_killing_train_at_random_points(graph, server, home):
    graph.load(visits("ann a b", "bo a c", "cy c d", "di a d e"))
    undisturbed, steps = train_until(server, home, None)
    expected, served = lists(undisturbed.recommend(all=True)), undisturbed.id
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["graphrec.graph", "pytest"])
    drafts = []
    for fatal in [*random.Random(0).sample(range(steps - 1), 3), steps - 1]:
        child = context.Process(target=train_until, args=(server, home, fatal))
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        assert graphrec.load_model().id == served
        drafts += (home / "models").glob(".*")
        served = graphrec.train(graph).id
        assert lists(graphrec.load_model().recommend(all=True)) == expected
    assert drafts
    assert not any(draft.exists() for draft in drafts)
