"""Settings of the whole process, and facts about the build."""

from __future__ import annotations

import operator

from feedline import _core


def configure(*, threads: int | None = None) -> None:
    """Changes settings for the whole process. What is not given stays as it is.

    Args:
        threads: How many worker threads run at once. 0 restores the default: the environment
            variable `FEEDLINE_THREADS`, or else the cores that this process may use.
    """
    if threads is not None:
        if operator.index(threads) < 0:
            raise ValueError(f"threads must be at least 1, or 0 for the default, not {threads}.")
        _core.set_threads(min(threads, 2**31 - 1))


def build_info() -> dict[str, str | int]:
    """The version, the kernels chosen for this CPU, the inflate library and the thread count."""
    return {
        "version": _core.VERSION,
        "crc32c": next(iter(_core.crc32c_kernels())),
        "varint": next(iter(_core.varint_kernels())),
        "inflate": _core.inflate_library(),
        "threads": _core.threads(),
    }
