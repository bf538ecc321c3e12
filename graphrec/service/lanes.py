"""Bounded queues. A cost is an estimate, in milliseconds of one core."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from graphrec.errors import GraphrecError, UnavailableError
from graphrec.service.connection import CLIENT

Job = TypeVar("Job")
Result = TypeVar("Result")

_TURNS = 5
"""Of the event loop: enough to send an answer, and to read and queue that client's next request."""


class OverloadedError(UnavailableError):
    """A queue is full."""


class ClientGoneError(GraphrecError):
    """The client closed its connection while the request waited."""


class _Ticket(NamedTuple):
    job: Any
    cost: float
    client: asyncio.BaseTransport | None
    outcome: asyncio.Future[Any]

    def settle(self, outcome: object) -> None:
        if self.outcome.done():  # cancelled, as at a shutdown
            return
        if isinstance(outcome, Exception):
            self.outcome.set_exception(outcome)
        else:
            self.outcome.set_result(outcome)

    def is_wanted(self) -> bool:
        if self.client and self.client.is_closing():
            self.settle(ClientGoneError("The client has gone."))
        return not self.outcome.done()


class Lane(Generic[Job, Result]):
    """Jobs wait in order for one of `width` runners, which takes up to `batch` of them at once.

    `work` starts only after its jobs have arrived, so it sees all that was written before they did.
    """

    def __init__(
        self,
        work: Callable[[list[Job]], Awaitable[Sequence[Result | Exception]]],
        capacity: float,
        width: int = 1,
        batch: int = 1,
    ) -> None:
        self._work, self._capacity, self._width, self._batch = work, capacity, width, batch
        self._waiting: deque[_Ticket] = deque()
        self._waiting_cost = 0.0
        self._runners: set[asyncio.Task[None]] = set()

    def submit(self, job: Job, cost: float, *, needs_client: bool = True) -> Awaitable[Result]:
        """Raises `OverloadedError` at once if the jobs that wait cost `capacity` or more."""
        if self._waiting_cost >= self._capacity:
            self._waiting = deque(filter(_Ticket.is_wanted, self._waiting))
            self._waiting_cost = sum(ticket.cost for ticket in self._waiting)
            if self._waiting_cost >= self._capacity:
                raise OverloadedError("The service is overloaded. Send the request again shortly.")
        loop = asyncio.get_running_loop()
        ticket = _Ticket(job, cost, CLIENT.get() if needs_client else None, loop.create_future())
        self._waiting.append(ticket)
        self._waiting_cost += cost
        if len(self._runners) < self._width:
            self._runners.add(loop.create_task(self._run()))
        return ticket.outcome

    async def _run(self) -> None:
        try:
            while tickets := await self._next():
                try:
                    outcomes = await self._work([ticket.job for ticket in tickets])
                except Exception as error:
                    outcomes = [error] * len(tickets)
                for ticket, outcome in zip(tickets, outcomes, strict=True):
                    ticket.settle(outcome)
        finally:
            self._runners.discard(asyncio.current_task())

    async def _next(self) -> list[_Ticket]:
        # Requests that the loop has yet to read join this batch, though none is waited for.
        seen = -1
        while seen < len(self._waiting) < self._batch:
            seen = len(self._waiting)
            for _ in range(_TURNS):
                await asyncio.sleep(0)
        tickets: list[_Ticket] = []
        while self._waiting and len(tickets) < self._batch:
            ticket = self._waiting.popleft()
            self._waiting_cost -= ticket.cost
            if ticket.is_wanted():
                tickets.append(ticket)
        return tickets
