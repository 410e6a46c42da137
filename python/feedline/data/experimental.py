"""Names that TensorFlow keeps under `tf.data.experimental`."""

import typing as _typing

from feedline import _namespace
from feedline._data.base import AUTOTUNE as AUTOTUNE
from feedline._options import (
    AutoShardPolicy as AutoShardPolicy,
    AutotuneAlgorithm as AutotuneAlgorithm,
    AutotuneOptions as AutotuneOptions,
    DistributeOptions as DistributeOptions,
    ExternalStatePolicy as ExternalStatePolicy,
    OptimizationOptions as OptimizationOptions,
    ThreadingOptions as ThreadingOptions,
)
from feedline._plan import node as _node

INFINITE_CARDINALITY = _node.INFINITE
UNKNOWN_CARDINALITY = _node.UNKNOWN

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
