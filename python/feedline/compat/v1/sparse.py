"""`feedline.sparse`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._graph.placeholders import sparse_placeholder as placeholder
from feedline.compat._names.spelling import REQUIRED as _REQUIRED, with_signature as _as_v1

_REDUCTION = "sp_input axis keepdims reduction_axes:axis keep_dims:keepdims"

add = _as_v1(_fl.sparse.add, "a b threshold thresh:threshold", threshold=None)
matmul = _fl.sparse.sparse_dense_matmul
reduce_max = _as_v1(_fl.sparse.reduce_max, _REDUCTION)
reduce_sum = _as_v1(_fl.sparse.reduce_sum, _REDUCTION)
split = _as_v1(
    _fl.sparse.split,
    "keyword_required: sp_input num_split axis name split_dim:axis",
    keyword_required=None,
)
concat = _as_v1(
    _fl.sparse.concat,
    "axis sp_inputs name expand_nonconcat_dim:expand_nonconcat_dims concat_dim:axis "
    "expand_nonconcat_dims",
    axis=_REQUIRED,
    expand_nonconcat_dim=False,
)

__getattr__, __dir__ = _layering.over(__name__)
