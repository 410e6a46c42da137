"""Sparse tensors."""

from feedline._base import namespace as _namespace
from feedline._ops.sparse import (
    concat as concat,
    expand_dims as expand_dims,
    fill_empty_rows as fill_empty_rows,
    from_dense as from_dense,
    map_values as map_values,
    reorder as reorder,
    reset_shape as reset_shape,
    reshape as reshape,
    retain as retain,
    slice as slice,
    to_dense as to_dense,
    to_indicator as to_indicator,
    transpose as transpose,
)
from feedline._values.sparse import SparseTensor as SparseTensor

_namespace.guard(__name__)
