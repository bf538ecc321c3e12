"""One client's connection: uvicorn's fastest parser, with the limits that its slower one has."""

from asyncio import BaseTransport
from contextvars import ContextVar

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD = 2**16
_REFUSAL = f"The request cannot be read, or its address and headers pass {MAX_HEAD // 1024} KiB."

CLIENT: ContextVar[BaseTransport | None] = ContextVar("client", default=None)
"""The connection of the request that is being answered, which tells whether it has closed."""


class Connection(HttpToolsProtocol):
    _held = 0
    """At most this many bytes have come since the last end of a head or piece of a body."""

    def data_received(self, data: bytes | memoryview) -> None:
        CLIENT.set(self.transport)
        self._unset_keepalive_if_required()
        self._held += len(data)
        try:
            while data:
                data = self._parse(data)
        except HttpParserError:
            self.send_400_response(_REFUSAL)

    def on_headers_complete(self) -> None:
        if len(self.url) + sum(len(name) + len(value) for name, value in self.headers) > MAX_HEAD:
            raise HttpParserError
        self._held = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _parse(self, data: bytes | memoryview) -> bytes:
        """Returns what must be parsed again."""
        try:
            self.parser.feed_data(data)
        except HttpParserUpgrade as upgrade:
            # Java's client offers HTTP/2 with each request, and the parser then skips the body.
            head, self.parser = self._head_without_upgrade(), HttpRequestParser(self)
            return head + data[upgrade.args[0] :]
        if self._held > MAX_HEAD:
            raise HttpParserError
        return b""

    def _head_without_upgrade(self) -> bytes:
        if (method := self.parser.get_method()) == b"CONNECT":
            raise HttpParserError
        start = b"%s %s HTTP/%s" % (method, self.url, self.parser.get_http_version().encode())
        lines = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([start, *lines, b"", b""])
