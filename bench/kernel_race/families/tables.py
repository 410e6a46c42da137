"""Lookup tables."""

from functools import partial

import numpy as np

from kernel_race.forms import eager, prepared


def static_table(tf, keys):
    numbers = np.arange(len(keys))
    return tf.lookup.StaticHashTable(
        tf.lookup.KeyValueTensorInitializer(tf.constant(keys), numbers), -1
    )


def looking_up(tf, table, keys):
    return partial(tf.function(table.lookup), tf.constant(keys))


def table_of_file(tf, vocabulary_file):
    places = tf.lookup.TextFileIndex.WHOLE_LINE, tf.lookup.TextFileIndex.LINE_NUMBER
    lines = tf.lookup.TextFileInitializer(
        vocabulary_file, tf.string, places[0], tf.int64, places[1]
    )
    # TensorFlow would otherwise share one table among all that read the file.
    table = tf.lookup.StaticHashTable(lines, -1, experimental_is_anonymous=True)
    return table.lookup(tf.constant("word7"))


def mutable_table(tf, longs):
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)
    keys = tf.constant(longs[:20_000])
    table.insert(keys, keys)
    table.remove(keys[:5000])
    return table.lookup(keys), table.size(), table.export()


CASES = {
    "build": eager(
        lambda tf, vocabulary: static_table(tf, vocabulary).lookup(tf.constant("word7"))
    ),
    "build_from_file": eager(table_of_file),
    "find_words": prepared(
        lambda tf, vocabulary, words: looking_up(tf, static_table(tf, vocabulary), words)
    ),
    "find_integers": prepared(
        lambda tf, longs: looking_up(tf, static_table(tf, np.arange(30_000)), longs)
    ),
    "mutable": eager(mutable_table),
}
