"""Between `str` and `bytes`."""

from __future__ import annotations

import os
from typing import Any


def as_bytes(bytes_or_text: Any, encoding: str = "utf-8") -> bytes:
    """`bytes` from a `str`, a `bytearray` or `bytes`."""
    if isinstance(bytes_or_text, str):
        return bytes_or_text.encode(encoding)
    if isinstance(bytes_or_text, (bytes, bytearray)):
        return bytes(bytes_or_text)
    raise TypeError(f"Expected bytes or a str, but got {bytes_or_text!r}.")


def as_text(bytes_or_text: Any, encoding: str = "utf-8") -> str:
    """A `str` from `bytes` or a `str`."""
    if isinstance(bytes_or_text, str):
        return bytes_or_text
    return as_bytes(bytes_or_text).decode(encoding)


def as_str_any(value: Any, encoding: str = "utf-8") -> str:
    """`bytes` decoded, or `str(value)` of anything else."""
    return value.decode(encoding) if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    """A path object as a `str`. Anything else is returned as it is."""
    return as_str_any(os.fspath(path)) if isinstance(path, os.PathLike) else path
