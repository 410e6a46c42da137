"""The stage that drops repeated elements."""

from __future__ import annotations

from feedline._base import dtypes
from feedline._base.failures import DTypeError
from feedline._plan.stage import Stage
from feedline._values.spec import TensorSpec


class Unique(Stage):
    """Gives each element the first time that it appears."""

    name = "unique"


def unique(source: Stage) -> Stage:
    spec = source.spec
    comparable = (dtypes.int32, dtypes.int64, dtypes.string)
    if not source.only_fails and not (type(spec) is TensorSpec and spec.dtype in comparable):
        raise DTypeError(f"unique takes one int32, int64 or string tensor, not {spec}.")
    return Unique((source,))
