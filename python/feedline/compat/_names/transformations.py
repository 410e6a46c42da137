"""What `contrib.data` had for `Dataset.apply`, and `data.experimental` has not."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._dataset.function_forms import Transformation
from feedline._dataset.recipes import parallel_interleave


def batch_and_drop_remainder(batch_size: Any) -> Transformation:
    """`Dataset.batch`, with `drop_remainder`."""
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(
    batch_size: Any, padded_shapes: Any, padding_values: Any = None
) -> Transformation:
    """`Dataset.padded_batch`, with `drop_remainder`."""
    return lambda dataset: dataset.padded_batch(batch_size, padded_shapes, padding_values, True)


def sloppy_interleave(
    map_func: Callable[..., Any], cycle_length: Any, block_length: Any = 1
) -> Transformation:
    """`Dataset.interleave`, and always in its order."""
    return parallel_interleave(map_func, cycle_length, block_length)
