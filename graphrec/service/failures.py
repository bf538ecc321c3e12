"""The one place where errors become HTTP statuses."""

import logging
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from graphrec.errors import (
    DatabaseError,
    GraphrecError,
    InputError,
    NotFoundError,
    UnavailableError,
)
from graphrec.service.described import Refusal
from graphrec.service.lanes import ClientGoneError


class HostError(GraphrecError):
    """The Host header names another site."""


class TokenError(GraphrecError):
    """The API token is missing or wrong."""


class SwitchedOffError(GraphrecError):
    """The service was started without this feature."""


_STATUSES: dict[type[Exception], tuple[int, str]] = {
    HostError: (400, "The Host header is not allowed, or the request cannot be read."),
    TokenError: (401, "The API token is missing or wrong."),
    SwitchedOffError: (403, "The service was started without this feature."),
    NotFoundError: (404, "There is no such id or name."),
    InputError: (422, "An argument cannot be used."),
    DatabaseError: (503, "The service is overloaded, or Neo4j is away or refused. Send it again."),
    GraphrecError: (409, "The model, the mapping or the graph cannot do this as it stands."),
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}

DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": meaning} for status, meaning in _STATUSES.values()
}

log = logging.getLogger("graphrec")


async def _handle(request: Request, error: Exception) -> JSONResponse:
    return refusal(error)


async def _handle_wrong_method(request: Request, error: Exception) -> JSONResponse:
    """The router would name only the first of a path's methods."""
    methods = request.app.openapi()["paths"].get(request.url.path, ["get"])
    allowed = ", ".join(methods).upper()
    return JSONResponse({"detail": f"This address takes {allowed}."}, 405, {"Allow": allowed})


def refusal(error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        error = InputError(_first_fault(error))
    if isinstance(error, ClientGoneError):  # only the metrics see it
        return JSONResponse({"detail": str(error)}, 499)
    status = next(status for kind, (status, _) in _STATUSES.items() if isinstance(error, kind))
    detail = str(error)
    if isinstance(error, DatabaseError) and not isinstance(error, UnavailableError):
        log.error(detail)  # it names the server, which is no business of a client's
        detail = "Neo4j refused the request. The service's log says why."
    return JSONResponse({"detail": detail}, status, _HEADERS.get(status))


def _first_fault(error: RequestValidationError) -> str:
    """One line, and never the input itself, which may be a person's history."""
    fault = error.errors()[0]
    if fault["type"] == "json_invalid" or isinstance(fault.get("input"), bytes):
        return "The body is not JSON. Send JSON, with Content-Type: application/json."
    where = ".".join(map(str, fault["loc"][1:])) or "the request"
    return f"Cannot use {where}: {fault['msg'].removeprefix('Value error, ')}."


HANDLERS: dict[Any, Any] = {
    GraphrecError: _handle,
    RequestValidationError: _handle,
    405: _handle_wrong_method,
}
