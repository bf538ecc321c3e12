"""Who may ask: the Host check, the token, and what browsers are told."""

import secrets
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Annotated

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphrec.service.failures import HostError, TokenError, refusal
from graphrec.service.settings import Settings

_FOR_BROWSERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"strict-origin"),
]

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Guard:
    """Middleware that refuses a foreign Host, and keeps answers out of caches and other sites."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self._accepts = lru_cache(64)(lambda host: settings.accepts_host(host.decode("latin-1")))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_FOR_BROWSERS]
            await send(message)

        app = self.app
        if scope["type"] == "http" and not self._accepts(_only_header(scope, b"host")):
            app = refusal(HostError("This Host is not allowed. Serve with --allow-host NAME."))
        await app(scope, receive, with_headers)


def token_check(token: str) -> Callable[..., Awaitable[None]]:
    async def check(given: Bearer) -> None:
        if not given or not secrets.compare_digest(given.credentials.encode(), token.encode()):
            raise TokenError("Send the API token as the header: Authorization: Bearer TOKEN")

    return check


def bears_token(scope: Scope, token: str) -> bool:
    """Whether a request has the token in the usual spelling. `token_check` knows the others."""
    return secrets.compare_digest(_only_header(scope, b"authorization"), f"Bearer {token}".encode())


def _only_header(scope: Scope, name: bytes) -> bytes:
    """A header that is sent twice counts as missing, since a proxy may have read the other one."""
    values = [value for own, value in scope["headers"] if own == name]
    return values[0] if len(values) == 1 else b""
