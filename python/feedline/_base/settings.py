"""Settings of the whole process, and facts about the build."""

from __future__ import annotations

import operator
import os
from typing import Any, SupportsIndex

from feedline import _core
from feedline._base import ranks, urls
from feedline._base.paths import AnyPath, local_path, translated_errors

_LIMITS = ("memory_limit", "max_record_size", "max_padded_size", "max_pixels")
_disk_cache: dict[str, Any] = {}  # as `configure` was last given it


def configure(
    *,
    threads: SupportsIndex | None = None,
    memory_limit: SupportsIndex | None = None,
    max_record_size: SupportsIndex | None = None,
    max_padded_size: SupportsIndex | None = None,
    max_pixels: SupportsIndex | None = None,
    disk_cache: AnyPath | None = None,
    disk_cache_size: SupportsIndex | None = None,
) -> None:
    """Changes settings for the whole process. What is not given stays as it is.

    Args:
        threads: How many worker threads run at once. 0 restores the default: the environment
            variable `FEEDLINE_THREADS`, or else this process's share of the cores. That is what
            CPU affinity and a container's quota allow, divided among the job's ranks on this
            machine and then among the workers of a PyTorch `DataLoader`.
        memory_limit: The bytes that all iterators together may use to read ahead, to prefetch and
            inside functions, beyond the one piece of work that each stage needs to go on. Shuffle
            buffers and caches come on top. 0 restores the default: an eighth of the memory of the
            machine or the container.
        max_record_size: A record, line or inflated string of more bytes than this is refused.
            0 restores the default, 2 GiB.
        max_padded_size: A batch is refused if one of its tensors would be padded to more bytes
            than this. 0 restores the default, 8 GiB.
        max_pixels: An image whose header claims more pixels than this is refused before memory is
            set aside for it. 0 restores the default, 2**28.
        disk_cache: A folder on a local disk, in which to keep what is read from object stores.
            It needs `disk_cache_size`. The processes of a machine can share it.
        disk_cache_size: The most bytes to keep there. 0 turns the cache off, which is the default.

    Raises:
        TypeError: A value is not a whole number.
        ValueError: A value is negative, or the disk cache lacks its folder or its size.
        errors.OpError: That folder cannot be written.

    Example:
        >>> fl.configure(threads=2)
        >>> fl.build_info()["threads"]
        2
        >>> fl.configure(threads=0)
    """
    values = threads, memory_limit, max_record_size, max_padded_size, max_pixels
    given = zip(("threads", *_LIMITS), values, strict=True)
    numbers = {name: _checked(name, value) for name, value in given if value is not None}
    if disk_cache is not None or disk_cache_size is not None:
        _set_disk_cache(disk_cache, disk_cache_size)
    if "threads" in numbers:
        _core.set_threads(min(numbers.pop("threads"), 2**31 - 1))
    for name, size in numbers.items():
        _core.set_limit(name, min(size, 2**62))


def _set_disk_cache(path: AnyPath | None, size: SupportsIndex | None) -> None:
    limit = None if size is None else min(_checked("disk_cache_size", size), 2**62)
    if limit is None or (limit and not path):
        raise ValueError("Give both disk_cache, which is a folder, and disk_cache_size, in bytes.")
    folder = os.path.abspath(local_path(path, "disk_cache")) if limit and path else ""
    if folder:
        with translated_errors(folder):
            os.makedirs(folder, exist_ok=True)
    _core.set_disk_cache(os.fsencode(folder), limit, urls.identity_in_store)
    _disk_cache.update(disk_cache=folder, disk_cache_size=limit)


def _checked(name: str, value: SupportsIndex) -> int:
    unit = "" if name in ("threads", "max_pixels") else " of bytes"
    wanted = f"{name} must be a whole number{unit}"
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{wanted}, not {value!r}.") from None
    if number < 0:
        raise ValueError(f"{wanted}, at least 1, or 0 for the default, not {value}.")
    return number


class ProcessSettings:
    """Carries the settings of `configure` to a process that is spawned, as a fork would."""

    def __reduce__(self) -> tuple[Any, ...]:
        from multiprocessing.context import get_spawning_popen  # slow to import

        if get_spawning_popen() is None:
            return ProcessSettings, ()
        limits = {name: _core.limit(name) for name in _LIMITS}
        return _adopt, ({"threads": _core.configured_threads(), **limits, **_disk_cache},)


def _adopt(settings: dict[str, Any]) -> ProcessSettings:
    configure(**settings)
    return ProcessSettings()


def size_pool_for_worker() -> None:
    """In a worker of PyTorch's `DataLoader`, leaves the other workers their share of the cores."""
    if (worker := ranks.loader_worker()) is not None:
        _core.share_cores_among(worker.num_workers)


def build_info() -> dict[str, str | int]:
    """Describes this build, for a bug report or a benchmark.

    Returns:
        A dict with the `version`, the `crc32c` and `varint` kernels chosen for this CPU, the
        `inflate` library and the number of `threads`.
    """
    size_pool_for_worker()
    return {
        "version": _core.VERSION,
        "crc32c": next(iter(_core.crc32c_kernels())),
        "varint": next(iter(_core.varint_kernels())),
        "inflate": _core.inflate_library(),
        "threads": _core.threads(),
    }
