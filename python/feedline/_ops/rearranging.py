"""A tensor's items in another order, repeated, or with a border."""

from __future__ import annotations

from typing import Any

from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import static
from feedline._ops.complex_numbers import conj
from feedline._ops.composites import or_composite
from feedline._ops.joining import unstack
from feedline._ops.shapes import reshape
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor, zero_of


def transpose(
    a: Any, perm: Any = None, conjugate: bool = False, name: str | None = "transpose"
) -> Tensor:
    """Reorders the axes of a tensor.

    Args:
        a: A dense tensor.
        perm: For each new axis, the old axis that it comes from. By default their order is
            reversed.
        conjugate: Also conjugates complex values.

    Raises:
        ValueError: If `perm` does not name each axis once.

    Example:
        >>> tf.transpose([[1, 2, 3]]).numpy().tolist()
        [[1], [2], [3]]
    """
    tensor = convert(a)
    shape = tensor.shape
    if conjugate and tensor.dtype.is_complex:
        tensor = conj(tensor)
    if perm is None:
        return apply("transpose", [tensor], tensor.dtype, shape[::-1] if shape else None)
    order = static.integers(perm, "perm", 1)
    named = static.known_items(order)
    if named is None:
        return apply("transpose", [tensor, order], tensor.dtype, static.unknown_sizes(shape.rank))
    shape = static.with_rank(shape, len(named), f"Cannot transpose by {named}")
    axes = static.distinct_axes(named, len(named))
    result = [None if axis is None else shape[axis] for axis in axes]
    return apply("transpose", [tensor, order], tensor.dtype, result)


@or_composite
def reverse(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    """Reverses the order of the items along some axes.

    Args:
        tensor: A dense or ragged tensor.
        axis: A vector of the axes to reverse.

    Raises:
        ValueError: If an axis is out of range, or is named twice.
    """
    tensor, axes = convert(tensor), static.vector(axis, "axis")
    if tensor.shape.rank is not None:
        static.distinct_axes(static.known_items(axes) or [], tensor.shape.rank)
    return apply("reverse", [tensor, axes], tensor.dtype, tensor.shape)


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """Moves items along an axis. Those that leave at one end come in at the other.

    Args:
        input: A dense tensor.
        shift: How many places to move, or a vector of such.
        axis: The axis, or a vector with one for each shift.

    Raises:
        ValueError: If `shift` and `axis` differ in shape.
    """
    tensor = convert(input)
    shifts, axes = static.integers(shift, "shift", 1), static.integers(axis, "axis", 1)
    shape = static.merged([shifts.shape, axes.shape], "shift and axis must have one shape")
    steps = [[each] if not shape.rank else unstack(each, shape[0]) for each in (shifts, axes)]
    for step in zip(*steps, strict=True):
        tensor = apply("roll", [tensor, *step], tensor.dtype, tensor.shape)
    return tensor


@or_composite
def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    """Joins copies of a tensor along each axis.

    Args:
        input: A dense tensor.
        multiples: How many copies there are along each axis.

    Raises:
        ValueError: If there is not one count for each axis, or a count is negative.

    Example:
        >>> tf.tile([1, 2], [2]).numpy().tolist()
        [1, 2, 1, 2]
    """
    tensor, copies = convert(input), static.vector(multiples, "multiples")
    counts = static.known_shape(copies)
    shape = static.with_rank(tensor.shape, counts.rank, f"Cannot tile by {counts}")
    result = None
    if shape.rank is not None:
        pairs = zip(shape, counts.with_rank(shape.rank), strict=True)
        result = [static.product(pair) for pair in pairs]
    return apply("tile", [tensor, copies], tensor.dtype, result)


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """Repeats the tensor along new leading axes and along those of size 1, to fill `shape`.

    Args:
        input: A dense tensor.
        shape: The shape of the result.

    Raises:
        ValueError: If the tensor does not broadcast to `shape`.
    """
    tensor, sizes = convert(input), static.vector(shape, "A shape")
    result, own = static.known_shape(sizes), tensor.shape
    if result.rank is not None and own.rank is not None:
        kept = [None] * (result.rank - own.rank) + [None if size == 1 else size for size in own]
        result = static.merged([result, TensorShape(kept)], f"Cannot broadcast the shape {own}")
    return apply("broadcast_to", [tensor, sizes], tensor.dtype, result)


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Repeats each slice along an axis.

    Args:
        input: A dense tensor.
        repeats: One count, or a count for each slice.
        axis: The axis. Without it, the tensor is flattened first.

    Raises:
        ValueError: If the counts do not fit the axis.

    Example:
        >>> tf.repeat([1, 2], [3, 1]).numpy().tolist()
        [1, 1, 1, 2]
    """
    tensor, counts = convert(input), static.integers(repeats, "repeats", 1)
    if axis is None or tensor.shape.rank == 0:
        tensor = reshape(tensor, [-1])
    shape, axis = tensor.shape, axis or 0
    if shape.rank is not None:
        axis = static.axis_below(axis, shape.rank)
        given, length = static.known_items(counts), None
        if given is not None and len(given) == 1:
            length = static.product([shape[axis], *static.known_shape(counts)])
        elif given is not None:
            if shape[axis] not in (None, len(given)):
                raise ShapeError(f"Cannot repeat {shape[axis]} positions by {len(given)} counts.")
            length = static.total(count and max(count, 0) for count in given)
        shape = static.resized(shape, axis, length)
    return apply("repeat", [tensor, counts], tensor.dtype, shape, axis=axis)


def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    constant_values: Any = 0,
    name: str | None = None,
) -> Tensor:
    """Adds a border to a tensor.

    Args:
        tensor: A dense tensor.
        paddings: For each axis, how many positions to add before it and how many after it.
        mode: "CONSTANT" fills the border with one value. "SYMMETRIC" mirrors the tensor, and
            "REFLECT" mirrors it without repeating its edge.
        constant_values: The value for "CONSTANT". 0 also stands for False and the empty string.

    Raises:
        ValueError: If `paddings` is negative or has no pair for each axis, or `mode` is unknown.

    Example:
        >>> tf.pad([1, 2], [[1, 2]]).numpy().tolist()
        [0, 1, 2, 0, 0]
    """
    tensor, amounts = convert(tensor), static.integers(paddings, "paddings")
    static.require_choice("mode", mode.upper(), ("CONSTANT", "REFLECT", "SYMMETRIC"))
    if isinstance(constant_values, int) and constant_values == 0:
        constant_values = zero_of(tensor.dtype)
    wanted = TensorShape([tensor.shape.rank, 2])
    rank = static.merged([wanted, amounts.shape], "paddings needs a pair for each axis")[0]
    result, given = static.unknown_sizes(rank), static.known_items(amounts)
    if given is not None:
        if any((amount or 0) < 0 for amount in given):
            raise ShapeError(f"paddings cannot be negative, as {given} are.")
        terms = zip(tensor.shape.with_rank(rank), given[::2], given[1::2], strict=True)
        result = TensorShape(map(static.total, terms))
    inputs = [tensor, amounts, convert(constant_values, tensor.dtype)]
    return apply("pad", inputs, tensor.dtype, result, mode=mode.upper())
