"""What the element-wise functions share: one dtype, one shape, and ragged or sparse operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, cast

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Tensor

# Families of dtypes, in numpy's letters.
BOOL = "b"
INTEGER = "iu"
FLOAT = "f"
REAL = "iuf"
INEXACT = "fc"
NUMBER = "iufc"
STRING = "O"

_FAMILY_NAMES = {"b": "bool", "i": "integer", "f": "float", "c": "complex", "O": "string"}
_DIVISIONS = ("floordiv", "floormod", "truncatediv", "truncatemod", "pow")


def require(function: str, dtype: DType, families: str) -> None:
    """Raises unless `dtype` is in one of `families`."""
    if dtype._kind not in families:
        wanted = " or ".join(name for kind, name in _FAMILY_NAMES.items() if kind in families)
        raise DTypeError(f"{function} takes {wanted} values, not {dtype.name}.")


def broadcast_shape(*shapes: TensorShape) -> TensorShape:
    """What is known of the shape that tensors of these shapes broadcast to."""
    if any(shape.rank is None for shape in shapes):
        return TensorShape(None)
    result = []
    for sizes in zip_longest(*(shape.as_list()[::-1] for shape in shapes), fillvalue=1):
        known = set(sizes) - {1, None}
        if len(known) > 1:
            listed = " and ".join(map(str, shapes))
            raise ShapeError(f"The shapes {listed} cannot be broadcast together.")
        result.append(known.pop() if known else None if None in sizes else 1)
    return TensorShape(result[::-1])


def may_not_broadcast(tensors: Sequence[Tensor]) -> bool:
    """Whether shapes that pass `broadcast_shape` could still clash when the pipeline runs."""
    shapes = [tensor.shape for tensor in tensors if tensor.shape.rank != 0]
    return len(shapes) > 1 and not all(shape.is_fully_defined() for shape in shapes)


def on_values(function: Callable[..., Tensor], *operands: T | TensorLike) -> T:
    """Calls an element-wise `function` on dense tensors, or on the values of ragged ones."""
    ragged = [operand for operand in operands if isinstance(operand, RaggedTensor)]
    if not ragged:
        if any(isinstance(operand, SparseTensor) for operand in operands):
            raise DTypeError("This function takes no SparseTensor. Use its values, or to_dense.")
        return cast("T", function(*operands))
    first = ragged[0]
    splits = first._components()[1:]
    for other in ragged[1:]:
        if (other.ragged_rank, other.shape.rank) != (first.ragged_rank, first.shape.rank):
            raise ShapeError(
                f"Ragged tensors of shapes {first.shape} and {other.shape} cannot be combined "
                "item by item: they need the same ragged axes."
            )
        splits = [
            common_splits(*pair) for pair in zip(splits, other._components()[1:], strict=True)
        ]
    values = function(*(_beside_values(operand, first) for operand in operands))
    return cast("T", first._with_components([values, *splits]))


def on_stored_values(function: Callable[[Any], Tensor], operand: T | TensorLike) -> T:
    """`on_values` for a function that keeps zero at zero, and so takes a sparse tensor too."""
    if isinstance(operand, SparseTensor):
        indices, values, dense_shape = operand._components()
        return cast("T", operand._with_components([indices, function(values), dense_shape]))
    return on_values(function, operand)


def common_splits(splits: Tensor, other: Tensor) -> Tensor:
    if splits is other:
        return splits
    return apply("common_splits", [splits, other], splits.dtype, splits.shape)


def _beside_values(operand: Any, ragged: RaggedTensor) -> Any:
    """`operand`, in a form that broadcasts against the flat values of `ragged`."""
    if isinstance(operand, RaggedTensor):
        return convert(operand.flat_values)
    shape, values = convert(operand).shape, convert(ragged.flat_values).shape
    if shape.rank is not None and shape.rank < (values.rank or 1):
        return operand
    raise ShapeError(
        f"A tensor of shape {shape} cannot be broadcast along the ragged axes of one of shape "
        f"{ragged.shape}. Use to_tensor, or work on flat_values."
    )


def binary(
    operation: str, x: T | TensorLike, y: T | TensorLike, families: str, *, gives_bool: bool = False
) -> T:
    """The kernel's function `operation` of two operands, whose one dtype is in `families`."""

    def dense(x: Any, y: Any) -> Tensor:
        pair = convert_alike(x, y)
        dtype = pair[0].dtype
        require(operation, dtype, families)
        return apply(
            "binary",
            pair,
            dtypes.bool_ if gives_bool else dtype,
            broadcast_shape(pair[0].shape, pair[1].shape),
            can_fail=may_not_broadcast(pair) or (dtype.is_integer and operation in _DIVISIONS),
            operation=operation,
        )

    return on_values(dense, x, y)


def unary(
    operation: str, x: T | TensorLike, families: str = FLOAT, *, gives_bool: bool = False
) -> T:
    """The kernel's function `operation` of one operand, whose dtype is in `families`."""

    def dense(x: Any) -> Tensor:
        x = convert(x)
        require(operation, x.dtype, families)
        dtype = dtypes.bool_ if gives_bool else x.dtype
        return apply("unary", [x], dtype, x.shape, can_fail=False, operation=operation)

    return on_values(dense, x)
