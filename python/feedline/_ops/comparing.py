"""Fingerprints of values, and distances between sequences."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import shapes, static
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum
from feedline._ops.joining import concat, split
from feedline._ops.signal.frames import with_axes
from feedline._ops.sorting import unique
from feedline._values.dispatch import apply
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Tensor


def fingerprint(data: Any, method: str = "farmhash64", name: str | None = None) -> Tensor:
    """Eight bytes for each slice along the first axis, as uint8. They never change between runs.

    Args:
        data: Numbers or strings.
        method: Must be "farmhash64".
    """
    if method != "farmhash64":
        raise ShapeError(f"The only method is 'farmhash64', not {method!r}.")
    tensor = with_axes(data, 1)
    return apply("fingerprint", [tensor], dtypes.uint8, [tensor.shape[0], 8])


def edit_distance(
    hypothesis: SparseTensor,
    truth: SparseTensor,
    normalize: bool = True,
    name: str | None = "edit_distance",
) -> Tensor:
    """How many insertions, deletions and replacements turn each sequence into its truth.

    Args:
        hypothesis: A sparse tensor, with the sequences along its last axis.
        truth: Another, of the same rank and dtype.
        normalize: Divides each distance by the length of its truth.

    Raises:
        TypeError: If they are not sparse.
    """
    if not (isinstance(hypothesis, SparseTensor) and isinstance(truth, SparseTensor)):
        raise DTypeError("edit_distance takes two sparse tensors.")
    ranks = (static.unknown_sizes(each.shape.rank) for each in (hypothesis, truth))
    shape = static.merged(ranks, "edit_distance needs tensors of one rank")
    if hypothesis.dtype is not truth.dtype:
        raise DTypeError(f"Cannot compare {hypothesis.dtype.name} with {truth.dtype.name}.")
    guesses, truths = hypothesis.values, truth.values
    if truth.dtype is not dtypes.string:
        if not truth.dtype.is_integer:  # Equal values get equal numbers.
            numbers = unique(concat([guesses, truths], 0)).idx
            guesses, truths = split(numbers, [shapes.size(guesses), -1])
        guesses, truths = cast(guesses, dtypes.int64), cast(truths, dtypes.int64)
    sizes = maximum(hypothesis.dense_shape, truth.dense_shape)
    inputs = [hypothesis.indices, guesses, truth.indices, truths, sizes]
    return apply("edit_distance", inputs, dtypes.float32, shape[:-1], normalize=bool(normalize))
