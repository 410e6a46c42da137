"""Ragged tensors."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._program import context
from feedline._values.convert import convert, index_dtype
from feedline._values.dispatch import apply
from feedline._values.operators import FUNCTIONS, Arithmetic
from feedline._values.ragged_arrays import rows_as_array, rows_as_text
from feedline._values.sparse import SparseTensor
from feedline._values.spec import BatchRule, Composite, ShapedSpec, TensorType, TypeSpec
from feedline._values.tensor import Eager, Symbolic, Tensor


class RaggedTensor(Composite, Arithmetic):
    """Rows of different lengths: row i is `values[row_splits[i]:row_splits[i + 1]]`.

    Make one with `ragged.constant`, or with one of the `from_` methods. Operators and element-wise
    functions apply to its values.

    Example:
        >>> rows = tf.RaggedTensor.from_row_lengths([1, 2, 3], [2, 0, 1])
        >>> (rows * 10).to_list()
        [[10, 20], [], [30]]
    """

    # Its parts are the innermost values, then the row splits, outermost first.

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row i is `values[row_splits[i]:row_splits[i + 1]]`.

        Args:
            values: A dense or ragged tensor, whose first axis is divided into rows.
            row_splits: Where each row starts, and where the last one ends.
            validate: Checks at once that the rows fit the values. Otherwise that is checked where
                they are used.

        Raises:
            errors.InvalidArgumentError: If the rows do not fit the values.
        """
        return divide(values, "splits", row_splits, validate)

    @classmethod
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row i holds the next `row_lengths[i]` of `values`.

        Args:
            values: A dense or ragged tensor, whose first axis is divided into rows.
            row_lengths: The length of each row.
            validate: Checks at once that the rows fit the values. Otherwise that is checked where
                they are used.

        Raises:
            errors.InvalidArgumentError: If the rows do not fit the values.
        """
        return divide(values, "lengths", row_lengths, validate)

    @classmethod
    def from_row_starts(
        cls, values: Any, row_starts: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row i runs from `row_starts[i]` to the next row's start, or to the end.

        Args:
            values: A dense or ragged tensor, whose first axis is divided into rows.
            row_starts: Where each row starts.
            validate: Checks at once that the rows fit the values. Otherwise that is checked where
                they are used.

        Raises:
            errors.InvalidArgumentError: If the rows do not fit the values.
        """
        return divide(values, "starts", row_starts, validate)

    @classmethod
    def from_row_limits(
        cls, values: Any, row_limits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row i runs from the end of the row before it to `row_limits[i]`.

        Args:
            values: A dense or ragged tensor, whose first axis is divided into rows.
            row_limits: Where each row ends.
            validate: Checks at once that the rows fit the values. Otherwise that is checked where
                they are used.

        Raises:
            errors.InvalidArgumentError: If the rows do not fit the values.
        """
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
        """Value i lies in row `value_rowids[i]`.

        Args:
            values: A dense or ragged tensor, whose first axis is divided into rows.
            value_rowids: The row of each value, in rising order, which is always checked.
            nrows: The number of rows, which allows for empty ones at the end.
            validate: Checks at once that the rows fit the values. Otherwise that is checked where
                they are used.

        Raises:
            errors.InvalidArgumentError: If the rows do not fit the values.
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
        """Rows that all have one length.

        Args:
            values: A dense or ragged tensor, whose first axis is divided into rows.
            uniform_row_length: That length.
            nrows: The number of rows. It is only needed if the length is 0.
            validate: Checks at once that the rows fit the values. Otherwise that is checked where
                they are used.

        Raises:
            errors.InvalidArgumentError: If the rows do not fit the values.
        """
        return divide(values, "uniform", uniform_row_length, validate, nrows)

    @classmethod
    def from_nested_row_splits(
        cls,
        flat_values: Any,
        nested_row_splits: Any,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """`from_row_splits` for several ragged axes, outermost first.

        Args:
            flat_values: The innermost values.
            nested_row_splits: A list with the row splits of each ragged axis.
            validate: Checks at once that the rows fit the values. Otherwise that is checked where
                they are used.

        Raises:
            errors.InvalidArgumentError: If the rows do not fit the values.
        """
        return _nested(flat_values, "splits", nested_row_splits, validate)

    @classmethod
    def from_nested_row_lengths(
        cls,
        flat_values: Any,
        nested_row_lengths: Any,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """`from_row_lengths` for several ragged axes, outermost first.

        Args:
            flat_values: The innermost values.
            nested_row_lengths: A list with the row lengths of each ragged axis.
            validate: Checks at once that the rows fit the values. Otherwise that is checked where
                they are used.

        Raises:
            errors.InvalidArgumentError: If the rows do not fit the values.
        """
        return _nested(flat_values, "lengths", nested_row_lengths, validate)

    @classmethod
    def from_nested_value_rowids(
        cls,
        flat_values: Any,
        nested_value_rowids: Any,
        nested_nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """`from_value_rowids` for several ragged axes, outermost first.

        Args:
            flat_values: The innermost values.
            nested_value_rowids: A list with the row ids of each ragged axis.
            nested_nrows: A list with the number of rows of each ragged axis.
            validate: Checks at once that the rows fit the values. Otherwise that is checked where
                they are used.

        Raises:
            errors.InvalidArgumentError: If the rows do not fit the values.
        """
        return _nested(flat_values, "rowids", nested_value_rowids, validate, nested_nrows)

    @classmethod
    def _of(cls, parts: Sequence[Any], shape: TensorShape) -> RaggedTensor:
        """Takes the parts as they are. `shape` gives the lengths of any uniform partitions."""
        ragged = cls.__new__(cls)
        ragged._parts = parts
        splits = TensorShape(parts[1].shape)[0]
        inner = [shape[axis] for axis in range(1, len(parts))]
        outer = TensorShape([shape[0] if splits is None else splits - 1, *inner])
        ragged._shape = outer.concatenate(TensorShape(parts[0].shape)[1:])
        return ragged

    @property
    def flat_values(self) -> Any:
        """The innermost values, with no ragged axis left."""
        return self._parts[0]

    @property
    def values(self) -> Any:
        """The rows, joined end to end."""
        if len(self._parts) == 2:
            return self._parts[0]
        inner = TensorShape([None]).concatenate(self._shape[2:])
        return self._of([self._parts[0], *self._parts[2:]], inner)

    @property
    def row_splits(self) -> Any:
        """Where each row starts in `values`, and where the last one ends."""
        return self._parts[1]

    @property
    def nested_row_splits(self) -> tuple[Any, ...]:
        """The row splits of every ragged axis, outermost first."""
        return tuple(self._parts[1:])

    @property
    def ragged_rank(self) -> int:
        """The number of axes that are described by row splits."""
        return len(self._parts) - 1

    @property
    def uniform_row_length(self) -> Tensor | None:
        """The length of every row, if the shape has one."""
        length = self._shape[1]
        return None if length is None else convert(length, self._splits_dtype)

    @property
    def _splits_dtype(self) -> DType:
        return dtypes.as_dtype(self._parts[1].dtype)

    def _levels(self) -> list[RaggedTensor]:
        """This tensor, its values, their values and so on, as long as they are ragged."""
        return [self, *(self.values._levels() if self.ragged_rank > 1 else ())]

    def _uniform_lengths(self) -> list[int]:
        """For each ragged axis: its size, or 0 if it has none."""
        return [self._shape[axis + 1] or 0 for axis in range(self.ragged_rank)]

    def _describe(self, what: str, shape: Any, dtype: Any = None) -> Tensor:
        dtype = self._splits_dtype if dtype is None else index_dtype(dtype)
        return apply("ragged_rows", self._components(), dtype, shape, what=what, dtype=dtype)

    def _axis(self, axis: Any) -> int:
        number, rank = operator.index(axis), self._shape.rank
        if number < 0 if rank is None else not -rank <= number < rank:
            raise ShapeError(f"A ragged tensor of shape {self._shape} has no axis {number}.")
        return number if rank is None else number % rank

    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        """The number of rows.

        Args:
            out_type: int32 or int64. By default it is the dtype of the row splits.
        """
        if self._shape[0] is None:
            return self._describe("count", (), out_type)
        return convert(self._shape[0], index_dtype(out_type or self._splits_dtype))

    def row_starts(self, name: str | None = None) -> Tensor:
        """Where each row starts in `values`."""
        return self._describe("starts", [self._shape[0]])

    def row_limits(self, name: str | None = None) -> Tensor:
        """Where each row ends in `values`."""
        return self._describe("limits", [self._shape[0]])

    def value_rowids(self, name: str | None = None) -> Tensor:
        """The row that each of `values` lies in."""
        return self._describe("rowids", [TensorShape(self.values.shape)[0]])

    def nested_value_rowids(self, name: str | None = None) -> tuple[Tensor, ...]:
        """`value_rowids` for every ragged axis, outermost first."""
        return tuple(level.value_rowids() for level in self._levels())

    def row_lengths(self, axis: Any = 1, name: str | None = None) -> Any:
        """The length of each row.

        Args:
            axis: The axis whose lengths to give. Beyond axis 1, the result is ragged itself.

        Raises:
            ValueError: If `axis` is out of range.
        """
        axis = self._axis(axis)
        if axis < 2:
            return self._describe("lengths", [self._shape[0]]) if axis else self.nrows()
        values = self.values
        if self.ragged_rank == 1:
            values = RaggedTensor.from_tensor(values, row_splits_dtype=self._splits_dtype)
        return self.with_values(values.row_lengths(axis - 1))

    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor, ...]:
        """`row_lengths` for every ragged axis, outermost first."""
        return tuple(level.row_lengths() for level in self._levels())

    def bounding_shape(
        self, axis: Any = None, name: str | None = None, out_type: Any = None
    ) -> Tensor:
        """The smallest dense shape that holds every row.

        Args:
            axis: An axis, or several, to give only those sizes.
            out_type: int32 or int64. By default it is the dtype of the row splits.
        """
        dtype = index_dtype(out_type or self._splits_dtype)
        attrs: dict[str, Any] = {"least": self._uniform_lengths(), "dtype": dtype}
        bounds = apply("ragged_bounds", self._components(), dtype, [self._shape.rank], **attrs)
        return bounds if axis is None else cast(Tensor, FUNCTIONS["gather"](bounds, axis))

    def with_values(self, new_values: Any) -> RaggedTensor:
        """The same rows with other `values`.

        Args:
            new_values: A dense or ragged tensor with as many values.

        Raises:
            ValueError: If their number is known to differ.
        """
        values = dense_or_ragged(new_values)
        _require_as_many(values, self.values)
        return with_splits(values, convert(self.row_splits), self._shape[1])

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        """The same rows, on every axis, with other `flat_values`.

        Args:
            new_values: A dense or ragged tensor with as many values.

        Raises:
            ValueError: If their number is known to differ.
        """
        inner = self.values.with_flat_values(new_values) if self.ragged_rank > 1 else new_values
        return self.with_values(inner)

    def with_row_splits_dtype(self, dtype: Any) -> RaggedTensor:
        """The same tensor with row splits of another dtype.

        Args:
            dtype: int32 or int64.

        Raises:
            TypeError: If `dtype` is another.
        """
        parts = self._components()
        if index_dtype(dtype) is not self._splits_dtype:
            levels = zip(self._levels(), parts[1:], strict=True)
            parts[1:] = [level._describe("splits", old.shape, dtype) for level, old in levels]
        return self._with_components(parts)

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> Any:
        """The rows of a dense tensor, each cut to its own length.

        Args:
            tensor: A dense tensor with more axes than `ragged_rank`.
            lengths: The length of each innermost row, or a list with a vector for each ragged axis.
            padding: A value that is removed from the end of each innermost row.
            ragged_rank: How many axes after the first become ragged.
            row_splits_dtype: int32 or int64, for the row splits.

        Raises:
            ValueError: If both `lengths` and `padding` are given, or `ragged_rank` does not fit.

        Example:
            >>> tf.RaggedTensor.from_tensor([[1, 2], [3, 0]], padding=0).to_list()
            [[1, 2], [3]]
        """
        return FUNCTIONS["from_tensor"](tensor, lengths, padding, ragged_rank, row_splits_dtype)

    def to_tensor(
        self, default_value: Any = None, name: str | None = None, shape: Any = None
    ) -> Tensor:
        """A dense tensor, in which each row is padded to the longest.

        Args:
            default_value: The padding. By default it is 0 or `b""`.
            shape: The sizes to which the axes are cut or padded, where None or -1 means the
                longest.

        Raises:
            ValueError: If `shape` has another rank.

        Example:
            >>> tf.ragged.constant([[1, 2], [3]]).to_tensor().numpy().tolist()
            [[1, 2], [3, 0]]
        """
        return cast(Tensor, FUNCTIONS["to_tensor"](self, default_value, shape))

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        """The same values as a sparse tensor of the bounding shape."""
        return cast(SparseTensor, FUNCTIONS["to_sparse"](self))

    def merge_dims(self, outer_axis: Any, inner_axis: Any) -> Any:
        """Makes one axis of several that follow each other. The result may be dense.

        Args:
            outer_axis: The first of those axes.
            inner_axis: The last of them.

        Raises:
            ValueError: If an axis is out of range, or they are in the wrong order.
        """
        return FUNCTIONS["merge_dims"](self, outer_axis, inner_axis)

    @classmethod
    def from_sparse(
        cls, st_input: Any, name: str | None = None, row_splits_dtype: Any = dtypes.int64
    ) -> RaggedTensor:
        """The rows of a sparse matrix.

        Args:
            st_input: A `SparseTensor` with two axes, whose values fill each row from its start.
            row_splits_dtype: int32 or int64, for the row splits.

        Raises:
            ValueError: If it does not have two axes.
            errors.InvalidArgumentError: If a row has a gap.
        """
        if not isinstance(st_input, SparseTensor):
            raise DTypeError(f"Expected a SparseTensor, not {st_input!r}.")
        if st_input.shape.rank not in (None, 2):
            raise ShapeError(f"The sparse tensor must have two axes, not {st_input.shape}.")
        indices, values, dense_shape = st_input._components()
        rows = dense_shape[0] if st_input.shape[0] is None else st_input.shape[0]
        return divide(values, "sparse", indices, True, rows).with_row_splits_dtype(row_splits_dtype)

    def __getitem__(self, key: Any) -> Any:
        """As for a dense tensor, except that a ragged axis below a slice takes only slices."""
        return FUNCTIONS["ragged_getitem"](self, key)

    def __iter__(self) -> Iterator[Any]:
        """Yields each row."""
        rows, parts = self._shape[0], self._components()
        if rows is None:
            reason = "it loops over a ragged tensor whose number of rows varies"
            context.needs_python(reason, kind=context.NeedsConversion)
        if self.ragged_rank > 1 or not all(isinstance(part, Eager) for part in parts):
            return (self[row] for row in range(rows))
        self.row_starts()  # checks the splits
        values, splits = map(np.asarray, parts)
        return (Eager(values[start:end], self.dtype) for start, end in pairwise(splits.tolist()))

    def numpy(self) -> Any:
        """An array of objects with an array for each row, or an ordinary one if rows are alike."""
        return rows_as_array([np.array(part) for part in self._parts])

    def to_list(self) -> list[Any]:
        """The values as nested lists."""
        rows: list[Any] = np.asarray(self._parts[0]).tolist()
        for splits in reversed(self._parts[1:]):
            rows = [rows[start:end] for start, end in pairwise(np.asarray(splits).tolist())]
        return rows

    def _type_spec(self) -> TypeSpec:
        return RaggedTensorSpec(self._shape, self.dtype, self.ragged_rank, self.row_splits.dtype)

    def __bool__(self) -> bool:
        raise TypeError("A ragged tensor is neither true nor false.")

    def __repr__(self) -> str:
        if any(isinstance(part, Symbolic) for part in self._parts):
            return f"<RaggedTensor: shape={self._shape}, dtype={self.dtype.name}, traced>"
        return f"<tf.RaggedTensor {rows_as_text(self.numpy())}>"


def splits_from_lengths(lengths: Tensor, dtype: DType) -> Tensor:
    rows = lengths.shape[0]
    shape = [None if rows is None else rows + 1]
    return apply("splits_from_lengths", [lengths], dtype, shape, dtype=dtype)


def dense_or_ragged(value: Any) -> Any:
    return value if isinstance(value, RaggedTensor) else convert(value)


def with_splits(values: Any, splits: Tensor, length: int | None = None) -> RaggedTensor:
    """Divides a dense or ragged tensor into rows, unchecked. `length` is that of uniform rows."""
    if values.shape.rank == 0:
        raise ShapeError("A scalar cannot be divided into rows.")
    flat, *inner = values._components() if isinstance(values, RaggedTensor) else [values]
    if inner and inner[0].dtype is not splits.dtype:
        raise DTypeError(
            f"The values' row splits are {inner[0].dtype.name}, but the new ones are "
            f"{splits.dtype.name}. Use with_row_splits_dtype."
        )
    shape = TensorShape([None, length]).concatenate(values.shape[1:])
    return RaggedTensor._of([flat, splits, *inner], shape)


def _integers(value: Any, values: Any, rank: int) -> Tensor:
    usual = values._splits_dtype if isinstance(values, RaggedTensor) else dtypes.int64
    tensor = convert(value, usual if isinstance(value, (list, tuple)) else None, hint=usual)
    index_dtype(tensor.dtype)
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
    is_ragged = isinstance(values, RaggedTensor)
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


def _nested(values: Any, encoding: str, partitions: Any, validate: bool, nrows: Any = None) -> Any:
    if not isinstance(partitions, (list, tuple)):
        raise DTypeError(f"Expected a list with a tensor for each ragged axis, not {partitions!r}.")
    counts = [None] * len(partitions) if nrows is None else list(nrows)
    if len(counts) != len(partitions):
        raise ShapeError("nested_nrows must be as long as nested_value_rowids.")
    values = dense_or_ragged(values)
    for partition in reversed(partitions):
        values = divide(values, encoding, partition, validate, counts.pop())
    return values


def _require_as_many(new: Any, old: Any) -> None:
    if new.shape.rank == 0 or not new.shape[:1].is_compatible_with(TensorShape(old.shape)[:1]):
        raise ShapeError(f"Values of shape {new.shape} cannot replace those of shape {old.shape}.")


class RaggedTensorSpec(ShapedSpec):
    """The shape, dtype and ragged rank of a `RaggedTensor`.

    With a ragged rank of 0 it describes one row: a dense tensor that `batch` makes ragged.

    Args:
        shape: The sizes, with None for ragged axes and for those that vary.
        dtype: The dtype of the values.
        ragged_rank: How many axes are ragged. By default, all after the first.
        row_splits_dtype: int32 or int64, for the row splits.
        flat_values_spec: Must be None.

    Raises:
        ValueError: If the ragged rank is not known, or does not fit the shape.
    """

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
        flat_values_spec: None = None,
    ) -> None:
        super().__init__(shape, dtype)
        if flat_values_spec is not None:
            raise ValueError("The flat values of a ragged tensor must be a dense tensor.")
        rank = self._shape.rank
        if ragged_rank is None:
            if rank is None:
                raise ValueError("Give ragged_rank, or a shape whose rank is known.")
            ragged_rank = rank - 1
        if rank is not None and not 0 <= ragged_rank < rank:
            raise ValueError(f"ragged_rank must be less than the rank, {rank}.")
        self._ragged_rank = ragged_rank
        self._row_splits_dtype = dtypes.as_dtype(row_splits_dtype)

    @property
    def ragged_rank(self) -> int:
        """The number of axes that are described by row splits."""
        return self._ragged_rank

    @property
    def row_splits_dtype(self) -> DType:
        """int32 or int64."""
        return self._row_splits_dtype

    @property
    def value_type(self) -> type:
        """The class of the values described."""
        return RaggedTensor if self._ragged_rank else Tensor

    def _fields(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, self._ragged_rank, self._row_splits_dtype

    def _component_types(self) -> list[TensorType]:
        if self._ragged_rank == 0:
            return [(self._dtype, self._shape)]
        rows = self._shape[0]
        values = TensorShape([None]).concatenate(self._shape[self._ragged_rank + 1 :])
        outer = (self._row_splits_dtype, TensorShape([None if rows is None else rows + 1]))
        inner = (self._row_splits_dtype, TensorShape([None]))
        return [(self._dtype, values), outer, *[inner] * (self._ragged_rank - 1)]

    def _from_components(self, components: Sequence[Any]) -> Any:
        if self._ragged_rank:
            return RaggedTensor._of(components, self._shape)
        row = components[0]
        if isinstance(row, (Eager, Symbolic)):
            row._element_spec = self  # so that a function that passes it on keeps it ragged
        return row

    def _to_components(self, value: Any) -> list[Tensor]:
        return list(value._components()) if self._ragged_rank else [convert(value, self._dtype)]

    def _to_numpy(self, arrays: Sequence[Any]) -> Any:
        return rows_as_array(arrays)

    def _batched(self, size: int | None) -> TypeSpec:
        shape = TensorShape([size]).concatenate(self._shape)
        return RaggedTensorSpec(shape, self._dtype, self._ragged_rank + 1, self._row_splits_dtype)

    def _batch_rules(self, first: int) -> list[BatchRule]:
        # The number of rows is the length of the values, or one less than that of the splits.
        extra = min(self._ragged_rank, 1)
        outer = {"column": first + extra, "extra": extra, "dtype": self._row_splits_dtype}
        inner = range(first + 1, first + 1 + self._ragged_rank)
        return [
            {"rule": "concatenate", "column": first},
            {"rule": "outer_splits", **outer},
            *({"rule": "join_splits", "column": column} for column in inner),
        ]
