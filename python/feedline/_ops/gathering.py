"""Reading and writing the parts of a tensor that indices or a mask choose."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import static
from feedline._ops.broadcasting import BOOL, NUMBER, REAL, require
from feedline._ops.casts import cast
from feedline._ops.composites import or_composite
from feedline._ops.creation import zeros
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

_POLICIES = ("", "DEFAULT", "ERROR", "IGNORE")


@or_composite
def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Tensor:
    """The slices at `indices` along an axis. The axes of `indices` take that axis's place.

    Args:
        params: A dense tensor, or a ragged one if `axis` is 0.
        indices: Integers, which cannot be negative.
        validate_indices: Has no effect: indices are always checked.
        axis: The axis to index. By default it is the first after the batch axes.
        batch_dims: How many leading axes `params` and `indices` share.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an index is out of range.

    Example:
        >>> tf.gather(["a", "b", "c"], [2, 0]).numpy().tolist()
        [b'c', b'a']
    """
    tensor, places = convert(params), static.integers(indices, "indices")
    batch = batch_dims = operator.index(batch_dims)
    position = static.integers(batch_dims if axis is None else axis, "axis", 0)
    shape, own, index = tensor.shape, places.shape, static.known_integer(position)
    result = TensorShape(None)
    if shape.rank is not None and own.rank is not None:
        batch += own.rank if batch < 0 else 0
        index = None if index is None else static.axis_below(index, shape.rank)
        if not 0 <= batch <= min(own.rank, shape.rank - 1 if index is None else index):
            raise ShapeError(
                f"Cannot gather along axis {index} of the shape {shape} with indices of shape "
                f"{own} and batch_dims={batch_dims}."
            )
        shared = static.merged([shape[:batch], own[:batch]], "The batch axes must be equal")
        if index is None:
            result = static.unknown_sizes(shape.rank - 1 + own.rank - batch)
        else:
            result = shared + shape[batch:index] + own[batch:] + shape[index + 1 :]
    inputs = [tensor, places, position]
    return apply("gather", inputs, tensor.dtype, result, batch_dims=batch_dims)


def gather_nd(
    params: Any,
    indices: Any,
    batch_dims: int = 0,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> Tensor:
    """The pieces of `params` at the coordinates that the last axis of `indices` holds.

    Args:
        params: A dense tensor.
        indices: Integers whose last axis holds coordinates.
        batch_dims: How many leading axes `params` and `indices` share.
        bad_indices_policy: "IGNORE" gives zeros for coordinates outside the tensor. By default they
            are an error.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an index is out of range.

    Example:
        >>> tf.gather_nd([[1, 2], [3, 4]], [[1, 0]]).numpy().tolist()
        [3]
    """
    tensor, places = convert(params), static.integers(indices, "indices")
    batch_dims = operator.index(batch_dims)
    shape = _addressed_shape(tensor.shape, places.shape, batch_dims)
    attrs: dict[str, Any] = {"batch_dims": batch_dims, "lenient": _is_lenient(bad_indices_policy)}
    return apply("gather_nd", [tensor, places], tensor.dtype, shape, **attrs)


def boolean_mask(
    tensor: Any, mask: Any, axis: Any = None, name: str | None = "boolean_mask"
) -> Tensor:
    """The pieces of a tensor where `mask` is true. The axes that the mask covers become one.

    Args:
        tensor: A dense tensor.
        mask: Bools with at least one axis.
        axis: The first axis that the mask covers. By default it is 0.

    Raises:
        ValueError: If the mask does not fit the tensor.

    Example:
        >>> tf.boolean_mask([1, 2, 3], [True, False, True]).numpy().tolist()
        [1, 3]
    """
    tensor, flags = convert(tensor), cast(convert(mask), dtypes.bool_)
    position = static.integers(0 if axis is None else axis, "axis", 0)
    shape, covered, first = tensor.shape, flags.shape.rank, static.known_integer(position)
    if covered == 0 or (first or 0) < 0:
        raise ShapeError("boolean_mask needs a mask that is no scalar, and an axis from 0 up.")
    result = TensorShape(None)
    if shape.rank is not None and covered is not None:
        result = static.unknown_sizes(shape.rank - covered + 1)
        if first is not None:
            static.merged([shape[first : first + covered], flags.shape], "The mask must fit")
            result = TensorShape([*shape[:first], None, *shape[first + covered :]])
    return apply("boolean_mask", [tensor, flags, position], tensor.dtype, result)


def scatter_nd(
    indices: Any, updates: Any, shape: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A tensor of zeros to which `updates` are added at `indices`.

    Args:
        indices: Integers whose last axis holds coordinates.
        updates: A piece for each coordinate. They set the dtype.
        shape: The shape of the result.
        bad_indices_policy: "IGNORE" drops updates outside the tensor. By default they are an error.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an index is out of range.

    Example:
        >>> tf.scatter_nd([[1], [1]], [2, 3], [3]).numpy().tolist()
        [0, 5, 0]
    """
    values = convert(updates)
    return _scatter("add", zeros(shape, values.dtype), indices, values, bad_indices_policy)


def tensor_scatter_nd_update(
    tensor: Any, indices: Any, updates: Any, name: str | None = None
) -> Tensor:
    """A copy with `updates` written at `indices`. Of two for one place, the later wins.

    Args:
        tensor: A dense tensor.
        indices: Integers whose last axis holds coordinates.
        updates: A piece for each coordinate, of the tensor's dtype.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an index is out of range.
    """
    return _scatter("update", tensor, indices, updates, "")


def tensor_scatter_nd_add(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy with `updates` added at `indices`.

    Args:
        tensor: A dense tensor.
        indices: Integers whose last axis holds coordinates.
        updates: A piece for each coordinate, of the tensor's dtype.
        bad_indices_policy: "IGNORE" drops updates outside the tensor. By default they are an error.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an index is out of range.
    """
    return _scatter("add", tensor, indices, updates, bad_indices_policy)


def tensor_scatter_nd_sub(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy with `updates` subtracted at `indices`.

    Args:
        tensor: A dense tensor.
        indices: Integers whose last axis holds coordinates.
        updates: A piece for each coordinate, of the tensor's dtype.
        bad_indices_policy: "IGNORE" drops updates outside the tensor. By default they are an error.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an index is out of range.
    """
    return _scatter("sub", tensor, indices, updates, bad_indices_policy)


def tensor_scatter_nd_min(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy in which each place at `indices` has the lowest of its value and its updates.

    Args:
        tensor: A dense tensor.
        indices: Integers whose last axis holds coordinates.
        updates: A piece for each coordinate, of the tensor's dtype.
        bad_indices_policy: "IGNORE" drops updates outside the tensor. By default they are an error.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an index is out of range.
    """
    return _scatter("min", tensor, indices, updates, bad_indices_policy)


def tensor_scatter_nd_max(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy in which each place at `indices` has the highest of its value and its updates.

    Args:
        tensor: A dense tensor.
        indices: Integers whose last axis holds coordinates.
        updates: A piece for each coordinate, of the tensor's dtype.
        bad_indices_policy: "IGNORE" drops updates outside the tensor. By default they are an error.

    Raises:
        ValueError: If the shapes do not fit together.
        errors.InvalidArgumentError: If an index is out of range.
    """
    return _scatter("max", tensor, indices, updates, bad_indices_policy)


def _scatter(combine: str, tensor: Any, indices: Any, updates: Any, policy: str) -> Tensor:
    tensor, values = convert_alike(tensor, updates)
    places = static.integers(indices, "indices")
    if combine != "update":
        families = REAL if combine in ("min", "max") else NUMBER
        require(f"A scatter's {combine}", tensor.dtype, BOOL + families)
    wanted = _addressed_shape(tensor.shape, places.shape, 0)
    static.merged([wanted, values.shape], "The updates must fit the indices")
    attrs: dict[str, Any] = {"combine": combine, "lenient": _is_lenient(policy)}
    return apply("scatter_nd", [tensor, places, values], tensor.dtype, tensor.shape, **attrs)


def _addressed_shape(shape: TensorShape, indices: TensorShape, batch_dims: int) -> TensorShape:
    if indices.rank is None or shape.rank is None:
        return TensorShape(None)
    if not 0 <= batch_dims < indices.rank or batch_dims + (indices[-1] or 0) > shape.rank:
        raise ShapeError(
            f"Indices of shape {indices} with {batch_dims} batch axes cannot address the shape "
            f"{shape}."
        )
    depth = indices[-1]
    if depth is None:
        return TensorShape(None)
    shared = static.merged(
        [shape[:batch_dims], indices[:batch_dims]], "The batch axes must be equal"
    )
    return shared + indices[batch_dims:-1] + shape[batch_dims + depth :]


def _is_lenient(policy: str) -> bool:
    static.require_choice("bad_indices_policy", policy, _POLICIES)
    return policy == "IGNORE"
