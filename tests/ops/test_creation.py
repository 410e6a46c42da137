import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf

import feedline as fl

MATRICES = [(np.arange(n * 3.0).reshape(n, 1, 3),) for n in (2, 0, 1)]


def test_shape_size_and_rank():
    def measure(tf, x):
        return tf.shape(x), tf.shape(x, tf.int64), tf.size(x), tf.size(x, tf.int64), tf.rank(x)

    same_as_tf(measure, *MATRICES)
    same_as_tf(measure, (b"a",), ([b"b", b"c"],), ([[b"d"]],))


def test_partly_known_shapes_stay_known():
    def rebuild(tf, x):
        sizes = tf.shape(x)
        rows, _, columns = tf.unstack(sizes)
        return (
            tf.reshape(x, [rows, columns]),
            tf.reshape(x, [rows, 3, 1]),
            tf.zeros(tf.concat([sizes, [2]], 0)),
            tf.ones(tf.stack([2, rows])),
            tf.fill(tf.strided_slice(sizes, [1], [3]), 7),
            tf.zeros(tf.slice(sizes, [0], [2])),
            tf.ones_like(x),
            tf.zeros([sizes[-1], sizes[0]]),
            tf.zeros(tf.cast(sizes, tf.int64)[1:]),
        )

    same_as_tf(rebuild, *MATRICES)


def test_shape_entries_may_differ_in_dtype():
    rows = fl.data.Dataset.range(2, 3).map(lambda n: fl.zeros([fl.size(fl.range(n)), n]))
    assert next(iter(rows)).shape == (2, 2)


def test_static_values():
    seen = []

    def look(n):
        sizes = fl.shape(fl.zeros([n, 3]))
        seen.extend(fl.get_static_value(each) for each in (n, sizes, sizes[1], "text"))
        seen.append(fl.get_static_value(sizes, partial=True).tolist())
        return n

    fl.data.Dataset.range(1).map(look)
    assert seen == [None, None, 3, "text", [None, 3]]


def test_is_tensor():
    sparse = fl.SparseTensor([[0]], [1], [2])
    values = [fl.constant(1), sparse, np.zeros(1), 1, [fl.constant(1)]]
    assert [fl.is_tensor(value) for value in values] == [True, True, False, False, False]


def test_a_shape_beyond_any_memory_is_an_error():
    with pytest.raises((fl.errors.OpError, MemoryError)):
        fl.zeros([2**27, 2**27])
    with pytest.raises(fl.errors.InvalidArgumentError):
        fl.tile([[1, 2]], [2**62, 2**62])


def test_expand_dims_and_squeeze():
    same_as_tf(lambda tf, x: [tf.expand_dims(x, axis) for axis in (0, 2, -1)], *MATRICES)
    same_as_tf(lambda tf, x: [tf.squeeze(x, axis) for axis in (None, 1, [-2], [])], *MATRICES[:2])


def test_ensure_shape():
    same_as_tf(lambda tf, x: tf.ensure_shape(x, [None, 1, 3]), *MATRICES)
    rows = fl.data.Dataset.from_tensor_slices([2, 3]).map(
        lambda n: fl.ensure_shape(fl.range(n), [2])
    )
    assert rows.element_spec.shape == [2]
    with pytest.raises(fl.errors.InvalidArgumentError, match=r"\[2\], but found \[3\]"):
        list(rows)


def test_identity_has_a_shape_of_its_own():
    def declare(n):
        x = fl.range(n)
        copy = fl.identity(x)
        copy.set_shape([2])
        return x, copy

    specs = fl.data.Dataset.from_tensor_slices([2]).map(declare).element_spec
    assert [spec.shape.as_list() for spec in specs] == [[None], [2]]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "bfloat16", "float64", "complex64"])
def test_zeros_and_ones(dtype):
    def make(tf, n):
        return tf.zeros([n, 2], dtype), tf.ones([], dtype), tf.ones_like([n], dtype)

    same_as_tf(make, (3,), (0,))


def test_filled_strings():
    def make(tf, n, text):
        return tf.zeros([n], tf.string), tf.zeros_like(text), tf.fill([2, n], text)

    same_as_tf(make, (3, b"a\0"), (0, b""), (1, b"b"))


def test_constant_with_a_shape():
    same_as_tf(
        lambda tf: (
            tf.constant(7, shape=[2, 3]),
            tf.constant([[1, 2], [3, 4]], tf.float64, shape=(4,)),
            tf.constant(["a"], shape=[2]),
            tf.constant([], shape=[0, 2]),
            tf.zeros(3),
        )
    )


def test_range():
    same_as_tf(lambda tf, n: (tf.range(n, dtype=tf.float16), tf.range(0.5, n)), (3,), (1,))
    same_as_tf(lambda tf, n: (tf.range(n), tf.range(n, -3, -2), tf.range(1, 6, 2)), (5,), (0,))
    same_as_tf(
        lambda tf: (tf.range(3, dtype=tf.int64), tf.range(0, 1, 0.25), tf.range(2**40, 0, -(2**39)))
    )
    steps = [tuple(np.float32(case)) for case in [(0, 1, 0.1), (0.3, 0.9, 0.2), (1, -2.1, -0.7)]]
    same_as_tf(lambda tf, *bounds: tf.range(*bounds), *steps, rtol=1e-6)


@pytest.mark.parametrize(
    "function",
    [
        lambda tf, n: tf.zeros([n, -1]),
        lambda tf, n: tf.zeros([1.5]),
        lambda tf, n: tf.zeros([None, 2]),
        lambda tf, n: tf.fill([n], [1, 2]),
        lambda tf, n: tf.range(n, 0),
        lambda tf, n: tf.range(0, n, 0),
        lambda tf, n: tf.range([n, n]),
        lambda tf, n: tf.constant([1, 2, 3], shape=[2, 2]),
        lambda tf, n: tf.expand_dims(n, 2),
        lambda tf, n: tf.squeeze(tf.range(n), 0),
        lambda tf, n: tf.shape(n, tf.float32),
        lambda tf, n: tf.ensure_shape(n, [1]),
    ],
)
def test_refusals(function):
    fails_like_tf(function, 3)


def test_a_list_of_sizes_may_hold_float_tensors():
    def make(tf, size, count):
        return tf.zeros([1, size, count]), tf.ones((size, size), tf.int32)

    same_as_tf(make, (np.float32(2.5), 3))
