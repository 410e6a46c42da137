import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf

import feedline as fl

DTYPES = "uint8 int8 int16 uint16 int32 int64 float16 float32 float64 complex64 bfloat16".split()
SIXTEEN = bytes(range(1, 17))


@pytest.mark.parametrize("little_endian", [True, False])
@pytest.mark.parametrize("dtype", DTYPES)
def test_decode_raw(dtype, little_endian):
    same_as_tf(
        lambda tf, x: tf.io.decode_raw(x, dtype, little_endian), (SIXTEEN,), (SIXTEEN[:8],), (b"",)
    )


def test_decode_raw_adds_an_axis():
    same_as_tf(lambda tf, x: tf.io.decode_raw(x, tf.int16), ([b"abcd", b"efg\0"],), ([b"ab"],))


@pytest.mark.parametrize("little_endian", [True, False])
def test_fixed_length_pads_before_swapping(little_endian):
    same_as_tf(
        lambda tf, x: tf.io.decode_raw(x, tf.int16, little_endian, fixed_length=4),
        ([b"\x01", b"abcdefg", b""],),
    )


@pytest.mark.parametrize(
    ("strings", "arguments"),
    [([b"ab", b"abcd"], ("int16",)), (b"abc", ("int16",)), (b"abcd", ("int16", True, 3))],
)
def test_decode_raw_refuses(strings, arguments):
    fails_like_tf(lambda tf, x: tf.io.decode_raw(x, *arguments), strings)


@pytest.mark.parametrize("unit", ["BYTE", "UTF8_CHAR"])
def test_length(unit):
    texts = ["", "a\0", "größe", "日本語"]
    same_as_tf(lambda tf, x: tf.strings.length(x, unit), (texts,), (np.array([], object),))


def test_length_refuses():
    fails_like_tf(lambda tf, x: tf.strings.length(x, "WORD"), b"a")
    fails_like_tf(lambda tf, x: tf.strings.length(x), 1)


@pytest.mark.parametrize("shape", [[-1], [2, -1], [-1, 1, 2]])
def test_reshape(shape):
    same_as_tf(
        lambda tf, x: tf.reshape(x, shape), (np.arange(6),), (np.arange(4),), (np.arange(0),)
    )


def test_reshape_to_a_tensor():
    same_as_tf(lambda tf, x, s: tf.reshape(x, s), (np.arange(6), [2, 3]), (np.arange(6), [-1, 2]))


@pytest.mark.parametrize("shape", [[4], [-1, 4], [-1, -1], [-2, -3], [1.0, 6.0]])
def test_reshape_refuses(shape):
    fails_like_tf(lambda tf, x: tf.reshape(x, shape), np.arange(6))


def test_reshape_refuses_vast_sizes_beside_a_zero():
    with pytest.raises(fl.errors.InvalidArgumentError, match="too large"):
        fl.reshape(np.zeros(0), np.int64([0, 2**32, 2**32, -1]))
