"""The few neural-network functions that prepare data."""

from feedline._base import namespace as _namespace
from feedline._ops.activations import (
    leaky_relu as leaky_relu,
    log_softmax as log_softmax,
    relu as relu,
    relu6 as relu6,
    softmax as softmax,
)
from feedline._ops.convolutions import conv1d as conv1d, conv3d as conv3d
from feedline._ops.float_functions import sigmoid as sigmoid, softplus as softplus, tanh as tanh
from feedline._ops.formulas import softsign as softsign, zero_fraction as zero_fraction
from feedline._ops.image.convolution import depthwise_conv2d as depthwise_conv2d
from feedline._ops.image.patches import (
    avg_pool as avg_pool,
    avg_pool2d as avg_pool2d,
    conv2d as conv2d,
    depth_to_space as depth_to_space,
    max_pool as max_pool,
    max_pool2d as max_pool2d,
    space_to_depth as space_to_depth,
)
from feedline._ops.linear import l2_normalize as l2_normalize
from feedline._ops.permutations import embedding_lookup as embedding_lookup
from feedline._ops.random import dropout as dropout
from feedline._ops.rankings import (
    approx_max_k as approx_max_k,
    approx_min_k as approx_min_k,
    in_top_k as in_top_k,
)
from feedline._ops.sorting import top_k as top_k
from feedline._ops.statistics import moments as moments

_namespace.guard(__name__)
