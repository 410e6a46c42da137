"""Every use of a private part of fsspec and s3fs. Each has a test that fails if it changes."""

from __future__ import annotations

from typing import Any


def options_in(system_class: Any, url: str) -> dict[str, Any]:
    """The options that a URL implies, such as a host. `url_to_fs` would also connect."""
    return dict(system_class._get_kwargs_from_urls(url))


def path_in(system: Any, url: str) -> str:
    return str(system._strip_protocol(url))


def coroutine(system: Any, method: str) -> Any:
    """The asynchronous form of a method of a file system that has `async_impl`."""
    return getattr(system, f"_{method}")


async def get_s3_object(system: Any, **request: str) -> Any:
    """The reply with its headers, which `cat_file` drops."""
    return await system._call_s3("get_object", system.kwargs, **request)
