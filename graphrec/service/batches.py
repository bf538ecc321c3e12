"""Answer the requests for single lists that are waiting, together, and from the cache.

Kept lists are checked in one lane and the others are made in another, so that a kept list never
waits for the pipeline.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from anyio import CapacityLimiter

from graphrec.model import Model
from graphrec.service.backend import Answer, Backend
from graphrec.service.cache import ListCache
from graphrec.service.lanes import Lane
from graphrec.service.lists import Listed, Question, answer_each
from graphrec.service.metrics import Metrics

if TYPE_CHECKING:
    from graphrec.db.read.path_reader import PathReader

BATCH = 64
CAPACITY = 2000.0
MOST_BATCHED_COST = 3.0
"""A dearer list is made by itself, since a batch waits for all its lists."""

Outcomes = dict[Question, Listed | Exception]
Delivery = Answer[bytes] | Exception | None
Step = Callable[[Model, ListCache | None, list[Question]], Outcomes]


class Batches:
    def __init__(self, backend: Backend, metrics: Metrics) -> None:
        self._backend, self._metrics = backend, metrics
        self._checking, self._making = (
            Lane(partial(self._together, step, CapacityLimiter(1)), CAPACITY, batch=BATCH)
            for step in (self._check, self._make)
        )
        self._cache: ListCache | None = None

    async def answer(self, question: Question) -> Answer[bytes]:
        """The list's rows, as JSON."""
        found = None
        if question.cost > MOST_BATCHED_COST:
            return await self._alone(question)
        if self._cache and question in self._cache:
            found = await self._checking.submit(question, question.cost)
        return found or cast(Answer[bytes], await self._making.submit(question, question.cost))

    async def _alone(self, question: Question) -> Answer[bytes]:
        made = await self._backend.read(lambda it: answer_each(it, [question]), cost=question.cost)
        [outcome] = self._delivered([question], made)
        if isinstance(outcome, Exception):
            raise outcome
        return cast(Answer[bytes], outcome)

    async def _together(
        self, step: Step, thread: CapacityLimiter, questions: list[Question]
    ) -> list[Delivery]:
        served, distinct = self._backend.model, list(dict.fromkeys(questions))

        def ask(model: Model) -> Outcomes:
            return step(model, self._cache_of(served, model.graph), distinct)

        return self._delivered(questions, await self._backend.run(served, ask, thread))

    def _cache_of(self, served: Model, graph: "PathReader | None") -> ListCache | None:
        """Without a graph there is none, since nothing could show that a list is still right."""
        cache = self._cache
        if not (cache and cache.model is served and cache.graph is graph):
            cache = self._cache = ListCache(served, graph) if graph else None
        return cache

    def _check(self, model: Model, cache: ListCache | None, questions: list[Question]) -> Outcomes:
        found: Outcomes = {**cache.find(questions)} if cache else {}
        self._metrics.cached_lists.inc(len(found))
        return found

    def _make(self, model: Model, cache: ListCache | None, questions: list[Question]) -> Outcomes:
        if not cache:
            return answer_each(model, questions)
        witness = cache.witness()
        made = answer_each(model.using(cast("PathReader", witness)), questions)
        cache.keep({q: it for q, it in made.items() if isinstance(it, Listed)}, witness)
        return made

    def _delivered(self, questions: list[Question], made: Answer[Outcomes]) -> list[Delivery]:
        outcomes = [made.value.get(question) for question in questions]
        self._metrics.count_lists(it.grade for it in outcomes if isinstance(it, Listed))
        return [
            Answer(it.rows, made.model, made.degraded) if isinstance(it, Listed) else it
            for it in outcomes
        ]
