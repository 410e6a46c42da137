"""Stages that put elements into windows, groups and buckets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._dataset.base import (
    DatasetBase,
    DatasetSpec,
    count_setting,
    dataset_of,
    flag_setting,
    integer_setting,
)
from feedline._dataset.batching import by_leaf, padded_sizes
from feedline._dataset.mapping import function_node
from feedline._dataset.selections import safely_selected
from feedline._ops.casts import cast
from feedline._ops.gathering import gather
from feedline._ops.reductions import reduce_sum
from feedline._ops.shapes import reshape
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Tensor

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset

_KEY = TensorSpec((), dtypes.int64)


class Windows(DatasetBase):
    def window(
        self,
        size: Any,
        shift: Any = None,
        stride: Any = 1,
        drop_remainder: Any = False,
        name: str | None = None,
    ) -> Dataset:
        """Windows of `size` elements that lie `stride` apart, one starting every `shift` elements.

        A window is nested like an element, with a data set in place of each tensor. `shift` is
        `size` by default. The last windows may be short, unless `drop_remainder` is set.
        """
        given = {"size": size, "shift": size if shift is None else shift, "stride": stride}
        attrs = {key: count_setting(value, key) for key, value in given.items()}
        attrs["drop_remainder"] = flag_setting(drop_remainder)
        source = self._node
        length = source.cardinality
        if length >= 0 and all(isinstance(value, int) for value in attrs.values()):
            needed = (attrs["size"] - 1) * attrs["stride"] if attrs["drop_remainder"] else 0
            length = len(range(0, length - needed, attrs["shift"]))
        elif length >= 0:
            length = UNKNOWN
        attrs["widths"] = [len(leaf._component_types()) for leaf in nest.flatten(source.spec)]
        spec = nest.map_structure(DatasetSpec, source.spec)
        return dataset_of(safely_selected(Node("window", [source], attrs, spec, length)))

    def group_by_window(
        self,
        key_func: Callable[..., Any],
        reduce_func: Callable[..., Any],
        window_size: Any = None,
        window_size_func: Callable[..., Any] | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Collects elements by their integer key, and gives `reduce_func(key, window)`'s elements.

        A window is a data set. It is full at `window_size` elements, or `window_size_func(key)`:
        give one of the two. At the end the other windows follow, in the order of their keys.
        """
        if (window_size is None) == (window_size_func is None):
            raise ShapeError("Give either window_size or window_size_func.")
        size = window_size_func or count_setting(window_size, "window_size")
        groups = _groups(self._node, key_func, partial(_with_key, size), drop_remainder=False)
        result = groups.flat_map(reduce_func)._node
        return dataset_of(result.replace(cardinality=groups._node.cardinality))

    def bucket_by_sequence_length(
        self,
        element_length_func: Callable[..., Any],
        bucket_boundaries: Any,
        bucket_batch_sizes: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        pad_to_bucket_boundary: bool = False,
        no_padding: bool = False,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """Batches elements of about the same length, so that little padding is needed.

        An element goes to the first bucket whose boundary is greater than its length, or else to
        the last, so there is one more batch size than boundaries. Batches are padded as by
        `padded_batch`, or with `no_padding` not at all. With `pad_to_bucket_boundary`, sizes that
        vary are padded to the boundary less one, and no length may reach the last boundary.
        """
        bounds = [integer_setting(each, "A bucket boundary") for each in bucket_boundaries]
        sizes = [count_setting(each, "A batch size") for each in bucket_batch_sizes]
        if len(sizes) != len(bounds) + 1:
            raise ShapeError(
                f"{len(bounds)} bucket boundaries need {len(bounds) + 1} batch sizes, "
                f"not {len(sizes)}."
            )
        boundaries = np.maximum.accumulate(np.array(bounds, np.int64))
        finish = partial(_with_bucket, boundaries, np.array(sizes, np.int64))
        groups = _groups(self._node, element_length_func, finish, bool(drop_remainder))

        def make_batch(bucket: Tensor, window: Dataset) -> Any:
            if no_padding:
                return window.batch(max(sizes)).get_single_element()
            shapes = padded_shapes
            if pad_to_bucket_boundary:
                from feedline.debugging import assert_less

                message = "With pad_to_bucket_boundary, lengths must be below the last boundary."
                assert_less(bucket, convert(len(bounds), dtypes.int64), message=message)
                shapes = _filled_in(window.element_spec, shapes, gather(boundaries - 1, bucket))
            return window.padded_batch(max(sizes), shapes, padding_values).get_single_element()

        # As a map, batches are made in parallel.
        return groups.map(make_batch)


def batches_in_turn(rows: Dataset, sizes: list[int], drop_remainder: bool) -> Dataset:
    """Batches of each of `sizes` in turn."""
    size_at = np.repeat(np.array(sizes, np.int64), sizes)
    # All have one key, and a window takes its size from its first element.
    marked = rows.enumerate().map(
        lambda index, row: (row, np.int64(0), gather(size_at, index % len(size_at)))
    )
    spec = _KEY, DatasetSpec(rows.element_spec)
    groups = dataset_of(Node("group", [marked._node], {"drop_remainder": drop_remainder}, spec))
    return groups.map(lambda key, window: window.batch(max(sizes)).get_single_element())


def _groups(
    source: Node,
    function: Callable[..., Any],
    finish: Callable[[Any, Sequence[Tensor]], Any],
    drop_remainder: bool,
) -> Dataset:
    """Pairs of a key and a window. `finish` puts the key and the size after the components."""
    marked = function_node("map", source, function, finish)
    spec = _KEY, DatasetSpec(source.spec)
    length = INFINITE if source.cardinality == INFINITE else UNKNOWN
    return dataset_of(Node("group", [marked], {"drop_remainder": drop_remainder}, spec, length))


def _one_integer(value: Any, name: str) -> Tensor:
    number = convert(value)
    if not number.dtype.is_integer or number.shape.num_elements() not in (None, 1):
        raise DTypeError(f"{name} must be one integer, not {number.dtype.name} {number.shape}.")
    return reshape(cast(number, dtypes.int64), [])


def _with_key(size: Any, returned: Any, arguments: Sequence[Tensor]) -> Any:
    key = _one_integer(returned, "A key")
    return (*arguments, key, _one_integer(size(key) if callable(size) else size, "A window size"))


def _with_bucket(boundaries: Any, sizes: Any, returned: Any, arguments: Sequence[Tensor]) -> Any:
    bucket = reduce_sum(cast(_one_integer(returned, "A length") >= boundaries, dtypes.int64))
    return (*arguments, bucket, gather(sizes, bucket))


def _filled_in(spec: Any, padded_shapes: Any, size: Tensor) -> Any:
    """`padded_shapes`, with `size` wherever the longest in the batch would be used."""
    given = by_leaf(spec, padded_shapes, "padded_shapes", spread=padded_shapes is None)
    shapes = [
        [size if isinstance(n, int) and n < 0 else n for n in padded_sizes(leaf.shape, shape)]
        for leaf, shape in zip(nest.flatten(spec), given, strict=True)
    ]
    return nest.pack_sequence_as(spec, shapes)
