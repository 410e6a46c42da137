"""Cutting signals into frames, and adding frames up again."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.broadcasting import NUMBER, require
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor, zero_of


def frame(
    signal: Any,
    frame_length: Any,
    frame_step: Any,
    pad_end: bool = False,
    pad_value: Any = 0,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """Replaces an axis by two: one for the frames, and one for the samples in each.

    Args:
        signal: A dense tensor.
        frame_length: The number of samples in a frame.
        frame_step: How far each frame starts after the one before.
        pad_end: Also gives the frames that reach beyond the signal's end.
        pad_value: What those frames are filled up with.
        axis: The axis of the samples.

    Raises:
        ValueError: If `frame_step` is not positive, or there is no such axis.

    Example:
        >>> tf.signal.frame([1, 2, 3, 4, 5], 3, 2).numpy().tolist()
        [[1, 2, 3], [3, 4, 5]]
    """
    tensor, axis = convert(signal), operator.index(axis)
    length_tensor, length = count_argument(frame_length, "frame_length", 0)
    step_tensor, step = count_argument(frame_step, "frame_step")
    is_default = isinstance(pad_value, int) and pad_value == 0
    filler = zero_of(tensor.dtype) if is_default else convert(pad_value, tensor.dtype)
    shape = tensor.shape
    if shape.rank is not None:
        axis = static.axis_below(axis, shape.rank)
        samples, needed, count = shape[axis], 1 if pad_end else length, None
        if samples is not None and needed is not None and step is not None:
            count = max((samples - needed) // step + 1, 0)
        shape = static.inserted(static.resized(shape, axis, length), axis, count)
    inputs = [tensor, length_tensor, step_tensor, filler]
    return apply("frames", inputs, tensor.dtype, shape, axis=axis, pad_end=bool(pad_end))


def overlap_and_add(signal: Any, frame_step: Any, name: str | None = None) -> Tensor:
    """Lays frames over each other, and adds them up into one signal.

    Args:
        signal: Numbers of shape [..., frames, frame_length].
        frame_step: How far each frame starts after the one before.

    Raises:
        ValueError: If `frame_step` is not positive, or `signal` has fewer than two axes.
    """
    frames = with_axes(signal, 2)
    require("overlap_and_add", frames.dtype, NUMBER)
    step_tensor, step = count_argument(frame_step, "frame_step")
    shape = frames.shape
    if shape.rank is not None:
        count, length, samples = shape[-2], shape[-1], None
        if count is not None and length is not None and step is not None:
            samples = max(length + (count - 1) * step, 0)
        shape = shape[:-2].concatenate([samples])
    return apply("overlap_and_add", [frames, step_tensor], frames.dtype, shape)


def fitted(tensor: Tensor, length: Any, axis: int = -1) -> Tensor:
    """`tensor` with an axis cut to `length`, or filled up with zeros."""
    size, known = count_argument(length, "A length", 0)
    shape = tensor.shape
    if shape.rank is not None:
        shape = static.resized(shape, static.axis_below(axis, shape.rank), known)
    return apply("fit_axis", [tensor, size], tensor.dtype, shape, axis=axis)


def count_argument(value: Any, what: str, least: int = 1) -> tuple[Tensor, int | None]:
    """An argument that must be an integer, as a tensor, and as a number unless it varies."""
    tensor = static.integers(value, what, 0)
    known = static.known_integer(tensor)
    if known is not None and known < least:
        raise ShapeError(f"{what} must be at least {least}, not {known}.")
    return tensor, known


def with_axes(value: Any, least: int) -> Tensor:
    """An argument that must have at least so many axes."""
    tensor = convert(value)
    if tensor.shape.rank is not None and tensor.shape.rank < least:
        raise ShapeError(f"Expected {least} axes or more, but the shape is {tensor.shape}.")
    return tensor
