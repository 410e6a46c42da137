"""The few neural-network functions that prepare data."""

from feedline._base import namespace as _namespace
from feedline._ops.activations import log_softmax as log_softmax, relu as relu, softmax as softmax
from feedline._ops.float_functions import sigmoid as sigmoid, softplus as softplus, tanh as tanh
from feedline._ops.image.convolution import depthwise_conv2d as depthwise_conv2d
from feedline._ops.linear import l2_normalize as l2_normalize
from feedline._ops.statistics import moments as moments

_namespace.guard(__name__)
