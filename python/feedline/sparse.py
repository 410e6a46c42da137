"""Sparse tensors."""

from feedline._base import namespace as _namespace
from feedline._ops import crosses as _crosses
from feedline._ops.sparse import (
    concat as concat,
    expand_dims as expand_dims,
    eye as eye,
    fill_empty_rows as fill_empty_rows,
    from_dense as from_dense,
    map_values as map_values,
    reorder as reorder,
    reset_shape as reset_shape,
    reshape as reshape,
    retain as retain,
    slice as slice,
    split as split,
    to_dense as to_dense,
    to_indicator as to_indicator,
    transpose as transpose,
)
from feedline._ops.sparse_math import (
    add as add,
    bincount as bincount,
    maximum as maximum,
    minimum as minimum,
    reduce_max as reduce_max,
    reduce_sum as reduce_sum,
    softmax as softmax,
    sparse_dense_matmul as sparse_dense_matmul,
)
from feedline._values.sparse import SparseTensor as SparseTensor

cross = _crosses.sparse_cross
cross_hashed = _crosses.sparse_cross_hashed

_namespace.guard(__name__)
