"""Parts of a tensor, chosen by position."""

from __future__ import annotations

import builtins
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import static
from feedline._ops.gathering import boolean_mask
from feedline._ops.joining import unstack
from feedline._program import context
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import TENSORS, Eager, Symbolic, Tensor

_Slice = builtins.slice
# The kernel's letters for a slice, by whether it has a start and a stop.
_SLICE_LETTERS = {(False, False): ":", (True, False): "f", (False, True): "u", (True, True): "b"}


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """A box of a tensor's items.

    Args:
        input_: A dense tensor.
        begin: The first index on each axis.
        size: The size of the box on each axis, where -1 means all the rest.

    Raises:
        ValueError: If the box does not fit the tensor.

    Example:
        >>> tf.slice([[1, 2, 3], [4, 5, 6]], [0, 1], [-1, 2]).numpy().tolist()
        [[2, 3], [5, 6]]
    """
    tensor = convert(input_)
    begin, size = static.integers(begin, "begin", 1), static.integers(size, "size", 1)
    starts, counts = static.known_items(begin), static.known_items(size)
    complaint = f"A slice of size {counts} at {starts} does not fit the shape {tensor.shape}"
    ranks = (static.unknown_sizes(len(items)) for items in (starts, counts) if items is not None)
    shape = static.merged([tensor.shape, *ranks], complaint)
    if shape.rank is None:
        return apply("slice", [tensor, begin, size], tensor.dtype, None)
    unknown: static.Sizes = [None] * shape.rank
    result = []
    for length, start, count in zip(shape, starts or unknown, counts or unknown, strict=True):
        end = (start or 0) + max(count or 0, 0)
        if (start or 0) < 0 or (count or 0) < -1 or (length is not None and end > length):
            raise ShapeError(complaint + ".")
        rest = None if length is None or start is None else length - start
        result.append(rest if count == -1 else count)
    sliced = apply("slice", [tensor, begin, size], tensor.dtype, result)
    if shape.rank == 1 and starts and starts[0] is not None and result[0] is not None:
        return _with_chosen_items(sliced, tensor, _Slice(starts[0], starts[0] + result[0]))
    return sliced


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """A subscript whose entry `i` is `begin[i]:end[i]:strides[i]`. Indexing is easier to read.

    Bit `i` of each mask applies to entry `i`.

    Args:
        input_: A dense tensor.
        begin: The start of each entry.
        end: The stop of each entry.
        strides: The step of each entry. By default they are 1.
        begin_mask: The entries that have no start.
        end_mask: The entries that have no stop.
        ellipsis_mask: The entry that is `...`.
        new_axis_mask: The entries that are `None`.
        shrink_axis_mask: The entries that are the plain index `begin[i]`.
        var: Must be None.

    Raises:
        ValueError: If the vectors differ in length, a step is 0, or there are too many entries.
    """
    if var is not None:
        raise DTypeError("strided_slice cannot take var: there are no variables.")
    vectors = [
        static.integers(each, "A bound") for each in (begin, end, strides) if each is not None
    ]
    count = static.merged((each.shape for each in vectors), "The bounds must be equally many")[0]
    key: list[Any] = []
    for at, bounds in enumerate(zip(*(unstack(each, count) for each in vectors), strict=True)):
        if ellipsis_mask >> at & 1:
            key.append(...)
        elif new_axis_mask >> at & 1:
            key.append(None)
        elif shrink_axis_mask >> at & 1:
            key.append(bounds[0])
        else:
            start = None if begin_mask >> at & 1 else bounds[0]
            key.append(_Slice(start, None if end_mask >> at & 1 else bounds[1], *bounds[2:]))
    return getitem(input_, key)


def getitem(tensor: Any, key: Any) -> Tensor:
    """`tensor[key]`. A lone bool tensor is a mask, and a list is taken for a tuple."""
    tensor = convert(tensor)
    if isinstance(key, bool) or (hasattr(key, "dtype") and dtypes.bool_ == key.dtype):
        return boolean_mask(tensor, key)
    entries = [_entry(each) for each in (key if isinstance(key, (list, tuple)) else [key])]
    if sum(entry is ... for entry in entries) > 1:
        raise ShapeError("A subscript can have only one ellipsis.")
    letters, bounds = "", []
    for entry in entries:
        if isinstance(entry, _Slice):
            letters += _SLICE_LETTERS[entry.start is not None, entry.stop is not None]
            bounds += [each for each in (entry.step, entry.start, entry.stop) if each is not None]
        elif entry is None or entry is ...:
            letters += "n" if entry is None else "."
        else:
            letters += "i"
            bounds.append(entry)
    shape = _result_shape(tensor, entries)
    inputs = [tensor, *map(convert, bounds)]
    result = apply("subscript", inputs, tensor.dtype, shape, key=letters)
    if tensor.shape.rank == 1 and len(entries) == 1 and bounds and _are_fixed(*bounds):
        return _with_chosen_items(result, tensor, entries[0])
    return result


def _entry(entry: Any) -> Any:
    """One entry of a subscript, with each number as an int or else as a scalar tensor."""
    if entry is None or entry is ...:
        return entry
    if not isinstance(entry, _Slice):
        return _bound(entry)
    start, stop = (None if each is None else _bound(each) for each in (entry.start, entry.stop))
    step = 1 if entry.step is None else _bound(entry.step)
    if _are_fixed(step) and step == 0:
        raise ShapeError("A slice's step cannot be zero.")
    return _Slice(start, stop, step)


def _bound(value: Any) -> int | Tensor:
    if type(value) is int:
        return value
    tensor = convert(value, hint=dtypes.int64 if hasattr(value, "__index__") else None)
    if not tensor.dtype.is_integer or tensor.shape.rank:
        raise DTypeError(
            "A subscript may hold integers, slices, None and an ellipsis, but not a tensor of "
            f"{tensor.dtype.name} with the shape {tensor.shape}. Use gather or boolean_mask."
        )
    # As an int, a draw could get into a graph unnoticed, and be the same in every run.
    if isinstance(tensor, Eager) and (context.in_function() or not tensor._is_drawn):
        return int(tensor)
    return static.integers(tensor, "An index", 0)


def _are_fixed(*bounds: Any) -> bool:
    return not any(isinstance(bound, TENSORS) for bound in bounds)


def _result_shape(tensor: Tensor, entries: list[Any]) -> static.Sizes | None:
    shape = tensor.shape
    if shape.rank is None:
        return None
    unnamed = shape.rank - sum(entry is not None and entry is not ... for entry in entries)
    if unnamed < 0:
        raise ShapeError(f"There are too many indices for the shape {shape}.")
    sizes = iter(shape)
    result: static.Sizes = []
    for entry in entries:
        if entry is None:
            result.append(1)
        elif entry is ...:
            result += [next(sizes) for _ in range(unnamed)]
        elif isinstance(entry, _Slice):
            size = next(sizes)
            fixed = _are_fixed(entry.start, entry.stop, entry.step)
            result.append(len(range(size)[entry]) if size is not None and fixed else None)
        elif (size := next(sizes)) is not None and _are_fixed(entry) and not -size <= entry < size:
            raise ShapeError(f"The index {entry} is outside an axis of the shape {shape}.")
    return [*result, *sizes]


def _with_chosen_items(result: Tensor, vector: Tensor, key: int | _Slice) -> Tensor:
    items = static.known_items(vector) if isinstance(result, Symbolic) else None
    if items is None:
        return result
    return static.with_items(result, items[key] if isinstance(key, _Slice) else [items[key]])
