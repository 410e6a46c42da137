"""The parser's quick paths, where they start and stop applying. The values are made here."""

import os
import random
import sys

import numpy as np
import pytest
from support.records import run_python
from support.wire import INTS, entry, example, feature_lists, field, packed, unpacked, varint

import feedline as fl


def some_integer(draw, most_bits):
    value = draw.getrandbits(draw.randint(1, most_bits))
    return value - (value >> 63 << 64)


def check_columns_of_single_values(most_bits):
    draw = random.Random(most_bits)
    makers = {
        "int": lambda: some_integer(draw, most_bits),
        "float": lambda: float(np.float32(draw.uniform(-9, 9))),
        "text": lambda: draw.randbytes(draw.choice([0, 5, 120, 126, 130, 16_370, 16_400])),
    }
    defaults = {"int": -7, "float": 0.5, "text": b"none"}
    dtypes = {"int": fl.int64, "float": fl.float32, "text": fl.string}
    spec = {key: fl.io.FixedLenFeature([], dtypes[key], defaults[key]) for key in makers}
    for count in [*range(1, 20), 203]:
        rows = [
            {
                key: makers[key]() if draw.random() < 0.9 else None
                for key in draw.sample(list(makers), draw.randint(1, 3))
            }
            for _ in range(count)
        ]
        parsed = fl.io.parse_example([example(**row) for row in rows], spec)
        for key, default in defaults.items():
            expected = [default if row.get(key) is None else row[key] for row in rows]
            assert parsed[key].numpy().tolist() == expected


@pytest.mark.parametrize("most_bits", [7, 28, 56, 64])
def test_columns_of_single_values(most_bits):
    check_columns_of_single_values(most_bits)


def test_columns_of_single_values_with_portable_kernels():
    source = "from test_parser_shortcuts import *; check_columns_of_single_values(64); print('ok')"
    paths = os.pathsep.join(sys.path)
    env = os.environ | {"FEEDLINE_CPU": "portable", "PYTHONPATH": paths}
    assert run_python(source, env=env) == "ok"


@pytest.mark.parametrize("place", range(9))
@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (b"", "required"),
        (field(INTS, packed(1, 2)), "2 value"),
        (field(INTS, packed(2**62, 2)), "2 value"),
        (field(INTS, field(1, b"\x80")), "value|malformed"),
        (field(INTS, field(1, b"\xff" * 10)), "value|malformed"),
    ],
)
def test_an_odd_one_among_single_values(place, odd, message):
    records = [example(a=number) for number in range(9)]
    records[place] = field(1, entry("a", odd))
    with pytest.raises(fl.errors.InvalidArgumentError, match=message):
        fl.io.parse_example(records, {"a": fl.io.FixedLenFeature([], fl.int64)})


def parse_steps(record, width, dtype):
    spec = {"a": fl.io.FixedLenSequenceFeature([width], dtype)}
    return fl.io.parse_single_sequence_example(record, None, spec)[1]["a"].numpy().tolist()


@pytest.mark.parametrize("width", [1, 2, 7, 8, 9, 30, 31, 32, 129, 4090, 4100])
def test_steps_of_floats(width):
    steps = np.random.default_rng(width).random((5, width), np.float32).tolist()
    assert parse_steps(feature_lists(a=steps), width, fl.float32) == steps


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("most_bits", [7, 8, 64])
def test_steps_of_integers(width, most_bits):
    draw = random.Random(0)
    for count in range(30):
        steps = [[some_integer(draw, most_bits) for _ in range(width)] for _ in range(count)]
        assert parse_steps(feature_lists(a=steps), width, fl.int64) == steps


def test_steps_that_are_encoded_in_other_ways():
    steps = [packed(1, 2), packed(3, 4), unpacked(5, 6), packed(7) + packed(8), packed(9, 10)]
    fields = [field(1, field(INTS, step)) for step in steps]
    fields.insert(2, varint(9 << 3) + varint(1))
    record = field(2, entry("a", b"".join(fields)))
    assert parse_steps(record, 2, fl.int64) == np.arange(1, 11).reshape(5, 2).tolist()


@pytest.mark.parametrize("odd", [[300], [1.5, 2.5], [b""]])
def test_a_step_of_the_usual_size_with_other_content(odd):
    with pytest.raises(fl.errors.InvalidArgumentError):
        parse_steps(feature_lists(a=[[1, 2], [3, 4], odd, [5, 6]]), 2, fl.int64)


@pytest.mark.parametrize("longer_at", [None, 0, 15, 16, 40, 49])
@pytest.mark.parametrize("dtype", [fl.int64, fl.float32])
def test_lists_of_at_most_one_number_until_a_longer_one(longer_at, dtype):
    draw = random.Random(0)
    number = float if dtype.is_floating else int
    rows = [[number(draw.randint(-3, 999))] * (draw.random() < 0.8) for _ in range(50)]
    if longer_at is not None:
        rows[longer_at] = [number(1), number(2), number(3)]
    records = [example(a=row) if row else example() for row in rows]
    ragged = fl.io.parse_example(records, {"a": fl.io.RaggedFeature(dtype)})["a"]
    assert ragged.to_list() == rows
    spec = {"a": fl.io.FixedLenSequenceFeature([], dtype, allow_missing=True, default_value=-9)}
    width = max(map(len, rows))
    padded = fl.io.parse_example(records, spec)["a"].numpy().tolist()
    assert padded == [row + [-9] * (width - len(row)) for row in rows]
