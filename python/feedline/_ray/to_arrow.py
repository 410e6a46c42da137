"""From elements to Arrow tables. The core fills the buffers, which are only wrapped here."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from ray.data.extensions import ArrowTensorArray, ArrowVariableShapedTensorType

from feedline._base import dtypes
from feedline._base.failures import DTypeError
from feedline._base.shape import TensorShape
from feedline._dataset.dataset import Dataset
from feedline._ops.shapes import reshape, shape
from feedline._ops.sparse import to_dense
from feedline._program.program import Operation
from feedline._values.dispatch import apply_all
from feedline._values.ragged import RaggedTensor, RaggedTensorSpec
from feedline._values.sparse import SparseTensor, SparseTensorSpec
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Array


class Tables:
    """The steps from dicts of one spec to tables: `columns_of`, `batches`, and `table_of`."""

    def __init__(self, spec: Any) -> None:
        if not isinstance(spec, Mapping) or not spec:
            raise DTypeError(f"map must return a dict with a tensor for each column, not {spec}.")
        self._columns = {key: _column_for(key, leaf) for key, leaf in spec.items()}
        self.schema = pa.schema([(key, column.type) for key, column in self._columns.items()])

    def columns_of(self, row: Mapping[str, Any]) -> tuple[Any, ...]:
        """The function that is mapped over the records."""
        return tuple(column.of_row(row[key]) for key, column in self._columns.items())

    def batches(self, columns: Dataset, length: int) -> Dataset:
        def buffers(*batch: Any) -> tuple[Any, ...]:
            pairs = zip(self._columns.values(), batch, strict=True)
            return tuple(column.of_batch(value) for column, value in pairs)

        return columns.ragged_batch(length).map(buffers)

    def table_of(self, batch: tuple[Any, ...]) -> pa.Table:
        pairs = zip(self._columns.values(), batch, strict=True)
        arrays = [column.array_of(*buffers) for column, buffers in pairs]
        return pa.Table.from_arrays(arrays, schema=self.schema)


class _Lists:
    """Scalars, or lists for each axis."""

    def __init__(self, dtype: dtypes.DType, rank: int) -> None:
        self.type = _item_type(dtype)
        for _ in range(rank):
            self.type = pa.large_list(self.type)

    def of_row(self, value: Any) -> Any:
        return to_dense(value) if isinstance(value, SparseTensor) else value

    def of_batch(self, batch: Any) -> tuple[Any, ...]:
        is_ragged = isinstance(batch, RaggedTensor)
        values, splits = (batch.flat_values, batch.nested_row_splits) if is_ragged else (batch, ())
        if values.dtype is not dtypes.string:
            return values, None, *splits
        types = [(dtypes.int64, values.shape), (dtypes.uint8, TensorShape([None]))]
        return *apply_all(Operation("pack_strings"), [values], types), *splits

    def array_of(self, values: Array, text: Array | None, *splits: Array) -> pa.Array:
        array = _numbers(values) if text is None else _strings(values, text)
        for axis in range(values.ndim - 1, 0, -1):
            offsets = np.arange(math.prod(values.shape[:axis]) + 1) * values.shape[axis]
            array = _lists(offsets, array)
        for offsets in reversed(splits):
            array = _lists(offsets, array)
        return array


class _FixedTensors(_Lists):
    """Numbers of one shape, which Ray delivers as one array for a batch."""

    def __init__(self, dtype: dtypes.DType, sizes: list[Any]) -> None:
        self.type = ArrowTensorArray.from_numpy(np.empty([0, *sizes], dtype._numpy)).type

    def array_of(self, values: Array, text: Array | None, *splits: Array) -> pa.Array:
        return ArrowTensorArray.from_numpy(np.asarray(values))


class _VaryingTensors:
    """Numbers with several axes, whose sizes differ from row to row."""

    def __init__(self, dtype: dtypes.DType, rank: int) -> None:
        self.type = ArrowVariableShapedTensorType(_item_type(dtype), rank)

    def of_row(self, value: Any) -> Any:
        dense = to_dense(value) if isinstance(value, SparseTensor) else value
        return reshape(dense, [-1]), shape(dense, dtypes.int64)

    def of_batch(self, batch: Any) -> tuple[Any, ...]:
        flat, shapes = batch
        return flat.values, flat.row_splits, shapes

    def array_of(self, values: Array, splits: Array, shapes: Array) -> pa.Array:
        data = _lists(splits, _numbers(values))
        offsets = np.arange(len(shapes) + 1, dtype=np.int32) * shapes.shape[1]
        sizes = pa.ListArray.from_arrays(offsets, _numbers(shapes))
        return self.type.wrap_array(pa.StructArray.from_arrays([data, sizes], ["data", "shape"]))


def _column_for(key: Any, spec: Any) -> _Lists | _VaryingTensors:
    if not isinstance(key, str):
        raise DTypeError(f"A column's name must be a str, not {key!r}.")
    if not isinstance(spec, (TensorSpec, RaggedTensorSpec, SparseTensorSpec)):
        raise DTypeError(f"Column {key!r} must be one tensor, not {spec}. Give each its own key.")
    dtype, rank = spec.dtype, spec.shape.rank
    if dtype.is_complex or dtype.name in ("bfloat16", "variant"):
        raise DTypeError(f"Column {key!r} is {dtype.name}, which Arrow lacks. Cast it in map.")
    if rank is None:
        raise DTypeError(f"The rank of column {key!r} is not known. State it with ensure_shape.")
    is_ragged = isinstance(spec, RaggedTensorSpec) and spec.ragged_rank > 0
    if dtype is dtypes.string or rank == 0 or is_ragged:
        return _Lists(dtype, rank)
    if spec.shape.is_fully_defined():
        return _FixedTensors(dtype, spec.shape.as_list())
    return _Lists(dtype, rank) if rank == 1 else _VaryingTensors(dtype, rank)


def _item_type(dtype: dtypes.DType) -> pa.DataType:
    return pa.large_binary() if dtype is dtypes.string else pa.from_numpy_dtype(dtype._numpy)


def _numbers(values: Array) -> pa.Array:
    return pa.array(np.asarray(values).reshape(-1))


def _strings(ends: Array, text: Array) -> pa.Array:
    offsets = np.concatenate([[0], ends.reshape(-1)])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), ends.size, buffers)


def _lists(offsets: Array, items: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(np.asarray(offsets, np.int64), items)
