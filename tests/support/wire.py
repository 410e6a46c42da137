"""Examples written byte by byte, so that tests can make what no protobuf library writes."""

import struct

import feedline as fl

BYTES, FLOATS, INTS = 1, 2, 3


def varint(value, width=1):
    """At least `width` bytes long."""
    value &= 2**64 - 1
    groups = [value >> shift & 0x7F for shift in range(0, max(value.bit_length(), 7 * width), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def field(number, *parts):
    body = b"".join(parts)
    return varint(number << 3 | 2) + varint(len(body)) + body


def packed(*values):
    return field(1, *(struct.pack("<f", v) if isinstance(v, float) else varint(v) for v in values))


def unpacked(*values):
    return b"".join(
        b"\x0d" + struct.pack("<f", v) if isinstance(v, float) else b"\x08" + varint(v)
        for v in values
    )


def feature(values):
    """From a value or a list. `[]` is an empty int64 list, None has no kind."""
    if values is None:
        return b""
    values = values if isinstance(values, list) else [values]
    if values and isinstance(values[0], bytes):
        return field(BYTES, *(field(1, value) for value in values))
    kind = FLOATS if values and isinstance(values[0], float) else INTS
    return field(kind, packed(*values) if values else b"")


def entry(key, message):
    return field(1, field(1, key if isinstance(key, bytes) else key.encode()), field(2, message))


def example(**features):
    return field(1, *(entry(key, feature(values)) for key, values in features.items()))


def feature_lists(**lists):
    """What follows the context in a SequenceExample."""
    steps = {key: b"".join(field(1, feature(step)) for step in each) for key, each in lists.items()}
    return field(2, *(entry(key, message) for key, message in steps.items()))


def write(path, records):
    with fl.io.TFRecordWriter(path) as writer:
        for record in records:
            writer.write(record)
    return str(path)


def offset_of(records, index):
    return sum(len(record) + 16 for record in records[:index])
