"""Broadcasting, reducing, gathering and tiling along any axis of ragged tensors."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

CASES = ([1.0, 3.0, 2.0, 7.0, 5.0], np.array([2, 0, 3])), ([4.0], np.array([1]))
NESTED = [[[1, 2], [3]], [], [[4], [], [5, 6, 7]]]
BLOCKS = [[[1, 2], [3, 4]], [], [[5, 6]]]


def both(call):
    assert_same(*(call(module, module.ragged.constant) for module in (fl, tf)), rtol=1e-6)


CALLS = {
    "normalise": lambda tf, rows: rows / tf.reduce_sum(rows, 1, keepdims=True),
    "where": lambda tf, rows: tf.where(rows > 2, rows, tf.reduce_max(rows, 1, True)),
    "outer product": lambda tf, rows: rows[:, :, None] * tf.expand_dims(rows, 1),
    "new outer axis": lambda tf, rows: rows * [[[10]], [[20]]],
    "one item": lambda tf, rows: [1] - rows,
    "strings": lambda tf, rows: tf.as_string(rows) == tf.as_string(tf.reduce_min(rows, 1, True)),
    "columns": lambda tf, rows: [tf.reduce_mean(rows, 0), tf.reduce_max(rows, 0, True)],
    "spread": lambda tf, rows: [tf.math.reduce_variance(rows, 0), tf.math.reduce_std(rows)],
    "softmax": lambda tf, rows: tf.nn.softmax(rows),
    "tile": lambda tf, rows: tf.tile(rows, [2, 3]),
    "gather": lambda tf, rows: tf.gather(
        rows, tf.ragged.range(rows.row_lengths())[:, ::-1], batch_dims=1
    ),
    "partition": lambda tf, rows: tf.ragged.stack_dynamic_partitions(
        rows, tf.cast(rows, tf.int32) % 2, 3
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_in_pipelines(name):
    def call(tf, values, lengths):
        return CALLS[name](tf, tf.RaggedTensor.from_row_lengths(values, lengths))

    same_as_tf(call, *CASES, rtol=1e-5, static_shapes=False)


@pytest.mark.parametrize("shape", [(1,), (3, 1, 1), (1, 1, 1), (2, 1, 1, 1), (2, 3, 1, 1)])
@pytest.mark.parametrize(("rows", "ragged_rank"), [(NESTED, 2), (BLOCKS, 1)])
def test_broadcast_with_dense(rows, ragged_rank, shape):
    dense = np.arange(np.prod(shape), dtype=np.int32).reshape(shape) * 10
    both(lambda tf, ragged: (ragged(rows, ragged_rank=ragged_rank) + dense).to_list())


def test_broadcast_of_two_ragged_tensors():
    blocks = fl.ragged.constant(BLOCKS, row_splits_dtype=fl.int32)
    assert (fl.ragged.constant(BLOCKS, ragged_rank=1) + blocks).to_list() == (blocks * 2).to_list()
    assert (blocks[0] + blocks[2]).to_list() == [[6, 8], [8, 10]]
    assert (blocks[0] * [10, 20]).to_list() == [[10, 40], [30, 80]]
    both(lambda tf, ragged: ragged(NESTED) * tf.reduce_sum(ragged(NESTED), 2, True))


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize(("rows", "ragged_rank"), [(NESTED, 2), (BLOCKS, 1)])
def test_reductions_over_all_sets_of_axes(rows, ragged_rank, keepdims):
    def totals(tf, ragged):
        x = ragged(rows, ragged_rank=ragged_rank)
        sets = [list(each) for size in (1, 2) for each in itertools.combinations(range(3), size)]
        results = [f(x, axes, keepdims) for f in (tf.reduce_sum, tf.reduce_max) for axes in sets]
        results.append(tf.reduce_any(x > 4, 0, keepdims))
        return [each.to_list() if hasattr(each, "to_list") else each for each in results]

    both(totals)


def test_gather_and_tile_of_nested_rows():
    rows = [[[1, 2], [3]], [[4], [5, 6, 7]]]
    both(lambda tf, ragged: tf.gather(ragged(rows), [1, 0, 1], axis=1).to_list())
    both(lambda tf, ragged: tf.gather(ragged(rows), 0, axis=2))
    both(lambda tf, ragged: tf.gather(ragged(rows), ragged([[1], [0, 0]]), batch_dims=1))
    both(lambda tf, ragged: tf.gather(ragged(rows), [0, 0], axis=2, batch_dims=1))
    both(
        lambda tf, ragged: tf.gather(ragged(rows), ragged([[[1], []], [[0], [2, 0]]]), batch_dims=2)
    )
    both(lambda tf, ragged: tf.tile(ragged(NESTED), [2, 2, 3]))
    both(lambda tf, ragged: tf.tile(ragged(BLOCKS, ragged_rank=1), [1, 0, 2]))
    both(lambda tf, ragged: tf.ragged.stack_dynamic_partitions(ragged(NESTED), [1, 0, 1], 2))


@pytest.mark.parametrize(
    "call",
    [
        lambda tf, rows: rows * [1, 2],
        lambda tf, rows: rows * [[1], [2]],
        lambda tf, rows: rows + rows[:, :1],
        lambda tf, rows: tf.ragged.stack_dynamic_partitions(rows, [0, 1], 2),
        lambda tf, rows: tf.ragged.stack_dynamic_partitions(rows, [0, 1, 2], 2),
    ],
)
def test_refusals(call):
    fails_like_tf(lambda tf, *parts: call(tf, tf.RaggedTensor.from_row_lengths(*parts)), *CASES[0])


def test_an_index_beyond_its_row_is_refused():
    with pytest.raises(fl.errors.InvalidArgumentError, match="outside its row"):
        fl.gather(fl.ragged.constant([[1], [2, 3]]), [1], axis=1)


def test_narrow_row_splits_are_reduced():
    rows = fl.ragged.constant(NESTED, row_splits_dtype=fl.int32)
    assert fl.reduce_sum(rows, 0).to_list() == [[5, 2], [3], [5, 6, 7]]


@pytest.mark.parametrize("rows", [NESTED, [[0.1], []], [["a"], ["b"]], [[], []]])
def test_printed_form(rows):
    assert repr(fl.ragged.constant(rows)) == repr(tf.ragged.constant(rows))
