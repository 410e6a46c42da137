"""Tensors whose values are fed, and the arrays that a `feed_dict` stands for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from feedline._base import dtypes, nest
from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._plan.fields import by_leaf
from feedline._program import context
from feedline._values.convert import convert
from feedline._values.tensor import Eager, Symbolic
from feedline.compat._graph.building import as_node
from feedline.compat._graph.graph import get_default_graph
from feedline.compat._graph.recording import Recording
from feedline.compat._graph.tensors import GraphSparseTensor, GraphTensor, Stateful


def _shape_of(shape: Any) -> TensorShape:
    return TensorShape(shape.numpy() if isinstance(shape, Eager) else shape)


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    """A tensor whose value is given to each `Session.run`, in `feed_dict`.

    Args:
        dtype: The dtype that fed values are converted to.
        shape: The shape that they must have, with None for any size. By default any shape fits.
        name: A name for errors and for `Graph.get_tensor_by_name`.
    """
    recording = get_default_graph()._recording
    tensor = recording.placeholder((dtypes.as_dtype(dtype), _shape_of(shape)))
    recording.give_name(tensor, name or "Placeholder")
    return tensor


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Any:
    """A placeholder that need not be fed.

    Args:
        input: Its value in a run that does not feed it.
        shape: The shape that fed values must have, with None for any size.
        name: A name for errors and for `Graph.get_tensor_by_name`.

    Raises:
        ValueError: `input` does not fit `shape`.
    """
    recording, default = get_default_graph()._recording, convert(input)
    if not default.shape.is_compatible_with(_shape_of(shape)):
        raise ShapeError(f"The default has the shape {default.shape}, and not {shape}.")
    with context.entered(graph=recording):
        tensor = as_node(default)
    assert isinstance(tensor, GraphTensor)
    recording.declare(tensor, _shape_of(shape))
    recording.give_name(tensor, name or "PlaceholderWithDefault")
    return tensor


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    """A sparse tensor that is fed a `SparseTensorValue`, or a tuple of its three arrays."""
    known, name = _shape_of(shape), name or "Placeholder"
    parts = [
        placeholder(dtypes.int64, [None, known.rank], f"{name}/indices"),
        placeholder(dtype, [None], f"{name}/values"),
        placeholder(dtypes.int64, [known.rank], f"{name}/shape"),
    ]
    return GraphSparseTensor._of(parts, known)


def fed_arrays(recording: Recording, feed_dict: Mapping[Any, Any]) -> dict[int, Any]:
    """The array for each slot that is fed. A key may be a tensor, its name, or a tuple of keys."""
    arrays = {}
    for key, given in feed_dict.items():
        if type(key) is GraphTensor:
            pairs: Any = [(key, given)]
        else:
            values = by_leaf(key, given, "A fed value", spread=False)
            leaves = zip(nest.flatten(key), values, strict=True)
            pairs = [pair for leaf in leaves for pair in _dense_pairs(recording, *leaf)]
        for tensor, value in pairs:
            recording.require_own(tensor._graph, tensor)
            arrays[tensor._slot] = _fed_array(tensor, value)
    return arrays


def _dense_pairs(recording: Recording, key: Any, value: Any) -> list[tuple[Any, Any]]:
    if hasattr(type(key), "_with_components"):
        parts = value._components() if hasattr(type(value), "_with_components") else value
        pairs = list(zip(key._components(), parts, strict=True))
    else:
        pairs = [(recording.owner.get_tensor_by_name(key) if isinstance(key, str) else key, value)]
    for tensor, _ in pairs:
        if not isinstance(tensor, GraphTensor) or isinstance(tensor, Stateful):
            raise TypeError(
                f"{tensor!r} cannot be fed. Constants and variables cannot: use a placeholder, or "
                "placeholder_with_default."
            )
    return pairs


def _fed_array(tensor: GraphTensor, value: Any) -> Any:
    if isinstance(value, Symbolic) or value is None:
        raise TypeError(f"{tensor.name} must be fed numbers, strings or arrays, not {value!r}.")
    dtype, shape = tensor._graph.types[tensor._slot]
    if dtype is dtypes.string:
        array = np.asarray(convert(value, dtype))
    else:
        array = np.asarray(value, dtype._numpy)
    if shape._dims != array.shape and not shape.is_compatible_with(array.shape):
        raise ShapeError(f"Cannot feed a value of shape {array.shape} to {tensor!r}.")
    return array
