"""From Python's and numpy's values to tensors, by TensorFlow's rules."""

from __future__ import annotations

import contextlib
import os
import reprlib
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._values.operators import FUNCTIONS
from feedline._values.tensor import TENSORS, Array, Eager, Symbolic, Tensor

_ROOMY_FLOATS = (dtypes.float32, dtypes.float64)
_ROOMY_INTEGERS = (dtypes.int32, dtypes.int64)
_SEQUENCES = (list, tuple, range)
_TEXT = (bytes, str, os.PathLike)
# The families of dtypes that Python values of each family may become.
_WIDENS_TO = {"b": "biufc", "i": "iufc", "u": "iufc", "f": "fc", "c": "c"}


def convert(value: Any, dtype: DType | None = None, hint: DType | None = None) -> Tensor:
    """`value` as a tensor. An array is copied, since its owner may change it.

    A tensor must have `dtype` already. Other values are converted to it, even lists of tensors.
    `hint` is tried first for Python values where there is no `dtype`.
    """
    if isinstance(value, TENSORS):
        if dtype is not None and value._dtype is not dtype:
            raise DTypeError(
                f"Expected a {dtype.name} tensor, but got a {value._dtype.name} one. Use cast."
            )
        return value
    if type(value) in (int, float) and (number := _from_number(value, dtype or hint)) is not None:
        return number
    if isinstance(value, TensorShape):
        if not value.is_fully_defined():
            raise ShapeError(f"The shape {value} is only partly known. Use shape(tensor).")
        sizes = value.as_list()
        dtype = dtype or (hint if hint is not None and hint.is_integer else None)
        return convert(sizes or np.zeros(0, np.int32), dtype)
    if isinstance(value, _SEQUENCES) and (inner := first_tensor(value)) is not None:
        return _stack_nested(value, dtype or inner._dtype, dtype not in (None, inner._dtype))
    if hasattr(value, "__array__") and not isinstance(value, _TEXT):
        return _from_array(np.asarray(value), dtype)
    if dtype is None and hint is not None:
        try:
            return _from_python(value, hint)
        except DTypeError:
            pass
    return _from_python(value, dtype)


def convert_alike(*values: Any) -> list[Tensor]:
    """Tensors of one dtype: that of the first value that is a tensor, or else of the first."""
    first = first_tensor(values)
    if first is None:
        arrays = (value for value in values if isinstance(value, (np.ndarray, np.generic)))
        sample = next(arrays, values[0])
        first = convert(sample)
        values = tuple(first if value is sample else value for value in values)
    return [convert(value, first._dtype) for value in values]


def dtype_among(dtype: Any, *allowed: DType) -> DType:
    """An argument that must name one of the `allowed` dtypes."""
    found = dtypes.as_dtype(dtype)
    if found not in allowed:
        names = " or ".join(each.name for each in allowed)
        raise DTypeError(f"Expected {names}, not {found.name}.")
    return found


def index_dtype(dtype: Any) -> DType:
    """The dtype that a caller wants for indices, sizes or row splits. None means int32."""
    return dtype_among(dtypes.int32 if dtype is None else dtype, dtypes.int32, dtypes.int64)


def static_value(value: Any) -> Array | None:
    """The data of a tensor or of what converts to one, or None if it is symbolic."""
    tensor = convert(value)
    return tensor._array if isinstance(tensor, Eager) else None


def static_sizes(sizes: Any) -> TensorShape:
    """What is known now of a shape that is given as a tensor, or as a list that holds some."""
    if isinstance(sizes, Symbolic):
        known = sizes._graph.partial_values.get(sizes._slot)
        length = sizes.shape.num_elements()
        if known is None:
            return TensorShape(None if length is None else [None] * length)
        return TensorShape([None if n is None or n < 0 else n for n in known])
    items = sizes if isinstance(sizes, _SEQUENCES) else np.asarray(convert(sizes)).ravel()
    return TensorShape([None if isinstance(n, Symbolic) or n < 0 else int(n) for n in items])


def first_tensor(values: Any) -> Tensor | None:
    """The first tensor in nested lists, if they hold any."""
    if isinstance(values, range) or not {*map(type, values)} - {int, float, bytes, str}:
        return None
    for value in values:
        found = first_tensor(value) if isinstance(value, _SEQUENCES) else value
        if isinstance(found, TENSORS):
            return found
    return None


def _stack_nested(value: Any, dtype: DType, casts: bool) -> Tensor:
    if isinstance(value, _SEQUENCES) and first_tensor(value) is not None:
        value = FUNCTIONS["stack"]([_stack_nested(item, dtype, casts) for item in value])
    elif casts and isinstance(value, TENSORS):
        value = FUNCTIONS["cast"](value, dtype)
    return convert(value, dtype)


def _from_number(value: float, dtype: DType | None) -> Eager | None:
    """A quick way for the usual operands, which fit their dtype. It gives None for the others."""
    is_whole = type(value) is int
    dtype = dtype or (dtypes.int32 if is_whole else dtypes.float32)
    fits = dtype in _ROOMY_FLOATS or (is_whole and dtype in _ROOMY_INTEGERS)
    return Eager(np.array(value, dtype._numpy), dtype) if fits and abs(value) < 2**31 else None


def _from_array(array: Array, dtype: DType | None) -> Eager:
    if array.dtype.kind in "OSUT":
        if array.size:
            return _from_python(array.tolist(), dtype)
        dtype = dtype or dtypes.string
        return Eager(np.empty(array.shape, dtype._numpy), dtype)
    found = dtypes.from_numpy(array.dtype)
    if dtype is dtypes.string and array.size:
        raise DTypeError(f"Cannot convert an array of {found.name} to string.")
    dtype = dtype or found
    return Eager(array.astype(dtype._numpy, order="C"), dtype)


def _first_item(value: Any) -> Any:
    while isinstance(value, _SEQUENCES) and len(value):
        value = value[0]
    return value


def _refusal(value: Any, dtype: DType | None, reason: str = "") -> DTypeError:
    target = "a tensor" if dtype is None else dtype.name
    return DTypeError(f"Cannot convert {reprlib.repr(value)} to {target}. {reason}".rstrip())


def _from_python(value: Any, dtype: DType | None) -> Eager:
    item = _first_item(value)
    leaf = item.flat[0] if isinstance(item, np.ndarray) and item.size else item
    if isinstance(leaf, (*_TEXT, bytearray, memoryview)):
        if dtype not in (None, dtypes.string):
            raise _refusal(value, dtype)
        return Eager(_text_array(value), dtypes.string)
    if hasattr(leaf, "_components"):
        raise DTypeError(f"Expected a dense tensor, not a {type(leaf).__name__}.")
    try:
        array = np.array(value)
    except ValueError as error:
        raise ShapeError(f"Cannot convert {reprlib.repr(value)}: its rows differ.") from error
    if isinstance(item, Tensor):  # a delivered array, which keeps its dtype as a tensor would
        return _from_array(array, dtype)
    if array.size == 0:
        dtype = dtype or dtypes.float32
        return Eager(array.astype(dtype._numpy), dtype)
    if (huge := _huge_integers(value, array)) is not None:
        return _from_huge_integers(huge, dtype)
    kind = (
        "f"
        if array.dtype.kind not in _WIDENS_TO and array.dtype.name == "bfloat16"
        else array.dtype.kind
    )
    if kind not in _WIDENS_TO:
        raise _refusal(value, None)
    inferred, dtype = dtype is None, dtype or _default_dtype(array, leaf)
    if dtype._kind not in _WIDENS_TO[kind]:
        raise _refusal(value, dtype, "Use cast.")
    with np.errstate(over="ignore"):
        result = array.astype(dtype._numpy, copy=False)
    overflows = inferred and dtype is dtypes.float32 and (np.isinf(result) != np.isinf(array)).any()
    if overflows or (dtype is dtypes.uint64 and array.min() < 0):
        raise _refusal(value, dtype, "A value is out of range.")
    return Eager(result, dtype)


def _huge_integers(value: Any, array: Array) -> Array | None:
    """`value` as objects, if it is all integers and int64 cannot hold one. numpy rounds those."""
    if isinstance(value, float) or array.dtype not in (np.uint64, np.float64, object):
        return None
    if array.dtype != object and not array.max() >= 2**63:
        return None
    items = np.array(value, object)
    return items if all(isinstance(item, (int, np.integer)) for item in items.flat) else None


def _from_huge_integers(items: Array, dtype: DType | None) -> Eager:
    is_unsigned = dtype is dtypes.uint64 and items.min() >= 0  # numpy 1 would wrap round
    if dtype is not None and (is_unsigned or dtype._kind in "fc"):
        with contextlib.suppress(OverflowError), np.errstate(over="ignore"):
            wide = items.astype(np.uint64 if dtype.is_integer else np.float64)
            return Eager(wide.astype(dtype._numpy), dtype)
    raise _refusal(items.tolist(), dtype or dtypes.int64, "An integer is out of range.")


def _default_dtype(array: Array, first: Any) -> DType:
    if array.dtype.kind in "iu":
        return dtypes.int32 if -(2**31) <= array.min() <= array.max() < 2**31 else dtypes.int64
    if array.dtype.kind == "f":
        is_numpy = isinstance(first, np.floating)
        return dtypes.from_numpy(first.dtype) if is_numpy else dtypes.float32
    return dtypes.complex128 if array.dtype.kind == "c" else dtypes.from_numpy(array.dtype)


def _as_bytes(item: Any) -> bytes:
    if isinstance(item, os.PathLike):
        return os.fsencode(item)
    if isinstance(item, str):
        return item.encode("utf-8", "surrogateescape")
    if isinstance(item, (bytes, bytearray, memoryview)):
        return bytes(item)
    if isinstance(item, (*_SEQUENCES, np.ndarray)):
        raise ShapeError("Cannot convert lists of strings whose lengths differ.")
    raise DTypeError(f"Cannot mix strings and {reprlib.repr(item)} in one tensor.")


def _text_array(value: Any) -> Array:
    # numpy's own string dtypes drop trailing zero bytes, and it takes a bytearray for a list.
    if not isinstance(value, _SEQUENCES):
        return np.array(_as_bytes(value), object)
    if not isinstance(value[0], (*_SEQUENCES, np.ndarray)):
        return np.array(
            [item if type(item) is bytes else _as_bytes(item) for item in value], object
        )
    rows = [convert(row, dtypes.string).numpy() for row in value]
    if len({np.shape(row) for row in rows}) > 1:
        raise ShapeError("Cannot convert lists of strings whose lengths differ.")
    return np.array(rows, object)
