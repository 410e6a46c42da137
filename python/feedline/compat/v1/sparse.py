"""`feedline.sparse`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._graph.placeholders import sparse_placeholder as placeholder
from feedline.compat._names.spelling import REQUIRED as _REQUIRED, with_signature as _as_v1

concat = _as_v1(
    _fl.sparse.concat,
    "axis sp_inputs name expand_nonconcat_dim:expand_nonconcat_dims concat_dim:axis "
    "expand_nonconcat_dims",
    axis=_REQUIRED,
    expand_nonconcat_dim=False,
)

__getattr__, __dir__ = _layering.over(__name__)
