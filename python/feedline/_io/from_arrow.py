"""From Arrow's columns to the values of features."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from feedline._base.failures import DTypeError
from feedline._io.encoding import Values
from feedline._values.tensor import Array

_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)
_TEXT = (pa.string(), pa.large_string(), pa.string_view())
_AS_STORED = ("arrow.json", "arrow.bool8", "arrow.uuid")
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())


def values_in(name: str, column: pa.Array | pa.ChunkedArray) -> Values:
    """Each row's items, flat. A null row lacks the feature."""
    if isinstance(column, pa.ChunkedArray):  # combined, they could outgrow Arrow's offsets
        parts = [values_in(name, chunk) for chunk in column.chunks or [column.combine_chunks()]]
        filled = [part.items for part in parts if part.items.size] or [parts[0].items]
        return Values(np.concatenate(filled), np.concatenate([part.counts for part in parts]))
    items = _plain(name, column)
    present = items.is_valid().to_numpy(zero_copy_only=False)
    if items.null_count:
        items = items.drop_null()
    counts = np.ones(len(items), np.int64)
    while isinstance(items.type, _LISTS):
        counts = _counts_within(name, counts, pc.list_value_length(items).to_numpy())
        items = _plain(name, items.flatten())
        if items.null_count:
            raise _unstorable(name, "a null inside a list")
    every_count = np.full(len(present), -1, np.int64)
    every_count[present] = counts
    return Values(_as_numpy(name, items), every_count)


def _plain(name: str, array: pa.Array) -> pa.Array:
    if types.is_dictionary(array.type):
        return _plain(name, array.dictionary_decode())
    if array.type in (pa.string_view(), pa.binary_view()):
        return array.cast(pa.large_binary())  # Arrow cannot filter views.
    if not isinstance(array.type, pa.BaseExtensionType):
        return array
    if "tensor" not in array.type.extension_name:  # Arrow, Ray and others each have such types
        return _plain(name, array.storage) if array.type.extension_name in _AS_STORED else array
    is_varying = types.is_struct(array.storage.type)
    lists = pc.struct_field(array.storage, "data") if is_varying else array.storage
    # That is how Ray holds numpy's strings: as padded UTF-32, which must not be stored.
    if types.is_fixed_size_binary(lists.type.value_type):
        rows = array.to_numpy(zero_copy_only=False)
        texts = [None if row is None else row.ravel().tolist() for row in rows]
        return pa.array(texts, pa.large_list(pa.large_string()))
    return lists


def _counts_within(name: str, counts: Array, lengths: Array) -> Array:
    """How many items each record has, if it has `counts` of the lists with these `lengths`."""
    starts = np.cumsum(counts) - counts
    own = np.where(counts > 0, np.append(lengths, 0)[starts], 0)
    if (np.repeat(own, counts) != lengths).any():
        raise _unstorable(name, "lists of different lengths in one record")
    within: Array = counts * own
    return within


def _as_numpy(name: str, items: pa.Array) -> Array:
    kind = items.type
    if kind in _TEXT:
        items = items.cast(pa.large_binary())
    elif types.is_null(kind):
        return np.empty(0, np.int64)
    elif not (kind in _BYTES or types.is_fixed_size_binary(kind) or _is_number(kind)):
        raise _unstorable(name, f"values of the type {kind}")
    values: Array = items.to_numpy(zero_copy_only=False)
    return values


def _is_number(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind))


def _unstorable(name: str, what: str) -> DTypeError:
    return DTypeError(
        f"Column {name!r} holds {what}, but a record stores only flat lists of integers, floats "
        "or strings. Convert the column first, or drop it."
    )
