"""The stage that makes a dataset of each element, and takes turns among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from feedline._base.failures import DTypeError, ShapeError
from feedline._plan.node import Node
from feedline._plan.stages.arguments import AUTOTUNE, integer_setting
from feedline._plan.stages.mapping import function_node
from feedline._plan.stages.nested import DatasetBase, DatasetSpec, dataset_of
from feedline._values.tensor import Tensor

# TensorFlow's default follows the number of cores, which makes the order depend on the machine.
DEFAULT_CYCLE_LENGTH = 16


def interleave(
    source: Node,
    map_func: Callable[..., Any],
    cycle_length: Any = None,
    block_length: Any = None,
    num_parallel_calls: Any = None,
) -> Node:
    cycle = AUTOTUNE if cycle_length is None else integer_setting(cycle_length, "cycle_length")
    if isinstance(cycle, int) and cycle == AUTOTUNE:
        cycle = DEFAULT_CYCLE_LENGTH
    block = 1 if block_length is None else integer_setting(block_length, "block_length")
    if any(isinstance(length, int) and length < 1 for length in (cycle, block)):
        raise ShapeError(f"cycle_length and block_length must be at least 1: {cycle}, {block}.")
    makers = function_node("map", source, map_func, _as_dataset, num_parallel_calls)
    spec = makers.spec.element_spec if isinstance(makers.spec, DatasetSpec) else ()
    attrs = {"cycle_length": cycle, "block_length": block}
    return Node("interleave", [makers], attrs, spec)


def _as_dataset(returned: Any, arguments: Sequence[Tensor]) -> Any:
    if isinstance(returned, Node):
        return dataset_of(returned)
    if not isinstance(returned, DatasetBase):
        raise DTypeError(f"The function must return a Dataset, not {returned!r}.")
    return returned
