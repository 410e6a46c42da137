"""Ragged tensors, held to TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl


def case(*lengths):
    return np.arange(1, sum(lengths) + 1, dtype=np.int32), np.array(lengths, np.int64)


WITH_ROWS = [case(2, 0, 3, 1), case(0, 0)]
CASES = [*WITH_ROWS, case()]


def rows(tf, values, lengths):
    return tf.RaggedTensor.from_row_lengths(values, lengths)


def deep(tf, r):
    """Two ragged axes, and a dense one after them."""
    pairs = r.with_values(tf.stack([r.values, -r.values], 1))
    first = tf.minimum(r.nrows(), 1)
    return tf.RaggedTensor.from_row_lengths(pairs, [first, 0, r.nrows() - first])


def described(r):
    parts = r.values, r.flat_values, r.row_splits, r.nested_row_splits, r.nrows()
    by_row = r.row_starts(), r.row_limits(), r.value_rowids(), r.nested_value_rowids()
    lengths = r.row_lengths(), r.row_lengths(-1), r.nested_row_lengths()
    return parts, by_row, lengths, r.bounding_shape(), r.bounding_shape(1, out_type="int32")


def made(kind, r):
    counts = [r.nrows()] if r.ragged_rank == 1 else [r.nrows(), r.values.nrows()]
    return (
        kind.from_row_splits(r.values, r.row_splits),
        kind.from_row_starts(r.values, r.row_starts()),
        kind.from_row_limits(r.values, r.row_limits()),
        kind.from_value_rowids(r.values, r.value_rowids()),
        kind.from_value_rowids(r.values, r.value_rowids(), r.nrows()),
        kind.from_uniform_row_length(r.values, 1),
        kind.from_nested_row_splits(r.flat_values, r.nested_row_splits),
        kind.from_nested_row_lengths(r.flat_values, r.nested_row_lengths()),
        kind.from_nested_value_rowids(r.flat_values, r.nested_value_rowids(), counts),
    )


FUNCTIONS = {
    "parts": lambda tf, r: (described(r), described(deep(tf, r))),
    "factories": lambda tf, r: (made(tf.RaggedTensor, r), made(tf.RaggedTensor, deep(tf, r))),
    "int32 splits": lambda tf, r: described(r.with_row_splits_dtype("int32")),
    "to_tensor": lambda tf, r: (
        r.to_tensor(),
        r.to_tensor(-1, shape=[3, 2]),
        r.to_tensor(shape=[None, 5]),
        tf.as_string(r).to_tensor("pad"),
        deep(tf, r).to_tensor([7, 8]),
    ),
    "from_tensor": lambda tf, r: (
        tf.RaggedTensor.from_tensor(r.to_tensor()),
        tf.RaggedTensor.from_tensor(r.to_tensor(), r.row_lengths() - 1),
        tf.RaggedTensor.from_tensor(r.to_tensor(shape=[3, 4]), padding=0),
        tf.RaggedTensor.from_tensor(deep(tf, r).to_tensor(), ragged_rank=2),
    ),
    "sparse": lambda tf, r: (tf.RaggedTensor.from_sparse(r.to_sparse()), deep(tf, r).to_sparse()),
    "merge_dims": lambda tf, r: [
        deep(tf, r).merge_dims(*axes) for axes in ((0, 1), (1, 2), (1, -1), (0, 3))
    ],
    "slices": lambda tf, r: (
        (r[1:], r[::-1], r[:, :2], r[:, -2:], r[..., 1:-1], r[:, ::-2], r[None], r[..., None]),
        (deep(tf, r)[2], deep(tf, r)[..., 0], deep(tf, r)[:, :, :1]),
    ),
    "operators": lambda tf, r: (r + 1, r * r, r > 2, tf.cast(r, "float32"), tf.where(r > 2, r, -r)),
    "totals": lambda tf, r: (tf.reduce_sum(r), tf.reduce_sum(r, 1), tf.reduce_max(deep(tf, r), 2)),
    "sizes": lambda tf, r: (
        tf.size(r),
        tf.rank(deep(tf, r)),
        tf.zeros_like(r),
        tf.ones_like(r, "bool"),
    ),
    "axes": lambda tf, r: (
        [tf.expand_dims(r, axis) for axis in (0, 1, -1)],
        [tf.squeeze(tf.expand_dims(r, axis), [axis]) for axis in (0, 1, 2)],
        tf.reverse(r, [1]),
        tf.one_hot(r, 3),
    ),
    "concat": lambda tf, r: (
        tf.concat([r, r[:, 1:]], 0),
        tf.concat([tf.fill([r.nrows(), 1], 9), r, r[:, 1:]], -1),
        [tf.concat([deep(tf, r), -deep(tf, r)], axis) for axis in range(4)],
    ),
    "stack": lambda tf, r: (
        [tf.stack([r, -r], axis) for axis in range(3)],
        tf.ragged.stack([r.values, r.values[1:]]),
    ),
    "boolean_mask": lambda tf, r: (
        tf.ragged.boolean_mask(r, r % 2 == 1),
        tf.ragged.boolean_mask(r, r.row_lengths() > 1),
        tf.ragged.boolean_mask(r.to_tensor(), r.to_tensor() > 1),
    ),
    "range": lambda tf, r: (
        tf.ragged.range(r.row_lengths()),
        tf.ragged.range(r.values, 0, -2),
        tf.ragged.range(1, r.values, 0.75),
    ),
    "functions": lambda tf, r: (
        tf.ragged.map_flat_values(tf.add, r, y=r),
        tf.gather(tf.range(10) * 3, r),
        tf.ragged.row_splits_to_segment_ids(r.row_splits),
        tf.ragged.segment_ids_to_row_splits(r.value_rowids(), r.nrows()),
    ),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name):
    same_as_tf(
        lambda tf, *parts: FUNCTIONS[name](tf, rows(tf, *parts)), *CASES, static_shapes=False
    )


def test_choosing_rows():
    def chosen(tf, *parts):
        r = rows(tf, *parts)
        gathered = [tf.gather(r, indices) for indices in (1, [1, 0, 0], [[0], [1]])]
        return r[0], r[-1], r[r.nrows() - 2, :1], gathered

    same_as_tf(chosen, *WITH_ROWS)


def test_the_shape_of_a_ragged_tensor_is_its_bounding_shape():
    assert_same(fl.shape(rows(fl, *CASES[0])), np.array([4, 3], np.int32))


@pytest.mark.parametrize(
    ("pylist", "options"),
    [
        ([[1, 2], [], [3]], {}),
        ([[["a"], []], []], {}),
        ([[[1.0, 2]], [[3, 4], [5, 6]]], {"ragged_rank": 1}),
        ([[[1, 2]], []], {"inner_shape": (2,), "dtype": "int64", "row_splits_dtype": "int32"}),
        ([np.arange(2), np.arange(3)], {}),
        ([[], []], {}),
        ([], {}),
        ([1, 2], {}),
    ],
    ids=str,
)
def test_constant(pylist, options):
    ours, theirs = fl.ragged.constant(pylist, **options), tf.ragged.constant(pylist, **options)
    assert_same(ours, theirs)
    assert_same(ours.numpy(), theirs.numpy())
    assert ours.shape.as_list() == theirs.shape.as_list()
    assert_same(list(ours), list(theirs))


MISTAKES = {
    "too few lengths": lambda tf, r: tf.RaggedTensor.from_row_lengths(r.values, [1]),
    "negative length": lambda tf, r: tf.RaggedTensor.from_row_lengths(r.values, [7, -1]),
    "float splits": lambda tf, r: tf.RaggedTensor.from_row_splits(r.values, [0.0, 6.0]),
    "falling splits": lambda tf, r: tf.RaggedTensor.from_row_splits(r.values, [0, 4, 2, 6]),
    "late start": lambda tf, r: tf.RaggedTensor.from_row_starts(r.values, [1]),
    "unsorted ids": lambda tf, r: tf.RaggedTensor.from_value_rowids(
        r.values, r.value_rowids()[::-1]
    ),
    "too few rows": lambda tf, r: tf.RaggedTensor.from_value_rowids(r.values, r.value_rowids(), 2),
    "uneven": lambda tf, r: tf.RaggedTensor.from_uniform_row_length(r.values, 4),
    "a vector": lambda tf, r: tf.RaggedTensor.from_tensor(r.values),
    "both": lambda tf, r: tf.RaggedTensor.from_tensor(r.to_tensor(), r.row_lengths(), 0),
    "default's type": lambda tf, r: r.to_tensor("a"),
    "shape's rank": lambda tf, r: r.to_tensor(shape=[1, 2, 3]),
    "no such row": lambda tf, r: r[9],
    "negative row": lambda tf, r: tf.gather(r, [-1]),
    "column": lambda tf, r: r[:, 0],
    "other rows": lambda tf, r: r + r[::-1],
    "merge order": lambda tf, r: r.merge_dims(1, 0),
    "concat rows": lambda tf, r: tf.concat([r, r[1:]], 1),
    "concat ranks": lambda tf, r: tf.concat([r, r.values], 0),
    "concat dtypes": lambda tf, r: tf.concat([r, r > 0], 0),
    "squeeze": lambda tf, r: tf.squeeze(r, [1]),
    "mask": lambda tf, r: tf.ragged.boolean_mask(r, r[::-1] > 0),
    "step": lambda tf, r: tf.ragged.range(r.values, 9, 0),
    "depths": lambda tf, r: tf.ragged.constant([[1], 2]),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    fails_like_tf(lambda tf, *parts: MISTAKES[name](tf, rows(tf, *parts)), *CASES[0])


def test_map_flat_values_must_keep_the_number_of_values_in_each_element():
    def shortened(n):
        return fl.ragged.map_flat_values(lambda flat: flat[:3], fl.ragged.range([n, n]))

    batches = iter(fl.data.Dataset.range(4).map(shortened).batch(2))
    assert next(batches).to_list() == [[[], []], [[0], [0]]]
    with pytest.raises(fl.errors.InvalidArgumentError):
        next(batches)
