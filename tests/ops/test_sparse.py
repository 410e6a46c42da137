"""Sparse tensors, held to TensorFlow."""

import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf

MATRICES = [[[0, 3, 0, 1], [0, 0, 0, 0], [2, 2, 0, 5]], [[0, 0], [0, 0]], np.zeros((0, 2))]
CASES = [(np.array(matrix, np.int64),) for matrix in MATRICES]


def backwards(tf, s):
    return tf.SparseTensor(s.indices[::-1], s.values[::-1], s.dense_shape)


FUNCTIONS = {
    "to_dense": lambda tf, s: (
        tf.sparse.to_dense(s),
        tf.sparse.to_dense(sp_input=s.with_values(tf.as_string(s.values)), default_value="-"),
        tf.sparse.to_dense(backwards(tf, s), -1, validate_indices=False),
    ),
    "from_dense": lambda tf, s: (s, tf.sparse.from_dense(tf.sparse.to_dense(s) > 2)),
    "to_indicator": lambda tf, s: tf.sparse.to_indicator(s, 6),
    "reorder": lambda tf, s: tf.sparse.reorder(backwards(tf, s)),
    "retain": lambda tf, s: tf.sparse.retain(s, s.values > 2),
    "values": lambda tf, s: (tf.sparse.map_values(tf.add, s, y=s), tf.cast(s, "int32")),
    "fill_empty_rows": lambda tf, s: tf.sparse.fill_empty_rows(s, 9),
    "sizes": lambda tf, s: (tf.shape(s), tf.size(s), tf.rank(s)),
    "reshape": lambda tf, s: (tf.sparse.reshape(s, [-1]), tf.sparse.reshape(s, [2, -1, 2])),
    "expand_dims": lambda tf, s: [tf.sparse.expand_dims(s, axis) for axis in (None, 0, -2)],
    "reset_shape": lambda tf, s: (tf.sparse.reset_shape(s), tf.sparse.reset_shape(s, [3, 7])),
    "transpose": lambda tf, s: (tf.sparse.transpose(s), tf.sparse.transpose(s, [0, 1])),
    "slice": lambda tf, s: (tf.sparse.slice(s, [0, 1], [9, 2]), tf.sparse.slice(s, [2, 0], [1, 9])),
    "concat": lambda tf, s: (
        tf.sparse.concat(-1, [s, s]),
        tf.sparse.concat(0, [s, tf.sparse.transpose(s)], expand_nonconcat_dims=True),
    ),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name):
    same_as_tf(lambda tf, dense: FUNCTIONS[name](tf, tf.sparse.from_dense(dense)), *CASES)


MISTAKES = {
    "dense": lambda tf, s: tf.sparse.to_dense(s.values),
    "unordered": lambda tf, s: tf.sparse.to_dense(backwards(tf, s)),
    "repeated": lambda tf, s: tf.sparse.to_dense(tf.SparseTensor([[0], [0]], s.values[:2], [1])),
    "outside": lambda tf, s: tf.sparse.to_dense(tf.SparseTensor(s.indices, s.values, [2, 4])),
    "default": lambda tf, s: tf.sparse.to_dense(s, [1, 2]),
    "parts": lambda tf, s: tf.SparseTensor(s.indices, s.values, [3]),
    "large id": lambda tf, s: tf.sparse.to_indicator(s, 5),
    "mask": lambda tf, s: tf.sparse.retain(s, [True]),
    "no sparse": lambda tf, s: tf.sparse.map_values(tf.abs, s.values),
    "reshape": lambda tf, s: tf.sparse.reshape(s, [5, -1]),
    "two open": lambda tf, s: tf.sparse.reshape(s, [-1, -1]),
    "smaller": lambda tf, s: tf.sparse.reset_shape(s, [3, 3]),
    "concat": lambda tf, s: tf.sparse.concat(0, [s, tf.sparse.transpose(s)]),
    "vector": lambda tf, s: tf.sparse.slice(s, [0], [1]),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    fails_like_tf(lambda tf, dense: MISTAKES[name](tf, tf.sparse.from_dense(dense)), *CASES[0])
