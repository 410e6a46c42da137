"""How the string operations take their arguments."""

from __future__ import annotations

from typing import Any, Literal

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import ShapeError
from feedline._ops.broadcasting import on_values
from feedline._ops.static import require_choice
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Tensor

Unit = Literal["BYTE", "UTF8_CHAR"]


def counts_characters(unit: str) -> bool:
    require_choice("unit", unit, ("BYTE", "UTF8_CHAR"))
    return unit == "UTF8_CHAR"


def each_string(
    operation: str, input: T | TensorLike, dtype: DType, /, *others: Tensor, **attrs: Any
) -> T:
    """An operation that gives one item for each string of a dense or ragged tensor."""

    def dense(input: Any) -> Tensor:
        strings = convert(input, dtypes.string)
        return apply(operation, [strings, *others], dtype, strings.shape, **attrs)

    return on_values(dense, input)


def one_string(value: Any, what: str) -> Tensor:
    tensor = convert(value, dtypes.string)
    if tensor.shape.rank not in (0, None):
        raise ShapeError(f"{what} must be one string, but has the shape {tensor.shape}.")
    return tensor
