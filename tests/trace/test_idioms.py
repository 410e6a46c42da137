"""Ways in which real input pipelines use TensorFlow. Each must stay native and give its result."""

import dataclasses
import enum
import functools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow
from support.compare import assert_same
from support.wire import example, feature_lists

import feedline as fl

pytestmark = pytest.mark.filterwarnings("error::feedline.errors.PerformanceWarning")
IDIOMS = []


def idiom(function):
    IDIOMS.append(function)
    return function


def tokens(tf):
    """Vectors of 1 to 5 ids."""
    return tf.data.Dataset.range(9).map(lambda n: tf.range(tf.cast(n, tf.int32) * 3 % 5 + 1) + 2)


@idiom
def parsed_dict_is_rewritten_in_place(tf):
    spec = {"n": tf.io.FixedLenFeature((), tf.int64, -1), "ids": tf.io.VarLenFeature(tf.int64)}
    spec |= {"tag": tf.io.VarLenFeature(tf.string), "raw": tf.io.VarLenFeature(tf.string)}

    def parse(record):
        row = tf.io.parse_example(record, spec)
        for key in list(row):
            if row[key].dtype == tf.int64:
                row[key] = tf.cast(row[key], tf.int32)
        assert isinstance(row["ids"], tf.sparse.SparseTensor)
        assert isinstance(row["n"], tf.Tensor)
        assert row["n"].dtype is tf.int32
        row["tag"] = tf.sparse.to_dense(sp_input=row["tag"], default_value="")
        row["n"] += 1
        row.setdefault("nested", {})["empty"] = {}
        row["halves"] = tf.io.decode_raw(row.pop("raw").values, getattr(tf, "float" + "16"))
        row["hot"] = tf.one_hot(tf.cast(row["ids"].values, tf.uint8), 4, dtype=tf.uint8)
        row["listed"] = [row["n"]]
        return row

    records = [example(n=4, ids=[1, 3], tag=b"a", raw=[b"\0<\0@"]), example(raw=[b"\0<"])]
    return tf.data.Dataset.from_tensor_slices(tf.constant(records)).map(parse)


@idiom
def callables_of_every_kind(tf):
    @dataclasses.dataclass
    class Shift:
        by: int

        def __call__(self, ids):
            return ids + self.by

    dataset = tokens(tf).map(Shift(2)).map(functools.partial(tf.pad, paddings=[[1, 0]]))
    dataset = dataset.map(lambda *parts: parts[0] * 2).map(lambda ids, k=3: ids % k)
    return dataset.flat_map(tf.data.Dataset.from_tensor_slices)


@idiom
def data_sets_and_specs_are_leaves(tf):
    both = tf.nest.map_structure(lambda each: each.take(2), {"a": tokens(tf), "b": tokens(tf)})
    assert not tf.nest.is_nested(both["a"])
    dataset = tf.data.Dataset.zip(both).map(lambda row: {**row, "s": "x", "keep": True})
    spec = tf.data.experimental.get_structure(dataset)
    blank = tf.nest.map_structure(lambda s: tf.zeros([n or 0 for n in s.shape], s.dtype), spec)
    padded = dataset.concatenate(tf.data.Dataset.from_tensors(blank).repeat())
    return padded.ragged_batch(3).take(2).cache().repeat(np.int64(2))


@idiom
def shapes_drive_python(tf):
    def fit(ids):
        grid = tf.reshape(tf.tile(ids, [6]), [-1, 2, 3])
        sizes = tf.unstack(tf.shape(grid))
        sizes[0] = tf.maximum(0, 4 - sizes[0])
        grid = tf.concat([grid[:4], tf.fill(tf.stack(sizes), tf.cast(0, grid.dtype))], 0)
        known = grid.get_shape().as_list()
        grid.set_shape([4, *known[1:]])
        assert (len(grid), grid.ndim, grid.shape[1:].is_compatible_with([2, None])) == (4, 3, True)
        windows = tf.stack([grid[at : at + 2] for at in range(len(grid) - 1)])
        depth = tf.size(ids)
        return (
            windows[(slice(1, None), slice(None, depth))],
            ids[[slice(None), None]],
            depth[tf.newaxis],
            tf.constant(list(grid.shape[1:])),
            tf.pad(ids, [[0, 9 - depth]]),
            tf.one_hot(ids, depth, on_value=0.9, off_value=0.1),
            tf.ones(depth),
            tf.zeros([tf.cast(depth, tf.int64), 2]),
            tf.squeeze(grid[:1, :1]),
        )

    return tokens(tf).map(fit)


@idiom
def python_values_take_the_tensors_dtype(tf):
    kind = enum.IntEnum("Kind", "wall inflow")

    def mix(ids):
        wide, real = tf.cast(ids, tf.int64), tf.cast(ids, tf.float32)
        return (
            [10] - ids,
            tf.less_equal([3], ids),
            tf.concat([wide, [1]], 0),
            (real - np.array([0.5])) / np.float64(2),
            -real % 2.5,
            ids / 2,
            tf.equal(ids, kind.inflow),
            tf.where(ids > 3, 1, 0),
            tf.where(ids > 3),
            tf.logical_and(True, ids > 2),
            tf.reduce_max([tf.size(ids), ids[0]]),
            tf.bitcast(wide, tf.int32),
            tf.cumsum(ids, exclusive=True, reverse=True),
            tf.constant(1, shape=[2]),
            tf.unique(ids // 2).y,
        )

    return tokens(tf).map(mix)


@idiom
def strings_and_flags_are_arrays_too(tf):
    def mix(ids):
        with tf.init_scope():
            pairs = tf.lookup.KeyValueTensorInitializer(("2", "3"), np.array(["two", "three"]))
            table = tf.lookup.StaticHashTable(pairs, "")
        words = table.lookup(tf.strings.as_string(ids)) if bool(table) else None
        flags = words != ""
        flags |= ~tf.cast(ids % 5, tf.bool)
        return (
            tf.where(flags, words + "!", tf.zeros_like(words)),
            tf.repeat(words[0], 2),
            tf.fill([2], words[-1]),
            tf.gather(["even", "odd"], ids % 2),
            tf.strings.split(words[0] + " of them"),
            tf.argmax(tf.pad(flags, [[1, 0]])),
        )

    return tokens(tf).map(mix)


@idiom
def ragged_values_between_maps(tf):
    def frame(row):
        ids = tf.RaggedTensor.from_tensor(row[None])
        count = ids.bounding_shape()[0]
        framed = tf.concat([tf.ones([count, 1], ids.dtype), ids[..., :-1], ids[..., -1:] * 0], -1)
        return tf.concat([framed, ids], -2)

    framed = tokens(tf).map(frame)
    steps = framed.map(lambda rows: {"now": rows[:-1], "next": rows[1:]})
    steps = steps.flat_map(tf.data.Dataset.from_tensor_slices)
    return tf.data.Dataset.zip(framed.map(lambda rows: rows[0]), steps)


@idiom
def python_conditions_on_tensors(tf):
    def choose(ids):
        row = {"ids": ids, "long": tf.constant(False)}
        check = tf.debugging.assert_equal(ids[0], 2, "starts with 2")
        if len(row) == 2 and tf.size(ids) > 2:
            row["ids"] = ids[::-1]
            row["long"] = tf.constant(True)
        row["end"] = ids[-1] if not row["long"] else ids[1]
        row["one"] = tf.cond(pred=row["long"], true_fn=lambda: 1, false_fn=lambda: ids[0])
        row["carry"] = tf.scan(
            lambda last, at: tf.cond(ids[at] % 2 == 0, lambda: ids[at], lambda: last),
            tf.range(tf.size(ids)),
            0,
            reverse=True,
        )
        with tf.control_dependencies([check]):
            return row

    return tokens(tf).map(choose)


@idiom
def buckets_by_hand(tf):
    def bucket(ids):
        size = tf.size(ids)
        return tf.reduce_min(tf.where(tf.logical_and(size >= [0, 3], size < [3, 99])))

    def batch(key, window):
        shapes = tf.nest.map_structure(lambda spec: [-1] * len(spec.shape), window.element_spec)
        return window.padded_batch(3 - key, shapes)

    group = tf.data.experimental.group_by_window(bucket, batch, None, lambda key: 3 - key)
    return tokens(tf).apply(group)


@idiom
def graphs_are_joined_by_reducing_windows(tf):
    def join(window):
        sizes = window["ids"].map(tf.size)
        start = tf.constant(0), tf.zeros([0], tf.int32)
        return tf.data.Dataset.zip((sizes, window["ids"])).reduce(
            start, lambda so_far, new: (so_far[0] + new[0], tf.concat([so_far[1], new[1]], 0))
        )

    return tokens(tf).map(lambda ids: {"ids": ids}).window(4).map(join)


@idiom
def pipelines_inside_functions(tf):
    source = tokens(tf).map(tf.size)

    def part(index, of):
        own = source.shard(of, index).repeat(2)
        return own.batch(2, True, tf.data.AUTOTUNE, deterministic=True)

    def squares(sizes):
        inner = tf.data.Dataset.from_tensor_slices(sizes).map(tf.square, np.int32(2))
        return inner.batch(tf.cast(tf.size(sizes), tf.int64)).get_single_element()

    return tf.data.Dataset.range(2).interleave(functools.partial(part, of=2), 2, None).map(squares)


@idiom
def seeds_are_zipped_in(tf):
    numbers = [tf.data.experimental.RandomDataset(np.int64(seed)) for seed in (1, 2)]
    seeded = tf.data.Dataset.zip((tokens(tf), tuple(numbers)))
    return seeded.map(lambda ids, seed: tf.random.stateless_uniform(tf.shape(ids), seed))


@idiom
def steps_are_decoded_in_python(tf):
    def decode(steps):
        arrays = [np.frombuffer(steps[at].numpy(), np.uint8) for at in range(len(steps))]
        return tf.convert_to_tensor(np.array(arrays))

    def parse(record):
        lists = {"steps": tf.io.VarLenFeature(tf.string)}
        steps = tf.io.parse_single_sequence_example(record, sequence_features=lists)[1]["steps"]
        return tf.reshape(tf.py_function(decode, [steps.values], [tf.uint8]), [2, -1])

    return tf.data.Dataset.from_tensors(feature_lists(steps=[b"abc", b"def"])).map(parse)


@pytest.mark.parametrize("build", IDIOMS, ids=lambda each: each.__name__)
def test_idiom(build):
    expected = list(build(tensorflow))
    assert expected
    assert_same(list(build(fl)), expected)


@pytest.mark.parametrize(
    "value", [np.ones((2, 0, 3), np.float16), [b"a", b""], np.int64(7)], ids=repr
)
def test_a_serialised_tensor_tells_its_own_type(value):
    theirs = tensorflow.make_tensor_proto(value)
    ours = fl.make_tensor_proto([])
    ours.ParseFromString(theirs.SerializeToString())
    assert fl.as_dtype(ours.dtype).name == tensorflow.as_dtype(theirs.dtype).name
    assert tuple(axis.size for axis in ours.tensor_shape.dim) == np.shape(value)
    assert ours.SerializeToString() == theirs.SerializeToString()
    assert_same(fl.make_ndarray(ours), tensorflow.make_ndarray(theirs))
    assert_same(tensorflow.make_ndarray(fl.make_tensor_proto(value)), fl.make_ndarray(theirs))
    with pytest.raises(TypeError):
        fl.make_tensor_proto(value, shape=[1], verify_shape=True)


def test_consumers_use_buffers_and_other_threads():
    with ThreadPoolExecutor(1) as builder, ThreadPoolExecutor(1) as reader:
        iterator = builder.submit(lambda: iter(tokens(fl).skip(1))).result()
        assert memoryview(reader.submit(next, iterator).result()).tolist() == [2, 3, 4, 5]


def test_gfile_serves_other_libraries(tmp_path):
    from feedline.io import gfile

    path = gfile.join(tmp_path, "statistics")
    for dump, load, mode in ((json.dump, json.load, ""), (pickle.dump, pickle.load, "b")):
        with gfile.GFile(path, "w" + mode) as file:
            dump({"mean": 1.5}, file)
        with gfile.GFile(path, "r" + mode) as file:
            assert load(file) == {"mean": 1.5}
    np.savez(tmp_path / "arrays.npz", mean=[1.5])
    with gfile.GFile(tmp_path / "arrays.npz", "rb") as file:
        assert np.load(file)["mean"].tolist() == [1.5]


def test_take_and_skip_of_a_fixed_order_are_disjoint():
    shuffled = fl.data.Dataset.range(100).shuffle(100, 1, reshuffle_each_iteration=False)
    validation, training = (set(map(int, part)) for part in (shuffled.take(20), shuffled.skip(20)))
    assert validation == set(range(100)) - training
