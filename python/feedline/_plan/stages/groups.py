"""Stages that put elements into groups, buckets and batches of changing sizes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.assertions import assert_less
from feedline._ops.casts import cast
from feedline._ops.gathering import gather
from feedline._ops.reductions import reduce_sum
from feedline._ops.shapes import reshape
from feedline._plan.binding import single_element
from feedline._plan.fields import by_leaf, count_setting, integer_setting, local
from feedline._plan.stage import INFINITE, UNKNOWN, Need, Stage
from feedline._plan.stages.batch import batch, padded_batch, padded_sizes
from feedline._plan.stages.interleave import interleave
from feedline._plan.stages.mapping import Map, function_stage, mapped
from feedline._plan.stages.nested import DatasetBase, DatasetSpec
from feedline._plan.stages.numbers import LARGEST, number_range
from feedline._plan.stages.unbatch import leading_size, unbatch
from feedline._plan.stages.window import need_of_windows
from feedline._plan.stages.zip import zipped
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Tensor

_KEY = TensorSpec((), dtypes.int64)


class Group(Stage):
    """Gives pairs of a key and a window. Its input's last columns are the key and the size."""

    drop_remainder: bool
    only_buckets: bool = local(default=False)  # any elements with one key may go together

    name = "group"

    @property
    def runs_in_lanes(self) -> bool:
        return self.only_buckets and (not self.drop_remainder or self.never_ends)

    def length(self) -> int:
        return INFINITE if self.inputs[0].cardinality == INFINITE else UNKNOWN

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        width = len(self.inputs[0].column_types()) - 2
        members = need_of_windows({0: need.get(1, {})}, [width])
        return [{**members, width: None, width + 1: None}]


def group_by_window(
    source: Stage,
    key_func: Callable[..., Any],
    reduce_func: Callable[..., Any],
    window_size: Any,
    window_size_func: Callable[..., Any] | None,
) -> Stage:
    if (window_size is None) == (window_size_func is None):
        raise ShapeError("Give either window_size or window_size_func.")
    size = window_size_func or count_setting(window_size, "window_size")
    groups = _groups(source, key_func, partial(_with_key, size), drop_remainder=False)
    result = interleave(groups, reduce_func, cycle_length=1)
    return result.replace(cardinality=groups.cardinality)


def bucket_by_sequence_length(
    source: Stage,
    element_length_func: Callable[..., Any],
    bucket_boundaries: Any,
    bucket_batch_sizes: Any,
    padded_shapes: Any,
    padding_values: Any,
    pad_to_bucket_boundary: bool,
    no_padding: bool,
    drop_remainder: bool,
) -> Stage:
    bounds = [integer_setting(each, "A bucket boundary") for each in bucket_boundaries]
    sizes = [count_setting(each, "A batch size") for each in bucket_batch_sizes]
    if len(sizes) != len(bounds) + 1:
        raise ShapeError(
            f"{len(bounds)} bucket boundaries need {len(bounds) + 1} batch sizes, not {len(sizes)}."
        )
    boundaries = np.maximum.accumulate(np.array(bounds, np.int64))
    finish = partial(_with_bucket, boundaries, np.array(sizes, np.int64))
    groups = _groups(source, element_length_func, finish, bool(drop_remainder))
    groups = groups.replace(only_buckets=True)

    def make_batch(bucket: Tensor, window: DatasetBase) -> Any:
        if no_padding:
            return single_element(batch(window._node, max(sizes)))
        shapes = padded_shapes
        if pad_to_bucket_boundary:
            message = "With pad_to_bucket_boundary, lengths must be below the last boundary."
            assert_less(bucket, convert(len(bounds), dtypes.int64), message=message)
            shapes = _filled_in(window._node.spec, shapes, gather(boundaries - 1, bucket))
        return single_element(padded_batch(window._node, max(sizes), shapes, padding_values))

    # As a map, batches are made in parallel.
    return mapped(groups, make_batch)


def _batches_in_turn(rows: Stage, sizes: list[int], drop_remainder: bool) -> Stage:
    """Batches of each of `sizes` in turn."""
    size_at = np.repeat(np.array(sizes, np.int64), sizes)
    # All have one key, and a window takes its size from its first element.
    marked = mapped(
        zipped((number_range(0, LARGEST), rows)),
        lambda index, row: (row, np.int64(0), gather(size_at, index % len(size_at))),
    )
    spec = _KEY, DatasetSpec(rows.spec)
    groups = Group((marked,), drop_remainder=drop_remainder, spec=spec, cardinality=UNKNOWN)
    return mapped(groups, lambda key, window: single_element(batch(window._node, max(sizes))))


def _groups(
    source: Stage,
    function: Callable[..., Any],
    finish: Callable[[Any, Sequence[Tensor]], Any],
    drop_remainder: bool,
) -> Stage:
    """Pairs of a key and a window. `finish` puts the key and the size after the components."""
    marked = function_stage(Map, source, function, finish)
    spec = _KEY, DatasetSpec(source.spec)
    return Group((marked,), drop_remainder=drop_remainder, spec=spec)


def one_integer(value: Any, name: str) -> Tensor:
    number = convert(value)
    if not number.dtype.is_integer or number.shape.num_elements() not in (None, 1):
        raise DTypeError(f"{name} must be one integer, not {number.dtype.name} {number.shape}.")
    return reshape(cast(number, dtypes.int64), [])


def _with_key(size: Any, returned: Any, arguments: Sequence[Tensor]) -> Any:
    key = one_integer(returned, "A key")
    return (*arguments, key, one_integer(size(key) if callable(size) else size, "A window size"))


def _with_bucket(boundaries: Any, sizes: Any, returned: Any, arguments: Sequence[Tensor]) -> Any:
    bucket = reduce_sum(cast(one_integer(returned, "A length") >= boundaries, dtypes.int64))
    return (*arguments, bucket, gather(sizes, bucket))


def _filled_in(spec: Any, padded_shapes: Any, size: Tensor) -> Any:
    """`padded_shapes`, with `size` wherever the longest in the batch would be used."""
    given = by_leaf(spec, padded_shapes, "padded_shapes", spread=padded_shapes is None)
    shapes = [
        [size if isinstance(n, int) and n < 0 else n for n in padded_sizes(leaf.shape, shape)]
        for leaf, shape in zip(nest.flatten(spec), given, strict=True)
    ]
    return nest.pack_sequence_as(spec, shapes)


def rebatch(source: Stage, batch_size: Any, drop_remainder: Any) -> Stage:
    given = convert(batch_size)
    listed = np.asarray(given).ravel() if given.shape.rank else [batch_size]
    sizes = [count_setting(size, "batch_size") for size in listed]
    if not sizes:
        raise ShapeError("batch_size must hold at least one size.")
    rows = unbatch(source)
    if rows.only_fails:
        return rows
    if len(sizes) > 1 and len(set(sizes)) > 1:
        return _batches_in_turn(rows, sizes, bool(drop_remainder))
    known = leading_size(source.spec)
    divides = known is not None and isinstance(sizes[0], int) and known % sizes[0] == 0
    batches = batch(rows, sizes[0], divides or drop_remainder)
    return batches.replace(cardinality=UNKNOWN)
