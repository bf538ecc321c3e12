"""How the service is exposed. An unsafe combination cannot be built."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import ip_address

from graphrec.errors import InputError

TOKEN_VARIABLE = "GRAPHREC_API_TOKEN"
SHORTEST_TOKEN = 16
_ORIGIN = r"https?://[\w.\-\[\]:{}]+"


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = field(default=None, repr=False)
    check_ins: bool = False
    allowed_hosts: Sequence[str] = ()
    """Names that clients may use in the Host header, beside those of loopback."""
    allowed_origins: Sequence[str] = ()
    """Web pages that may call the service from a browser."""
    explorer: bool = True
    tiles: str | None = None
    """The address of map tiles, with `{z}`, `{x}` and `{y}` in it."""
    tiles_credit: str = ""
    access_log: bool = False
    workers: int = 1

    def __post_init__(self) -> None:
        if self.token is None:
            self._check_private()
        elif not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", self.token):
            raise InputError(
                f"{TOKEN_VARIABLE} needs at least {SHORTEST_TOKEN} ASCII characters and no spaces. "
                "Make one with: openssl rand -hex 24"
            )
        for name in self.allowed_hosts:
            if not re.fullmatch(r"[\w.\-:]+|\*", _host_name(name)):
                raise InputError(f"{name!r} is not a host name. Write it like api.example.com.")
        for origin in self.allowed_origins:
            if not re.fullmatch(rf"{_ORIGIN}|\*", origin):
                raise InputError(f"{origin!r} is not an origin. Write it like https://example.com")
        if self.tiles and not re.fullmatch(rf"{_ORIGIN}/(?=.*{{z}})(?=.*{{x}})\S+", self.tiles):
            raise InputError("Give the tiles' address like https://HOST/{z}/{x}/{y}.png")

    def accepts_host(self, header: str) -> bool:
        """Whether a Host header names this service, and not a site whose DNS points here."""
        name = _host_name(header)
        if _is_loopback(name) or name in self._names or "*" in self._names:
            return True
        # A probe or a scraper uses a bare address, which no DNS record can lend to a web page.
        return not _is_loopback(self.host) and _is_address(name)

    @property
    def tiles_origin(self) -> str:
        found = re.match(_ORIGIN, self.tiles or "")
        return found[0].replace("{s}", "*") if found else ""

    @cached_property
    def _names(self) -> set[str]:
        return {_host_name(name) for name in (self.host, *self.allowed_hosts)} - {""}

    def _check_private(self) -> None:
        # Another name for a loopback socket means that a proxy brings others to it.
        public = [it for it in (self.host, *self.allowed_hosts) if not _is_loopback(_host_name(it))]
        if public or "*" in self.allowed_origins:
            reach = f"at {public[0]!r}" if public else "to every web page"
            raise InputError(
                f"Location histories are personal data, so serving {reach} needs an API token. "
                f"Set {TOKEN_VARIABLE} to a secret, such as the output of: openssl rand -hex 24"
            )


def _host_name(text: str) -> str:
    """A host without its port and brackets."""
    return (text if _is_address(text) else re.sub(r":\d+$", "", text)).strip("[]").lower()


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(name: str) -> bool:
    return name == "localhost" or (_is_address(name) and ip_address(name).is_loopback)
