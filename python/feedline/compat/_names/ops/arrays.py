"""Tensor functions that only TensorFlow 1 has, or that mean something else there."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import feedline as fl
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import static
from feedline._ops.broadcasting import on_values
from feedline._values.convert import convert, convert_alike
from feedline._values.tensor import Tensor
from feedline.compat._names.spelling import REQUIRED, with_signature


def constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    name: str | None = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """A tensor with a copy of `value`, whose last item is repeated until `shape` is full.

    With `verify_shape`, the value must have that shape already.
    """
    tensor = fl.constant(value, dtype)
    if shape is None:
        return tensor
    if verify_shape and tensor.shape != shape:
        raise DTypeError(f"Expected a value of the shape {shape}, but got {tensor.shape}.")
    count, wanted = tensor.shape.num_elements(), fl.TensorShape(shape).num_elements()
    if count == 0 and wanted:
        return fl.zeros(shape, tensor.dtype)
    if count and wanted and 1 < count < wanted:
        tensor = fl.gather(fl.reshape(tensor, [-1]), np.minimum(np.arange(wanted), count - 1))
    return fl.constant(tensor, shape=shape)


def convert_to_tensor_or_sparse_tensor(
    value: Any, dtype: Any = None, name: str | None = None
) -> Any:
    """`convert_to_tensor`, which leaves a sparse tensor sparse."""
    if not hasattr(value, "dense_shape"):
        return fl.convert_to_tensor(value, dtype)
    values = fl.convert_to_tensor(value.values, dtype)
    is_value = not isinstance(value, fl.SparseTensor)
    return fl.SparseTensor(value.indices, values, value.dense_shape) if is_value else value


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    """Items of `x` where `condition` is true, and of `y` elsewhere. A vector picks whole rows.

    `x` and `y` have one shape. Without them, gives the coordinates of the true items, a row each.
    """
    if x is None or y is None or isinstance(condition, fl.RaggedTensor):
        return fl.where(condition, x, y)
    mask = convert(condition, fl.bool)
    if isinstance(x, fl.RaggedTensor) or isinstance(y, fl.RaggedTensor):
        return _ragged_rows(mask, x, y) if mask.shape.rank == 1 else fl.where(mask, x, y)
    x, y = convert_alike(x, y)
    shape = static.merged([x.shape, y.shape], "x and y must have one shape. where_v2 broadcasts")
    if mask.shape.rank and shape.rank is not None:
        leading = shape[:1] if mask.shape.rank == 1 else shape
        static.merged([mask.shape, leading], "condition must fit x, or its first axis")
    if mask.shape.rank is None or shape.rank is None:
        ones = fl.ones([fl.rank(x) - fl.rank(mask)], fl.int32)
        mask = fl.reshape(mask, fl.concat([fl.shape(mask), ones], 0))
    elif mask.shape.rank == 1:
        mask = fl.reshape(mask, [-1] + [1] * (shape.rank - 1))
    chosen = fl.where(mask, x, y)
    chosen.set_shape(shape)
    return chosen


def _ragged_rows(mask: Tensor, x: Any, y: Any) -> Any:
    count = fl.size(mask)
    for each in (x, y):
        fl.assert_equal(fl.shape(each)[0], count, "condition must have an item for each row.")
    return fl.gather(fl.concat([x, y], 0), fl.range(count) + fl.where(mask, 0, count))


def div(x: Any, y: Any, name: str | None = None) -> Any:
    """`x / y` as in Python 2: integers are divided and rounded down."""

    def dense(x: Any, y: Any) -> Any:
        x, y = convert_alike(x, y)
        return x // y if x.dtype.is_integer else x / y

    return on_values(dense, x, y)


def _cast_to(dtype: DType, word: str) -> Callable[..., Any]:
    def to_dtype(x: Any, name: str | None = f"To{word}") -> Any:
        return fl.cast(x, dtype)

    to_dtype.__doc__ = f"`cast(x, {dtype.name})`."
    return to_dtype


to_bfloat16 = _cast_to(fl.bfloat16, "BFloat16")
to_complex64 = _cast_to(fl.complex64, "Complex64")
to_complex128 = _cast_to(fl.complex128, "Complex128")
to_double = _cast_to(fl.float64, "Double")
to_float = _cast_to(fl.float32, "Float")
to_int32 = _cast_to(fl.int32, "Int32")
to_int64 = _cast_to(fl.int64, "Int64")


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Any:
    """`gather`, where all axes of `indices` but the last are shared with `params`."""
    places = static.integers(indices, "indices")
    if not places.shape.rank:
        raise ShapeError(f"indices must have a known rank above 0, not the shape {places.shape}.")
    return fl.gather(params, places, batch_dims=places.shape.rank - 1)


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor of `default_value`, with `sparse_values` (one, or one each) at `sparse_indices`.

    The indices are a matrix with a row for each place or, into a vector, a vector or a scalar.
    With `validate_indices`, they must be in row-major order, without repeats.
    """
    indices = fl.cast(static.integers(sparse_indices, "sparse_indices", 2), fl.int64)
    if indices.shape.rank is None:
        sizes = fl.concat([fl.shape(indices), [1, 1]], 0)
        indices = fl.reshape(indices, [sizes[0], sizes[1]])
    elif indices.shape.rank < 2:
        indices = fl.reshape(indices, [-1, 1])
    values, default = convert_alike(sparse_values, default_value)
    if values.shape.rank != 1:
        values = fl.broadcast_to(values, fl.shape(indices)[:1])
    shape = fl.cast(static.vector(output_shape, "output_shape"), fl.int64)
    return fl.sparse.to_dense(fl.SparseTensor(indices, values, shape), default, validate_indices)


def empty_summary(required: str, **optional: Any) -> Callable[..., Any]:
    """A function with those parameters, which gives an empty string."""
    defaults = dict.fromkeys(required.split(), REQUIRED) | optional
    hints = " ".join(f"{name}:" for name in defaults)
    summary = with_signature(lambda: fl.constant(""), hints, **defaults)
    summary.__doc__ = "Records nothing, and returns an empty string."
    return summary
