"""Batches of another size."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base.failures import ShapeError
from feedline._plan.stage import UNKNOWN, Stage
from feedline._plan.stages.arguments import count_setting
from feedline._plan.stages.batch import batch
from feedline._plan.stages.groups import batches_in_turn
from feedline._plan.stages.unbatch import leading_size, unbatch
from feedline._values.convert import convert


def rebatch(source: Stage, batch_size: Any, drop_remainder: Any) -> Stage:
    given = convert(batch_size)
    listed = np.asarray(given).ravel() if given.shape.rank else [batch_size]
    sizes = [count_setting(size, "batch_size") for size in listed]
    if not sizes:
        raise ShapeError("batch_size must hold at least one size.")
    rows = unbatch(source)
    if rows.only_fails:
        return rows
    if len(sizes) > 1 and len(set(sizes)) > 1:
        return batches_in_turn(rows, sizes, bool(drop_remainder))
    known = leading_size(source.spec)
    divides = known is not None and isinstance(sizes[0], int) and known % sizes[0] == 0
    batches = batch(rows, sizes[0], divides or drop_remainder)
    return batches.replace(cardinality=UNKNOWN)
