"""`feedline.nn`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._names.spelling import with_signature as _as_v1
from feedline.compat.v1.math import log_softmax, softmax, top_k

depthwise_conv2d = _as_v1(
    _fl.nn.depthwise_conv2d,
    "input filter strides padding rate:dilations name data_format dilations",
)
moments = _as_v1(_fl.nn.moments, "x axes shift name keep_dims:keepdims keepdims")

__getattr__, __dir__ = _layering.over(__name__)
