"""Between strings and numbers."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.broadcasting import BOOL, INEXACT, NUMBER, STRING, on_values, require
from feedline._ops.casts import cast
from feedline._ops.static import require_choice
from feedline._ops.string_arguments import each_string
from feedline._values.convert import convert, dtype_among
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.tensor import Tensor

_READABLE = ("float32", "float64", "int32", "int64", "uint32", "uint64")
_WIDEST = {"i": "int64", "u": "uint64", "f": "float64", "c": "complex128"}


def to_number(input: T | TensorLike, out_type: Any = dtypes.float32, name: str | None = None) -> T:
    """The number that each string spells, with or without spaces around it.

    A float that does not fit `out_type` becomes infinite.

    Args:
        input: A dense or ragged tensor of strings.
        out_type: float32, float64, int32, int64, uint32 or uint64.

    Raises:
        TypeError: If `out_type` is another.
        errors.InvalidArgumentError: If a string is not a number, or an integer does not fit
            `out_type`.

    Example:
        >>> tf.strings.to_number(["12", " -3 "], tf.int32).numpy().tolist()
        [12, -3]
    """
    dtype = dtype_among(out_type, *map(dtypes.as_dtype, _READABLE))
    return each_string("string_to_number", input, dtype, dtype=dtype)


def as_string(
    input: T | TensorLike,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> T:
    """Each value as text, as `printf` writes it.

    Args:
        input: Numbers, bools or strings.
        precision: For floats, the number of decimals. The default is 6.
        scientific: Write floats with an exponent, as `%e` does.
        shortest: Write floats as `%g` does. `precision` then counts significant digits.
        width: Pad numbers and strings to this many bytes.
        fill: One of `printf`'s flags: "0" pads with zeros, "-" pads on the right, and "+" or " "
            goes before numbers that are not negative.

    Raises:
        TypeError: If an option for floats is given with other values.
        ValueError: If both `scientific` and `shortest` are set, or `fill` is unknown.

    Example:
        >>> tf.strings.as_string([7, 42], width=3, fill="0").numpy().tolist()
        [b'007', b'042']
    """
    if scientific and shortest:
        raise ShapeError("Choose either scientific or shortest.")
    require_choice("fill", fill, ("", "0", "-", "+", " "))
    if max(operator.index(precision), operator.index(width)) >= 2**31:
        raise ShapeError("precision and width must be less than 2**31.")

    def dense(input: Any) -> Tensor:
        values = convert(input)
        require("as_string", values.dtype, BOOL + NUMBER + STRING)
        if scientific or shortest or precision >= 0:
            require("as_string with precision, scientific or shortest", values.dtype, INEXACT)
        return apply(
            "as_string",
            [cast(values, _WIDEST.get(values.dtype._kind, values.dtype))],
            dtypes.string,
            values.shape,
            can_fail=False,
            precision=precision,
            scientific=bool(scientific),
            shortest=bool(shortest),
            width=width,
            fill=fill,
        )

    return on_values(dense, input)


def to_hash_bucket_fast(input: T | TensorLike, num_buckets: int, name: str | None = None) -> T:
    """Hashes each string to an int64 bucket, which is the same in every process and release.

    The hash is FarmHash's `Fingerprint64`, as in TensorFlow.

    Args:
        input: A dense or ragged tensor of strings.
        num_buckets: The number of buckets.

    Raises:
        ValueError: If `num_buckets` is not positive.

    Example:
        >>> tf.strings.to_hash_bucket_fast(["cat", "dog"], 100).numpy().tolist()
        [96, 12]
    """
    return _to_bucket("hash_bucket", input, num_buckets)


def to_hash_bucket(input: T | TensorLike, num_buckets: int, name: str | None = None) -> T:
    """`to_hash_bucket_fast` with TensorFlow's older hash, which is MurmurHash.

    Args:
        input: A dense or ragged tensor of strings.
        num_buckets: The number of buckets.
    """
    return _to_bucket("murmur_bucket", input, num_buckets)


def to_hash_bucket_strong(
    input: T | TensorLike, num_buckets: int, key: Any, name: str | None = None
) -> T:
    """`to_hash_bucket_fast` with SipHash, whose collisions cannot be found without the key.

    Args:
        input: A dense or ragged tensor of strings.
        num_buckets: The number of buckets.
        key: Two integers.
    """
    if len(key) != 2:
        raise ShapeError(f"key must be two integers, not {len(key)}.")
    return _to_bucket("sip_bucket", input, num_buckets, key=[signed_bits(part) for part in key])


def signed_bits(number: int) -> int:
    """The int64 that has the lowest 64 bits of `number`."""
    return (operator.index(number) + 2**63) % 2**64 - 2**63


def _to_bucket(operation: str, input: T | TensorLike, num_buckets: int, **attrs: Any) -> T:
    buckets = operator.index(num_buckets)
    if not 1 <= buckets < 2**63:
        raise ShapeError(f"num_buckets must be from 1 to 2**63 - 1, not {buckets}.")
    return each_string(operation, input, dtypes.int64, can_fail=False, buckets=buckets, **attrs)
