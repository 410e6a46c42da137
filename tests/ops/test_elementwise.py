import operator
from functools import reduce

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

INTEGERS = "int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()
FLOATS = "float16 bfloat16 float32 float64".split()
TOLERANCE = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 2e-6, "float64": 1e-14}


def find(module, path):
    return reduce(getattr, path.split("."), module)


def eagerly_as_tf(path, *arrays, rtol=0):
    expected = find(tf, path)(*map(tf.constant, arrays))
    actual = find(fl, path)(*arrays)
    assert_same(actual, expected, rtol=rtol, atol=rtol / 10, where=f"{path} of {arrays[0].dtype}")


def integers(dtype):
    limits = np.iinfo(dtype)
    small = np.array([0, 1, 2, 7, 100, -1, -7, -100]).astype(dtype)
    return np.append(small, np.array([limits.min + 1, limits.max], dtype))


def reals(dtype):
    return np.array([0, 0.25, -0.5, 0.5, 1, -1, 1.5, 2.5, -7, 30, np.inf, np.nan]).astype(dtype)


BOTH = (
    "add subtract multiply divide math.floordiv math.floormod truncatediv minimum maximum "
    "equal not_equal less less_equal greater greater_equal"
).split()
BITS = [f"bitwise.{name}" for name in "bitwise_and bitwise_or bitwise_xor".split()]


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_functions(dtype):
    x = integers(dtype)
    for path in [*BOTH, *BITS, "bitwise.left_shift", "bitwise.right_shift"]:
        eagerly_as_tf(path, x[:, None], x[x != 0])
    signed = "negative abs sign".split() if dtype[0] == "i" else []
    for path in ["bitwise.invert", "square", *signed]:
        eagerly_as_tf(path, x)


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_functions(dtype):
    x, rtol = reals(dtype), TOLERANCE[dtype]
    for path in BOTH:
        eagerly_as_tf(path, x[:, None], x[1:-2])
    for name in "pow atan2 squared_difference divide_no_nan multiply_no_nan".split():
        eagerly_as_tf(f"math.{name}", x[:-2, None], x[:-2], rtol=rtol)
    exact = "negative abs sign square floor ceil round is_nan is_inf is_finite"
    for name in exact.split():
        eagerly_as_tf(f"math.{name}", x)
    rounded = (
        "sqrt rsqrt reciprocal exp expm1 log log1p sigmoid softplus erf erfc "
        "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
    )
    for name in rounded.split():
        # TensorFlow's float64 erf of infinity is NaN.
        eagerly_as_tf(f"math.{name}", x[:-2] if "erf" in name else x, rtol=rtol)


def test_complex_arithmetic():
    x = np.array([1 + 2j, -3j, 0.5], np.complex64)
    for path in "add subtract multiply divide equal".split():
        eagerly_as_tf(path, x[:, None], x, rtol=1e-6)


def test_broadcasting_agrees_with_numpy():
    random = np.random.default_rng(0)
    for _ in range(300):
        sizes = random.choice([0, 1, 2, 3, 7, 600], 4, p=[0.02, 0.2, 0.2, 0.28, 0.2, 0.1])
        sizes[1:][sizes.cumprod()[1:] > 20_000] = 1
        dtype = random.choice(["uint8", "float16", "float32", "int64"])
        shapes = [np.where(random.random(4) < 0.4, 1, sizes)[random.integers(5) :] for _ in "xyz"]
        x, y, z = (random.integers(100, size=shape).astype(dtype) for shape in shapes)
        assert_same(fl.subtract(x, y), np.asarray(x - y))
        assert_same(fl.where(z > 50, x, y), np.where(z > 50, x, y))


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_operators(dtype):
    names = "add sub mul truediv floordiv mod pow lt le gt ge eq ne".split()

    def all_of_them(tf, x, y):
        pairs = [(x, y), (x, 2), (3, y), (np.array([2], dtype), y)]
        return [getattr(operator, name)(*pair) for name in names for pair in pairs], -x, abs(x)

    x, y = np.array([[-7, 0, 5], [3, 4, -2]], dtype), np.array([1, 2, 3], dtype)
    same_as_tf(all_of_them, (x, y), (x[:1, :1], y), (x[:0], y[:1]), rtol=1e-6)


def test_rows_of_one_block_keep_their_own_operands():
    images = np.arange(40 * 30 * 7 * 3, dtype=np.float32).reshape(40, 30, 7, 3)
    gains = np.arange(40, dtype=np.float32)
    source = fl.data.Dataset.from_tensor_slices((images, gains, images[:, 0, 0]))
    results = source.map(lambda image, gain, colour: (image - [1, 2, 3]) * gain + colour)
    expected = (images - np.float32([1, 2, 3])) * gains[:, None, None, None] + images[:, :1, :1]
    assert_same(np.stack(list(results)), expected)


def test_logic():
    def logic(tf, x, y):
        named = tf.logical_and(x, y), tf.logical_or(x, True), tf.math.logical_xor(x, y)
        return named, tf.logical_not(x), x & y, x | y, x ^ y, ~x, True & x, x == y

    same_as_tf(logic, ([[True], [False]], [True, False]))
    same_as_tf(lambda tf, x: (x & 6, 1 | x, x ^ x, ~x), ([5, -3],))


def test_strings():
    same_as_tf(
        lambda tf, x, y: (x + y, "<" + x + b">", x == "ab", x != y, tf.where(x == y, x, "other")),
        ([b"ab", b"", b"a\0"], b"ab"),
        (np.array([], object), b""),
    )
    assert_same(fl.less(["a", "é", "ab"], "ab"), np.array([True, False, False]))


def test_equality_with_what_cannot_be_equal():
    x = fl.add([1, 2], 0)
    assert (operator.eq(x, None), operator.ne(x, None)) == (False, True)
    assert not x == [1, 2, 3]  # noqa: SIM201
    with pytest.raises(TypeError, match="unhashable"):
        hash(x)


def test_augmented_assignment_rebinds():
    x = before = fl.add([1, 2], 0)
    x += 1
    assert (before.numpy().tolist(), x.numpy().tolist()) == ([1, 2], [2, 3])


def test_the_lowest_integer_over_minus_one_wraps():
    lowest = np.int64(-(2**63))
    assert [int(f(lowest, -1)) for f in (fl.math.floordiv, fl.truncatediv)] == [lowest] * 2
    assert [int(f(lowest, -1)) for f in (fl.math.floormod, fl.truncatemod)] == [0, 0]


def test_where():
    same_as_tf(
        lambda tf, x: (
            tf.where(x > 1, x, 0),
            tf.where(x > 1, 1.0, [2.0]),
            tf.where(x),
            tf.where(x > 2),
        ),
        ([[0, 2], [3, 1]],),
        ([[5, 0, 7]],),
        (np.zeros((0, 2), np.int32),),
    )


def test_composed_functions():
    def composed(tf, x):
        clipped = tf.clip_by_value(x, -1, [1, 2])
        return (
            clipped,
            tf.add_n([x, x, clipped]),
            tf.scalar_mul(2, x),
            tf.round(x),
            tf.truncatemod(x, 3),
        )

    same_as_tf(composed, ([[-5, 5], [0, 2]],))


@pytest.mark.parametrize(
    "function",
    [
        lambda tf, x: x + 0.5,
        lambda tf, x: x + tf.cast(x, tf.int64),
        lambda tf, x: x + [1, 2],  # noqa: RUF005
        lambda tf, x: x // 0,
        lambda tf, x: 1 % (x - x),
        lambda tf, x: x**-1,
        lambda tf, x: x == "a",
        lambda tf, x: (x > 0) + (x > 0),
        lambda tf, x: tf.sqrt(x),
        lambda tf, x: tf.logical_and(x, x),
        lambda tf, x: tf.where(x, x, x),
        lambda tf, x: tf.where(x > 0, x),
        lambda tf, x: tf.add_n([x, 1]),
        lambda tf, x: tf.add_n([]),
        lambda tf, x: tf.clip_by_value(x, [[0], [1]], 2),
        lambda tf, x: tf.bitwise.invert(x / 2),
        lambda tf, x: tf.cast(x, tf.string),
        lambda tf, x: tf.bitcast(x, tf.int64),
    ],
)
def test_refusals(function):
    fails_like_tf(function, [1, 2, 3])


def test_only_the_element_that_divides_by_zero_fails():
    iterator = iter(fl.data.Dataset.from_tensor_slices([2, 0, 3]).map(lambda x: 6 // x))
    assert next(iterator) == 3
    with pytest.raises(fl.errors.InvalidArgumentError, match="division by zero"):
        next(iterator)
    assert next(iterator) == 2
