"""Every use of a private part of fsspec or a client. Each has a test that fails if it changes."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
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


def s3_connection(client: Any) -> tuple[str, Callable[[str], str | None]] | None:
    """The file of authorities that a client trusts, or "" if it trusts any, and its URLs' proxies.

    None if it has further settings for its connections.
    """
    from aiobotocore.httpsession import AIOHTTPSession
    from botocore.httpsession import get_cert_path

    session, config = client._endpoint.http_session, client.meta.config
    if type(session) is not AIOHTTPSession or config.client_cert or config.proxies_config:
        return None
    if session._connector_args.keys() - {"keepalive_timeout"}:
        return None
    return os.fspath(get_cert_path(session._verify) or ""), session._proxy_config.proxy_url_for


def gcs_settings(system: Any) -> dict[str, Any] | None:
    """What gcsfs tells aiohttp. None if it shows the server a certificate of its own."""
    if getattr(system, "_use_client_cert", False):
        return None
    return {**system.session_kwargs, "timeout": system.requests_timeout}


def hub_has_default_client() -> bool:
    """False if the user has given `huggingface_hub` a client, whose settings cannot be read."""
    from huggingface_hub.utils import _http

    factory = getattr(_http, "_GLOBAL_CLIENT_FACTORY", None)  # which versions before 1.0 lack
    return factory is not None and factory is _http.default_client_factory
