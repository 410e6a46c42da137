"""Making a ragged tensor from values and a description of its rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.ragged.parts import RaggedParts, dense_or_ragged, splits_dtype, with_splits
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Eager, Tensor

if TYPE_CHECKING:
    from feedline._values.ragged import RaggedTensor


def _integers(value: Any, values: Any, rank: int) -> Tensor:
    usual = values._splits_dtype if isinstance(values, RaggedParts) else dtypes.int64
    tensor = convert(value, usual if isinstance(value, (list, tuple)) else None, hint=usual)
    splits_dtype(tensor.dtype)
    if tensor.shape.rank not in (None, rank):
        raise ShapeError(f"Rows cannot be described by a tensor of shape {tensor.shape} here.")
    return tensor


def _known(tensor: Tensor) -> int | None:
    return int(tensor) if isinstance(tensor, Eager) and int(tensor) >= 0 else None


def divide(
    values: Any, encoding: str, partition: Any, validate: bool, nrows: Any = None
) -> RaggedTensor:
    """`values` in rows. The encodings are those of cpp/ops/features/partitions.cc."""
    if not isinstance(validate, bool):
        raise DTypeError(f"validate must be True or False, not {validate!r}.")
    values = dense_or_ragged(values)
    partition = _integers(partition, values, {"uniform": 0, "sparse": 2}.get(encoding, 1))
    length = _known(partition) if encoding == "uniform" else None
    is_ragged = isinstance(values, RaggedParts)
    inputs = [partition, convert(values.row_splits) if is_ragged else values]
    rows = None
    if nrows is not None:
        inputs.append(_integers(nrows, values, 0))
        rows = _known(inputs[-1])
    elif length and values.shape.rank and values.shape[0] is not None:
        rows = values.shape[0] // length
    elif encoding in ("lengths", "starts", "limits"):
        rows = partition.shape[0]
    shape = partition.shape if encoding == "splits" else [None if rows is None else rows + 1]
    attrs: dict[str, Any] = {"encoding": encoding, "validate": validate, "extra": is_ragged}
    splits = apply("row_splits", inputs, partition.dtype, shape, dtype=partition.dtype, **attrs)
    return with_splits(values, splits, length)


def _nested(values: Any, partitions: Any, add_level: Callable[[Any, Any], Any]) -> Any:
    if not isinstance(partitions, (list, tuple)):
        raise DTypeError(f"Expected a list with a tensor for each ragged axis, not {partitions!r}.")
    values = dense_or_ragged(values)
    for partition in reversed(partitions):
        values = add_level(values, partition)
    return values


class Factories(RaggedParts):
    # Without `validate`, rows that do not fit the values are only refused where they are used.

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row i is `values[row_splits[i]:row_splits[i + 1]]`."""
        return divide(values, "splits", row_splits, validate)

    @classmethod
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row i holds the next `row_lengths[i]` of `values`."""
        return divide(values, "lengths", row_lengths, validate)

    @classmethod
    def from_row_starts(
        cls, values: Any, row_starts: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row i runs from `row_starts[i]` to the next row's start, or to the end."""
        return divide(values, "starts", row_starts, validate)

    @classmethod
    def from_row_limits(
        cls, values: Any, row_limits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row i runs from the end of the row before it to `row_limits[i]`."""
        return divide(values, "limits", row_limits, validate)

    @classmethod
    def from_value_rowids(
        cls,
        values: Any,
        value_rowids: Any,
        nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> RaggedTensor:
        """Value i lies in row `value_rowids[i]`. The ids must rise, which is always checked.

        `nrows` allows for empty rows at the end.
        """
        return divide(values, "rowids", value_rowids, validate, nrows)

    @classmethod
    def from_uniform_row_length(
        cls,
        values: Any,
        uniform_row_length: Any,
        nrows: Any = None,
        validate: bool = True,
        name: str | None = None,
    ) -> RaggedTensor:
        """Rows of one length. `nrows` is only needed if that is 0."""
        return divide(values, "uniform", uniform_row_length, validate, nrows)

    @classmethod
    def from_nested_row_splits(
        cls,
        flat_values: Any,
        nested_row_splits: Any,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """`from_row_splits` for several ragged axes, outermost first."""
        return _nested(
            flat_values,
            nested_row_splits,
            lambda values, by: divide(values, "splits", by, validate),
        )

    @classmethod
    def from_nested_row_lengths(
        cls,
        flat_values: Any,
        nested_row_lengths: Any,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """`from_row_lengths` for several ragged axes, outermost first."""
        return _nested(
            flat_values,
            nested_row_lengths,
            lambda values, by: divide(values, "lengths", by, validate),
        )

    @classmethod
    def from_nested_value_rowids(
        cls,
        flat_values: Any,
        nested_value_rowids: Any,
        nested_nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """`from_value_rowids` for several ragged axes, outermost first."""
        counts = [None] * len(nested_value_rowids) if nested_nrows is None else list(nested_nrows)
        if len(counts) != len(nested_value_rowids):
            raise ShapeError("nested_nrows must be as long as nested_value_rowids.")
        return _nested(
            flat_values,
            nested_value_rowids,
            lambda values, by: divide(values, "rowids", by, validate, counts.pop()),
        )
