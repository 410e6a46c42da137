"""`feedline.strings`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._names.ops.text import split
from feedline.compat._names.spelling import with_signature as _as_v1

length = _as_v1(_fl.strings.length, "input name unit")
reduce_join = _as_v1(
    _fl.strings.reduce_join,
    "inputs axis keep_dims:keepdims separator name reduction_indices:axis keepdims",
)
substr = _as_v1(_fl.strings.substr, "input pos len name unit")
to_hash_bucket = _as_v1(
    _fl.strings.to_hash_bucket, "string_tensor:input num_buckets name input", num_buckets=None
)
to_number = _as_v1(_fl.strings.to_number, "string_tensor:input out_type name input")

__getattr__, __dir__ = _layering.over(__name__)
