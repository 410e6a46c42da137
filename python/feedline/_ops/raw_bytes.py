"""Strings taken as plain bytes."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.string_arguments import Unit, counts_characters, each_string
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Tensor


def decode_raw(
    input_bytes: Any,
    out_type: Any,
    little_endian: bool = True,
    fixed_length: Any = None,
    name: str | None = None,
) -> Tensor:
    """Reads each string as an array of `out_type`, which becomes a new last axis.

    Args:
        input_bytes: Strings of one length, unless `fixed_length` is given.
        out_type: A dtype of numbers or bools.
        little_endian: The byte order of the stored values.
        fixed_length: A number of bytes to which each string is cut, or padded with zeros.

    Raises:
        ValueError: If `fixed_length` is not a positive multiple of the dtype's size.
        errors.InvalidArgumentError: If the strings differ in length, or do not hold a whole number
            of values.

    Example:
        >>> tf.io.decode_raw(b"AB", tf.uint8).numpy().tolist()
        [65, 66]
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


def length(input: T | TensorLike, unit: Unit = "BYTE", name: str | None = None) -> T:
    """The length of each string, as int32.

    Args:
        input: A dense or ragged tensor of strings.
        unit: What to count: "BYTE" or "UTF8_CHAR".

    Raises:
        ValueError: If `unit` is another.

    Example:
        >>> tf.strings.length(["abc", ""]).numpy().tolist()
        [3, 0]
    """
    characters = counts_characters(unit)
    return each_string("string_length", input, dtypes.int32, can_fail=False, characters=characters)
