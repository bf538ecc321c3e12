"""Take `GET /recommend` past FastAPI's router, which costs several times what a kept list does."""

from functools import lru_cache
from types import SimpleNamespace

from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from graphrec.errors import GraphrecError
from graphrec.service.batches import Batches
from graphrec.service.failures import refusal
from graphrec.service.guards import bears_token
from graphrec.service.lists import Question
from graphrec.service.replies import as_json
from graphrec.service.requests import OneList

_ROUTE = SimpleNamespace(path="/recommend")
_LONGEST_REMEMBERED = 256


class Shortcut:
    """Middleware. A request with a doubtful token or arguments goes on, for the route to judge."""

    def __init__(self, app: ASGIApp, batches: Batches, token: str | None) -> None:
        self.app, self.batches, self.token = app, batches, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if question := self._question(scope):
            scope["route"] = _ROUTE
            try:
                app = as_json(await self.batches.answer(question))
            except GraphrecError as error:
                app = refusal(error)
        await app(scope, receive, send)

    def _question(self, scope: Scope) -> Question | None:
        if scope.get("path") != _ROUTE.path or scope["method"] != "GET":
            return None
        if self.token and not bears_token(scope, self.token):
            return None
        query = scope["query_string"]
        return _remembered(query) if len(query) <= _LONGEST_REMEMBERED else _read(query)


def _read(query: bytes) -> Question | None:
    try:
        return OneList.from_query(query).question()
    except ValidationError:
        return None


_remembered = lru_cache(2**16)(_read)
