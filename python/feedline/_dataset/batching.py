"""Stages that make one element of several."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from feedline._base import nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._dataset.base import (
    DatasetBase,
    count_setting,
    dataset_of,
    flag_setting,
    integer_setting,
)
from feedline._plan.node import UNKNOWN, Node
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.spec import BatchRule, NoneSpec, TensorSpec, TypeSpec
from feedline._values.tensor import Symbolic

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset

# For a leaf's spec, its number, its first column and the batch size: its batched spec and rules.
LeafBatcher = Callable[[Any, int, int, "int | None"], tuple[TypeSpec, list[BatchRule]]]


class Batching(DatasetBase):
    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Stacks each `batch_size` elements along a new first axis.

        The last batch may be short, unless `drop_remainder` is set. If an element failed, its
        batch raises that error, and iteration can go on with the next batch. Batches are always
        made in parallel and in order, so the other arguments are hints.
        """
        return dataset_of(batch_node(self._node, batch_size, drop_remainder, plain_rules))

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Any = False,
        name: str | None = None,
    ) -> Dataset:
        """As `batch`, after padding each tensor at the end of its axes.

        `padded_shapes` is nested like an element. A size of None or -1 stands for the longest in
        the batch, which is the default wherever the size varies. An element that exceeds a given
        size raises `DataLossError`. `padding_values` is nested likewise, or is one value for all;
        the default is 0 or `b""`.
        """
        spec = self._node.spec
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

        return dataset_of(batch_node(self._node, batch_size, drop_remainder, rules))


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


def by_leaf(spec: Any, given: Any, name: str, *, spread: bool) -> list[Any]:
    """What `given` has for each leaf of `spec`. With `spread`, one value serves for many."""
    kind = nest._kind(spec)
    if kind is None:
        return [given]
    parts = nest._children(spec, kind)
    if not nest.is_nested(given) and spread:
        children = [given] * len(parts)
    elif isinstance(given, Mapping) if kind == "mapping" else isinstance(given, (tuple, list)):
        if (set(given) != set(spec)) if kind == "mapping" else (len(given) != len(parts)):
            raise ShapeError(f"{name} must be nested like an element, {spec}, but is {given}.")
        children = list(nest._children(given, kind))
    else:
        raise DTypeError(f"{name} must be nested like an element, {spec}, but is {given!r}.")
    pairs = zip(parts, children, strict=True)
    return [leaf for part, child in pairs for leaf in by_leaf(part, child, name, spread=spread)]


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
