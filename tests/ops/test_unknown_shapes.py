"""Where nothing is known while tracing, the kernels alone must find the shapes and the mistakes."""

import random

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same

import feedline as fl

# Each takes a tensor and two more that hold small integers.
FUNCTIONS = {
    "subscript": lambda tf, x, a, b: x[a:, ..., b],
    "slice": lambda tf, x, a, b: tf.slice(x, a, b),
    "split": lambda tf, x, a, b: tf.split(x, 2, a),
    "unstack": lambda tf, x, a, b: tf.unstack(x, 2, -1),
    "stack": lambda tf, x, a, b: tf.stack([a, b], -1),
    "concat": lambda tf, x, a, b: tf.concat([x, a], b),
    "expand_dims": lambda tf, x, a, b: tf.expand_dims(x, a),
    "squeeze": lambda tf, x, a, b: tf.squeeze(x, a),
    "fill": lambda tf, x, a, b: tf.fill(a, b),
    "range": lambda tf, x, a, b: tf.range(a, 1, b),
    "transpose": lambda tf, x, a, b: tf.transpose(x, a),
    "reverse": lambda tf, x, a, b: tf.reverse(x, a),
    "tile": lambda tf, x, a, b: tf.tile(x, a),
    "broadcast_to": lambda tf, x, a, b: tf.broadcast_to(x, a),
    "roll": lambda tf, x, a, b: tf.roll(x, tf.size(a), tf.size(b)),
    "repeat": lambda tf, x, a, b: tf.repeat(x[..., None], a, -1),
    "pad": lambda tf, x, a, b: tf.pad(x, a, constant_values=b),
    "mirror": lambda tf, x, a, b: tf.pad(x, a, "REFLECT"),
    "gather": lambda tf, x, a, b: tf.gather(x, a, axis=b),
    "batched gather": lambda tf, x, a, b: tf.gather(x, a, batch_dims=1),
    "gather_nd": lambda tf, x, a, b: tf.gather_nd(x, a),
    "batched gather_nd": lambda tf, x, a, b: tf.gather_nd(x, a, 1),
    "boolean_mask": lambda tf, x, a, b: tf.boolean_mask(x, a > 0, b),
    "scatter": lambda tf, x, a, b: tf.tensor_scatter_nd_add(x, a, b),
    "one_hot": lambda tf, x, a, b: tf.one_hot(x, a, b, axis=1),
    "top_k": lambda tf, x, a, b: tf.math.top_k(x, a),
    "searchsorted": lambda tf, x, a, b: tf.searchsorted(x, a),
    "unique": lambda tf, x, a, b: tf.unique(a),
}


def draw_case(draw):
    def shape(ranks):
        return [draw.choice([0, 1, 1, 2, 2, 2, 3]) for _ in range(draw.choice(ranks))]

    def small():
        sizes = shape([0, 0, 1, 1, 2])
        items = draw.choices([-2, -1, 0, 0, 0, 1, 1, 1, 2, 3], k=int(np.prod(sizes)))
        return np.array(items, np.int32).reshape(sizes)

    sizes = shape([0, 1, 1, 2, 2, 3])
    return np.arange(np.prod(sizes), dtype=np.int32).reshape(sizes), small(), small()


def outcome(compute):
    try:
        return compute()
    except fl.errors.InvalidArgumentError:
        return None


@pytest.mark.parametrize("name", FUNCTIONS)
def test_traced_calls_match_eager_ones(name):
    def function(*tensors):
        return tuple(fl.nest.flatten(FUNCTIONS[name](fl, *tensors)))

    draw = random.Random(name)
    cases = [draw_case(draw) for _ in range(300)]
    expected = [outcome(lambda case=case: function(*map(fl.constant, case))) for case in cases]
    assert any(result is not None for result in expected)
    specs = (fl.TensorSpec(None, fl.int32),) * 3
    source = fl.data.Dataset.from_generator(lambda: cases, output_signature=specs)
    iterator = iter(source.map(function))
    for case, result in zip(cases, expected, strict=True):
        assert_same(outcome(lambda: next(iterator)), result, where=f"{name}{case}")


@pytest.mark.parametrize("batched", [False, True])
def test_parse_example_takes_records_of_unknown_rank(batched):
    def parsed(tf):
        tags = tf.train.Feature(int64_list=tf.train.Int64List(value=[7, 8]))
        record = tf.train.Example(features=tf.train.Features(feature={"tags": tags}))
        records = tf.data.Dataset.from_generator(
            lambda: [record.SerializeToString(), b""], tf.string
        )
        spec = {
            "a": tf.io.FixedLenFeature([2], tf.int64, [1, 2]),
            "tags": tf.io.VarLenFeature(tf.int64),
        }
        return (records.batch(2) if batched else records).map(
            lambda x: tf.io.parse_example(x, spec)
        )

    assert_same(parsed(fl), parsed(tf))
