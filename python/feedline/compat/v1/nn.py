"""`feedline.nn`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._names.ops.neural import dropout, embedding_lookup
from feedline.compat._names.spelling import REQUIRED as _REQUIRED, with_signature as _as_v1
from feedline.compat.v1.math import in_top_k, log_softmax, softmax, top_k

_POOLING = "value:input ksize strides padding data_format name input"
avg_pool = avg_pool2d = _as_v1(_fl.nn.avg_pool2d, _POOLING, value=_REQUIRED)
max_pool = _as_v1(_fl.nn.max_pool2d, _POOLING, value=_REQUIRED)
conv1d = _as_v1(
    _fl.nn.conv1d,
    "value:input filters stride padding use_cudnn_on_gpu: data_format name input dilations",
    **dict.fromkeys(["filters", "stride", "padding", "data_format"]),
)
conv3d = _as_v1(
    _fl.nn.conv3d,
    "input filter:filters strides padding data_format dilations name filters",
    strides=None,
    padding=None,
    dilations=[1, 1, 1, 1, 1],
)
conv2d = _as_v1(
    _fl.nn.conv2d,
    "input filter:filters strides padding use_cudnn_on_gpu: data_format dilations name filters",
    strides=None,
    padding=None,
    use_cudnn_on_gpu=True,
    dilations=[1, 1, 1, 1],
)
depth_to_space = _as_v1(_fl.nn.depth_to_space, "input block_size name data_format")
space_to_depth = _as_v1(_fl.nn.space_to_depth, "input block_size name data_format")
depthwise_conv2d = _as_v1(
    _fl.nn.depthwise_conv2d,
    "input filter strides padding rate:dilations name data_format dilations",
)
moments = _as_v1(_fl.nn.moments, "x axes shift name keep_dims:keepdims keepdims")

__getattr__, __dir__ = _layering.over(__name__)
