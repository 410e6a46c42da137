"""Settings of devices and thread pools that feedline does not have."""

from __future__ import annotations

import operator
from typing import Any

_thread_counts = {"inter": 0, "intra": 0}


def list_physical_devices(device_type: str | None = None) -> list[Any]:
    """An empty list: there are no devices to list."""
    return []


def list_logical_devices(device_type: str | None = None) -> list[Any]:
    """An empty list: there are no devices to list."""
    return []


def get_visible_devices(device_type: str | None = None) -> list[Any]:
    """An empty list: there are no devices to list."""
    return []


def set_visible_devices(devices: Any, device_type: str | None = None) -> None:
    """Does nothing: no accelerator is ever used, so none needs hiding."""


def set_memory_growth(device: Any, enable: bool) -> None:
    """Does nothing: no accelerator's memory is ever used."""


def set_soft_device_placement(enabled: bool) -> None:
    """Does nothing: everything runs on the CPU."""


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Does nothing: `function` compiles nothing, and a pipeline's functions are always traced."""


def enable_op_determinism() -> None:
    """Does nothing: results never depend on timing."""


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Only notes the number. `feedline.configure(threads=...)` sets the threads that run."""
    _thread_counts["inter"] = operator.index(num_threads)


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Only notes the number. `feedline.configure(threads=...)` sets the threads that run."""
    _thread_counts["intra"] = operator.index(num_threads)


def get_inter_op_parallelism_threads() -> int:
    """The number that was last set, or 0."""
    return _thread_counts["inter"]


def get_intra_op_parallelism_threads() -> int:
    """The number that was last set, or 0."""
    return _thread_counts["intra"]


class InputContext:
    """Tells a function which of several pipelines it builds. It only holds the numbers."""

    def __init__(
        self,
        num_input_pipelines: int = 1,
        input_pipeline_id: int = 0,
        num_replicas_in_sync: int = 1,
    ) -> None:
        self._pipelines = num_input_pipelines
        self._id = input_pipeline_id
        self._replicas = num_replicas_in_sync

    @property
    def num_input_pipelines(self) -> int:
        """How many pipelines share the data."""
        return self._pipelines

    @property
    def input_pipeline_id(self) -> int:
        """Which of them this is, from 0."""
        return self._id

    @property
    def num_replicas_in_sync(self) -> int:
        """How many copies of the model share a global batch."""
        return self._replicas

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        """Each replica's share. Raises `ValueError` if the shares would be unequal."""
        if global_batch_size % self._replicas:
            raise ValueError(
                f"A batch of {global_batch_size} cannot be divided among {self._replicas} replicas."
            )
        return global_batch_size // self._replicas

    def __repr__(self) -> str:
        return f"InputContext({self._pipelines}, {self._id}, {self._replicas})"
