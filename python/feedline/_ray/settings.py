"""What a Ray task takes over from the driver."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import ray

from feedline import _core
from feedline._base.settings import configure
from feedline._base.urls import Credentials


class TaskSettings:
    """The limits that decide which data is refused, and the credentials for some files."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._limits = _limits()
        self._credentials = Credentials(paths)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Also gives the pool a thread for each CPU of the task, until the worker takes another."""
        self._credentials.adopt()
        before: dict[str, Any] = {"threads": _core.configured_threads(), **_limits()}
        cpus = ray.get_runtime_context().get_assigned_resources().get("CPU", 1)
        threads = None if os.environ.get("FEEDLINE_THREADS") else max(math.ceil(cpus), 1)
        configure(threads=threads, **self._limits)
        try:
            yield
        finally:
            configure(**before)


def _limits() -> dict[str, Any]:
    names = ("max_record_size", "max_padded_size", "max_pixels")
    return {name: _core.limit(name) for name in names}
