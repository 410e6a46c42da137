"""Settings of the whole process, and facts about the build."""

from __future__ import annotations

import operator
from typing import Any

from feedline import _core
from feedline._base import ranks


def configure(
    *,
    threads: int | None = None,
    memory_limit: int | None = None,
    max_record_size: int | None = None,
    max_padded_size: int | None = None,
    max_pixels: int | None = None,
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
    """
    limits = {
        "memory_limit": memory_limit,
        "max_record_size": max_record_size,
        "max_padded_size": max_padded_size,
        "max_pixels": max_pixels,
    }
    for name, value in {"threads": threads, **limits}.items():
        if value is None:
            continue
        unit = "" if name in ("threads", "max_pixels") else " of bytes"
        wanted = f"{name} must be a whole number{unit}"
        try:
            number = operator.index(value)
        except TypeError:
            raise TypeError(f"{wanted}, not {value!r}.") from None
        if number < 0:
            raise ValueError(f"{wanted}, at least 1, or 0 for the default, not {value}.")
    if threads is not None:
        _core.set_threads(min(threads, 2**31 - 1))
    for name, size in limits.items():
        if size is not None:
            _core.set_limit(name, min(size, 2**62))


class ProcessSettings:
    """Carries the settings of `configure` to a process that is spawned, as a fork would."""

    def __reduce__(self) -> tuple[Any, ...]:
        from multiprocessing.context import get_spawning_popen

        if get_spawning_popen() is None:
            return ProcessSettings, ()
        settings = {"threads": _core.configured_threads()}
        for name in ("memory_limit", "max_record_size", "max_padded_size", "max_pixels"):
            settings[name] = _core.limit(name)
        return _adopt, (settings,)


def _adopt(settings: dict[str, int]) -> ProcessSettings:
    configure(**settings)
    return ProcessSettings()


def size_pool_for_worker() -> None:
    """In a worker of PyTorch's `DataLoader`, leaves the other workers their share of the cores."""
    if (worker := ranks.loader_worker()) is not None:
        _core.share_cores_among(worker.num_workers)


def build_info() -> dict[str, str | int]:
    """The version, the kernels chosen for this CPU, the inflate library and the thread count."""
    size_pool_for_worker()
    return {
        "version": _core.VERSION,
        "crc32c": next(iter(_core.crc32c_kernels())),
        "varint": next(iter(_core.varint_kernels())),
        "inflate": _core.inflate_library(),
        "threads": _core.threads(),
    }
