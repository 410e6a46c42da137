"""The stage that drops repeated elements."""

from __future__ import annotations

from feedline._base import dtypes
from feedline._base.failures import DTypeError
from feedline._plan.node import UNKNOWN, Node
from feedline._values.spec import TensorSpec


def unique(source: Node) -> Node:
    spec = source.spec
    comparable = (dtypes.int32, dtypes.int64, dtypes.string)
    if not source.barren and not (type(spec) is TensorSpec and spec.dtype in comparable):
        raise DTypeError(f"unique takes one int32, int64 or string tensor, not {spec}.")
    return Node("unique", [source], {}, spec, UNKNOWN)
