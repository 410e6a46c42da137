"""Ragged and sparse tensors."""


def ragged(tf, values, splits):
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False)


def sparse(tf, coordinates, values):
    return tf.SparseTensor(coordinates, values[: coordinates.shape[0]], [512, 512])


def one_for_each_row(tf, ids, splits):
    return ragged(tf, ids, splits) + ids[: splits.shape[0] - 1, None]


CASES = {
    "from_splits": lambda tf, ids, splits: tf.RaggedTensor.from_row_splits(ids, splits),
    "from_lengths": lambda tf, ids, splits: tf.RaggedTensor.from_row_lengths(
        ids, splits[1:] - splits[:-1]
    ),
    "from_row_ids": lambda tf, ids, ascending: tf.RaggedTensor.from_value_rowids(ids, ascending),
    "from_tensor": lambda tf, m, ids: tf.RaggedTensor.from_tensor(m, ids[:512]),
    "row_ids": lambda tf, ids, splits: ragged(tf, ids, splits).value_rowids(),
    "row_lengths": lambda tf, ids, splits: ragged(tf, ids, splits).row_lengths(),
    "bounding_shape": lambda tf, ids, splits: ragged(tf, ids, splits).bounding_shape(),
    "to_tensor": lambda tf, ids, splits: ragged(tf, ids, splits).to_tensor(shape=[None, 64]),
    "to_sparse": lambda tf, ids, splits: ragged(tf, ids, splits).to_sparse(),
    "gather_rows": lambda tf, ids, splits: tf.gather(ragged(tf, ids, splits), ids[:10_000]),
    "slice_rows": lambda tf, ids, splits: ragged(tf, ids, splits)[100:5000],
    "slice_each_row": lambda tf, ids, splits: ragged(tf, ids, splits)[:, :8],
    "concat_each_row": lambda tf, ids, splits: tf.concat([ragged(tf, ids, splits)] * 2, 1),
    "add": lambda tf, ids, splits: ragged(tf, ids, splits) + ragged(tf, ids, splits + 0),
    "broadcast": one_for_each_row,
    "mask": lambda tf, ids, splits: tf.ragged.boolean_mask(
        ragged(tf, ids, splits), ragged(tf, ids > 99, splits)
    ),
    "range": lambda tf, ids: tf.ragged.range(ids[:1000]),
    "sum_rows": lambda tf, ids, splits: tf.reduce_sum(ragged(tf, ids, splits), 1),
    "sparse_to_dense": lambda tf, coordinates, x: tf.sparse.to_dense(sparse(tf, coordinates, x)),
    "sparse_from_dense": lambda tf, m: tf.sparse.from_dense(m > 0.9),
    "sparse_reorder": lambda tf, coordinates, x: tf.sparse.reorder(
        sparse(tf, coordinates[:, ::-1], x)
    ),
    "sparse_in_order": lambda tf, coordinates, x: tf.sparse.reorder(sparse(tf, coordinates, x)),
    "from_sparse": lambda tf, ids, splits: tf.RaggedTensor.from_sparse(
        ragged(tf, ids, splits).to_sparse()
    ),
}
