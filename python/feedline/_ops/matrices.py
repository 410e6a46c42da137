"""Diagonals, inverses and other functions of the matrices in a tensor's last two axes."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import sequences, shapes, static
from feedline._ops.assertions import require_known
from feedline._ops.broadcasting import FLOAT, REAL, require
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum, minimum
from feedline._ops.gathering import gather
from feedline._ops.joining import concat, stack, unstack
from feedline._ops.logic import equal, where
from feedline._ops.patterns import eye
from feedline._ops.rearranging import transpose
from feedline._ops.reductions import reduce_sum
from feedline._ops.signal.frames import with_axes
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor, zero_of


def matrix_transpose(
    a: Any, name: str | None = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    """Swaps the last two axes.

    Args:
        a: Matrices, in a tensor of a known rank.
        conjugate: Also conjugates complex values.
    """
    matrices = with_axes(a, 2)
    *batch, rows, columns = range(static.known_rank(matrices))
    return transpose(matrices, [*batch, columns, rows], conjugate)


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """Transposes and conjugates each matrix.

    Args:
        matrix: Matrices, in a tensor of a known rank.
    """
    return matrix_transpose(matrix, conjugate=True)


def band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Keeps a band round the diagonal of each matrix, and sets the rest to zero.

    Args:
        input: Matrices, in the last two axes.
        num_lower: How many diagonals to keep below the main one. A negative number keeps all.
        num_upper: How many to keep above it, likewise.

    Example:
        >>> tf.linalg.band_part([[1, 2], [3, 4]], -1, 0).numpy().tolist()
        [[1, 0], [3, 4]]
    """
    matrices = with_axes(input, 2)
    lower = cast(static.integers(num_lower, "num_lower", 0), dtypes.int32)
    upper = cast(static.integers(num_upper, "num_upper", 0), dtypes.int32)
    offsets = _diagonal_numbers(*_sides(matrices))
    kept = ((lower < 0) | (offsets >= -lower)) & ((upper < 0) | (offsets <= upper))
    return where(kept, matrices, zero_of(matrices.dtype))


def diag(
    diagonal: Any,
    name: str | None = "diag",
    k: int = 0,
    num_rows: int = -1,
    num_cols: int = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices that have the given vectors as a diagonal.

    Args:
        diagonal: Vectors, in the last axis.
        k: How far the diagonal lies above the main one. It must be one integer.
        num_rows: The height. By default the matrices are square, or else as small as possible.
        num_cols: The width, likewise.
        padding_value: The value of the other items.
        align: Has no effect on one diagonal.

    Raises:
        ValueError: If the diagonal does not fit the height and the width.
    """
    vectors, k = with_axes(diagonal, 1), _one_diagonal(k)
    length = shapes.shape(vectors)[-1]
    height, width = length + max(-k, 0), length + max(k, 0)
    if num_rows == num_cols == -1:
        height = width = length + abs(k)
    height, width = (
        least if given == -1 else convert(given, dtypes.int32)
        for least, given in ((height, num_rows), (width, num_cols))
    )
    filler = convert(cast(padding_value, vectors.dtype))
    return _with_diagonal(filler, height, width, vectors, k)


def diag_part(
    input: Any,
    name: str | None = "diag_part",
    k: int = 0,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """A diagonal of each matrix.

    Args:
        input: Matrices, in the last two axes.
        k: How far the diagonal lies above the main one. It must be one integer.
        padding_value: Has no effect on one diagonal.
        align: Has no effect on one diagonal.
    """
    matrices, k = with_axes(input, 2), _one_diagonal(k)
    height, width = _sides(matrices)
    flat = shapes.reshape(matrices, concat([shapes.shape(matrices)[:-2], [height * width]], 0))
    steps = sequences.range(maximum(_diagonal_length(height, width, k), 0))
    return gather(flat, steps * (width + 1) + (k if k >= 0 else -k * width), axis=-1)


def set_diag(
    input: Any, diagonal: Any, name: str | None = "set_diag", k: int = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """The matrices with one of their diagonals replaced.

    Args:
        input: Matrices, in the last two axes.
        diagonal: A vector for each matrix.
        k: How far the diagonal lies above the main one. It must be one integer.
        align: Has no effect on one diagonal.

    Raises:
        ValueError: If the diagonal does not fit the matrices.
    """
    matrices, vectors = convert_alike(input, diagonal)
    height, width = _sides(with_axes(matrices, 2))
    return _with_diagonal(matrices, height, width, with_axes(vectors, 1), _one_diagonal(k))


def tensor_diag(diagonal: Any, name: str | None = None) -> Tensor:
    """A tensor with all axes twice, which is zero except where both sets of indices are equal.

    Args:
        diagonal: The values at those places.
    """
    sizes = shapes.shape(diagonal)
    return shapes.reshape(diag(shapes.reshape(diagonal, [-1])), concat([sizes, sizes], 0))


def tensor_diag_part(input: Any, name: str | None = None) -> Tensor:
    """Undoes `tensor_diag`.

    Args:
        input: A tensor whose shape is the same sizes twice.
    """
    tensor = convert(input)
    half = static.known_rank(tensor) // 2
    static.merged([tensor.shape[:half], tensor.shape[half:]], "The shape's halves must be equal")
    sizes = shapes.shape(tensor)[:half]
    count = shapes.size(tensor[(..., *[0] * half)])
    return shapes.reshape(diag_part(shapes.reshape(tensor, [count, count])), sizes)


def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of each matrix's main diagonal.

    Args:
        x: Matrices, in the last two axes.
    """
    return reduce_sum(diag_part(x), -1)


def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    """The cross products of vectors.

    Args:
        a: Real vectors of three items, in the last axis.
        b: Vectors of the same shape and dtype.

    Raises:
        ValueError: If the shapes differ, or do not end in 3.
    """
    a, b = convert_alike(a, b)
    require("cross", a.dtype, REAL)
    static.merged([a.shape, b.shape], "cross needs tensors of one shape")
    (ax, ay, az), (bx, by, bz) = unstack(a, 3, -1), unstack(b, 3, -1)
    return stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], -1)


def solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The `x` for which `matrix @ x` is `rhs`.

    Args:
        matrix: Square matrices of floats, in the last two axes.
        rhs: A matrix of the same height for each.
        adjoint: Transposes each `matrix` first.

    Raises:
        errors.InvalidArgumentError: If a matrix is not invertible, or the shapes do not fit.
    """
    matrices, sides = convert_alike(matrix, rhs)
    inputs = [
        _squares(matrix_transpose(matrices) if adjoint else matrices),
        cast(sides, dtypes.float64),
    ]
    return cast(apply("solve", inputs, dtypes.float64, sides.shape), sides.dtype)


def inv(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of each matrix.

    Args:
        input: Square matrices of floats, in the last two axes.
        adjoint: Transposes each matrix first.

    Raises:
        errors.InvalidArgumentError: If a matrix is not invertible.

    Example:
        >>> tf.linalg.inv([[2.0, 0.0], [2.0, 1.0]]).numpy().tolist()
        [[0.5, 0.0], [-1.0, 1.0]]
    """
    matrices = with_axes(input, 2)
    sizes = shapes.shape(matrices)
    return solve(matrices, eye(sizes[-1], None, sizes[:-2], matrices.dtype), adjoint)


def det(input: Any, name: str | None = None) -> Tensor:
    """The determinant of each matrix.

    Args:
        input: Square matrices of floats, in the last two axes.
    """
    matrices = convert(input)
    values = apply("determinant", [_squares(matrices)], dtypes.float64, matrices.shape[:-2])
    return cast(values, matrices.dtype)


def _squares(matrices: Tensor) -> Tensor:
    require("This function", matrices.dtype, FLOAT)
    sides = with_axes(matrices, 2).shape[-2:]
    static.merged([sides[:1], sides[1:]], "The matrices must be square")
    return cast(matrices, dtypes.float64)


def _sides(matrices: Tensor) -> tuple[Tensor, Tensor]:
    sizes = shapes.shape(matrices)
    return sizes[-2], sizes[-1]


def _one_diagonal(k: Any) -> int:
    if isinstance(k, (list, tuple)):
        raise ShapeError(f"k must be one integer, not {k}. Take the diagonals one by one.")
    return operator.index(k)


def _diagonal_numbers(height: Tensor, width: Tensor) -> Tensor:
    """For each item of a matrix, how far it lies above the main diagonal."""
    return sequences.range(width) - sequences.range(height)[:, None]


def _diagonal_length(height: Tensor, width: Tensor, k: int) -> Tensor:
    return minimum(height - max(-k, 0), width - max(k, 0))


def _with_diagonal(
    others: Tensor, height: Tensor, width: Tensor, vectors: Tensor, k: int
) -> Tensor:
    length, needed = shapes.shape(vectors)[-1], _diagonal_length(height, width, k)
    require_known(length == needed, ["The diagonal needs", needed, "items, but has", length])
    places = minimum(maximum(sequences.range(width) - max(k, 0), 0), length - 1)
    by_column = shapes.expand_dims(gather(vectors, places, axis=-1), -2)
    return where(equal(_diagonal_numbers(height, width), k), by_column, others)
