"""Strings taken as plain bytes."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.string_arguments import counts_characters, each_string
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor


def decode_raw(
    input_bytes: Any,
    out_type: Any,
    little_endian: bool = True,
    fixed_length: Any = None,
    name: str | None = None,
) -> Tensor:
    """Reads each string as an array of `out_type`, which becomes a new last axis.

    The strings must be equally long, unless `fixed_length` gives a number of bytes to which each
    is cut or padded with zeros.
    """
    strings, dtype = convert(input_bytes, dtypes.string), dtypes.as_dtype(out_type)
    if not dtype.size:
        raise DTypeError(f"decode_raw cannot make values of type {dtype.name}.")
    items = None
    if fixed_length is not None:
        fixed_length = operator.index(fixed_length)
        items, rest = divmod(fixed_length, dtype.size)
        if fixed_length < 1 or rest:
            raise ShapeError(f"fixed_length must be a positive multiple of {dtype.size} bytes.")
    shape = strings.shape.concatenate([items])
    attrs = {"dtype": dtype, "big_endian": not little_endian, "fixed_length": fixed_length}
    return apply("decode_raw", [strings], dtype, shape, **attrs)


def length(input: Any, unit: str = "BYTE", name: str | None = None) -> Any:
    """The length of each string as int32: in bytes or, with `unit="UTF8_CHAR"`, in characters."""
    characters = counts_characters(unit)
    return each_string("string_length", input, dtypes.int32, can_fail=False, characters=characters)
