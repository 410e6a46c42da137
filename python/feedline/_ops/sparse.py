"""Functions on sparse tensors."""

from __future__ import annotations

from typing import Any

from feedline._failures import DTypeError, ShapeError
from feedline._plan.fusion import zero_of
from feedline._trace.dispatch import apply, apply_all
from feedline._trace.program import Operation
from feedline._values.convert import convert
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Tensor


def _parts(sp_input: Any) -> list[Tensor]:
    if not isinstance(sp_input, SparseTensor):
        raise DTypeError(f"Expected a SparseTensor, not {sp_input!r}.")
    return sp_input._components()


def to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Tensor:
    """The dense form, with `default_value` where no value is stored: 0 or `b""` unless given.

    With `validate_indices`, they must be in row-major order, without repeats. An index outside the
    shape is always an error.
    """
    parts = _parts(sp_input)
    dtype = sp_input.dtype
    default = zero_of(dtype) if default_value is None else convert(default_value, dtype)
    if not default.shape.is_compatible_with(()):
        raise ShapeError(f"default_value must be a scalar, not of shape {default.shape}.")
    if sp_input._is_full and sp_input.shape[0] is None:
        return parts[1]
    validate = bool(validate_indices)
    return apply("sparse_to_dense", [*parts, default], dtype, sp_input.shape, validate=validate)


def reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The same tensor with its entries in row-major order."""
    *entries, dense_shape = _parts(sp_input)
    types = [(part.dtype, part.shape) for part in entries]
    ordered = apply_all(Operation("sparse_reorder"), entries, types)
    return SparseTensor._of([*ordered, dense_shape], sp_input.shape)
