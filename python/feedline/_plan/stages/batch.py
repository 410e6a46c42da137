"""Stages that make one element of several."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from feedline._base import nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._plan.shown import shown_value
from feedline._plan.stage import UNKNOWN, Stage
from feedline._plan.stages.arguments import by_leaf, count_setting, flag_setting, integer_setting
from feedline._plan.stages.bases import FlagSetting, IntSetting, Step
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.spec import BatchRule, NoneSpec, TensorSpec, TypeSpec
from feedline._values.tensor import Symbolic

# For a leaf's spec, its number, its first column and the batch size: its batched spec and rules.
LeafBatcher = Callable[[Any, int, int, "int | None"], tuple[TypeSpec, list[BatchRule]]]


class Batch(Step):
    """`rules` say how each column of a batch is made."""

    size: IntSetting
    drop_remainder: FlagSetting
    rules: list[BatchRule]

    name = "batch"
    in_step = True
    looks_at_values = False

    def length(self) -> int:
        length = self.inputs[0].cardinality
        if length < 0:
            return length
        if not (isinstance(self.size, int) and isinstance(self.drop_remainder, bool)):
            return UNKNOWN
        return length // self.size if self.drop_remainder else -(-length // self.size)

    @property
    def only_stacks(self) -> bool:
        return all(rule["rule"] == "stack" for rule in self.rules)

    @property
    def forwards_skips(self) -> bool:
        return True

    @property
    def title(self) -> str:
        padded = any(rule["rule"] == "pad" for rule in self.rules)
        return f"{'padded_batch' if padded else 'batch'}({shown_value(self.size)})"


def batch(source: Stage, batch_size: Any, drop_remainder: Any = False) -> Stage:
    return batch_stage(source, batch_size, drop_remainder, plain_rules)


def padded_batch(
    source: Stage,
    batch_size: Any,
    padded_shapes: Any,
    padding_values: Any,
    drop_remainder: Any = False,
) -> Stage:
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

    return batch_stage(source, batch_size, drop_remainder, rules)


def plain_rules(leaf: Any, number: int, column: int, size: int | None) -> Any:
    return leaf._batched(size), leaf._batch_rules(column)


def batch_stage(source: Stage, batch_size: Any, drop_remainder: Any, batcher: LeafBatcher) -> Stage:
    size, drop = count_setting(batch_size, "batch_size"), flag_setting(drop_remainder)
    is_static = isinstance(size, int) and isinstance(drop, bool)
    if source.only_fails:
        return source
    specs, rules, column = [], [], 0
    for number, leaf in enumerate(nest.flatten(source.spec)):
        spec, own_rules = batcher(leaf, number, column, size if is_static and drop else None)
        specs.append(spec)
        rules += own_rules
        column += len(leaf._component_types())
    spec = nest.pack_sequence_as(source.spec, specs)
    return Batch((source,), size=size, drop_remainder=drop, rules=rules, spec=spec)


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
