import pathlib

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same

import feedline as fl

NUMBERS = [1, 2**31, -(2**31), [1, 2**40], 1.5, [1, 2.5], [1, True], True, 1j, range(3)]
EMPTY = [[], (), [[], []], range(0), [np.zeros(0, np.int64)], np.zeros((0, 2), np.int8)]
TEXT = ["größe", b"a\0", ["a\0\0", b""], [["a"], ["bc"]], np.array(["é"]), np.array([], "S1")]
NUMPY = [
    np.int8(1),
    np.float64(0.1),
    np.arange(6).reshape(2, 3).T,
    np.array([1], ">i4"),
    np.array([[b"a\0"]], object),
    np.ones(2, ml_dtypes.bfloat16),
    [np.int64(1), 2],
    [np.int8(1), 300],
    [np.int8(1), 2.5],
    [np.float64(0.1), 1],
    [1.0, np.float64(0.1)],
    [np.float16(1)],
    [np.zeros(2, np.uint8)] * 2,
    [np.zeros(2, np.float32)] * 2,
    [np.zeros(2)] * 2,
    [np.array([b"a\0"], object)] * 2,
    [np.bool_(True)],
    [2.0**63, float("inf"), float("nan")],
]


@pytest.mark.parametrize("value", NUMBERS + EMPTY + TEXT + NUMPY, ids=repr)
def test_inferred_dtype(value):
    assert_same(fl.constant(value), tf.constant(value))


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (1, "float16"),
        (1, "bfloat16"),
        (True, "int32"),
        (0.1, "float64"),
        (0.1, "complex64"),
        (300, "uint8"),
        (-1, "uint32"),
        (2**31, "int32"),
        (70000, "float16"),
        (1e40, "float32"),
        ([1, 2**64 - 1], "uint64"),
        (2**70, "float32"),
        ([], "string"),
        ([[]], "bool"),
        (np.array([1.5]), "int32"),
        (np.array([2]), "bool"),
        (np.array([]), "string"),
    ],
    ids=repr,
)
def test_given_dtype(value, dtype):
    assert_same(fl.constant(value, dtype), tf.constant(value, dtype))


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (1.0, "int32"),
        (1, "bool"),
        (1j, "float32"),
        (1, "string"),
        ("1", "int32"),
        ([np.float64(1.5)], "int32"),
        (np.array([1]), "string"),
        (2**63, None),
        (2**63, "int64"),
        ([-1, 2**63], None),
        ([1, 2**63], None),
        (1e40, None),
        (None, None),
        ([1, None], None),
        ({1}, None),
        ({"a": 1}, None),
        ([1, "a"], None),
        (["a", 1], None),
        ([[1], [1, 2]], None),
        ([["a"], ["b", "c"]], None),
        (["a", ["b"]], None),
    ],
    ids=repr,
)
def test_refusals(value, dtype):
    for module in (tf, fl):
        with pytest.raises((TypeError, ValueError, tf.errors.OpError)):
            module.constant(value, dtype)


@pytest.mark.parametrize(
    "function",
    [
        lambda m: m.convert_to_tensor([[1, m.constant(2, m.int64)], (3, 4)]),
        lambda m: m.convert_to_tensor([m.constant(["a"]), ["b\0"]]),
        lambda m: m.convert_to_tensor([m.constant(1), 2], m.float32),
        lambda m: m.convert_to_tensor([m.constant([1.0]), np.array([2.0])]),
        lambda m: m.convert_to_tensor(1, dtype_hint=m.float64),
        lambda m: m.convert_to_tensor(1.5, dtype_hint=m.int32),
        lambda m: m.convert_to_tensor(np.array([1.5]), dtype_hint=m.float32),
        lambda m: m.convert_to_tensor(m.constant(1), dtype_hint=m.int64),
        lambda m: m.convert_to_tensor(m.TensorShape([])),
        lambda m: m.convert_to_tensor(m.TensorShape([2, 3])),
        lambda m: m.convert_to_tensor(m.TensorShape([2**31])),
        lambda m: m.stack([1, 1.5]),
    ],
)
def test_tensors_hints_and_shapes(function):
    assert_same(function(fl), function(tf))


@pytest.mark.parametrize(
    "function",
    [
        lambda m: m.convert_to_tensor(m.constant(1), m.int64),
        lambda m: m.convert_to_tensor([m.constant(1), 2.5]),
        lambda m: m.convert_to_tensor([m.constant(1), m.constant(1, m.int64)]),
        lambda m: m.convert_to_tensor([m.constant(1), [1]]),
        lambda m: m.convert_to_tensor(m.TensorShape([None])),
        lambda m: m.convert_to_tensor(m.SparseTensor([[0]], [1], [2])),
    ],
)
def test_tensors_are_refused(function):
    for module in (tf, fl):
        with pytest.raises((TypeError, ValueError, tf.errors.OpError)):
            function(module)


@pytest.mark.parametrize("value", [-1, 2**64, [-1, 2**63]])
def test_uint64_does_not_wrap(value):
    with pytest.raises(ValueError, match="out of range"):
        fl.constant(value, fl.uint64)


def test_paths_and_buffers_are_strings():
    values = [pathlib.Path("a/é"), bytearray(b"b\0"), memoryview(b"c")]
    assert fl.constant(values).numpy().tolist() == ["a/é".encode(), b"b\0", b"c"]


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float64"])
def test_a_list_of_delivered_arrays_keeps_their_dtype(dtype):
    rows = np.arange(4, dtype=dtype).reshape(2, 2)
    assert_same(fl.stack(list(fl.data.Dataset.from_tensor_slices(rows))), rows)


@pytest.mark.parametrize("convert", [fl.constant, fl.convert_to_tensor, fl.identity])
def test_a_tensor_does_not_follow_its_source(convert):
    source = np.zeros(3)
    tensor = convert(source)
    source += 1
    assert not tensor.numpy().any()
