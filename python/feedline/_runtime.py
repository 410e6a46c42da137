"""Settings of the whole process, and facts about the build."""

from __future__ import annotations

import operator

from feedline import _core


def configure(*, threads: int | None = None, max_pixels: int | None = None) -> None:
    """Changes settings for the whole process. What is not given stays as it is.

    Args:
        threads: How many worker threads run at once. 0 restores the default: the environment
            variable `FEEDLINE_THREADS`, or else the cores that this process may use.
        max_pixels: An image whose header claims more pixels than this is refused before memory is
            set aside for it. 0 restores the default, 2**28.
    """
    if threads is not None:
        if operator.index(threads) < 0:
            raise ValueError(f"threads must be at least 1, or 0 for the default, not {threads}.")
        _core.set_threads(min(threads, 2**31 - 1))
    if max_pixels is not None:
        if operator.index(max_pixels) < 0:
            raise ValueError(
                f"max_pixels must be positive, or 0 for the default, not {max_pixels}."
            )
        _core.set_max_pixels(min(max_pixels, 2**62))


def build_info() -> dict[str, str | int]:
    """The version, the kernels chosen for this CPU, the inflate library and the thread count."""
    return {
        "version": _core.VERSION,
        "crc32c": next(iter(_core.crc32c_kernels())),
        "varint": next(iter(_core.varint_kernels())),
        "inflate": _core.inflate_library(),
        "threads": _core.threads(),
    }
