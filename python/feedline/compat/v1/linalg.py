"""`feedline.linalg`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._names.spelling import with_signature as _as_v1
from feedline.linalg import matrix_transpose as transpose

norm = _as_v1(_fl.norm, "tensor ord axis keepdims name keep_dims:keepdims")

__getattr__, __dir__ = _layering.over(__name__)
