import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, same_as_tf

import feedline as fl

INTEGERS = "int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()
REALS = [*INTEGERS, "float16", "bfloat16", "float32", "float64"]


@pytest.mark.parametrize("source", ["bool", *REALS, "complex64", "complex128"])
def test_cast_between_all_dtypes(source):
    values = [0, 1, -1, 300, -70_000, 2**40 + 1] if source in INTEGERS else [0, 0.9, 1, 2.5, 127.1]
    x = np.resize(values, 1100).astype(source)
    for target in ["bool", *REALS, "complex64", "complex128"]:
        assert_same(fl.cast(x, target), tf.cast(tf.constant(x), target), where=target)


@pytest.mark.parametrize("half", ["float16", "bfloat16"])
def test_every_half_value_and_every_tie(half):
    every = np.arange(2**16, dtype=np.uint16).view(half)
    with np.errstate(all="ignore"):
        wide = every.astype(np.float32)
        assert_same(fl.cast(every, fl.float32), wide)
        ties = wide[:-1] / 2 + wide[1:] / 2
        near = [np.nextafter(ties, np.float32(side)) for side in (-np.inf, np.inf)]
        probes = np.concatenate([wide, ties, *near, np.float32([65519.9, 65520, 1e38, 3.4e38])])
        assert_same(fl.cast(probes, half), probes.astype(half))


def test_floats_beyond_an_integer_have_one_result_on_every_cpu():
    x = np.float32([np.nan, np.inf, -1e30, -1.9, 257])
    assert fl.cast(x, fl.int32).numpy().tolist() == [*[-(2**31)] * 3, -1, 257]
    assert fl.cast(x, fl.uint8).numpy().tolist() == [0, 0, 0, 255, 1]
    assert int(fl.cast(np.float64(2**63 + 2048), fl.uint64)) == 2**63 + 2048


def test_a_cast_shape_stays_partly_known():
    same_as_tf(
        lambda tf, x: tf.zeros(tf.cast(tf.shape(x), tf.int64)),
        (np.ones((1, 3)),),
        (np.ones((2, 3)),),
    )


def test_scaling_pixels():
    pixels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    same_as_tf(
        lambda tf, x: (tf.cast(x, tf.float32) / 255, x / 255),
        (pixels,),
        (pixels[:3],),
        (pixels[:0],),
    )


@pytest.mark.parametrize("source", ["int8", "int64", "uint16", "float32", "float64"])
def test_saturate_cast(source):
    limits = fl.as_dtype(source)
    x = np.array([limits.min, 0, 100, limits.max], source)
    for target in ["uint8", "int8", "int16", "int32", "uint32"]:
        assert_same(fl.saturate_cast(x, target), tf.saturate_cast(x, target), where=target)


def test_saturate_cast_to_a_narrower_float():
    assert_same(fl.saturate_cast([-(10**6), 3], fl.float16), np.float16([-65504, 3]))


def test_bitcast():
    def bitcasts(tf, x):
        return [tf.bitcast(x, dtype) for dtype in (tf.uint8, tf.uint32, tf.int64)]

    x = np.float32([[1, -2], [0.1, 7]])
    same_as_tf(bitcasts, (x,), (x[:0],))


def test_a_sparse_tensor_keeps_its_positions():
    def on_sparse(tf, values):
        sparse = tf.SparseTensor([[0], [3]], values, [5])
        return tf.cast(sparse, tf.float32), tf.abs(sparse), tf.square(sparse)

    same_as_tf(on_sparse, ([-2, 3],))
