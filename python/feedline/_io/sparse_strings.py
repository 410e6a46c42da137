"""Sparse tensors as three strings: their indices, values and shape, each serialised."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._ops import shapes, sparse, static
from feedline._ops.decoders import parse_tensor, serialize_tensor
from feedline._ops.elementwise import maximum
from feedline._ops.joining import concat, stack
from feedline._ops.reductions import reduce_max
from feedline._ops.sequences import range as count_to
from feedline._trace.control.map_fn import map_fn
from feedline._values.convert import convert, dtype_among
from feedline._values.ragged import RaggedTensorSpec, divide
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Tensor


def serialize_sparse(
    sp_input: Any, out_type: Any = dtypes.string, name: str | None = None
) -> Tensor:
    """A vector of three strings, which a record can hold as a feature.

    Args:
        sp_input: A `SparseTensor`.
        out_type: Must be string.
    """
    dtype_among(out_type, dtypes.string)
    return stack([serialize_tensor(part) for part in sparse.parts_of(sp_input)])


def serialize_many_sparse(
    sp_input: Any, out_type: Any = dtypes.string, name: str | None = None
) -> Tensor:
    """`serialize_sparse` of each row of a sparse tensor, as a matrix.

    Args:
        sp_input: A `SparseTensor` with two axes or more.
        out_type: Must be string.
    """
    indices, values, sizes = sparse.reorder(sp_input)._components()
    splits = divide(values, "rowids", indices[:, 0], True, sizes[0]).row_splits

    def serialized(row: Tensor) -> Tensor:
        own = slice(splits[row], splits[row + 1])
        return serialize_sparse(SparseTensor(indices[own, 1:], values[own], sizes[1:]), out_type)

    strings = map_fn(serialized, count_to(sizes[0]), fn_output_signature=dtypes.string)
    return shapes.reshape(strings, [-1, 3])


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: Any, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    """One sparse tensor, whose rows are those that `serialize_sparse` wrote.

    Args:
        serialized_sparse: A matrix of strings with three columns.
        dtype: The dtype of the values.
        rank: The rank of the result, if you know it.

    Raises:
        errors.InvalidArgumentError: If a row is not such a sparse tensor, or the ranks differ.
    """
    strings = shapes.ensure_shape(convert(serialized_sparse, dtypes.string), [None, 3])
    types = dtypes.int64, dtypes.as_dtype(dtype), dtypes.int64

    def parsed(row: Tensor) -> tuple[Tensor, ...]:
        indices, values, sizes = (parse_tensor(row[at], each) for at, each in enumerate(types))
        wanted = [shapes.size(values), shapes.size(sizes)]
        flat = shapes.reshape(shapes.reshape(indices, wanted), [-1])
        return flat, shapes.ensure_shape(values, [None]), static.vector(sizes, "A shape")

    lists = [RaggedTensorSpec([None], each, 0) for each in types[:2]]
    indices, values, sizes = map_fn(parsed, strings, fn_output_signature=(*lists, dtypes.int64))
    sizes = concat([[values.nrows()], maximum(reduce_max(sizes, 0), 0)], 0)
    sizes = shapes.ensure_shape(sizes, [rank])
    inner = shapes.reshape(indices.values, [shapes.size(values), shapes.size(sizes) - 1])
    return SparseTensor(concat([values.value_rowids()[:, None], inner], 1), values.values, sizes)
