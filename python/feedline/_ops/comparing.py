"""Fingerprints of values, and distances between sequences."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import shapes, static
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum
from feedline._ops.gathering import scatter_nd
from feedline._ops.joining import concat, split
from feedline._ops.logic import where
from feedline._ops.signal.frames import with_axes
from feedline._ops.sorting import unique
from feedline._ops.statistics import count_nonzero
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
    static.merged(ranks, "edit_distance needs tensors of one rank")
    sizes = maximum(hypothesis.dense_shape, truth.dense_shape)
    # Equal values get equal numbers, and 0 is left for the gaps.
    numbers = unique(concat([hypothesis.values, truth.values], 0)).idx + 1
    parts = split(numbers, [shapes.size(hypothesis.values), -1])
    pair = [
        scatter_nd(x.indices, part, sizes)
        for x, part in zip((hypothesis, truth), parts, strict=True)
    ]
    edits = apply("edit_distance", pair, dtypes.float32, pair[0].shape[:-1])
    if not normalize:
        return edits
    return where(edits > 0, edits / cast(count_nonzero(pair[1], -1), dtypes.float32), 0)
