"""Matrix products and norms."""

from __future__ import annotations

import math
from typing import Any

from feedline._base.failures import ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import elementwise
from feedline._ops.broadcasting import FLOAT, NUMBER, broadcast_shape, require
from feedline._ops.casts import cast
from feedline._ops.complex_numbers import conj
from feedline._ops.float_functions import rsqrt, sqrt
from feedline._ops.reductions import reduce_max, reduce_sum
from feedline._ops.shapes import expand_dims, squeeze
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The products of matrices. The axes before the last two broadcast.

    Args:
        a: Matrices of numbers, in the last two axes.
        b: Matrices of the same dtype.
        transpose_a: Transposes each matrix of `a` first.
        transpose_b: Transposes each matrix of `b` first.
        adjoint_a: Transposes and conjugates each matrix of `a` first.
        adjoint_b: Transposes and conjugates each matrix of `b` first.
        a_is_sparse: Has no effect.
        b_is_sparse: Has no effect.
        output_type: A dtype to which both factors are cast first.
        grad_a: Has no effect.
        grad_b: Has no effect.

    Raises:
        ValueError: If the sizes of the matrices do not fit together.

    Example:
        >>> tf.matmul([[1, 2]], [[3], [4]]).numpy().tolist()
        [[11]]
    """
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ShapeError("Ask for the transpose of a factor or for its adjoint, but not for both.")
    if output_type is not None:
        a, b = cast(a, output_type), cast(b, output_type)
    a, b = convert_alike(a, b)
    require("matmul", a.dtype, NUMBER)
    a, b = conj(a) if adjoint_a else a, conj(b) if adjoint_b else b
    flips = [bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b)]
    (height, depth), (other_depth, width) = map(_matrix_sizes, (a, b), flips)
    if None not in (depth, other_depth) and depth != other_depth:
        raise ShapeError(
            f"Cannot multiply {height} x {depth} matrices by {other_depth} x {width} ones."
        )
    shape = TensorShape(None)
    if a.shape.rank is not None and b.shape.rank is not None:
        shape = broadcast_shape(a.shape[:-2], b.shape[:-2]).concatenate([height, width])
    return apply("matmul", [a, b], a.dtype, shape, transposed=flips)


def _matrix_sizes(factor: Tensor, transposed: bool) -> list[int | None]:
    if factor.shape.rank is None:
        return [None, None]
    if factor.shape.rank < 2:
        raise ShapeError(f"matmul needs matrices, not the shape {factor.shape}. See matvec.")
    return factor.shape.as_list()[-2:][:: -1 if transposed else 1]


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The products of matrices and vectors.

    Args:
        a: Matrices of numbers, in the last two axes.
        b: Vectors of the same dtype, in the last axis.
        transpose_a: Transposes each matrix of `a` first.
        adjoint_a: Transposes and conjugates each matrix of `a` first.
        a_is_sparse: Has no effect.
        b_is_sparse: Has no effect.

    Raises:
        ValueError: If the sizes do not fit together.
    """
    a, b = convert_alike(a, b)
    return squeeze(matmul(a, expand_dims(b, -1), transpose_a, adjoint_a=adjoint_a), -1)


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The norm of all items, of the vectors along one axis, or of the matrices in a pair of axes.

    Args:
        tensor: A dense tensor of floats.
        ord: For vectors, "euclidean" or a positive number, which may be infinity. For matrices,
            "euclidean", "fro", 1 or infinity.
        axis: None for all items, one axis for vectors, or a pair of axes for matrices.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        ValueError: If `ord` does not suit `axis`.
    """
    sizes, keepdims = elementwise.abs(convert(tensor)), bool(keepdims)
    require("norm", sizes.dtype, FLOAT)
    of_matrices = isinstance(axis, (tuple, list))
    if of_matrices and len(axis) != 2:
        raise ShapeError(f"axis must be None, an integer or a pair of integers, not {axis}.")
    if ord in ("euclidean", "fro" if of_matrices else 2):
        return sqrt(reduce_sum(sizes * sizes, axis, keepdims))
    if of_matrices and ord in (1, math.inf):
        return reduce_max(reduce_sum(sizes, axis[0 if ord == 1 else 1], True), axis, keepdims)
    if of_matrices or isinstance(ord, str) or not ord > 0:
        kind = "matrices" if of_matrices else "vectors"
        raise ShapeError(f"norm does not take ord={ord!r} for {kind}.")
    if ord == math.inf:
        return reduce_max(sizes, axis, keepdims)
    return convert(reduce_sum(sizes**ord, axis, keepdims) ** (1 / ord))


def normalize(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """`tensor` divided by its `norm`, and that norm, with the reduced axes kept.

    Args:
        tensor: A dense tensor of floats.
        ord: For vectors, "euclidean" or a positive number, which may be infinity. For matrices,
            "euclidean", "fro", 1 or infinity.
        axis: None for all items, one axis for vectors, or a pair of axes for matrices.

    Raises:
        ValueError: If `ord` does not suit `axis`.
    """
    norms = norm(tensor, ord, axis, keepdims=True)
    return convert(tensor) / norms, norms


def l2_normalize(
    x: Any, axis: Any = None, epsilon: float = 1e-12, name: str | None = None, dim: Any = None
) -> Tensor:
    """Scales a tensor to a Euclidean length of 1.

    Args:
        x: A dense tensor of floats.
        axis: The axis or axes of each vector, or None for all.
        epsilon: The least squared length to divide by.
        dim: An older name for `axis`.

    Raises:
        ValueError: If both `axis` and `dim` are given.
    """
    if axis is not None and dim is not None:
        raise ShapeError("Give axis or dim, but not both.")
    tensor = convert(x)
    squares = reduce_sum(tensor * tensor, dim if axis is None else axis, keepdims=True)
    return tensor * rsqrt(elementwise.maximum(squares, epsilon))


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """Scales a tensor down wherever its Euclidean length is above a limit.

    Args:
        t: A dense tensor of floats.
        clip_norm: The limit.
        axes: The axis or axes of each vector, or None for all.
    """
    tensor = convert(t)
    lengths = sqrt(reduce_sum(tensor * tensor, axes, keepdims=True))
    return convert(tensor * clip_norm / elementwise.maximum(lengths, clip_norm))
