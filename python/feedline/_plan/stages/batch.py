"""Stages that make one element of several."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from feedline._base import nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._plan.node import UNKNOWN, Node
from feedline._plan.stages.arguments import by_leaf, count_setting, flag_setting, integer_setting
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.spec import BatchRule, NoneSpec, TensorSpec, TypeSpec
from feedline._values.tensor import Symbolic

# For a leaf's spec, its number, its first column and the batch size: its batched spec and rules.
LeafBatcher = Callable[[Any, int, int, "int | None"], tuple[TypeSpec, list[BatchRule]]]


def batch(source: Node, batch_size: Any, drop_remainder: Any = False) -> Node:
    return batch_node(source, batch_size, drop_remainder, plain_rules)


def padded_batch(
    source: Node,
    batch_size: Any,
    padded_shapes: Any,
    padding_values: Any,
    drop_remainder: Any = False,
) -> Node:
    spec = source.spec
    shapes = by_leaf(spec, padded_shapes, "padded_shapes", spread=padded_shapes is None)
    values = by_leaf(spec, padding_values, "padding_values", spread=True)

    def rules(leaf: Any, number: int, column: int, size: int | None) -> Any:
        if isinstance(leaf, NoneSpec):
            return leaf, []
        if type(leaf) is not TensorSpec and not (
            isinstance(leaf, RaggedTensorSpec) and leaf.ragged_rank == 0
        ):
            raise DTypeError(f"padded_batch takes only dense tensors, not {leaf}. Use batch.")
        sizes = padded_sizes(leaf.shape, shapes[number])
        padding = None if values[number] is None else convert(values[number], leaf.dtype)
        if padding is not None and padding.shape.rank:
            raise ShapeError(f"A padding value must be a scalar, not of shape {padding.shape}.")
        known = [each if isinstance(each, int) and each >= 0 else None for each in sizes]
        rule = {"rule": "pad", "column": column, "shape": sizes, "padding": padding}
        return TensorSpec([size, *known], leaf.dtype), [rule]

    return batch_node(source, batch_size, drop_remainder, rules)


def plain_rules(leaf: Any, number: int, column: int, size: int | None) -> Any:
    return leaf._batched(size), leaf._batch_rules(column)


def batch_node(source: Node, batch_size: Any, drop_remainder: Any, batcher: LeafBatcher) -> Node:
    size, drop = count_setting(batch_size, "batch_size"), flag_setting(drop_remainder)
    is_static = isinstance(size, int) and isinstance(drop, bool)
    if source.barren:
        return source
    specs, rules, column = [], [], 0
    for number, leaf in enumerate(nest.flatten(source.spec)):
        spec, own_rules = batcher(leaf, number, column, size if is_static and drop else None)
        specs.append(spec)
        rules += own_rules
        column += len(leaf._component_types())
    length = source.cardinality
    if length >= 0:
        length = (length // size if drop else -(-length // size)) if is_static else UNKNOWN
    attrs = {"size": size, "drop_remainder": drop, "rules": rules}
    return Node("batch", [source], attrs, nest.pack_sequence_as(source.spec, specs), length)


def padded_sizes(shape: TensorShape, given: Any) -> list[Any]:
    """The size to pad each axis to: an int, -1 for the longest, or a symbolic scalar."""
    if given is None:
        given = shape
    if isinstance(given, TensorShape) and given.rank is None:
        raise ShapeError("padded_batch needs each tensor's rank. Use set_shape or padded_shapes.")
    if not isinstance(given, (list, tuple, TensorShape)):
        is_vector = given.shape.rank if isinstance(given, Symbolic) else np.ndim(given)
        given = list(given) if is_vector else [given]
    sizes = [-1 if size is None else integer_setting(size, "A padded size") for size in given]
    fits = shape.rank is None or (
        shape.rank == len(sizes)
        and all(
            own is None or not isinstance(size, int) or size < 0 or own <= size
            for own, size in zip(shape, sizes, strict=True)
        )
    )
    if not fits:
        raise ShapeError(f"A tensor of shape {shape} cannot be padded to {given}.")
    return sizes
