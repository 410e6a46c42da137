"""Ways of using datasets that are common in published input pipelines."""

import collections

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support.pipelines import Dataset, rows, same_pipeline, values

import feedline as fl

Pair = collections.namedtuple("Pair", "left right")


def a_window_read_twice(m, D):
    def summarise(window):
        pairs = D.zip((window["a"].map(lambda x: x * 2), window["b"]))
        start = m.zeros([0, 3], m.float64), np.int64(0)
        totals = pairs.reduce(start, lambda s, x: (m.concat([s[0], x[0][None]], 0), s[1] + x[1]))
        return totals, window["b"].reduce(np.int64(0), lambda s, x: x)

    steps = D.from_tensor_slices({"a": np.arange(24.0).reshape(8, 3), "b": np.arange(8)})
    return steps.window(3, 1, 1, True).map(summarise)


def a_captured_data_set_sharded_by_a_tensor(m, D):
    whole = D.range(10)

    def part(index):
        shuffled = whole.shard(3, index).repeat(2).shuffle(index + 3, seed=index)
        return shuffled.map(lambda x: x + index, m.data.AUTOTUNE).batch(index + 1).unbatch()

    return D.range(3).interleave(part, 2, num_parallel_calls=m.data.AUTOTUNE)


def buckets_made_by_hand(m, D):
    sizes = m.constant([4, 3, 2], m.int64)

    def batch(key, window):
        shapes = {name: [None] * len(spec.shape) for name, spec in window.element_spec.items()}
        return window.padded_batch(sizes[key], shapes)

    pairs = rows(m, 20).map(lambda x: {"inputs": x, "targets": x[1:]})
    return pairs.group_by_window(
        lambda pair: m.size(pair["inputs"], m.int64) // 3, batch, None, lambda key: sizes[key]
    )


def padded_with_endless_zeros(m, D):
    real = rows(m).map(lambda x: {"x": x, "name": m.constant("a"), "mask": True})
    zeros = jax.tree.map(lambda s: m.zeros([n or 0 for n in s.shape], s.dtype), real.element_spec)
    return real.concatenate(D.from_tensors(zeros).repeat()).ragged_batch(4).take(4).cache()


def slices_of_ragged_values(m, D):
    def episode(n):
        lengths = m.fill([n], np.int64(2))
        return {"a": m.range(n), "b": m.RaggedTensor.from_row_lengths(m.range(2 * n), lengths)}

    return D.range(4).map(episode).flat_map(D.from_tensor_slices)


def named_tuples_and_empty_dicts(m, D):
    pairs = D.from_tensor_slices(Pair([1, 2, 3], {"x": ["a", "b", "c"], "empty": {}}))
    windows = pairs.filter(lambda pair: pair.left > 1).window(2)
    return windows.flat_map(lambda w: D.zip(Pair(w.left, w.right["x"]))).padded_batch(2).unbatch()


def every_spelling_of_a_padded_shape(m, D):
    shapes = {"a": [-1], "b": 8, "c": m.TensorShape([9]), "d": m.constant([7], m.int64), "e": []}
    elements = rows(m).map(lambda x: {**dict.fromkeys("abcd", x), "e": m.size(x)})
    return elements.padded_batch(2, shapes)


def a_data_set_chosen_by_cond(m, D):
    return D.range(4).flat_map(
        lambda n: m.cond(n % 2 == 0, lambda: D.range(n), lambda: D.from_tensors(n))
    )


@pytest.mark.parametrize(
    "build",
    [
        a_window_read_twice,
        a_captured_data_set_sharded_by_a_tensor,
        buckets_made_by_hand,
        padded_with_endless_zeros,
        slices_of_ragged_values,
        named_tuples_and_empty_dicts,
        every_spelling_of_a_padded_shape,
        a_data_set_chosen_by_cond,
    ],
)
def test_idiom(build):
    same_pipeline(lambda m: build(m, m.data.Dataset))


@pytest.mark.parametrize("number", [np.int32, np.array, jnp.asarray, fl.constant])
def test_any_scalar_may_be_an_argument(number):
    def build(n):
        ordered = Dataset.range(n(30)).shard(n(3), n(1)).repeat(n(2)).shuffle(n(5), n(3))
        chosen = ordered.skip(n(1)).take(n(15)).interleave(Dataset.from_tensors, n(2), n(1), n(2))
        windows = chosen.map(lambda x: x + 1, n(2)).window(n(4), n(3), n(1), n(True))
        return windows.flat_map(lambda w: w.batch(n(2), n(True))).rebatch(n(3)).prefetch(n(1))

    assert values(build(number)) == values(build(lambda value: value)) != []
