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
    """`constant(values, dtype, shape)` as a protobuf message. Numbers are in `tensor_content`.

    With `verify_shape`, the values must have `shape` already. A single value always fills the
    shape, so `allow_broadcast` is a hint.
    """
    from feedline._base.example_schema import tensor_class  # it imports protobuf

    if verify_shape and not constant(values, dtype).shape.is_compatible_with(shape):
        raise DTypeError(f"The values do not have the shape {shape}.")
    serialized = serialize_tensor(constant(values, dtype, shape)).numpy()
    return tensor_class().FromString(serialized)


def make_ndarray(tensor: Any) -> Array:
    """The values of a `TensorProto` message, ours or TensorFlow's."""
    return np.array(parse_tensor(tensor.SerializeToString(), tensor.dtype))
