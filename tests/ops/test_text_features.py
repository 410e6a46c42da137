"""Formatting, n-grams, hashes, crosses and segment joins, against TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

SENTENCES = ([b"a b c d", b"", b"e"],), ([b""],), ([b"f g", b"h i j"],)


@pytest.mark.parametrize("summarize", [-1, 1, 3])
def test_format(summarize):
    values = [
        np.array([1.5, 1 / 3, 1e20, 1e-7, np.nan, -np.inf, 123456789, 1e5, 1e6, -0.0], np.float32),
        np.array([1 / 3, 0.1, 1e15]),
        np.array([1 / 3], np.float16),
        np.array([True, False]),
        np.array([2**64 - 1], np.uint64),
        np.arange(-9, 18, dtype=np.int8).reshape(3, 3, 3),
        np.array([b"a\"\n\xff'\0\x7f\\", b""], object),
        np.array(b"one", object),
        np.zeros([0, 2], np.int32),
        np.zeros([2, 0], np.int32),
    ]
    template = "<%> " * len(values)
    same_as_tf(lambda tf, *x: tf.strings.format(template, x, "%", summarize), values)


@pytest.mark.parametrize("rows", [[[1, 2], [], list(range(7))] * 3, [[["a'\\"], []]], [[0.5]]])
def test_format_of_ragged_tensors(rows):
    assert_same(*(m.strings.format("{}!", m.ragged.constant(rows)) for m in (fl, tf)))


@pytest.mark.parametrize(
    "options",
    [
        (2,),
        ([1, 3, 2], "_", ("<", ">")),
        (3, " ", "pad", 1),
        (2, " ", "pad", 3),
        ([5, 6], " ", "pad", 1, True),
        (5, " ", None, None, True),
    ],
)
def test_ngrams(options):
    def grams(tf, x):
        words = tf.strings.split(x)
        forms = words, words.values, words.to_tensor("-"), tf.strings.bytes_split(words)
        return [tf.strings.ngrams(each, *options) for each in forms]

    same_as_tf(grams, *SENTENCES[:2])


def test_other_hashes_of_every_length():
    data = np.random.default_rng(0).bytes(40)
    same_as_tf(
        lambda tf, x: (
            tf.strings.to_hash_bucket(x, 2**62),
            tf.strings.to_hash_bucket_strong(x, 2**62, [-5, 2**40]),
        ),
        ([data[:length] for length in range(40)],),
    )


@pytest.mark.parametrize("kind", ["ragged", "sparse"])
def test_crosses(kind):
    def crosses(tf, x):
        words, module = tf.strings.split(x), getattr(tf, kind)
        lengths = tf.cast(tf.strings.length(words), tf.int64).to_sparse()
        features = [x[:, None], lengths, words if kind == "ragged" else words.to_sparse()]
        return module.cross(features), [module.cross_hashed(features, *o) for o in [(), (97, 5)]]

    same_as_tf(crosses, *SENTENCES)


def test_segment_join():
    strings = np.array(list("abcdef"), object).reshape(3, 2)
    for ids in ([2, 0, 2], [[2, 0], [1, 1], [2, 2]]):
        same_as_tf(
            lambda tf, x, ids: tf.strings.unsorted_segment_join(x, ids, 4, ","), (strings, ids)
        )


@pytest.mark.parametrize("axis", [0, 1, 2, [0, 2]])
def test_ragged_strings_are_joined_along_any_axis(axis):
    rows = [[["a", "b"], ["c"]], [], [["d"], [], ["e", "f"]]]
    assert_same(
        *(m.strings.reduce_join(m.ragged.constant(rows), axis, False, ",") for m in (fl, tf))
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda tf, x: tf.strings.format("{} {}", x),
        lambda tf, x: tf.strings.ngrams(x, 0),
        lambda tf, x: tf.strings.ngrams(x[0], 2),
        lambda tf, x: tf.strings.ngrams(x, 2, padding_width=1),
        lambda tf, x: tf.strings.unsorted_segment_join(x, [0, 2], 2),
        lambda tf, x: tf.strings.unsorted_segment_join(x, [0], 2),
        lambda tf, x: tf.ragged.cross([x[:, None], x[None]]),
        lambda tf, x: tf.sparse.cross([x, x]),
    ],
)
def test_wrong_arguments(call):
    fails_like_tf(call, [b"a", b"b"])
