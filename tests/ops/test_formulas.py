import numpy as np
import pytest
import tensorflow
from support.compare import assert_same, same_as_tf
from support.numbers import noise

import feedline as fl


def test_formulas():
    def formulas(tf, x):
        m, y = tf.math, tf.abs(x[::-1])
        of_one = (m.reciprocal_no_nan, m.log_sigmoid, m.softsign, m.zero_fraction, tf.nn.relu6)
        of_one += (m.is_non_decreasing, m.is_strictly_increasing, m.reduce_euclidean_norm)
        return [
            *(function(x) for function in (*of_one, tf.nn.leaky_relu)),
            *(function(x, y) for function in (m.xdivy, m.xlogy, m.xlog1py)),
            m.nextafter(x + 2, 1000.0) - (x + 2),
            m.polyval([2.0, y, 1.0], x),
            m.accumulate_n([x, y]),
            tf.histogram_fixed_width_bins(x, [-1.0, 3.0], 5),
            *tf.shape_n([x, y[1:]]),
            tf.broadcast_dynamic_shape(tf.shape(x), [2, 1]),
        ]

    same_as_tf(formulas, (np.float32([-90, 0, 0, 0.5, 7]),), (np.float32([0, 1, 0]),), rtol=1e-5)


def test_in_top_k():
    scores = np.float32([[1, 3, 2], [1, 3, 2], [5, 5, 5], [np.nan, 3, 2], [1, 2, 3]])
    same_as_tf(
        lambda tf, x, targets: tf.math.in_top_k(targets, x, 2), (scores, np.int32([2, 0, 2, 1, 3]))
    )


def test_the_approximate_best_are_exact():
    scores = noise(9, 2)
    values, indices = fl.math.approx_min_k(scores, 3, 0)
    np.testing.assert_array_equal(indices, np.argsort(scores, 0)[:3])
    np.testing.assert_array_equal(fl.math.approx_max_k(-scores, 3, 0)[0], -values)


def test_indices_that_int16_cannot_hold():
    assert fl.math.top_k([1, 3], index_type=fl.int16).indices.dtype == fl.int16
    with pytest.raises(ValueError, match="too high for int16"):
        fl.math.top_k(np.arange(40_000), index_type=fl.int16)


def test_fingerprint():
    words = np.array([[b"a", b"bc"], [b"", b"d" * 99]], object)
    same_as_tf(
        lambda tf, x, words: [tf.fingerprint(each) for each in (x, words, words[0])],
        (noise(2, 3), words),
        (noise(1, 0), words[:1]),
    )


@pytest.mark.parametrize("normalize", [True, False])
def test_edit_distance(normalize):
    def distances(tf):
        guesses = tf.strings.bytes_split(["kitten", "", "ab", "", "same"]).to_sparse()
        truths = tf.strings.bytes_split(["sitting", "abc", "", "", "same", "more"]).to_sparse()
        return tf.edit_distance(guesses, truths, normalize)

    assert_same(distances(fl), distances(tensorflow))
