"""The functions of `feedline.ragged`."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from feedline import _dtypes, _nest
from feedline._failures import ShapeError
from feedline._ops.broadcasting import common_splits
from feedline._ragged.parts import splits_dtype, with_splits
from feedline._shape import TensorShape
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import Eager


def _is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple, range)) or (
        isinstance(value, (np.ndarray, Eager)) and len(value.shape) > 0
    )


def _levels(pylist: Any) -> tuple[list[list[int]], list[Any]]:
    """The lengths of the lists at each depth, and the values below them."""
    lengths, items = [], [pylist]
    while any(lists := [_is_list(item) for item in items]):
        if not all(lists):
            raise ShapeError("All values of a ragged tensor must be nested equally deep.")
        lengths.append([len(item) for item in items])
        rows = (np.asarray(item) if isinstance(item, Eager) else item for item in items)
        items = list(itertools.chain.from_iterable(rows))
    return lengths, items


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = _dtypes.int64,
) -> Any:
    """A ragged tensor from nested lists or arrays.

    Every axis after the first is ragged, unless `ragged_rank` says how many are, or `inner_shape`
    gives the shape of the dense ones at the end. With no ragged axis, the result is dense.
    """
    if isinstance(pylist, RaggedTensor):
        raise TypeError("ragged.constant takes nested lists, not a RaggedTensor.")
    lengths, items = _levels(pylist)
    values = convert(items, None if dtype is None else _dtypes.as_dtype(dtype))
    if not lengths:
        if ragged_rank or inner_shape:
            raise ShapeError("A scalar has no ragged or inner axes.")
        return values[0]
    inner = None if inner_shape is None else TensorShape(inner_shape).as_list()
    if ragged_rank is None:
        depth = len(lengths) - 1 - len(inner or ())
        ragged_rank = depth if items and inner is None else max(depth, 1)
    if ragged_rank < 0 or (items and ragged_rank >= len(lengths)):
        raise ShapeError(f"Lists nested {len(lengths)} deep have no ragged rank of {ragged_rank}.")
    lengths += [[]] * (ragged_rank + 1 - len(lengths))
    found = [level[0] for level in lengths[ragged_rank + 1 :]]
    if any(len(set(level)) > 1 for level in lengths[ragged_rank + 1 :]) or (
        inner is not None and (items or found) and found != inner
    ):
        raise ShapeError("The inner lists differ in shape, from each other or from inner_shape.")
    shape = [sum(lengths[ragged_rank]), *(found if inner is None else inner)]
    result: Any = convert(np.asarray(values).reshape(shape), values.dtype)
    for level in reversed(lengths[1 : ragged_rank + 1]):
        splits = convert(np.cumsum([0, *level]), splits_dtype(row_splits_dtype))
        result = with_splits(result, splits)
    return result


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Calls `op` with the flat values of each ragged argument, and gives the result their rows.

    Those arguments must all have the same rows, and `op` must keep the number of values.
    """
    ragged = [each for each in _nest.flatten((args, kwargs)) if isinstance(each, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)
    first = ragged[0]
    for other in ragged[1:]:
        if other.ragged_rank != first.ragged_rank:
            raise ShapeError("The ragged arguments must all have the same ragged rank.")
        values, *splits = first._components()
        pairs = zip(splits, other._components()[1:], strict=True)
        first = first._with_components([values, *itertools.starmap(common_splits, pairs)])
    args, kwargs = _nest.map_structure(
        lambda each: convert(each.flat_values) if isinstance(each, RaggedTensor) else each,
        (args, kwargs),
    )
    return first.with_flat_values(op(*args, **kwargs))
