import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf

LABELS = [(np.array(rows, np.int64).reshape(-1, 2),) for rows in ([2, 0, -1, 3], [], [1, 1])]


def test_one_hot():
    def encode(tf, x):
        return (
            tf.one_hot(x, 3),
            tf.one_hot(x, 3, axis=0, dtype=tf.uint8),
            tf.one_hot(x, 2, 5, axis=1),
            tf.one_hot(x, 3, 0.9, 0.05, dtype=tf.float64),
            tf.one_hot(x, 2, "yes", "no"),
            tf.one_hot(x, 0),
        )

    same_as_tf(encode, *LABELS)


def test_one_hot_with_tensors():
    cases = [(np.uint8(200), 201, 0.5), (np.uint8(0), 2, 2.0)]
    same_as_tf(lambda tf, x, depth, on: tf.one_hot(x, depth, on, -on), *cases)


def test_sequence_mask():
    same_as_tf(lambda tf, x: (tf.sequence_mask(x), tf.sequence_mask(x, 2, tf.float32)), *LABELS)
    same_as_tf(lambda tf, n: (tf.sequence_mask(n, n + 1), tf.sequence_mask(n)), (3,), (0,))


def test_eye():
    def make(tf, n):
        return tf.eye(n), tf.eye(2, n, dtype=tf.int32), tf.eye(3, 2, [n, 1], tf.bool)

    same_as_tf(make, (3,), (0,))


def test_linspace():
    def space(tf, x, n):
        return (
            tf.linspace(x, 0.7, n),
            tf.linspace(0, n, 4),
            tf.linspace([x, 2.0], 5.0, 3, axis=-1),
            tf.linspace(x, [[1.0, 2.0]], n, axis=1),
        )

    same_as_tf(space, (0.1, 7), (-3.0, 1), (1.0, 0), rtol=1e-6)


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_meshgrid(indexing):
    def grids(tf, x):
        return (
            tf.meshgrid(x, x[:1], tf.constant([7, 8, 9], tf.int64), indexing=indexing),
            tf.meshgrid(x, indexing=indexing),
        )

    same_as_tf(grids, *LABELS)


@pytest.mark.parametrize(
    "function",
    [
        lambda tf, n: tf.one_hot(0, -n),
        lambda tf, n: tf.one_hot(0, [n, n]),
        lambda tf, n: tf.one_hot(n, 2, axis=1),
        lambda tf, n: tf.one_hot(n, 2, [1, 2]),
        lambda tf, n: tf.one_hot(n, 2, 1, 0.5),
        lambda tf, n: tf.sequence_mask(n, [n, n]),
        lambda tf, n: tf.eye(-n),
        lambda tf, n: tf.linspace(0.0, 1.0, -n),
        lambda tf, n: tf.meshgrid(n, indexing="yx"),
        lambda tf, n: tf.meshgrid(n, sparse=True),
    ],
)
def test_refusals(function):
    fails_like_tf(function, 3)
