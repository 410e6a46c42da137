import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf

import feedline as fl

CUBES = [(np.arange(n * 12, dtype=np.float32).reshape(2, 3, 2 * n),) for n in (2, 1)]
TOKENS = [(np.array(row, np.int64),) for row in ([2, 0, 1, 0], [], [1])]
MATRIX = np.arange(6).reshape(2, 3)


def test_gather():
    def take(tf, x):
        return (
            tf.gather(x, 1),
            tf.gather(x, [[1, 0], [0, 0]], axis=-1),
            tf.gather(x, tf.zeros([0], tf.int32), axis=1),
            tf.gather(x, [[2, 0], [1, 1]], batch_dims=1),
            tf.gather(x, [[1], [0]], axis=2, batch_dims=1),
            tf.gather(x, [[2], [0]], axis=1, batch_dims=-1),
        )

    same_as_tf(take, *CUBES)


def test_gather_from_a_table():
    table = np.array([7, 8, 9], np.uint8)
    same_as_tf(lambda tf, x: (tf.gather(["a", "b\0", ""], x), tf.gather(table, x)), *TOKENS)


def test_gather_nd():
    def take(tf, x):
        return (
            tf.gather_nd(x, [1, 2, 0]),
            tf.gather_nd(x, [[[1, 0]], [[0, 2]]]),
            tf.gather_nd(x, [[[2], [0]], [[1], [1]]], batch_dims=1),
            tf.gather_nd(x, tf.zeros([2, 0], tf.int32)),
            tf.gather_nd(x, tf.zeros([0, 2], tf.int32)),
            tf.gather_nd(x, [[0, 3], [1, 1], [-1, 0]], bad_indices_policy="IGNORE"),
        )

    same_as_tf(take, *CUBES)


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 1])
def test_boolean_mask_of_every_length(share):
    for length in range(40):
        mask = np.random.default_rng(length).random(length) < share
        assert fl.boolean_mask(np.arange(length), mask).numpy().tolist() == [*mask.nonzero()[0]]


def test_boolean_mask():
    def keep(tf, x):
        return (
            x[x > 4],
            tf.boolean_mask(x, x[..., 0] > 4),
            tf.boolean_mask(x, [True, False, True], axis=1),
            tf.gather_nd(x, tf.where(x > 4)),
        )

    same_as_tf(keep, *CUBES)
    same_as_tf(lambda tf, x: (x[x > 0], tf.boolean_mask(tf.fill(tf.shape(x), "a"), x)), *TOKENS)


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float32", "complex64", "bool"])
def test_scatter_nd_adds_up(dtype):
    def count(tf, x):
        return tf.scatter_nd(x[:, None], tf.ones_like(x, dtype), tf.constant([3], tf.int64))

    same_as_tf(count, *TOKENS)


@pytest.mark.parametrize("combine", ["update", "add", "sub", "min", "max"])
def test_tensor_scatter(combine):
    def change(tf, x):
        scatter = getattr(tf, f"tensor_scatter_nd_{combine}")
        return scatter(x, [[0, 2], [1, 0]], x[::-1, 1]), scatter(x, [[1, 1, 1]], [5]), x

    same_as_tf(change, *CUBES)


def test_scatter_strings_and_ignored_indices():
    same_as_tf(lambda tf, x: tf.tensor_scatter_nd_update(x, [[1]], ["c"]), ([b"a", b"b"],))
    same_as_tf(lambda tf, x: tf.scatter_nd(x, [1, 2], [2], "IGNORE"), ([[2], [1]],))


@pytest.mark.parametrize(
    ("function", "indices"),
    [
        (lambda tf, x, i: tf.gather(x, i), 2),
        (lambda tf, x, i: tf.gather(x, i), [-1]),
        (lambda tf, x, i: tf.gather(x, i), 0.0),
        (lambda tf, x, i: tf.gather(x, 0, axis=i), 2),
        (lambda tf, x, i: tf.gather(x, i, batch_dims=1), [[0]] * 3),
        (lambda tf, x, i: tf.gather(x, i, axis=1, batch_dims=2), [[0]] * 2),
        (lambda tf, x, i: tf.gather_nd(x, i), [0, 3]),
        (lambda tf, x, i: tf.gather_nd(x, i), [0, 0, 0]),
        (lambda tf, x, i: tf.gather_nd(x, i), 0),
        (lambda tf, x, i: tf.gather_nd(x, i, bad_indices_policy="WRAP"), [0]),
        (lambda tf, x, i: tf.boolean_mask(x, i), [True]),
        (lambda tf, x, i: tf.boolean_mask(x, i), True),
        (lambda tf, x, i: tf.scatter_nd(i, x, [2, 3]), [[0], [2]]),
        (lambda tf, x, i: tf.scatter_nd(i, x, [2, 4]), [[0], [1]]),
        (lambda tf, x, i: tf.tensor_scatter_nd_update(x, i, [1.5]), [[0, 0]]),
    ],
)
def test_refusals(function, indices):
    fails_like_tf(function, MATRIX, indices)
