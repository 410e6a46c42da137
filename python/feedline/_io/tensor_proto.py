"""Tensors as `TensorProto` messages, for programs that look inside a serialised one."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base.failures import DTypeError
from feedline._ops.creation import constant
from feedline._ops.decoders import parse_tensor, serialize_tensor
from feedline._values.tensor import Array


def make_tensor_proto(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> Any:
    """Returns a constant as a `TensorProto` message, with numbers in its `tensor_content`.

    Args:
        values: As for `constant`.
        dtype: As for `constant`.
        shape: As for `constant`.
        verify_shape: Whether the values must have `shape` already.
        allow_broadcast: A hint. A single value always fills the shape.

    Raises:
        TypeError: With `verify_shape`, the values have another shape.

    Example:
        >>> fl.make_ndarray(fl.make_tensor_proto([1, 2])).tolist()
        [1, 2]
    """
    from feedline._base.example_schema import tensor_class  # it imports protobuf

    if verify_shape and not constant(values, dtype).shape.is_compatible_with(shape):
        raise DTypeError(f"The values do not have the shape {shape}.")
    serialized = serialize_tensor(constant(values, dtype, shape)).numpy()
    return tensor_class().FromString(serialized)


def make_ndarray(tensor: Any) -> Array:
    """Returns the values of a `TensorProto` message as an array.

    Args:
        tensor: A message from `make_tensor_proto`, or one of TensorFlow's.
    """
    return np.array(parse_tensor(tensor.SerializeToString(), tensor.dtype))
