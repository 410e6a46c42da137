import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf

MATRICES = [(np.arange(n * 6.0).reshape(n, 6),) for n in (2, 0, 3)]
TOKENS = [(np.arange(n),) for n in (5, 0, 2)]


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_stack_and_concat(axis):
    def join(tf, x):
        parts = [x, tf.ones_like(x), x]
        return tf.stack(parts, axis), tf.concat(parts, axis)

    same_as_tf(join, *MATRICES)


def test_python_values_take_the_tensors_dtype():
    same_as_tf(lambda tf, x: tf.concat([[1], x, [], [2, 3]], 0), *TOKENS)
    same_as_tf(lambda tf, x: tf.stack([[1, x], [x, 2]]), (np.uint8(3),))


def test_strings():
    def join(tf, x, y):
        return tf.concat([x, ["end"], y], 0), tf.stack([x, x], 1), tf.split(y, 2)

    same_as_tf(join, ([b"a", b"b\0"], [b"c", b""]), ([b"d"], [b"e"] * 4))


def test_the_axis_may_vary():
    square = np.arange(4).reshape(2, 2)
    same_as_tf(lambda tf, x, axis: tf.concat([x, x], axis), (square, 0), (square, -1))


def test_lone_values():
    same_as_tf(lambda tf, x: (tf.concat(x, 0), tf.concat([x], 0), tf.stack([x])), *TOKENS)


def test_unstack():
    same_as_tf(lambda tf, x: tf.unstack(x, axis=-1), *MATRICES)
    same_as_tf(lambda tf, x: tf.unstack(x, 2), ([b"a", b"b"],))


@pytest.mark.parametrize("parts", [1, 3, [1, 5], [2, -1, 0, 1]])
def test_split(parts):
    same_as_tf(lambda tf, x: tf.split(x, parts, axis=1), *MATRICES)


def test_split_by_a_tensor():
    same_as_tf(lambda tf, x, s: tf.split(x, s), (np.arange(5), [2, 3]), (np.arange(3), [-1, 1]))


@pytest.mark.parametrize(
    "function",
    [
        lambda tf, x: tf.stack([x, [[1.0]]]),
        lambda tf, x: tf.stack([x, x], 3),
        lambda tf, x: tf.stack([x, tf.zeros([2, 6], tf.string)]),
        lambda tf, x: tf.concat([x, [[1.0]]], 0),
        lambda tf, x: tf.concat([x, [1.0]], 0),
        lambda tf, x: tf.concat([x, x], 2),
        lambda tf, x: tf.concat([], 0),
        lambda tf, x: tf.unstack(x, 3),
        lambda tf, x: tf.unstack(x, axis=2),
        lambda tf, x: tf.split(x, 4, 1),
        lambda tf, x: tf.split(x, 0),
        lambda tf, x: tf.split(x, [1, 2]),
        lambda tf, x: tf.split(x, [-1, -1]),
    ],
)
def test_refusals(function):
    fails_like_tf(function, *MATRICES[0])


@pytest.mark.parametrize("sizes", [[1, 1], [4, -1], [-1, -1], [-2, 5]])
def test_sizes_that_vary_are_checked(sizes):
    fails_like_tf(lambda tf, x, s: tf.split(x, s), np.arange(3), sizes)
