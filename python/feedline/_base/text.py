"""Between `str` and `bytes`."""

from __future__ import annotations

import os
from typing import Any


def as_bytes(bytes_or_text: Any, encoding: str = "utf-8") -> bytes:
    """Returns text encoded, or bytes as they are.

    Args:
        bytes_or_text: A `str`, `bytes` or a `bytearray`.
        encoding: The name of the codec.

    Raises:
        TypeError: It is none of these.
    """
    if isinstance(bytes_or_text, str):
        return bytes_or_text.encode(encoding)
    if isinstance(bytes_or_text, (bytes, bytearray)):
        return bytes(bytes_or_text)
    raise TypeError(f"Expected bytes or a str, but got {bytes_or_text!r}.")


def as_text(bytes_or_text: Any, encoding: str = "utf-8") -> str:
    """Returns bytes decoded, or text as it is.

    Args:
        bytes_or_text: A `str`, `bytes` or a `bytearray`.
        encoding: The name of the codec.

    Raises:
        TypeError: It is none of these.
    """
    if isinstance(bytes_or_text, str):
        return bytes_or_text
    return as_bytes(bytes_or_text).decode(encoding)


def as_str_any(value: object, encoding: str = "utf-8") -> str:
    """Returns any value as text.

    Args:
        value: `bytes` are decoded, and anything else is passed to `str`.
        encoding: The name of the codec.
    """
    return value.decode(encoding) if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    """Returns a path object as a `str`.

    Args:
        path: A path object. Anything else is returned as it is.
    """
    return as_str_any(os.fspath(path)) if isinstance(path, os.PathLike) else path
