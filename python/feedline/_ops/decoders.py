"""Formats within strings: raw values, CSV, base64, compressed bytes and serialised tensors."""

from __future__ import annotations

import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.text import as_bytes, as_text
from feedline._ops.static import require_choice
from feedline._ops.string_arguments import each_string, one_string
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply, apply_all
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Tensor

_CSV_DTYPES = ("float32", "float64", "int32", "int64", "string")


def decode_csv(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Any = None,
    name: str | None = None,
) -> list[Tensor]:
    """A tensor for each column of CSV lines (RFC 4180), in the shape of `records`.

    Args:
        records: The lines.
        record_defaults: For each column, the value of a missing field, which also sets the dtype:
            float32, float64, int32, int64 or string. An empty vector makes the field required.
        field_delim: The one byte between fields.
        use_quote_delim: False makes double quotes ordinary characters.
        na_value: Text that, like an empty field, stands for a missing value.
        select_cols: The indices of the columns to read, in increasing order. Others are ignored.

    Raises:
        ValueError: If the defaults, the delimiter or `select_cols` are not valid.
        errors.InvalidArgumentError: If a line has another number of fields, lacks a required one,
            or has one that does not fit its dtype.

    Example:
        >>> number, word = tf.io.decode_csv(["1,a", ",b"], [0, ""])
        >>> number.numpy().tolist()
        [1, 0]
    """
    options = field_delim, use_quote_delim, na_value, select_cols
    return csv_decoder(record_defaults, *options)(records)


def csv_decoder(
    record_defaults: Any,
    field_delim: str,
    use_quote_delim: bool,
    na_value: str,
    select_cols: Any,
    fields: int | None = None,
    *,
    skips_spaces: bool = False,
    refuses_empty: bool = False,
) -> Callable[[Any], list[Tensor]]:
    """`decode_csv` with its settings checked. `fields` is how many each line has, if known."""
    defaults = [_csv_default(index, value) for index, value in enumerate(record_defaults)]
    if not defaults:
        raise ShapeError("record_defaults needs an entry for each column.")
    delimiter = as_bytes(field_delim)
    if len(delimiter) != 1:
        raise ShapeError(f"field_delim must be one byte, not {field_delim!r}.")
    selected = [] if select_cols is None else [operator.index(index) for index in select_cols]
    if any(first >= second for first, second in pairwise([-1, *selected])):
        raise ShapeError(f"select_cols must increase from 0 or more, unlike {selected}.")
    if select_cols is not None and len(selected) != len(defaults):
        raise ShapeError(
            f"{len(selected)} columns are selected, but {len(defaults)} have defaults."
        )
    attrs = {
        "delimiter": delimiter,
        "quoting": bool(use_quote_delim),
        "missing": as_bytes(na_value),
        "selected": selected,
        **({} if fields is None else {"fields": fields}),
        **({"skips_spaces": True} if skips_spaces else {}),
        **({"refuses_empty": True} if refuses_empty else {}),
    }

    def decode(records: Any) -> list[Tensor]:
        lines = convert(records, dtypes.string)
        outputs = [(default.dtype, lines.shape) for default in defaults]
        return apply_all(Operation("decode_csv", attrs), [lines, *defaults], outputs)

    return decode


def _csv_default(index: int, value: Any) -> Tensor:
    if isinstance(value, dtypes.DType):
        raise DTypeError(f"For a required column, give the default constant([], {value.name}).")
    default = convert(value)
    if default.dtype.name not in _CSV_DTYPES:
        raise DTypeError(
            f"Default {index} is {default.dtype.name}, and not one of {', '.join(_CSV_DTYPES)}."
        )
    if (default.shape.rank or 0) > 1 or (default.shape.num_elements() or 0) > 1:
        raise ShapeError(f"Default {index} must be empty or one value, not {default.shape}.")
    return default


def decode_base64(input: T | TensorLike, name: str | None = None) -> T:
    """The bytes that each string spells in web-safe base64 (with - and _), padded or not.

    Args:
        input: A dense or ragged tensor of strings.

    Raises:
        errors.InvalidArgumentError: If a string is not web-safe base64.
    """
    return each_string("decode_base64", input, dtypes.string)


def encode_base64(input: T | TensorLike, pad: bool = False, name: str | None = None) -> T:
    """Each string in web-safe base64, which uses - and _.

    Args:
        input: A dense or ragged tensor of strings.
        pad: Fills each result out with = signs.
    """
    return each_string("encode_base64", input, dtypes.string, can_fail=False, pad=bool(pad))


def decode_compressed(
    bytes: T | TensorLike, compression_type: str = "", name: str | None = None
) -> T:
    """Decompresses each string.

    Args:
        bytes: A dense or ragged tensor of strings.
        compression_type: "GZIP", "ZLIB", or "" to leave the strings as they are.

    Raises:
        ValueError: If `compression_type` is another.
        errors.DataLossError: If the data is damaged or cut short.
    """
    compression = as_text(compression_type).upper()
    require_choice("compression_type", compression, ("GZIP", "ZLIB", ""))
    return each_string("decode_compressed", bytes, dtypes.string, compression=compression)


def parse_tensor(serialized: Any, out_type: Any, name: str | None = None) -> Tensor:
    """The tensor in a serialised `TensorProto`.

    Its shape is not known while tracing: declare it with `ensure_shape`. A message may list fewer
    values than its shape has, for the last one to be repeated, but only to fill in 64 MiB.

    Args:
        serialized: One string, as `serialize_tensor` makes it.
        out_type: The dtype of the stored tensor.

    Raises:
        errors.InvalidArgumentError: If the string is not such a message, or holds another dtype.

    Example:
        >>> tf.io.parse_tensor(tf.io.serialize_tensor([1, 2]), tf.int32).numpy().tolist()
        [1, 2]
    """
    dtype = _serialisable(dtypes.as_dtype(out_type))
    return apply("parse_tensor", [one_string(serialized, "serialized")], dtype, None, dtype=dtype)


def serialize_tensor(tensor: Any, name: str | None = None) -> Tensor:
    """One string that holds `tensor` as a `TensorProto`, with the bytes that TensorFlow writes.

    Args:
        tensor: A dense tensor.
    """
    values = convert(tensor)
    _serialisable(values.dtype)
    return apply("serialize_tensor", [values], dtypes.string, ())


def _serialisable(dtype: dtypes.DType) -> dtypes.DType:
    if dtype is dtypes.variant:
        raise DTypeError("A variant tensor has no serialised form.")
    return dtype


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
