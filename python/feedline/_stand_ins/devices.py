"""Settings of devices and thread pools that feedline does not have."""

from __future__ import annotations

import dataclasses
import operator
from typing import Any

_thread_counts = {"inter": 0, "intra": 0}


def list_physical_devices(device_type: str | None = None) -> list[Any]:
    """An empty list, whatever `device_type` is: feedline uses no devices."""
    return []


list_logical_devices = get_visible_devices = list_physical_devices


def set_visible_devices(devices: Any, device_type: str | None = None) -> None:
    """Does nothing: no accelerator is ever used, so none needs hiding."""


def set_memory_growth(device: Any, enable: bool) -> None:
    """Does nothing: no accelerator's memory is ever used."""


def set_soft_device_placement(enabled: bool) -> None:
    """Does nothing: everything runs on the CPU."""


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Does nothing: `function` compiles nothing, and a pipeline's functions are always traced."""


def functions_run_eagerly() -> bool:
    """False: a pipeline's functions are always traced."""
    return False


def enable_tensor_float_32_execution(enabled: bool) -> None:
    """Does nothing: no accelerator is ever used."""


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


@dataclasses.dataclass(frozen=True)
class InputContext:
    """Tells a function which of several pipelines it builds. It only holds the numbers.

    Args:
        num_input_pipelines: How many pipelines share the data.
        input_pipeline_id: Which of them this is, from 0.
        num_replicas_in_sync: How many copies of the model share a global batch.
    """

    num_input_pipelines: int = 1
    input_pipeline_id: int = 0
    num_replicas_in_sync: int = 1

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        """The size of each replica's part of a batch.

        Args:
            global_batch_size: The size of the batch of all replicas together.

        Raises:
            ValueError: The parts would be unequal.
        """
        replicas = self.num_replicas_in_sync
        if global_batch_size % replicas:
            raise ValueError(
                f"A batch of {global_batch_size} cannot be divided among {replicas} replicas."
            )
        return global_batch_size // replicas
