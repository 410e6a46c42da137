"""Arithmetic, totals and sets on sparse tensors, against TensorFlow."""

import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf

A = np.array([[0, 2, -1], [0, 0, 0], [4, 0, -3]], np.float32)
B = np.array([[1, -2, 0], [0, 0, 0], [5, -1, 0]], np.float32)
PAIRS = (A, B), (A[:2] * 0, B[:2] * 0), (B[:2, :2], A[1:, 1:])

CALLS = {
    "add": lambda tf, a, b, dense: [
        tf.sparse.add(a, b),
        tf.sparse.add(a, b, 1.5),
        tf.sparse.add(dense, a),
    ],
    "extremes": lambda tf, a, b, _: (tf.sparse.maximum(a, b), tf.sparse.minimum(a, b)),
    "scale": lambda tf, a, _, dense: [a * 2, a * dense, a * dense[0], a / (dense[:, :1] + 8)],
    "sum": lambda tf, a, *_: [tf.sparse.reduce_sum(a, axis) for axis in (None, 0, [-1], [0, 1])],
    "max": lambda tf, a, *_: [tf.sparse.reduce_max(a, axis, True) for axis in (0, 1)],
    "sparse totals": lambda tf, a, *_: [
        tf.sparse.reduce_sum(a, 1, output_is_sparse=True),
        tf.sparse.reduce_max(a, 0, True, True),
    ],
    "softmax": lambda tf, a, *_: tf.sparse.softmax(a),
    "split": lambda tf, a, *_: [tf.sparse.split(a, 2, axis) for axis in (0, -1)],
    "matmul": lambda tf, a, _, dense: [
        tf.sparse.sparse_dense_matmul(a, dense, adjoint_a=True),
        tf.sparse.sparse_dense_matmul(dense, a, adjoint_b=True),
    ],
    "eye": lambda tf, a, *_: tf.sparse.eye(a.dense_shape[0], 2, tf.int32),
}


@pytest.mark.parametrize("name", CALLS)
def test_like_tensorflow(name):
    def call(tf, a, b):
        return CALLS[name](tf, tf.sparse.from_dense(a), tf.sparse.from_dense(b), b)

    same_as_tf(call, *PAIRS, rtol=1e-6, static_shapes=False)


@pytest.mark.parametrize(
    "options",
    [{}, {"axis": -1, "minlength": 9}, {"axis": -1, "maxlength": 3, "binary_output": True}],
)
def test_bincount(options):
    def counts(tf, x):
        forms = x, tf.sparse.from_dense(x), tf.RaggedTensor.from_tensor(x, padding=0)
        weighted = [] if options else [tf.sparse.bincount(each, each * 2) for each in forms]
        return [tf.sparse.bincount(each, **options) for each in forms] + weighted

    same_as_tf(counts, (np.array([[5, 1, 5], [2, 0, 0]], np.int32),), static_shapes=False)


@pytest.mark.parametrize("dtype", [np.int32, object])
def test_sets(dtype):
    def combined(tf, a, b):
        sparse = tf.sparse.from_dense(b)
        return [
            tf.sets.union(a, b),
            tf.sets.intersection(a, sparse),
            tf.sets.difference(a, b),
            tf.sets.difference(tf.sparse.from_dense(a), sparse, aminusb=False),
            tf.sets.size(sparse),
        ]

    def sets(seed, *shape):
        numbers = np.random.default_rng(seed).integers(0, 4, shape)
        return np.array([b"", b"b", b"\xff", b"a"], object)[numbers] if dtype is object else numbers

    cases = [(sets(0, 2, 3, 4), sets(1, 2, 3, 2)), (sets(2, 1, 2, 1), sets(3, 1, 2, 3))]
    same_as_tf(combined, *cases, static_shapes=False)


@pytest.mark.parametrize(
    "call",
    [
        lambda tf, a, x: tf.sparse.add(a, tf.sparse.from_dense(x[:2])),
        lambda tf, a, x: tf.sparse.add(a, x[:2]),
        lambda tf, a, x: tf.sparse.add(x, x),
        lambda tf, a, x: a * x[:2],
        lambda tf, a, x: tf.sparse.reduce_sum(a, 2),
        lambda tf, a, x: tf.sparse.split(a, 4, 0),
        lambda tf, a, x: tf.sparse.sparse_dense_matmul(a, x[:2]),
        lambda tf, a, x: tf.sparse.bincount(tf.cast(x, tf.int32)),
        lambda tf, a, x: tf.sets.union(x, x),
        lambda tf, a, x: tf.sets.union(tf.cast(x, tf.int32), tf.cast(x[:2], tf.int32)),
    ],
)
def test_wrong_arguments(call):
    fails_like_tf(lambda tf, x: call(tf, tf.sparse.from_dense(x), x), A)
