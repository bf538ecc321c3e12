"""Queues are bounded, batch what waits, and drop what nobody waits for."""

import asyncio
from types import SimpleNamespace

import pytest

from graphrec.service import backend
from graphrec.service.connection import CLIENT
from graphrec.service.lanes import ClientGoneError, Lane, OverloadedError
from graphrec.service.requests import Lists, OneList


def held_lane(**limits):
    started, go = [], asyncio.Event()

    async def work(jobs):
        started.append(jobs)
        await go.wait()
        return [ValueError(job) if job == "bad" else job.upper() for job in jobs]

    return Lane(work, **limits), started, go


async def until_started(started):
    while not started:
        await asyncio.sleep(0)


def test_a_job_never_joins_work_that_began_before_it_came():
    async def run():
        lane, started, go = held_lane(capacity=10, batch=2)
        waiting = [lane.submit("a", 1)]
        await until_started(started)
        waiting += [lane.submit(job, 1) for job in ("b", "bad", "c")]
        go.set()
        a, b, bad, c = await asyncio.gather(*waiting, return_exceptions=True)
        assert (a, b, type(bad), c) == ("A", "B", ValueError, "C")
        assert started == [["a"], ["b", "bad"], ["c"]]

    asyncio.run(run())


def test_a_full_lane_sheds_until_a_client_goes():
    async def run():
        lane, started, go = held_lane(capacity=10)
        first = lane.submit("dearer than the whole lane", 100)
        await until_started(started)
        closed = []
        CLIENT.set(SimpleNamespace(is_closing=lambda: bool(closed)))
        read, write = lane.submit("read", 5), lane.submit("write", 5, needs_client=False)
        CLIENT.set(None)
        with pytest.raises(OverloadedError):
            lane.submit("shed", 1)
        closed.append(True)
        last = lane.submit("last", 1)
        go.set()
        with pytest.raises(ClientGoneError):
            await read
        await asyncio.gather(first, write, last)
        assert started[1:] == [["write"], ["last"]]

    asyncio.run(run())


def test_a_cost_counts_users_and_explanations_as_well_as_rows():
    users = [f"user {number}" for number in range(250)]
    slow = [
        Lists(users=users, k=2, explain=True),
        Lists(users=users, k=1),
        Lists(users=users[:10], k=1, explain=True),
        Lists(history=[{"poi": "a"}] * 10_000),
        OneList(user="a", k=5000),
        OneList(user="a", offset=5000),
    ]
    quick = [OneList(user="a", explain=True), Lists(users=users[:10], reasons=True)]
    assert max(it.cost() for it in quick) < backend.MOST_QUICK_COST < min(it.cost() for it in slow)
