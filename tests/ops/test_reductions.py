import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

CUBE = np.random.default_rng(0).integers(-9, 10, (3, 4, 5))
NAMES = "sum prod mean min max".split()


def cases(dtype):
    return (CUBE.astype(dtype),), (CUBE[:1, :2].astype(dtype),), (CUBE[:, :0].astype(dtype),)


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_reductions(dtype):
    def reductions(tf, x):
        ways = [(), (1,), ([0, -1], True), ([],), (None, True)]
        numeric = [getattr(tf, f"reduce_{name}")(x, *way) for name in NAMES for way in ways]
        return numeric, tf.reduce_any(x > 7, 1), tf.reduce_all(x > -9), tf.math.count_nonzero(x, -1)

    same_as_tf(reductions, *cases(dtype), rtol=1e-6)


@pytest.mark.parametrize("dtype", "uint8 int8 int64 uint64 float16 bfloat16 float64".split())
def test_reductions_of_each_dtype(dtype):
    x = (CUBE * (1 if "float" in dtype else 13)).astype(dtype)
    for name in ["sum", "mean", "min", "max"]:
        results = [getattr(module, f"reduce_{name}")(x, 1) for module in (fl, tf)]
        assert_same(*results, where=name)


def test_any_axes_agree_with_numpy():
    random = np.random.default_rng(0)
    for _ in range(200):
        shape = random.permutation([*random.choice([1, 2, 3], 3), random.choice([1, 20, 700])])
        x, axes = random.integers(-99, 99, shape), np.flatnonzero(random.random(4) < 0.5)
        assert_same(fl.reduce_sum(x, axes), np.asarray(x.sum(tuple(axes))))
        assert_same(fl.reduce_max(x, axes), np.asarray(x.max(tuple(axes))))


def test_a_long_sum_loses_no_small_terms():
    assert float(fl.reduce_sum(np.float32([2**24, *[1] * 1000]))) == 2**24 + 1000


def test_nan_wins_an_extreme_but_not_its_place():
    x = np.float32([np.nan, 1, 3, 3, np.nan, *[2] * 20])
    assert np.isnan([fl.reduce_max(x).numpy(), fl.reduce_min(x[1:]).numpy()]).all()
    assert [int(fl.argmax(x)), int(fl.argmin(x))] == [2, 1]


def test_each_element_has_its_own_axis():
    same_as_tf(
        lambda tf, x, axis: (tf.reduce_sum(x, axis), tf.argmax(x, axis), tf.cumsum(x, axis)),
        (CUBE, 0),
        (CUBE, -1),
    )


def test_statistics():
    def statistics(tf, x):
        return (
            tf.math.reduce_std(x),
            tf.math.reduce_variance(x, [0, 1], True),
            tf.nn.moments(x, [2]),
            tf.reduce_logsumexp(x * 50, 1),
            tf.nn.softmax(x),
            tf.nn.log_softmax(x, 0),
            tf.nn.relu(x),
        )

    same_as_tf(statistics, *cases("float32")[:2], rtol=1e-5, atol=1e-6)


def test_count_nonzero_strings():
    same_as_tf(lambda tf, x: tf.math.count_nonzero(x, dtype=tf.int32), ([b"", b"a", b" "],))


def test_running_totals():
    def totals(tf, x):
        ways = [(), (1, True), (-1, False, True), (1, True, True)]
        return [function(x, *way) for function in (tf.cumsum, tf.math.cumprod) for way in ways]

    same_as_tf(totals, *cases("int32"))
    same_as_tf(totals, cases("float64")[0])


def test_places_of_extremes():
    same_as_tf(
        lambda tf, x: (tf.argmax(x), tf.argmin(x, -1, tf.int32), tf.argmax(x > 0, 2)),
        *cases("float32"),
    )


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_segments(dtype):
    def segments(tf, x, ids):
        return [getattr(tf.math, f"unsorted_segment_{name}")(x, ids, 4) for name in NAMES]

    x = CUBE.astype(dtype)
    same_as_tf(segments, (x, [2, -1, 2]), (x[:1], [3]), (x[:0], np.int32([])), rtol=1e-6)


def test_bincount():
    def counts(tf, x):
        bincount = tf.math.bincount
        return (
            bincount(x),
            bincount(x, tf.cast(x, tf.float32) / 2, minlength=9),
            bincount(x, maxlength=3, dtype=tf.int64),
            bincount(x, axis=-1, maxlength=4),
            bincount(x, axis=-1, minlength=8, binary_output=True),
        )

    same_as_tf(counts, ([[1, 1, 5], [0, 2, 2]],), ([[0]],))
    same_as_tf(lambda tf, x: tf.math.bincount(x), (np.int32([]),))


@pytest.mark.parametrize(
    "function",
    [
        lambda tf, x: tf.reduce_sum(x, 2),
        lambda tf, x: tf.reduce_sum(x, [1, -1]),
        lambda tf, x: tf.reduce_sum(x, 0.5),
        lambda tf, x: tf.reduce_sum(x, x[0]),
        lambda tf, x: tf.reduce_sum(x > 0),
        lambda tf, x: tf.reduce_any(x),
        lambda tf, x: tf.math.reduce_variance(x),
        lambda tf, x: tf.argmax(x[:0]),
        lambda tf, x: tf.argmax(x, [0, 1]),
        lambda tf, x: tf.cumsum(x, -3),
        lambda tf, x: tf.math.unsorted_segment_sum(x, x, 4),
        lambda tf, x: tf.math.unsorted_segment_sum(x, [0], 4),
        lambda tf, x: tf.math.bincount(-x, minlength=2),
        lambda tf, x: tf.math.bincount(x, [1.0]),
    ],
)
def test_refusals(function):
    fails_like_tf(function, [[1, 2], [3, 4]])
