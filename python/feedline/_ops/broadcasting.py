"""What the element-wise functions share: one dtype, one shape, and ragged or sparse operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import compress, zip_longest
from typing import Any, cast

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._program.program import Operation
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply, apply_all
from feedline._values.operands import T, TensorLike
from feedline._values.ragged import RaggedTensor, dense_or_ragged
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Eager, Symbolic, Tensor

# Families of dtypes, in numpy's letters.
BOOL = "b"
INTEGER = "iu"
FLOAT = "f"
REAL = "iuf"
INEXACT = "fc"
NUMBER = "iufc"
STRING = "O"

_FAMILY_NAMES = {"b": "bool", "i": "integer", "f": "float", "c": "complex", "O": "string"}
_DENSE_TYPES = frozenset({Eager, Symbolic, int, float})
_DIVISIONS = ("floordiv", "floormod", "truncatediv", "truncatemod", "pow")


def require(function: str, dtype: DType, families: str) -> None:
    """Raises unless `dtype` is in one of `families`."""
    if dtype._kind not in families:
        wanted = " or ".join(name for kind, name in _FAMILY_NAMES.items() if kind in families)
        raise DTypeError(f"{function} takes {wanted} values, not {dtype.name}.")


def broadcast_shape(*shapes: TensorShape) -> TensorShape:
    """What is known of the shape that tensors of these shapes broadcast to."""
    if len(distinct := {shape._dims for shape in shapes} - {()}) <= 1:
        return TensorShape(distinct.pop() if distinct else ())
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


def broadcast_together(*tensors: Tensor) -> list[Tensor]:
    """The tensors, each in the shape that they all broadcast to."""
    known = broadcast_shape(*(tensor.shape for tensor in tensors))
    if len(tensors) == 1 or all(x.shape.is_fully_defined() and x.shape == known for x in tensors):
        return list(tensors)
    flags = (apply("cast", [x], dtypes.bool_, x.shape, dtype=dtypes.bool_) for x in tensors)
    whole = reduce(lambda x, y: binary("equal", x, y, BOOL, gives_bool=True), flags)
    sizes = apply("shape", [whole], dtypes.int64, [known.rank], dtype=dtypes.int64)
    return [apply("broadcast_to", [tensor, sizes], tensor.dtype, known) for tensor in tensors]


def may_not_broadcast(tensors: Sequence[Tensor]) -> bool:
    """Whether shapes that pass `broadcast_shape` could still clash when the pipeline runs."""
    shapes = [dims for tensor in tensors if (dims := tensor.shape._dims) != ()]
    return len(shapes) > 1 and any(dims is None or None in dims for dims in shapes)


def on_values(function: Callable[..., Tensor], *operands: T | TensorLike) -> T:
    """Calls an element-wise `function` on dense tensors, or on the values of ragged ones."""
    if _DENSE_TYPES.issuperset(map(type, operands)):  # the usual case, and quick to tell
        return cast("T", function(*operands))
    ragged = [operand for operand in operands if isinstance(operand, RaggedTensor)]
    if not ragged:
        if any(isinstance(operand, SparseTensor) for operand in operands):
            raise DTypeError("This function takes no SparseTensor. Use its values, or to_dense.")
        return cast("T", function(*operands))
    values, splits, shape = _beside_each_other(list(operands), ragged)
    return cast("T", RaggedTensor._of([function(*values), *splits], shape))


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


def _beside_each_other(
    operands: list[Any], ragged: Sequence[RaggedTensor]
) -> tuple[list[Any], list[Tensor], TensorShape]:
    """Dense values that broadcast together, the row splits of the result, and its shape."""
    first = ragged[0]
    shapes = [dense_or_ragged(each).shape for each in operands]
    inner = min((convert(each.flat_values).shape.rank or 1) - 1 for each in ragged)
    has_rows = [
        isinstance(each, RaggedTensor) or shape.rank is None or shape.rank > inner
        for each, shape in zip(operands, shapes, strict=True)
    ]
    if sum(has_rows) == len(ragged) and all(_outline(each) == _outline(first) for each in ragged):
        splits = first._components()[1:]
        for other in ragged[1:]:
            pairs = zip(splits, other._components()[1:], strict=True)
            splits = [common_splits(*pair) for pair in pairs]
        values = [convert(x.flat_values) if isinstance(x, RaggedTensor) else x for x in operands]
        return values, splits, first.shape
    shape = broadcast_shape(*shapes)
    if shape.rank is None:
        raise ShapeError("Beside a ragged tensor, all ranks must be known. Use set_shape.")
    flats, splits = _spread(list(compress(operands, has_rows)), shape, inner)
    values = [flats.pop(0) if own else x for x, own in zip(operands, has_rows, strict=True)]
    return values, splits, shape


def _outline(ragged: RaggedTensor) -> tuple[Any, ...]:
    """Equal for ragged tensors of which neither is stretched along an outer axis."""
    return ragged.shape.rank, [ragged.shape[axis] == 1 for axis in range(ragged.ragged_rank + 1)]


def _spread(
    operands: list[Any], shape: TensorShape, inner: int
) -> tuple[list[Tensor], list[Tensor]]:
    """Each one's flat values, broadcast on all but the `inner` axes, and their row splits."""
    # A list takes the dtype of the values beside it. A condition's bools are not those.
    typed = [each.dtype for each in operands if isinstance(each, RaggedTensor)]
    hint = next((each for each in typed if not each.is_bool), None)
    parts = [
        each._components() if isinstance(each, RaggedTensor) else [convert(each, hint=hint)]
        for each in operands
    ]
    sizes = [
        [-1 if size is None else size for size in each.shape[1 : len(own)]] if own[1:] else []
        for each, own in zip(operands, parts, strict=True)
    ]
    narrow = all(splits.dtype is dtypes.int32 for own in parts for splits in own[1:])
    dtype, outer = dtypes.int32 if narrow else dtypes.int64, len(shape) - inner
    types = [(own[0].dtype, [None, *own[0].shape[len(own[0].shape) - inner :]]) for own in parts]
    attrs = {"sizes": sizes, "outer": outer, "inner": inner, "dtype": dtype}
    results = apply_all(
        Operation("ragged_broadcast", attrs),
        [part for own in parts for part in own],
        [*types, *[(dtype, [None])] * (outer - 1)],
    )
    return results[: len(parts)], results[len(parts) :]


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
