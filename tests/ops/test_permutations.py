import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf
from support.numbers import noise


def test_partition_and_stitch():
    def there_and_back(tf, x, numbers):
        parts = tf.dynamic_partition(x, numbers, 3)
        places = tf.dynamic_partition(tf.range(tf.size(numbers)), numbers, 3)
        overwritten = tf.dynamic_stitch([[1, 0], 1], [x[:2], -x[0]])
        return *parts, tf.dynamic_stitch(places, parts), overwritten

    cases = (noise(4, 2), np.int32([2, 0, 2, 1])), (noise(2, 2), np.int32([1, 1]))
    same_as_tf(there_and_back, *cases)


def test_places():
    def places(tf, x, order):
        sequences = tf.reverse_sequence(x, order, 0, 2)
        coordinates = tf.unravel_index(order * 2, [2, 3]), tf.unravel_index(order[0], [2, 2])
        rows = tf.nn.embedding_lookup(x, order, 1.0), tf.nn.embedding_lookup([x, -x], order + 2)
        return sequences, tf.math.invert_permutation(order), *coordinates, *rows

    cases = (noise(3, 2, 3), np.int32([2, 0, 1])), (noise(3, 2, 2), np.int32([1, 0]))
    same_as_tf(places, *cases, rtol=1e-6)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_sorted_segments(dtype):
    names = "sum prod min max mean".split()
    same_as_tf(
        lambda tf, x, ids: [getattr(tf.math, f"segment_{name}")(x, ids) for name in names],
        ((noise(4, 2) * 9).astype(dtype), np.int32([1, 1, 3, 3])),
        (np.zeros((0, 2), dtype), np.int32([])),
        rtol=1e-6,
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda tf, x: tf.dynamic_partition(x, x, 2),
        lambda tf, x: tf.dynamic_stitch([x - 1], [x]),
        lambda tf, x: tf.reverse_sequence(tf.zeros([3, 1]), x, 1),
        lambda tf, x: tf.unravel_index(x, [1, 2]),
        lambda tf, x: tf.math.invert_permutation(x // 2),
        lambda tf, x: tf.math.segment_sum(x, x),
        lambda tf, x: tf.broadcast_dynamic_shape(x, [3, 1, 1]),
    ],
)
def test_refusals(call):
    fails_like_tf(call, np.int32([2, 0, 1]))
