"""`feedline.math`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._names.spelling import with_signature as _as_v1

_REDUCTION = "input_tensor axis keepdims name reduction_indices:axis keep_dims:keepdims"
argmax = _as_v1(_fl.argmax, "input axis name dimension:axis output_type")
argmin = _as_v1(_fl.argmin, "input axis name dimension:axis output_type")
bincount = _as_v1(_fl.math.bincount, "arr weights minlength maxlength dtype")
count_nonzero = _as_v1(
    _fl.math.count_nonzero,
    "input_tensor:input axis keepdims dtype name reduction_indices:axis keep_dims:keepdims input",
)
in_top_k = _as_v1(_fl.math.in_top_k, "predictions targets k name")
log_softmax = _as_v1(_fl.math.log_softmax, "logits axis name dim:axis")
reduce_all = _as_v1(_fl.reduce_all, _REDUCTION)
reduce_any = _as_v1(_fl.reduce_any, _REDUCTION)
reduce_logsumexp = _as_v1(_fl.reduce_logsumexp, _REDUCTION)
reduce_max = _as_v1(_fl.reduce_max, _REDUCTION)
reduce_mean = _as_v1(_fl.reduce_mean, _REDUCTION)
reduce_min = _as_v1(_fl.reduce_min, _REDUCTION)
reduce_prod = _as_v1(_fl.reduce_prod, _REDUCTION)
reduce_sum = _as_v1(_fl.reduce_sum, _REDUCTION)
softmax = _as_v1(_fl.math.softmax, "logits axis name dim:axis")

__getattr__, __dir__ = _layering.over(__name__)
