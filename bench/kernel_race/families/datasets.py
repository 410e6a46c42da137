"""The kernels that stages are composed with."""

from kernel_race.forms import against, pipeline

COUNT, ROW = 2000, 512


def sampled(tf, weights):
    sources = [tf.data.Dataset.range(COUNT), tf.data.Dataset.range(COUNT)]
    return tf.data.Dataset.sample_from_datasets(sources, weights, seed=1).batch(COUNT)


def changing_weights(tf):
    return sampled(tf, tf.data.Dataset.from_tensors([0.3, 0.7]).repeat())


def for_each_number(tf, function):
    return tf.data.Dataset.range(1, 101).map(function).batch(100)


def single_element(tf):
    return for_each_number(
        tf, lambda n: tf.data.Dataset.range(n, n + 8).batch(8).get_single_element()
    )


def single_element_from_python(tf):
    def negated(n):
        return tf.numpy_function(lambda value: -value, [n], tf.int64)

    return for_each_number(
        tf, lambda n: tf.data.Dataset.from_tensors(n).map(negated).get_single_element()
    )


def window_lengths(tf):
    return tf.data.Dataset.range(COUNT).window(8).map(lambda each: each.cardinality()).batch(COUNT)


def nested_caches(tf):
    inner = tf.data.Dataset.range
    return inner(100).flat_map(lambda n: inner(n, n + 8).cache().repeat(2)).batch(COUNT)


def documents(tf, ids, splits):
    rows = tf.RaggedTensor.from_row_splits(ids[: splits[COUNT]], splits[: COUNT + 1])
    return tf.data.Dataset.from_tensor_slices(rows)


def pack(fl, ids, splits):
    named = documents(fl, ids, splits).map(lambda row: {"ids": row})
    return named.pack({"ids": ROW}, strategy="concatenate").batch(8)


def pack_by_rebatching(tf, ids, splits):
    """The tokens, segments and positions of many documents at once, cut into rows."""

    def flattened(rows):
        positions = tf.ragged.range(rows.row_lengths()).flat_values
        return rows.flat_values, rows.value_rowids(), positions

    batches = documents(tf, ids, splits).ragged_batch(256)
    return batches.map(flattened).rebatch(ROW, drop_remainder=True).batch(8)


CASES = {
    "sample": pipeline(lambda tf: sampled(tf, [0.3, 0.7])),
    "sample_by_changing_weights": pipeline(changing_weights),
    "single_element": pipeline(single_element),
    "single_element_from_python": pipeline(single_element_from_python),
    "window_lengths": pipeline(window_lengths),
    "nested_caches": pipeline(nested_caches),
    "pack": against(pipeline(pack), pipeline(pack_by_rebatching)),
}
