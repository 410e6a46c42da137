"""The stage that makes one element of several: stacked, padded, ragged or sparse."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, count, repeat
from typing import Any

import numpy as np

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops.assertions import assert_less_equal
from feedline._ops.creation import ones
from feedline._ops.logic import where
from feedline._ops.shapes import ensure_shape, reshape, shape
from feedline._plan.fields import (
    FlagSetting,
    IntSetting,
    by_leaf,
    count_setting,
    flag_setting,
    integer_setting,
    shown_value,
)
from feedline._plan.stage import UNKNOWN, Handover, Stage, Step
from feedline._plan.stages.mapping import mapped
from feedline._trace.functions import arguments_of
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensor, RaggedTensorSpec
from feedline._values.sparse import SparseTensor, SparseTensorSpec
from feedline._values.spec import BatchRule, NoneSpec, TensorSpec, TypeSpec
from feedline._values.structure import component_names, naming_errors
from feedline._values.tensor import Symbolic, Tensor

# For a leaf's spec, its number, its first column and the batch size: its batched spec and rules.
LeafBatcher = Callable[[Any, int, int, "int | None"], tuple[TypeSpec, list[BatchRule]]]


class Batch(Step):
    """`rules` say how each column of a batch is made."""

    size: IntSetting
    drop_remainder: FlagSetting
    rules: list[BatchRule]

    name = "batch"
    in_step = True

    def length(self) -> int:
        length = self.inputs[0].cardinality
        if length < 0:
            return length
        if not (isinstance(self.size, int) and isinstance(self.drop_remainder, bool)):
            return UNKNOWN
        return length // self.size if self.drop_remainder else -(-length // self.size)

    def lower(self, handover: Handover) -> dict[str, Any]:
        attrs = super().lower(handover)
        pairs = zip(attrs["rules"], component_names(self.spec), strict=True)
        return attrs | {"rules": [{**rule, "name": name} for rule, name in pairs]}

    @property
    def runs_in_lanes(self) -> bool:
        # Each lane would drop a remainder of its own.
        return self.drop_remainder is False or self.never_ends

    @property
    def only_stacks(self) -> bool:
        return all(rule["rule"] == "stack" for rule in self.rules)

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
    if source.only_fails:
        return source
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
    leaves = nest.flatten(source.spec)
    columns = accumulate((len(leaf._component_types()) for leaf in leaves), initial=0)
    sizes = repeat(size if is_static and drop else None)
    batched = naming_errors(source.spec, map(batcher, leaves, count(), columns, sizes))
    spec = nest.pack_sequence_as(source.spec, [spec for spec, _ in batched])
    rules = [rule for _, own in batched for rule in own]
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


def ragged_batch(
    source: Stage, batch_size: Any, drop_remainder: Any, row_splits_dtype: Any
) -> Stage:
    splits = dtypes.as_dtype(row_splits_dtype)
    if splits not in (dtypes.int32, dtypes.int64):
        raise DTypeError(f"row_splits_dtype must be int32 or int64, not {splits.name}.")
    dense = nest.flatten(source.spec)
    spec = nest.map_structure(partial(_ragged_spec, splits), source.spec)
    ranks = [
        0 if new is old else new.ragged_rank
        for new, old in zip(nest.flatten(spec), dense, strict=True)
    ]

    def make_ragged(*arguments: Any) -> Any:
        leaves = [
            RaggedTensor.from_tensor(leaf, ragged_rank=rank, row_splits_dtype=splits)
            if rank
            else leaf
            for leaf, rank in zip(nest.flatten(arguments), ranks, strict=True)
        ]
        return nest.pack_sequence_as(arguments_of(spec), leaves)

    # With only the first size unknown, a row has the same components as a dense tensor.
    stage = mapped(source, make_ragged) if any(ranks) else source
    return batch(stage.replace(spec=spec), batch_size, drop_remainder)


def sparse_batch(source: Stage, batch_size: Any, row_shape: Any) -> Stage:
    if source.only_fails:
        return source
    spec = source.spec
    if type(spec) is not TensorSpec:
        raise DTypeError(f"sparse_batch takes one dense tensor for each element, not {spec}.")
    sizes = padded_sizes(spec.shape, row_shape)
    known = [size if isinstance(size, int) and size >= 0 else None for size in sizes]

    def make_sparse(row: Tensor) -> SparseTensor:
        own = shape(ensure_shape(row, [None] * len(sizes)), dtypes.int64)
        given = convert(sizes, dtypes.int64)
        whole = where(given < 0, own, given)
        assert_less_equal(own, whole, message="An element does not fit row_shape.")
        return SparseTensor(where(ones(own, dtypes.bool_)), reshape(row, [-1]), whole)

    rows = mapped(source, make_sparse)
    return batch(rows.replace(spec=SparseTensorSpec(known, spec.dtype)), batch_size)


def _ragged_spec(splits: dtypes.DType, spec: TypeSpec) -> TypeSpec:
    if type(spec) is not TensorSpec or spec.shape.rank is None or spec.shape.is_fully_defined():
        return spec
    last = max(axis for axis, size in enumerate(spec.shape.as_list()) if size is None)
    return RaggedTensorSpec(spec.shape, spec.dtype, last, splits)
