"""A tensor's items in another order, repeated, or with a border."""

from __future__ import annotations

from typing import Any

from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import static
from feedline._ops.composites import or_composite
from feedline._ops.joining import unstack
from feedline._ops.shapes import reshape
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor, zero_of

_PAD_MODES = ("CONSTANT", "REFLECT", "SYMMETRIC")


def transpose(
    a: Any, perm: Any = None, conjugate: bool = False, name: str | None = "transpose"
) -> Tensor:
    """Makes axis `perm[i]` the new axis `i`. By default it reverses the order of the axes.

    `conjugate` changes nothing for real values, and is refused for complex ones.
    """
    tensor = convert(a)
    shape = tensor.shape
    if conjugate and tensor.dtype.is_complex:
        raise DTypeError("transpose cannot conjugate complex values.")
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
    """Reverses the order along each of the axes that the vector `axis` names."""
    tensor, axes = convert(tensor), static.vector(axis, "axis")
    if tensor.shape.rank is not None:
        static.distinct_axes(static.known_items(axes) or [], tensor.shape.rank)
    return apply("reverse", [tensor, axes], tensor.dtype, tensor.shape)


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """Moves items `shift` places along `axis`. Those that pass one end come in at the other.

    `shift` and `axis` may be vectors of one length.
    """
    tensor = convert(input)
    shifts, axes = static.integers(shift, "shift", 1), static.integers(axis, "axis", 1)
    shape = static.merged([shifts.shape, axes.shape], "shift and axis must have one shape")
    steps = [[each] if not shape.rank else unstack(each, shape[0]) for each in (shifts, axes)]
    for step in zip(*steps, strict=True):
        tensor = apply("roll", [tensor, *step], tensor.dtype, tensor.shape)
    return tensor


def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    """Joins `multiples[i]` copies of the tensor along each axis `i`."""
    tensor, copies = convert(input), static.vector(multiples, "multiples")
    counts = static.known_shape(copies)
    shape = static.with_rank(tensor.shape, counts.rank, f"Cannot tile by {counts}")
    result = None
    if shape.rank is not None:
        pairs = zip(shape, counts.with_rank(shape.rank), strict=True)
        result = [static.product(pair) for pair in pairs]
    return apply("tile", [tensor, copies], tensor.dtype, result)


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """Repeats the tensor along new leading axes and along those of size 1, to fill `shape`."""
    tensor, sizes = convert(input), static.vector(shape, "A shape")
    result, own = static.known_shape(sizes), tensor.shape
    if result.rank is not None and own.rank is not None:
        kept = [None] * (result.rank - own.rank) + [None if size == 1 else size for size in own]
        result = static.merged([result, TensorShape(kept)], f"Cannot broadcast the shape {own}")
    return apply("broadcast_to", [tensor, sizes], tensor.dtype, result)


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Repeats each position along `axis`, by one count or by a count for each.

    Without `axis`, the tensor is flattened first.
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
    """Adds `paddings[i][0]` positions before and `paddings[i][1]` after each axis `i`.

    "CONSTANT" fills them with `constant_values`, where 0 also stands for False and the empty
    string. "SYMMETRIC" mirrors the tensor, and "REFLECT" does so without repeating its edge.
    """
    tensor, amounts = convert(tensor), static.integers(paddings, "paddings")
    if mode.upper() not in _PAD_MODES:
        raise ShapeError(f"mode must be one of {_PAD_MODES}, not {mode!r}.")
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
