"""Answer the requests for single lists that are waiting, together, and from the cache."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING, cast

from anyio import CapacityLimiter

from graphrec.model import Model
from graphrec.service.backend import Answer, Backend
from graphrec.service.cache import ListCache, Witness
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


class Batches:
    def __init__(self, backend: Backend, metrics: Metrics) -> None:
        self._backend, self._metrics = backend, metrics
        self._lane = Lane(self._together, CAPACITY, batch=BATCH)
        self._thread = CapacityLimiter(1)
        self._cache: ListCache | None = None

    def answer(self, question: Question) -> Awaitable[Answer[bytes]]:
        """The list's rows, as JSON."""
        if question.cost > MOST_BATCHED_COST:
            return self._alone(question)
        return self._lane.submit(question, question.cost)

    async def _alone(self, question: Question) -> Answer[bytes]:
        made = await self._backend.read(lambda it: answer_each(it, [question]), cost=question.cost)
        [outcome] = self._delivered([question], made)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _together(self, questions: list[Question]) -> list[Answer[bytes] | Exception]:
        served = self._backend.model

        def ask(model: Model) -> Outcomes:
            return self._outcomes(served, model, dict.fromkeys(questions))

        return self._delivered(questions, await self._backend.run(served, ask, self._thread))

    def _outcomes(self, served: Model, model: Model, questions: dict[Question, None]) -> Outcomes:
        cache = self._cache
        if not (graph := model.graph):  # nothing could show that a kept list is still right
            self._cache = None
            return answer_each(model, questions)
        if not (cache and cache.model is served and cache.graph is graph):
            cache = self._cache = ListCache(served, graph)
        found: Outcomes = {**cache.find(questions)}
        self._metrics.cached_lists.inc(len(found))
        if missing := [it for it in questions if it not in found]:
            witness = Witness(graph)
            made = answer_each(model.using(cast("PathReader", witness)), missing)
            cache.keep({q: it for q, it in made.items() if isinstance(it, Listed)}, witness)
            found |= made
        return found

    def _delivered(
        self, questions: list[Question], made: Answer[Outcomes]
    ) -> list[Answer[bytes] | Exception]:
        outcomes = [made.value[question] for question in questions]
        self._metrics.count_lists(it.grade for it in outcomes if isinstance(it, Listed))
        return [
            Answer(it.rows, made.model, made.degraded) if isinstance(it, Listed) else it
            for it in outcomes
        ]
