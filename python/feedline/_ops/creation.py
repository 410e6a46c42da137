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
from feedline._values.convert import convert, first_tensor
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Eager, Symbolic, Tensor, zero_of


def convert_to_tensor(
    value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None
) -> Tensor:
    """Makes a tensor of a value. A tensor is returned as it is, and an array is copied.

    Args:
        value: A number, a string, an array, a tensor, or nested lists of these.
        dtype: The dtype of the result. By default Python's integers become int32, or int64 if they
            must, and its floats become float32.
        dtype_hint: The dtype to use if there is no `dtype` and the value allows it.

    Raises:
        TypeError: If the value cannot become `dtype`, or is a tensor of another dtype.
        ValueError: If nested lists differ in length.
    """
    tensor = convert(value, _optional(dtype), _optional(dtype_hint))
    if dtype is None and dtype_hint is not None and isinstance(value, (np.ndarray, np.generic)):
        with contextlib.suppress(DTypeError):
            tensor = convert(value, _optional(dtype_hint))
    return tensor


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const"
) -> Tensor:
    """A tensor with a copy of `value`.

    Args:
        value: A number, a string, an array, or nested lists of these.
        dtype: The dtype of the result, as for `convert_to_tensor`.
        shape: The shape of the result. One item is repeated to fill it, and more are reshaped.

    Raises:
        TypeError: If the value cannot become `dtype`, or cannot fill `shape`.
        ValueError: If nested lists differ in length.

    Example:
        >>> tf.constant(7, shape=[2, 2]).numpy().tolist()
        [[7, 7], [7, 7]]
    """
    tensor = convert_to_tensor(value, dtype)
    if shape is None:
        return tensor
    sizes = convert(TensorShape(shape))
    if tensor.shape.num_elements() == 1:
        return fill(sizes, shapes.reshape(tensor, []))
    if tensor.shape.num_elements() not in (None, TensorShape(shape).num_elements()):
        raise DTypeError(f"A value of shape {tensor.shape} cannot fill the shape {shape}.")
    return shapes.reshape(tensor, sizes)


def identity(input: T | TensorLike, name: str | None = None) -> T | Tensor:
    """A tensor with the same value. `set_shape` on one does not affect the other.

    Args:
        input: A dense, sparse or ragged tensor.
    """
    if isinstance(input, (RaggedTensor, SparseTensor)):
        return input
    tensor = convert(input)
    result = apply("identity", [tensor], tensor.dtype, tensor.shape, can_fail=False)
    return static.with_items(result, static.known_items(tensor))


def is_tensor(x: Any) -> bool:
    """Whether `x` is a dense, sparse or ragged tensor, and not a value that converts to one.

    Args:
        x: Any value.
    """
    return isinstance(x, (Tensor, RaggedTensor, SparseTensor))


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """The data of a tensor, or None if it varies from element to element.

    Args:
        tensor: A tensor. Any other value is returned as it is.
        partial: For a shape vector of which only some sizes vary, gives an array with None for
            those.
    """
    if not isinstance(tensor, Symbolic):
        return tensor.numpy() if isinstance(tensor, Eager) else tensor
    items = tensor._graph.partial_values.get(tensor._slot) if partial else None
    if items is None or all(item is None for item in items):
        return None
    return np.array(items, object).reshape(tuple(tensor.shape))


def fill(dims: Any, value: Any, name: str | None = None, layout: Any = None) -> Tensor:
    """A tensor with one value everywhere.

    Args:
        dims: The shape of the result.
        value: A scalar, which also sets the dtype.
        layout: Must be None.

    Raises:
        ValueError: If `value` is not a scalar, or a size is negative.

    Example:
        >>> tf.fill([3], "a").numpy().tolist()
        [b'a', b'a', b'a']
    """
    if layout is not None:
        raise DTypeError("layout must be None: tensors here are not spread over devices.")
    sizes, item = static.integers(dims, "A shape", 1), convert(value)
    if item.shape.rank:
        raise ShapeError(f"fill needs a scalar value, not one of shape {item.shape}.")
    return apply("fill", [item, sizes], item.dtype, static.known_shape(sizes))


def zeros(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None
) -> Tensor:
    """A tensor of zeros, of False or of empty strings.

    Args:
        shape: The shape of the result.
        dtype: The dtype of the result.
        layout: Must be None.

    Raises:
        ValueError: If a size is negative.

    Example:
        >>> tf.zeros([2], tf.int32).numpy().tolist()
        [0, 0]
    """
    return fill(_sizes(shape), zero_of(dtypes.as_dtype(dtype)), layout=layout)


def ones(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None
) -> Tensor:
    """A tensor of ones or of True.

    Args:
        shape: The shape of the result.
        dtype: Any dtype but string.
        layout: Must be None.

    Raises:
        TypeError: If `dtype` is string.
        ValueError: If a size is negative.
    """
    return fill(_sizes(shape), one_of(dtypes.as_dtype(dtype)), layout=layout)


def _sizes(shape: Any) -> Any:
    """`zeros` and `ones` take a list whose tensors are floats, as TensorFlow's do."""
    first = first_tensor(shape) if isinstance(shape, (list, tuple)) else None
    return convert(shape, dtypes.int32) if first is not None and first.dtype.is_floating else shape


@or_composite
def zeros_like(
    input: T | TensorLike, dtype: Any = None, name: str | None = None, layout: Any = None
) -> T | Tensor:
    """Zeros in the shape of another tensor.

    Args:
        input: A dense or ragged tensor.
        dtype: The dtype of the result. By default it is that of `input`.
        layout: Must be None.
    """
    tensor = convert(input)
    return zeros(shapes.shape(tensor), _optional(dtype) or tensor.dtype, layout=layout)


@or_composite
def ones_like(
    input: T | TensorLike, dtype: Any = None, name: str | None = None, layout: Any = None
) -> T | Tensor:
    """Ones in the shape of another tensor.

    Args:
        input: A dense or ragged tensor.
        dtype: The dtype of the result. By default it is that of `input`.
        layout: Must be None.

    Raises:
        TypeError: If the dtype is string.
    """
    tensor = convert(input)
    return ones(shapes.shape(tensor), _optional(dtype) or tensor.dtype, layout=layout)


def one_of(dtype: DType) -> Tensor:
    if dtype is dtypes.string:
        raise DTypeError("No string stands for one.")
    return Eager(np.ones((), dtype._numpy), dtype)


def _optional(dtype: Any) -> DType | None:
    return None if dtype is None else dtypes.as_dtype(dtype)
