"""Text."""


def joined_rows(tf, words, splits):
    rows = tf.RaggedTensor.from_row_splits(words, splits // 10, validate=False)
    return tf.strings.reduce_join(rows, 1, separator=" ")


def code_points(tf, ids):
    return tf.strings.unicode_encode(tf.reshape(ids + 32, [-1, 40]), "UTF-8")


def sparse_rows(tf, values):
    return tf.sparse.from_dense(tf.reshape(values[:20_000], [-1, 20]))


def columns(tf, words):
    return tf.unstack(tf.reshape(words, [2, -1, 2]))


CASES = {
    "length": lambda tf, text: tf.strings.length(text),
    "length_in_characters": lambda tf, accented: tf.strings.length(accented, "UTF8_CHAR"),
    "lower": lambda tf, text: tf.strings.lower(text),
    "upper_unicode": lambda tf, accented: tf.strings.upper(accented, "utf-8"),
    "strip": lambda tf, text: tf.strings.strip(text),
    "substr": lambda tf, text: tf.strings.substr(text, 5, 12),
    "equal": lambda tf, words: words == "word7",
    "add": lambda tf, words: words + words,
    "split_at_comma": lambda tf, text: tf.strings.split(text, ", "),
    "split_at_any_byte": lambda tf, text: tf.compat.v1.string_split(text, " ,."),
    "bytes_split": lambda tf, text: tf.strings.bytes_split(text),
    "reduce_join": lambda tf, words: tf.strings.reduce_join(tf.reshape(words, [-1, 20]), 1),
    "join_ragged_rows": joined_rows,
    "join_segments": lambda tf, words, ids: tf.strings.unsorted_segment_join(
        words, ids[: len(words)], 512, " "
    ),
    "ngrams": lambda tf, words: tf.strings.ngrams(words, 2),
    "full_match": lambda tf, text: tf.strings.regex_full_match(text, r".*\d+5 more.*"),
    "replace_groups": lambda tf, text: tf.strings.regex_replace(text, r"(\d+) (\w+)", r"\2 \1"),
    "to_integer": lambda tf, words: tf.strings.to_number(tf.strings.substr(words, 4, 9), tf.int32),
    "float_as_string": lambda tf, x: tf.strings.as_string(x[:20_000]),
    "format": lambda tf, m: tf.strings.format("The matrix is {}.", m, summarize=20),
    "hash_fast": lambda tf, words: tf.strings.to_hash_bucket_fast(words, 1000),
    "hash": lambda tf, words: tf.strings.to_hash_bucket(words, 1000),
    "hash_strong": lambda tf, words: tf.strings.to_hash_bucket_strong(words, 1000, [1, 2]),
    "fingerprint": lambda tf, m: tf.fingerprint(m),
    "cross": lambda tf, words: tf.sparse.cross(columns(tf, words)),
    "cross_hashed": lambda tf, words: tf.sparse.cross_hashed(columns(tf, words), 1000),
    "edit_distance": lambda tf, ids: tf.edit_distance(
        sparse_rows(tf, ids), sparse_rows(tf, ids[7:])
    ),
    "intersection": lambda tf, tokens: tf.sets.intersection(tokens, tokens[::-1]),
    "unicode_decode": lambda tf, accented: tf.strings.unicode_decode(accented, "UTF-8"),
    "unicode_split": lambda tf, accented: tf.strings.unicode_split(accented, "UTF-8"),
    "unicode_encode": code_points,
    "unicode_transcode": lambda tf, accented: tf.strings.unicode_transcode(
        accented, "UTF-8", "UTF-16-BE"
    ),
}
