"""How the core can ask a server for an object by itself: as the store's client would have."""

from __future__ import annotations

import re
import ssl
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

from feedline._storage.remote import faults
from feedline._storage.remote.fetch import Versioning

# Clients renew credentials that have five minutes left, and S3 accepts a signature for longer.
_LIFETIME = 120
_MOST_REDIRECTS = 10
_HARMLESS_HEADERS = ("user-agent", "accept", "accept-encoding")
# Those of aiohttp's that show in the request which it prepares, or have no bearing on the core.
_UNDERSTOOD_SETTINGS = frozenset(
    "auth cookies headers params proxy proxy_auth read_bufsize requote_redirect_url ssl timeout "
    "trust_env verify_ssl".split()
)


def proxy_in_environment(url: str) -> str:
    """The proxy that `http_proxy`, `https_proxy` and `no_proxy` choose for `url`, or else ""."""
    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme, "")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def system_certificates() -> tuple[str, str]:
    """The file and the folder of the authorities that Python's `ssl` trusts by default."""
    paths = ssl.get_default_verify_paths()
    # Without the folder, libcurl reads the file once, and not for each connection.
    return (paths.cafile, "") if paths.cafile else ("", paths.capath or "")


@dataclass(frozen=True, repr=False)
class Route:
    """A request without its range. It holds credentials."""

    url: str
    headers: Mapping[str, str]
    proxy_for: Callable[[str], str]
    certificates: tuple[str, str] | None = field(default_factory=system_certificates)  # None: any
    versioning: Versioning = field(default_factory=Versioning)
    needs_mark: bool = False  # without one in the reply, the client must ask for the version
    redirects_left: int = _MOST_REDIRECTS
    timeout: float = field(default_factory=faults.timeout)
    lifetime: int = _LIFETIME

    @property
    def proxy(self) -> str:
        """With its port, since libcurl's default is 1080."""
        proxy = self.proxy_for(self.url).rstrip("/")
        return proxy if not proxy or re.search(r":\d+$", proxy) else f"{proxy}:80"

    @property
    def header_lines(self) -> list[str]:
        """In libcurl's form."""
        pairs = self.headers.items()
        return [f"{name}: {value}" if value.strip() else f"{name};" for name, value in pairs]

    def is_plain(self) -> bool:
        """Whether libcurl would do with it just what the client does."""
        text = "".join([self.url, *self.header_lines])
        return (
            self.url.startswith(("http://", "https://"))
            and (self.proxy or "http://").startswith("http://")
            and text.isascii()
            and text.isprintable()
        )

    def redirected(self, reply_headers: Mapping[str, str]) -> Route | None:
        """None if the client must follow it. Another host gets no credentials."""
        location = reply_headers.get("location")
        if not location or not self.redirects_left or "set-cookie" in reply_headers:
            return None
        url, headers = urljoin(self.url, location), self.headers
        if urlsplit(url)[:2] != urlsplit(self.url)[:2]:
            headers = {name: headers[name] for name in headers if name.lower() in _HARMLESS_HEADERS}
        return replace(self, url=url, headers=headers, redirects_left=self.redirects_left - 1)


class Prepared(BaseException):
    """Stops a client's request just before it is sent, and passes the client's handlers."""

    def __init__(self, request: Any) -> None:
        self.request = request


async def prepared_by(sending: Awaitable[object]) -> Any:
    """The request with which `sending` raises `Prepared`."""
    try:
        await sending
    except Prepared as stopped:
        return stopped.request
    raise AssertionError("The client has sent a request that it should only have prepared")


async def _stop(request: Any, send: object) -> None:
    raise Prepared(request)


async def route_of_aiohttp(
    get: Callable[..., Awaitable[object]], settings: Mapping[str, Any], uses_environment: bool
) -> Route | None:
    """The route of the request that `get` makes. It must pass its keywords on to aiohttp.

    `settings` are the others that the session and the request get.
    """
    limits = settings.get("timeout")
    if settings.keys() - _UNDERSTOOD_SETTINGS or getattr(limits, "total", limits) is not None:
        return None
    request = await prepared_by(get(middlewares=(_stop,)))
    if not isinstance(request.ssl, bool):  # a context's settings cannot be read
        return None
    proxy = request.proxy
    if proxy is not None and request.proxy_auth is not None:
        proxy = proxy.with_user(request.proxy_auth.login).with_password(request.proxy_auth.password)
    if len(headers := dict(request.headers)) != len(request.headers):
        return None

    def proxy_for(url: str) -> str:
        return str(proxy) if proxy else proxy_in_environment(url) if uses_environment else ""

    seconds = [getattr(limits, name, None) for name in ("connect", "sock_connect", "sock_read")]
    return Route(
        str(request.url),
        headers,
        proxy_for,
        system_certificates() if request.ssl else None,
        # That setting may choose another proxy or password for each host.
        redirects_left=0 if settings.get("trust_env") else _MOST_REDIRECTS,
        timeout=min(filter(None, [faults.timeout(), *seconds])),
    )
