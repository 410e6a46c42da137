"""Every use of a private part of fsspec or a client. Each has a test that fails if it changes."""

from __future__ import annotations

import weakref
from typing import Any


def options_in(system_class: Any, url: str) -> dict[str, Any]:
    """The options that a URL implies, such as a host. `url_to_fs` would also connect."""
    return dict(system_class._get_kwargs_from_urls(url))


def path_in(system: Any, url: str) -> str:
    return str(system._strip_protocol(url))


def coroutine(system: Any, method: str) -> Any:
    """The asynchronous form of a method of a file system that has `async_impl`."""
    return getattr(system, f"_{method}")


async def call_s3(system: Any, method: str, **request: Any) -> Any:
    """Any request of S3's, with the user's settings. The reply has its headers."""
    return await system._call_s3(method, system.kwargs, **request)


async def ask_gcs(
    system: Any, method: str, url: str, headers: dict[str, str], **settings: Any
) -> Any:
    """One try with gcsfs's session and credentials. gcsfs's own would inflate the body."""
    session = await system._set_session()
    settings |= {"headers": system._get_headers(headers), "timeout": system.requests_timeout}
    billing = {} if "userProject=" in url else system._get_params({})
    return await session.request(method, url, params=billing, **settings)


def leave_azure_to_us(system: Any) -> None:
    # Its retries, with pauses of 15 s and more, would multiply with ours.
    system.service_client._config.retry_policy.total_retries = 0
    # At exit these would close its connections on a loop of its own, and print that it has none.
    for reference in weakref.getweakrefs(system):
        if isinstance(reference.__callback__, weakref.finalize):
            reference.__callback__.detach()
