"""From Python's values to framed `Example` and `SequenceExample` records, many at a time."""

from __future__ import annotations

import reprlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter, itemgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._io.rounding import RoundingCheck, require_exact
from feedline._ops.parsing.features import key_bytes
from feedline._values.convert import convert
from feedline._values.dispatch import run_now
from feedline._values.tensor import Array, Eager

_INTEGERS = (int, np.integer, np.bool_)
_NUMBERS = (*_INTEGERS, float, np.floating)
_TEXT = (bytes, str, bytearray, memoryview)
_SCALARS = (*_NUMBERS, *_TEXT)
_STORED = {"i": "int64", "u": "int64", "f": "float", "O": "bytes"}


class Values(NamedTuple):
    """One feature of many records."""

    items: Array  # those of all records, end to end
    counts: Array  # for each record: how many, or -1 if it lacks the feature


class Steps(NamedTuple):
    """One feature list of many records."""

    values: Values  # with a count for each step
    lengths: Array  # for each record: how many steps, or -1 if it lacks the list


def encoded_dtype(key: Any, dtype: DType) -> DType:
    """The dtype in which the core takes such values. It checks the range of the widest ones."""
    if dtype in (dtypes.string, dtypes.float64, dtypes.uint64):
        return dtype
    if dtype.is_floating:
        return dtypes.float32
    if dtype.is_integer or dtype.is_bool:
        return dtypes.int64
    raise _unstorable(key, f"{dtype.name} values")


def _unstorable(key: Any, what: str) -> DTypeError:
    return DTypeError(
        f"Feature {key!r} holds {what}, but a record stores only integers, floats and strings, "
        "one kind in each feature. Split it into such features, or write it as bytes."
    )


def is_arrow(value: Any) -> bool:
    arrow = sys.modules.get("pyarrow")
    return arrow is not None and isinstance(value, (arrow.Array, arrow.ChunkedArray))


def is_nullable(value: Any) -> bool:
    """Whether it is a column of pandas, Arrow or Polars whose nulls numpy would turn into NaN."""
    if hasattr(value, "isna"):
        return hasattr(value, "dtype") and not isinstance(value.dtype, np.dtype)
    return hasattr(value, "null_count") and hasattr(value, "__array__")


def unmasked(value: Any) -> Array:
    """`value` as a plain array, in which a null is None. Refuses a numpy array with a mask."""
    if hasattr(value, "columns") and len(set(getattr(value, "dtypes", ()))) > 1:
        value = value.astype(object)  # or a data frame's integers would pass through float64
    if not isinstance(value, np.ndarray) and is_nullable(value):
        rows = value.to_pylist() if is_arrow(value) else list(value)
        return np.fromiter(rows, object, len(rows))
    array = np.asanyarray(value)
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        raise DTypeError("A record cannot store masked values. Replace them with filled().")
    return np.asarray(array)


def holds_numbers(array: Array) -> bool:
    return array.dtype.kind in "biuf" or array.dtype.name == "bfloat16"


def _all_are(values: Iterable[Any], kinds: tuple[type, ...]) -> bool:
    return all(issubclass(kind, kinds) for kind in set(map(type, values)))


def _as_array(key: Any, scalars: Sequence[Any], types: set[type]) -> Array:
    if types == {bytes}:
        return np.fromiter(scalars, object, len(scalars))
    if np.timedelta64 in types:  # numpy calls it an integer, whatever its unit
        raise _unstorable(key, "durations")
    if all(issubclass(each, _INTEGERS) for each in types):
        try:
            return np.fromiter(scalars if types == {int} else map(int, scalars), np.int64)
        except OverflowError:
            raise ShapeError(f"Feature {key!r} holds an integer that does not fit int64.") from None
    if all(issubclass(each, _NUMBERS) for each in types):
        if any(issubclass(each, _INTEGERS) for each in types):
            integers = [each for each in scalars if isinstance(each, _INTEGERS)]
            require_exact(key, _as_array(key, integers, set(map(type, integers))))
        return np.fromiter(scalars, np.float64, len(scalars))
    if _all_are(scalars, _TEXT):
        return np.asarray(convert(list(scalars), dtypes.string))
    raise _unstorable(key, "both numbers and strings")


def _scalars_in(key: Any, value: Any) -> list[Any]:
    if isinstance(value, _SCALARS):
        return [value]
    if isinstance(value, (list, tuple, range)):
        if _all_are(value, _SCALARS):
            return list(value)
        rows = [_scalars_in(key, each) for each in value]
        if len(set(map(len, rows))) > 1:
            raise _unstorable(key, "lists of different lengths in one record")
        return list(chain.from_iterable(rows))
    if hasattr(value, "__array__"):
        array = unmasked(value).ravel()
        if holds_numbers(array) or array.dtype.kind in "SUT":
            return list(array.tolist())
        if array.dtype == object and not any(each is value for each in array[:1]):
            return _scalars_in(key, array.tolist())
    raise _unstorable(key, reprlib.repr(value))


def values_of(key: Any, values: Sequence[Any]) -> Values:
    """Takes each record's value: a scalar, a list, an array, or None for none."""
    types = set(map(type, values))
    if all(issubclass(each, _SCALARS) for each in types):
        return Values(_as_array(key, values, types), np.ones(len(values), np.int64))
    are_arrays = all(issubclass(each, np.ndarray) for each in types)
    if are_arrays and len(set(map(attrgetter("dtype"), values))) == 1 and holds_numbers(values[0]):
        sizes = np.fromiter(map(attrgetter("size"), values), np.int64, len(values))
        arrays = values if types == {np.ndarray} else list(map(unmasked, values))
        return Values(np.concatenate(arrays, axis=None), sizes)
    if (pandas := sys.modules.get("pandas")) and type(pandas.NA) in types:
        values = [None if value is pandas.NA else value for value in values]
    lists = [() if value is None else _scalars_in(key, value) for value in values]
    counts = [-1 if value is None else len(own) for value, own in zip(values, lists, strict=True)]
    scalars = list(chain.from_iterable(lists))
    return Values(_as_array(key, scalars, set(map(type, scalars))), np.array(counts, np.int64))


def steps_of(key: Any, sequences: Sequence[Any]) -> Steps:
    """Takes each record's steps: a list, an array or a ragged tensor of them, or None for none."""
    lists = [None if each is None else _step_list(key, each) for each in sequences]
    lengths = np.array([-1 if each is None else len(each) for each in lists], np.int64)
    return Steps(values_of(key, list(chain.from_iterable(filter(None, lists)))), lengths)


def _step_list(key: Any, sequence: Any) -> list[Any]:
    if hasattr(sequence, "to_list") and hasattr(sequence, "flat_values"):
        return list(sequence.to_list())
    if isinstance(sequence, (list, tuple, range)):
        return list(sequence)
    if hasattr(sequence, "__array__") and (array := unmasked(sequence)).ndim:
        return list(array)
    raise DTypeError(
        f"Feature list {key!r} must have a row for each step, unlike {reprlib.repr(sequence)}."
    )


def _by_key(rows: Sequence[Mapping[Any, Any]]) -> Iterator[tuple[Any, list[Any]]]:
    """Each key with its value in each row, or None."""
    keys = set(chain.from_iterable(rows))
    complete = sum(map(len, rows)) == len(keys) * len(rows)
    for key in keys:
        yield key, list(map(itemgetter(key) if complete else methodcaller("get", key), rows))


class Encoder:
    """Encodes one block of records after another, and holds each feature to one stored type.

    After the last block, call `rounding.finish`.
    """

    def __init__(self) -> None:
        self._context_dtypes: dict[Any, DType] = {}
        self._list_dtypes: dict[Any, DType] = {}
        self.rounding = RoundingCheck()

    def encode(
        self, features: Mapping[Any, Values], lists: Mapping[Any, Steps], records: int
    ) -> tuple[Array, Array]:
        """The records' frames as uint8, and where each one ends."""
        keys, inputs = [], [convert(records, dtypes.int64)]
        if any(len(set(map(key_bytes, each))) < len(each) for each in (features, lists)):
            raise DTypeError("A feature is named both by a str and by bytes. Use one of them.")
        for key in sorted(features, key=key_bytes):
            items, counts = features[key]
            dtype = _dtype_for(key, items, self._context_dtypes)
            self.rounding.add(key, items)
            if dtype is not None:
                keys.append(key_bytes(key))
                inputs += [Eager(items.astype(dtype._numpy, copy=False), dtype), convert(counts)]
        for key in sorted(lists, key=key_bytes):
            (items, counts), lengths = lists[key]
            dtype = _dtype_for(key, items, self._list_dtypes)
            self.rounding.add(key, items, is_list=True)
            if dtype is None:  # the steps still count, so they are written without a type
                dtype, counts = dtypes.int64, np.full_like(counts, -1)
            values = Eager(items.astype(dtype._numpy, copy=False), dtype)
            inputs += [values, convert(counts), convert(lengths)]
        list_keys = sorted(map(key_bytes, lists))
        frames, ends = run_now("encode_block", inputs, keys=keys, lists=list_keys)
        return frames.numpy(), ends.numpy()

    def encode_rows(
        self, rows: Sequence[Mapping[Any, Any]], sequences: Sequence[Mapping[Any, Any]] = ()
    ) -> tuple[Array, Array]:
        """With `sequences`, which hold each record's feature lists, `rows` are the contexts."""
        features = {key: values_of(key, values) for key, values in _by_key(rows)}
        lists = {key: steps_of(key, values) for key, values in _by_key(sequences)}
        return self.encode(features, lists, len(rows))


def _dtype_for(key: Any, items: Array, earlier: dict[Any, DType]) -> DType | None:
    """None as long as the feature has had no value, since `[]` has no type."""
    if not items.size:
        return earlier.get(key)
    own = encoded_dtype(key, dtypes.from_numpy(items.dtype))
    first = earlier.setdefault(key, own)
    before, now = _STORED[first._kind], _STORED[own._kind]
    if (before, now) == ("float", "int64"):
        require_exact(key, items)
        return dtypes.float64
    if before != now:
        raise DTypeError(
            f"Feature {key!r} is {before} in the first records, but {now} in a later one, and "
            "no spec could read both. Give it one type throughout."
        )
    return own
