"""New tensors, from values and from shapes."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import shapes, static
from feedline._ops.composites import or_composite
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Eager, Symbolic, Tensor, zero_of


def convert_to_tensor(
    value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None
) -> Tensor:
    """`value` as a tensor: a number, a string, an array, a tensor, or nested lists of these.

    A tensor is returned as it is, and must have `dtype`. An array is copied. `dtype_hint` is used
    where there is no `dtype` and the value allows it.
    """
    tensor = convert(value, _optional(dtype), _optional(dtype_hint))
    if dtype is None and dtype_hint is not None and isinstance(value, (np.ndarray, np.generic)):
        with contextlib.suppress(DTypeError):
            tensor = convert(value, _optional(dtype_hint))
    return tensor


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const"
) -> Tensor:
    """A tensor with a copy of `value`. With `shape`, one item is repeated and more are reshaped."""
    tensor = convert_to_tensor(value, dtype)
    if shape is None:
        return tensor
    sizes = convert(TensorShape(shape))
    if tensor.shape.num_elements() == 1:
        return fill(sizes, shapes.reshape(tensor, []))
    if tensor.shape.num_elements() not in (None, TensorShape(shape).num_elements()):
        raise DTypeError(f"A value of shape {tensor.shape} cannot fill the shape {shape}.")
    return shapes.reshape(tensor, sizes)


def identity(input: Any, name: str | None = None) -> Any:
    """A tensor with the same value. `set_shape` on one does not affect the other."""
    if isinstance(input, (RaggedTensor, SparseTensor)):
        return input
    tensor = convert(input)
    result = apply("identity", [tensor], tensor.dtype, tensor.shape, can_fail=False)
    return static.with_items(result, static.known_items(tensor))


def is_tensor(x: Any) -> bool:
    """Whether `x` is a dense, sparse or ragged tensor, and not a value that converts to one."""
    return isinstance(x, (Tensor, RaggedTensor, SparseTensor))


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """A tensor's data, or None if it varies from element to element. Other values pass through.

    With `partial`, a shape vector of which some sizes vary gives an array with None for those.
    """
    if not isinstance(tensor, Symbolic):
        return tensor.numpy() if isinstance(tensor, Eager) else tensor
    items = tensor._graph.partial_values.get(tensor._slot) if partial else None
    if items is None or all(item is None for item in items):
        return None
    return np.array(items, object).reshape(tuple(tensor.shape))


def fill(dims: Any, value: Any, name: str | None = None, layout: Any = None) -> Tensor:
    """A tensor of shape `dims` with the scalar `value` everywhere. `layout` must be None."""
    if layout is not None:
        raise DTypeError("layout must be None: tensors here are not spread over devices.")
    sizes, item = static.integers(dims, "A shape", 1), convert(value)
    if item.shape.rank:
        raise ShapeError(f"fill needs a scalar value, not one of shape {item.shape}.")
    return apply("fill", [item, sizes], item.dtype, static.known_shape(sizes))


def zeros(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None
) -> Tensor:
    """A tensor of zeros, of False or of empty strings. `layout` must be None."""
    return fill(shape, zero_of(dtypes.as_dtype(dtype)), layout=layout)


def ones(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None
) -> Tensor:
    """A tensor of ones or of True. `layout` must be None."""
    return fill(shape, one_of(dtypes.as_dtype(dtype)), layout=layout)


@or_composite
def zeros_like(
    input: Any, dtype: Any = None, name: str | None = None, layout: Any = None
) -> Tensor:
    """`zeros`, with the shape of `input` and, by default, its dtype."""
    tensor = convert(input)
    return zeros(shapes.shape(tensor), _optional(dtype) or tensor.dtype, layout=layout)


@or_composite
def ones_like(input: Any, dtype: Any = None, name: str | None = None, layout: Any = None) -> Tensor:
    """`ones`, with the shape of `input` and, by default, its dtype."""
    tensor = convert(input)
    return ones(shapes.shape(tensor), _optional(dtype) or tensor.dtype, layout=layout)


def one_of(dtype: DType) -> Tensor:
    if dtype is dtypes.string:
        raise DTypeError("No string stands for one.")
    return Eager(np.ones((), dtype._numpy), dtype)


def _optional(dtype: Any) -> DType | None:
    return None if dtype is None else dtypes.as_dtype(dtype)
