"""Ragged tensors as NumPy has them: arrays whose items are rows."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np


def rows_as_array(parts: Sequence[Any]) -> Any:
    """From flat values and row splits. Only rows of different lengths become objects."""
    values = parts[0]
    for splits in reversed(parts[1:]):
        lengths = np.diff(splits)
        if (lengths == lengths[:1]).all():
            values = values.reshape(
                len(lengths), *(lengths[:1] if len(lengths) else [0]), *values.shape[1:]
            )
            continue
        rows = np.empty(len(lengths), object)
        for index, (start, end) in enumerate(pairwise(splits.tolist())):
            rows[index] = values[start:end]
        values = rows
    return values


def rows_as_text(rows: Any) -> str:
    """An array from `rows_as_array`, written as nested lists."""
    with np.printoptions(formatter={"all": _as_text}):
        return _as_text(rows)


def _as_text(rows: Any) -> str:
    if not isinstance(rows, np.ndarray):
        return str(rows)
    return np.array2string(rows, separator=", ") if rows.size else str(rows.tolist())
