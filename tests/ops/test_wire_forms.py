"""Unusual encodings. Protobuf is the judge; each case also records what TensorFlow makes of it."""

import random
import struct

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf.message import DecodeError
from support.compare import assert_same, same_as_tf
from support.wire import (
    BYTES,
    FLOATS,
    INTS,
    entry,
    example,
    feature_lists,
    field,
    packed,
    unpacked,
    varint,
)

import feedline as fl

UNKNOWN = b"\x78\x05"
REFUSED = "refused"
DTYPES = {BYTES: "string", FLOATS: "float32", INTS: "int64"}
ONE = field(INTS, packed(1))


def only(message):
    return field(1, entry("a", message))


def values_of_a(module, record, dtype):
    try:
        parsed = module.io.parse_example([record], {"a": module.io.VarLenFeature(dtype)})
    except module.errors.InvalidArgumentError:
        return REFUSED
    return parsed["a"].values.numpy().tolist()


@pytest.mark.parametrize(
    ("record", "ours", "theirs"),
    [
        (only(field(INTS, unpacked(1, -2))), [1, -2], [1, -2]),
        (only(field(FLOATS, unpacked(1.0, 2.0))), [1.0, 2.0], [1.0, 2.0]),
        (only(field(INTS, packed(1), packed(2))), [1, 2], [1]),
        (only(field(INTS, packed(1), unpacked(2))), [1, 2], [1]),
        (only(field(INTS, unpacked(1), packed(2))), [1, 2], REFUSED),
        (only(field(FLOATS, field(1, struct.pack("<f", 1), b"\0"))), REFUSED, [1.0]),
        (example(a=0.5) + example(b=2) + example(a=[3, 4]), [3, 4], [3, 4]),
        (example(a=1) + example(a=None), [], []),
        (field(1, field(1, field(2, ONE), field(1, b"a"))), [1], [1]),
        (field(1, field(1, field(1, b"b")), entry("a", ONE)), [1], REFUSED),
        (field(1, field(1, field(2, ONE)), entry("a", ONE)), [1], REFUSED),
        (UNKNOWN + only(ONE), [1], [1]),
        (only(ONE + UNKNOWN), [1], [1]),
        (only(field(INTS, packed(1), UNKNOWN)), [1], [1]),
        (field(1, UNKNOWN, entry("a", ONE)), [1], REFUSED),
        (field(1, field(1, field(1, b"a"), UNKNOWN, field(2, ONE))), [1], REFUSED),
        (only(UNKNOWN + ONE), [1], REFUSED),
        (only(field(INTS, UNKNOWN, packed(1))), [1], REFUSED),
        (only(field(INTS, unpacked(1), UNKNOWN)), [1], REFUSED),
        (only(field(BYTES, field(1, b"x")) + ONE), [1], REFUSED),
        (only(ONE + field(BYTES, field(1, b"x"))), REFUSED, [1]),
        (field(1, entry("b", b"\xff\xff\xff"), entry("a", ONE)), [1], [1]),
        (only(ONE)[:-1], REFUSED, REFUSED),
        (only(ONE) + b"\0", REFUSED, REFUSED),
        (b"", [], []),
    ],
)
def test_wire_form(record, ours, theirs):
    known = theirs if ours == REFUSED else ours
    dtype = "float32" if known and isinstance(known[0], float) else "int64"
    assert values_of_a(tf, record, dtype) == theirs
    assert values_of_a(fl, record, dtype) == ours
    spec = {"a": fl.io.RaggedFeature(dtype)}
    traced = fl.data.Dataset.from_tensor_slices([record] * 3).map(
        lambda each: fl.io.parse_single_sequence_example(each, spec)[0]["a"]
    )
    if ours == REFUSED:
        with pytest.raises(fl.errors.InvalidArgumentError):
            list(traced)
    else:
        assert [row.tolist() for row in traced] == [ours] * 3


def test_a_key_that_is_not_utf8():
    same_as_tf(
        lambda tf, x: tf.io.parse_single_example(x, {b"\xff": tf.io.FixedLenFeature([], "int64")}),
        (field(1, entry(b"\xff", ONE)),),
    )


def test_a_repeated_feature_list_replaces():
    same_as_tf(
        lambda tf, x: tf.io.parse_single_sequence_example(
            x, None, {"a": tf.io.FixedLenSequenceFeature([], "int64")}
        ),
        (feature_lists(a=[1, 2]) + feature_lists(a=[3]),),
    )


def test_a_context_feature_without_a_kind_takes_the_default():
    spec = {"a": fl.io.FixedLenFeature([], "int64", 7)}
    assert int(fl.io.parse_single_sequence_example(example(a=None), spec)[0]["a"]) == 7


STEMS = ["", "a", "image/ob", "image/object/bbox", "image/object/bbox/xmin/and/so/on", "k" * 130]
KEYS = sorted({stem + end for stem in STEMS for end in ("", "x", "y", "\0", "é")})


class Encoder:
    """Writes random messages. `oddness` is how often it picks an encoding that libraries do not."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.oddness = self.random.choice([0, 0.03, 0.3])
        keys = self.random.sample(KEYS, self.random.randint(2, 12))
        # A count of None varies from record to record.
        self.schema = {
            key: (self.random.choice(list(DTYPES)), self.random.choice([1, 1, 3, None]))
            for key in keys
        }

    def odd(self):
        return self.random.random() < self.oddness

    def number(self, value, longest):
        return varint(value, self.random.randint(1, longest) if self.odd() else 1)

    def field(self, number, body):
        return self.number(number << 3 | 2, 4) + self.number(len(body), 4) + body

    def unknown(self):
        tag = self.random.choice([4, 15, 16, 5000]) << 3
        group = varint(tag | 3) + field(1, b"in a group") + b"\x13\x14" + varint(tag | 4)
        forms = [varint(tag) + varint(-1), varint(tag | 1) + bytes(8), varint(tag | 5) + bytes(4)]
        return self.random.choice([*forms, group, field(tag >> 3, b"\xff\x0a")])

    def join(self, parts):
        return b"".join(self.unknown() * self.odd() + part for part in [*parts, b""])

    def pieces(self, items):
        """`items` in consecutive lists: usually one."""
        if not self.odd():
            return [items]
        cut = self.random.randint(0, len(items))
        return [items[:cut], *self.pieces(items[cut:])]

    def message(self, number, parts):
        """A singular message field, which may come in pieces that merge."""
        return [self.field(number, self.join(piece)) for piece in self.pieces(parts)]

    def values(self, kind, count):
        draw = self.random
        if kind == BYTES:
            sizes = draw.choices([0, 1, 5, 120, 200], k=count)
            return [self.field(1, draw.randbytes(size)) for size in sizes]
        if kind == FLOATS:
            tag, items = b"\x0d", [struct.pack("<f", draw.uniform(-9, 9)) for _ in range(count)]
        else:
            numbers = [draw.getrandbits(draw.randint(1, 64)) for _ in range(count)]
            tag, items = b"\x08", [self.number(number, 10) for number in numbers]
        chunks = []
        for piece in self.pieces(items):
            chunks += [tag + x for x in piece] if self.odd() else [self.field(1, b"".join(piece))]
        return chunks

    def feature(self, kind, count):
        if count is None and self.random.random() < 0.1:
            return []
        count = self.random.choice([0, 1, 2, 9, 40]) if count is None else count
        replaced = self.message(kind % 3 + 1, self.values(kind % 3 + 1, 1)) if self.odd() else []
        return replaced + self.message(kind, self.values(kind, count))

    def entry(self, key, parts):
        name = [self.field(1, key.encode())] if key or not self.odd() else []
        value = self.message(2, parts)
        # The Python runtime sets aside an entry with unknown fields, so those have their own case.
        return self.field(1, b"".join(value + name if self.odd() else name + value))

    def record(self):
        keys = [key for key in self.schema for _ in range(self.random.choice([0, 1, 1, 1, 1, 2]))]
        self.random.shuffle(keys)
        context = [self.entry(key, self.feature(*self.schema[key])) for key in keys]
        lists = []
        for key in keys[::2]:
            steps = [self.feature(*self.schema[key]) for _ in range(self.random.randint(0, 3))]
            lists.append(self.entry(key, [self.field(1, self.join(step)) for step in steps]))
        return self.join([*self.message(1, context), *self.message(2, lists)])

    def specs(self):
        """The last key is not asked for."""
        context, lists = {}, {}
        for key, (kind, count) in list(self.schema.items())[:-1]:
            dtype = DTYPES[kind]
            context[key] = lists[key] = fl.io.RaggedFeature(dtype)
            if count:
                default = [{BYTES: b"?", FLOATS: 0.5, INTS: -1}[kind]] * count
                context[key] = fl.io.FixedLenFeature([count], dtype, default)
                lists[key] = fl.io.FixedLenSequenceFeature([count], dtype, True)
        return context, lists


def stored(feature):
    kind = feature.WhichOneof("kind")
    return None if kind is None else list(getattr(feature, kind).value)


def by_protobuf(record, context, lists):
    message = fl.train.SequenceExample.FromString(record)
    features, steps = message.context.feature, message.feature_lists.feature_list
    found = {key: stored(features[key]) for key in context}
    return (
        {k: getattr(context[k], "default_value", []) if v is None else v for k, v in found.items()},
        {key: [stored(step) or [] for step in steps[key].feature] for key in lists},
    )


def as_lists(parsed):
    return {
        k: v.to_list() if hasattr(v, "to_list") else v.numpy().tolist() for k, v in parsed.items()
    }


@pytest.mark.parametrize("seed", range(60))
def test_every_valid_encoding_parses_as_protobuf_does(seed):
    encoder = Encoder(seed)
    records = [encoder.record() for _ in range(20)]
    specs = encoder.specs()
    expected = [by_protobuf(record, *specs) for record in records]
    for record, wanted in zip(records[:3], expected, strict=False):
        assert tuple(map(as_lists, fl.io.parse_single_sequence_example(record, *specs))) == wanted
    context, lists, lengths = fl.io.parse_sequence_example(records, *specs)
    assert_same(fl.io.parse_example(records, specs[0]), context)
    context, lists, lengths = map(as_lists, (context, lists, lengths))
    for row, wanted in enumerate(expected):
        assert {key: rows[row] for key, rows in context.items()} == wanted[0]
        ends = {key: each[row] for key, each in lengths.items()}
        assert {key: rows[row][: ends.get(key)] for key, rows in lists.items()} == wanted[1]


def mutated(record, draw):
    data = bytearray(record)
    for _ in range(draw.choice([1, 1, 2, 5])):
        at = draw.randrange(len(data) + 1)
        new = draw.choice([b"", b"\x80", b"\xff" * 9, b"\x0a", b"\x0b", b"\0", draw.randbytes(1)])
        data[at : at + draw.choice([0, 1, 1, 1, 1, 10**6])] = new
    return bytes(data)


def test_mutated_records_are_parsed_or_refused():
    outcomes = {"refused": 0, "as protobuf": 0, "damaged only where unasked": 0}
    for seed in range(30):
        encoder = Encoder(seed)
        originals, specs = [encoder.record() for _ in range(4)], encoder.specs()
        for record in (mutated(each, encoder.random) for each in originals * 15):
            try:
                fl._core.survey(np.array([record], object))
            except fl.errors.InvalidArgumentError as error:
                assert "not a valid Example" in error.message
            try:
                parsed = tuple(map(as_lists, fl.io.parse_single_sequence_example(record, *specs)))
                expected = by_protobuf(record, *specs)
            except fl.errors.InvalidArgumentError:
                outcomes["refused"] += 1
            except DecodeError:
                outcomes["damaged only where unasked"] += 1
            else:
                message = fl.train.SequenceExample.FromString(record)
                size = message.ByteSize()
                message.context.DiscardUnknownFields()
                message.feature_lists.DiscardUnknownFields()
                if message.ByteSize() == size:  # no entry was set aside
                    found, wanted = ([sorted(e.items()) for e in x] for x in (parsed, expected))
                    assert repr(found) == repr(wanted)
                    outcomes["as protobuf"] += 1
    assert min(outcomes.values()) > 10, outcomes
