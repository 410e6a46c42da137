"""From the columns of numpy, pandas, Arrow and Python to the values of features."""

from __future__ import annotations

import reprlib
from typing import Any, Protocol

import numpy as np

from feedline._base.failures import DTypeError
from feedline._io.encoding import Values, holds_numbers, is_arrow, is_nullable, unmasked, values_of
from feedline._values.ragged import RaggedTensor


class Table(Protocol):
    """Columns by their names, as in a dict, a data frame or an Arrow table."""

    def __getitem__(self, name: Any, /) -> Any: ...


def columns_in(data: Any) -> dict[Any, Values] | None:
    """Those of a dict, a data frame or an Arrow table. None if `data` is none of these."""
    if hasattr(data, "keys"):
        keys = list(data.keys())
    elif hasattr(data, "column_names") and hasattr(data, "schema"):
        keys = data.column_names
    else:
        return None
    if len(set(keys)) < len(keys):
        raise DTypeError(f"Several columns are named {max(keys, key=keys.count)!r}. Rename them.")
    return {key: _values_in(key, data[key]) for key in keys}


def _values_in(key: Any, column: Any) -> Values:
    if isinstance(column, RaggedTensor) and column.ragged_rank == 1:
        values = np.asarray(column.flat_values)
        counts = np.diff(column.row_splits).astype(np.int64) * int(np.prod(values.shape[1:]))
        return Values(values.ravel(), counts)
    if is_arrow(column):
        from feedline._io.from_arrow import values_in  # pyarrow is optional

        return values_in(key, column)
    if _may_have_pandas_nulls(column):
        return _values_in_pandas(key, column)
    if hasattr(column, "__array__"):
        array = unmasked(column)
        if array.ndim and holds_numbers(array):
            return Values(array.ravel(), np.full(len(array), array[:1].size, np.int64))
        column = list(array) if array.dtype.kind in "mM" and array.ndim else array.tolist()
    if not isinstance(column, (list, tuple, range)):
        raise DTypeError(
            f"Column {key!r} must have a row for each record, unlike {reprlib.repr(column)}. "
            "To write one record, put its dict in a list."
        )
    return values_of(key, column)


def _may_have_pandas_nulls(column: Any) -> bool:
    """In a column of numpy's floats, NaN is a value like any other."""
    is_pandas = hasattr(column, "isna") and hasattr(column, "dtype")
    return is_pandas and (is_nullable(column) or column.dtype == object)


def _values_in_pandas(key: Any, column: Any) -> Values:
    present = ~np.asarray(column.isna())
    rows = column[present]
    own = _values_in(key, np.asarray(rows) if rows.dtype.kind in "biuf" else list(rows))
    counts = np.full(len(present), -1, np.int64)
    counts[present] = own.counts
    return Values(own.items, counts)
