"""Reading protobuf messages other than `Example`, and `Example`s that are written as JSON."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from feedline._base import dtypes, errors
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.text import as_bytes
from feedline._ops.bits import bitwise_xor, right_shift
from feedline._ops.casts import bitcast, cast
from feedline._ops.joining import stack
from feedline._ops.static import require_choice
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all, run_now
from feedline._values.tensor import Tensor

_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
# For the number of each type in descriptor.proto: how it is written, and the dtype that it has.
_FIELD_TYPES = {
    1: (_FIXED64, "float64"),
    2: (_FIXED32, "float32"),
    3: (_VARINT, "int64"),
    4: (_VARINT, "uint64"),
    5: (_VARINT, "int32"),
    6: (_FIXED64, "uint64"),
    7: (_FIXED32, "uint32"),
    8: (_VARINT, "bool"),
    9: (_BYTES, "string"),
    11: (_BYTES, "string"),
    12: (_BYTES, "string"),
    13: (_VARINT, "uint32"),
    14: (_VARINT, "int32"),
    15: (_FIXED32, "int32"),
    16: (_FIXED64, "int64"),
    17: (_VARINT, "int32"),
    18: (_VARINT, "int64"),
}
_ZIGZAG_TYPES = (17, 18)


class DecodeProtoV2(NamedTuple):
    sizes: Tensor
    values: list[Tensor]


def decode_proto(
    bytes: Any,
    message_type: str,
    field_names: Sequence[str],
    output_types: Sequence[Any],
    descriptor_source: Any = "local://",
    message_format: str = "binary",
    sanitize: bool = False,
    name: str | None = None,
) -> DecodeProtoV2:
    """Reads fields of any protobuf messages. Returns the counts of their values, and the values.

    The counts have a new last axis for the fields. Each field's values have a new last axis too,
    which is padded with its default and is at least 1 long. A message within a message is given as
    bytes, for another call.

    Args:
        bytes: Serialised messages.
        message_type: The full name of their type.
        field_names: The fields to read.
        output_types: The dtype for each, which must hold all values of the field's type.
        descriptor_source: "local://" for a type whose `_pb2` module has been imported. Otherwise
            the path of a `FileDescriptorSet`, or "bytes://" and then such a set itself.
        message_format: Must be "binary".
        sanitize: Must be False.

    Raises:
        ValueError: If the type or a field is unknown, or a dtype does not fit.
        errors.InvalidArgumentError: If a message is malformed.
    """
    if message_format != "binary" or sanitize:
        raise ShapeError("decode_proto reads only binary messages, and does not sanitize them.")
    if len(field_names) != len(output_types) or not field_names:
        raise ShapeError("decode_proto needs one or more fields, and a dtype for each.")
    fields = _message_type(message_type, as_bytes(descriptor_source)).fields_by_name
    for field_name in field_names:
        require_choice(f"A field of {message_type}", field_name, list(fields))
    messages = convert(bytes, dtypes.string)
    pairs = zip(field_names, map(dtypes.as_dtype, output_types), strict=True)
    sizes, values = zip(*(_read(messages, fields[key], dtype) for key, dtype in pairs), strict=True)
    return DecodeProtoV2(stack(sizes, -1), list(values))


def _message_type(name: str, source: bytes) -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message  # slow to import

    from feedline._base import example_schema

    pools: list[Any] = [descriptor_pool.Default(), example_schema.POOL]
    try:
        if source not in (b"", b"local://"):
            stored = source.removeprefix(b"bytes://")
            if stored == source:
                stored = run_now("read_file", [convert(os.fsencode(source))])[0].numpy()
            pools = [descriptor_pool.DescriptorPool()]
            for file in descriptor_pb2.FileDescriptorSet.FromString(stored).file:
                pools[0].AddSerializedFile(file.SerializeToString())
    except (message.DecodeError, TypeError) as error:
        raise ShapeError(f"descriptor_source is not a whole FileDescriptorSet: {error}") from None
    for pool in pools:
        with suppress(KeyError):
            return pool.FindMessageTypeByName(name)
    raise ShapeError(f"There is no message {name!r}. Import its module, or give descriptor_source.")


def _read(messages: Tensor, field: Any, dtype: DType) -> tuple[Tensor, Tensor]:
    if field.type not in _FIELD_TYPES:
        raise ShapeError(f"{field.full_name} is a group, and groups cannot be read.")
    wire_type, own_name = _FIELD_TYPES[field.type]
    own = dtypes.as_dtype(own_name)
    if own._kind != dtype._kind or own.size > dtype.size:
        raise DTypeError(
            f"{field.full_name} holds {own.name}, which {dtype.name} cannot stand for."
        )
    repeated = isinstance(field.default_value, list)
    padding = convert(_default_on_wire(field, own, None if repeated else field.default_value))
    attrs = {"number": field.number, "wire_type": wire_type, "repeated": repeated}
    types = [(dtypes.int32, messages.shape), (padding.dtype, messages.shape.concatenate([None]))]
    counts, values = apply_all(Operation("proto_field", attrs), [messages, padding], types)
    if field.type in _ZIGZAG_TYPES:
        signs = bitcast(-cast(values % 2, dtypes.int64), dtypes.uint64)
        values = bitwise_xor(right_shift(values, 1), signs)
    if own.is_floating:
        values = bitcast(cast(values, f"uint{8 * own.size}"), own)
    return counts, cast(cast(values, own), dtype)


def _default_on_wire(field: Any, dtype: DType, value: Any) -> Any:
    if dtype is dtypes.string:
        return as_bytes(value or b"")
    if dtype.is_floating:
        return np.array(value or 0, dtype._numpy).view(f"u{dtype.size}").astype(np.uint64)
    number = int(value or 0)
    if field.type in _ZIGZAG_TYPES:
        number = (number << 1) ^ (number >> 63)
    return np.uint64(number % 2**64)


def decode_json_example(json_examples: Any, name: str | None = None) -> Tensor:
    """Turns `Example`s in protobuf's JSON form into serialised ones, for `parse_example`.

    This calls Python for each element, so convert a large dataset once and write it.

    Args:
        json_examples: Strings of JSON.

    Raises:
        errors.InvalidArgumentError: If a string is not an `Example` in that form.
    """
    texts = convert(json_examples, dtypes.string)
    operation = Operation("python", {"function": _from_json, "label": "decode_json_example"})
    return apply_all(operation, [texts], [(dtypes.string, texts.shape)])[0]


def _from_json(arrays: list[Any], key: int) -> list[Any]:
    from google.protobuf import json_format  # slow to import

    from feedline._base.example_schema import message_class

    example = message_class("Example")
    try:
        parsed = [json_format.Parse(text, example()) for text in arrays[0].flat]
    except (json_format.ParseError, UnicodeDecodeError) as error:
        raise errors.InvalidArgumentError(f"This is not an Example in JSON. {error}") from None
    records = [each.SerializeToString(deterministic=True) for each in parsed]
    return [np.array(records, object).reshape(arrays[0].shape)]
