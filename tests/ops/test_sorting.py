import ml_dtypes
import numpy as np
import pytest
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

VALUES = np.random.default_rng(0).integers(-9, 9, (2, 3, 20))
TOKENS = [(np.array(row, np.int64),) for row in ([4, -1, 4, 2**40, 0], [], [3, 3])]


@pytest.mark.parametrize("dtype", ["int8", "int64", "float16", "float64", ml_dtypes.bfloat16])
def test_sort(dtype):
    def order(tf, x):
        return (
            tf.sort(x),
            tf.argsort(x),
            tf.sort(x, 1, "DESCENDING"),
            tf.argsort(x, 0, "DESCENDING"),
        )

    same_as_tf(order, (VALUES.astype(dtype),), (VALUES[:1, :, :4].astype(dtype),))


def test_extremes_sort_as_in_numpy():
    floats = np.array([np.nan, 0.0, -np.inf, -0.0, 1e-320, -np.nan, np.inf, -1.5])
    for values in (floats, np.array([2**64 - 1, 0, 2**63], np.uint64), np.zeros(0)):
        assert_same(fl.argsort(values), np.argsort(values, kind="stable").astype(np.int32))


def test_top_k():
    def top(tf, x, k):
        best = tf.math.top_k(x, k)
        return best.values, best.indices, tf.math.top_k(x, index_type=tf.int64)

    same_as_tf(top, (VALUES, 3), (VALUES[:1], 20), (VALUES, 0))


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(side):
    bounds = np.array([-1, 3, 3, 9])
    same_as_tf(lambda tf, x: tf.searchsorted(bounds, x, side, tf.int64), *TOKENS[::2])
    floats = VALUES.astype(np.float32)
    same_as_tf(lambda tf, x: tf.searchsorted(tf.sort(x), x[..., :5], side), (floats,))


@pytest.mark.parametrize(
    "cases",
    [
        TOKENS,
        [([b"a", b"", b"a\0", b"a"],)],
        [([np.nan, 0.0, np.nan, -0.0],)],
        [([True, False, True],)],
    ],
)
def test_unique(cases):
    same_as_tf(lambda tf, x: (tf.unique(x).y, tf.unique_with_counts(x, tf.int64)), *cases)


@pytest.mark.parametrize(
    "function",
    [
        lambda tf, x, n: tf.sort(x, 3),
        lambda tf, x, n: tf.sort(n),
        lambda tf, x, n: tf.sort(x, direction="UP"),
        lambda tf, x, n: tf.argsort(["a"]),
        lambda tf, x, n: tf.math.top_k(x, n),
        lambda tf, x, n: tf.math.top_k(x, -n),
        lambda tf, x, n: tf.searchsorted(x, x[:1]),
        lambda tf, x, n: tf.searchsorted(x, x, "middle"),
        lambda tf, x, n: tf.unique(x),
    ],
)
def test_refusals(function):
    fails_like_tf(function, VALUES, 21)
