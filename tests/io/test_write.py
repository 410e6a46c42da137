import os
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from support.command import records_in

import feedline as fl
from feedline._io.shards import write_shards

COUNT = 300
EDGES = [0, -1, 2**63 - 1, -(2**63), *(2**bits + d for bits in range(7, 63, 7) for d in (-1, 0))]
COLUMNS = {
    "id": np.arange(COUNT),
    "edge": np.resize(EDGES, COUNT),
    "flag": np.arange(COUNT) % 3 == 0,
    "pixels": np.arange(COUNT * 6).astype(np.uint8).reshape(COUNT, 2, 3),
    "score": np.arange(COUNT) / 7,
    "half": np.arange(COUNT).astype(np.float16),
    "名前": [f"é{index}\0" for index in range(COUNT)],
    "tokens": [np.arange(index % 5 * 40) for index in range(COUNT)],
}
ROWS = [{key: column[index] for key, column in COLUMNS.items()} for index in range(COUNT)]


def dataset():
    fixed = {key: column for key, column in COLUMNS.items() if key != "tokens"}
    source = fl.data.Dataset.from_tensor_slices(fixed)
    return source.map(lambda row: {**row, "tokens": fl.range(row["id"] % 5 * 40)})


FORMS = {
    "columns": lambda: COLUMNS,
    "ragged": lambda: {**COLUMNS, "tokens": fl.ragged.constant(COLUMNS["tokens"])},
    "rows": lambda: ROWS,
    "generator": lambda: iter(ROWS),
    "lists": lambda: (
        {k: getattr(v, "tolist", lambda v=v: v)() for k, v in r.items()} for r in ROWS
    ),
    "dataset": dataset,
    "unknown length": lambda: dataset().filter(lambda row: row["id"] >= 0),
}


def example_of(row):
    example = tf.train.Example()
    for key, value in row.items():
        feature = example.features.feature[key]
        if isinstance(value, str):
            feature.bytes_list.value.append(value.encode())
        elif value.dtype.kind == "f":
            feature.float_list.value.extend(value.ravel().tolist())
        else:
            feature.int64_list.value.extend(map(int, value.ravel()))
    return example


EXAMPLES = [example_of(row) for row in ROWS]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "options", [{"shards": 7}, {"shard_bytes": 9000}, {"shards": 1, "compression": "GZIP"}], ids=str
)
def test_tensorflow_reads_every_form_in_order(tmp_path, form, options):
    paths = fl.io.write(tmp_path / "new" / "train", FORMS[form](), **options)
    names = [f"train-{index:05d}-of-{len(paths):05d}" for index in range(len(paths))]
    assert sorted(os.listdir(tmp_path / "new")) == names == [Path(path).name for path in paths]
    theirs = tf.data.TFRecordDataset(paths, options.get("compression")).batch(COUNT)
    assert [tf.train.Example.FromString(r) for r in theirs.get_single_element().numpy()] == EXAMPLES
    if options.get("shards") == 7:
        assert [len(records_in(path)) for path in paths] == [43] * 6 + [42]
    elif "shard_bytes" in options:
        for path, following in pairwise(paths):
            assert 9000 - len(records_in(following)[0]) - 16 < os.path.getsize(path) <= 9000


def test_read_gives_the_values_back_and_its_result_can_be_written(tmp_path, threads):
    paths = fl.io.write(tmp_path / "a", dataset(), 3)
    (batch,) = fl.read(tmp_path / "a-*").batch(COUNT)
    assert batch["edge"].tolist() == COLUMNS["edge"].tolist()
    assert batch["pixels"].tolist() == COLUMNS["pixels"].reshape(COUNT, 6).tolist()
    assert batch["score"].tolist() == COLUMNS["score"].astype(np.float32).tolist()
    assert [name.decode() for name in batch["名前"]] == COLUMNS["名前"]
    assert batch["tokens"].to_list() == [row.tolist() for row in COLUMNS["tokens"]]
    for source in (fl.read(paths), iter(fl.read(paths)), fl.data.TFRecordDataset(paths)):
        assert records_in(fl.io.write(tmp_path / "b", source, 2)) == records_in(paths)


def test_absent_empty_and_whole_values(tmp_path):
    rows = [{"a": []}] * 20 + [{"a": ["x"], "b": 0.5}, {"a": None}] * 20 + [{"b": 3}] * 5000
    (batch,) = fl.read(fl.io.write(tmp_path / "a", rows)).batch(len(rows))
    assert batch["a"].to_list() == [[]] * 20 + [[b"x"], []] * 20 + [[]] * 5000
    assert batch["b"].to_list() == [[]] * 20 + [[0.5], []] * 20 + [[3.0]] * 5000


def test_skipped_errors_cost_no_other_records(tmp_path):
    texts = ["bad" if number % 50 == 49 else str(number) for number in range(COUNT)]
    rows = fl.data.Dataset.from_tensor_slices(texts).map(lambda x: {"n": fl.strings.to_number(x)})
    written = fl.read(fl.io.write(tmp_path / "a", rows.ignore_errors()))
    assert [row["n"] for row in written] == [int(text) for text in texts if text != "bad"]


def test_a_source_that_pauses_loses_no_records(tmp_path):
    def slow():
        for number in range(30):
            time.sleep(0.02 if number % 10 == 5 else 0)
            yield {"n": number}

    rows = fl.data.Dataset.from_generator(slow, {"n": fl.int64}, {"n": ()})
    assert [row["n"] for row in fl.read(fl.io.write(tmp_path / "a", rows))] == list(range(30))


def test_a_generator_may_reuse_its_buffers(tmp_path):
    def rows():
        row = {"array": np.zeros(1, int), "list": [0]}
        for index in range(50):
            row["array"][0] = row["list"][0] = row["scalar"] = index
            yield row

    (batch,) = fl.read(fl.io.write(tmp_path / "a", rows())).batch(50)
    assert [column.tolist() for column in batch.values()] == [list(range(50))] * 3


@pytest.mark.parametrize(
    ("options", "counts"),
    [({"shards": 5}, [1, 1, 1, 0, 0]), ({"shard_bytes": 40}, [1, 1, 1]), ({}, [3])],
)
def test_raw_records_and_few_of_them(tmp_path, options, counts):
    given = [b"", b"x" * 100, b"\0"]
    paths = fl.io.write(tmp_path / "a", iter(given), **options)
    assert records_in(paths) == given
    assert [len(records_in(path)) for path in paths] == counts
    paths = fl.io.write(tmp_path / "a", [], **options)
    assert [os.path.getsize(path) for path in paths] == [0] * options.get("shards", 1)


def test_shards_appear_when_whole_and_replace_only_their_predecessors(tmp_path):
    old = fl.io.write(tmp_path / "a", [b"old"], 3)
    others = fl.io.write(tmp_path / "a-b", [b"other"])
    with write_shards(tmp_path / "a", shard_bytes=1) as writer:
        writer.write(b"1")
        writer.write(b"2")
        assert records_in(tmp_path) == [b"old", b"other"]
    assert sorted(map(str, tmp_path.iterdir())) == writer.paths + others
    assert not set(old) & set(writer.paths)


def failing():
    yield from ROWS
    raise ValueError("the source failed")


Dataset = fl.data.Dataset


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (failing, {"shard_bytes": 1000}, "the source failed"),
        (failing, {"shards": 2}, "the source failed"),
        (lambda: Dataset.range(99).map(lambda x: {"a": 1 // (x - 98)}), {}, "zero"),
        (lambda: Dataset.range(3), {}, "must be a dict"),
        (lambda: dataset().repeat(), {}, "endless"),
        (lambda: dataset().ragged_batch(2), {}, "'tokens' is a RaggedTensor"),
        (lambda: {"a": [1, 2], "b": [1]}, {}, "'a': 2, 'b': 1"),
        (lambda: {"a": 1}, {}, "put its dict in a list"),
        (lambda: {"a": "text"}, {}, "put its dict in a list"),
        (lambda: {1: [1]}, {}, "name must be a string"),
        (lambda: {"a": np.array([1j])}, {}, "'a' holds"),
        (lambda: {"a": np.zeros(1, "M8[ns]")}, {}, "'a' holds"),
        (lambda: {"a": np.array([2**63], np.uint64)}, {}, "does not fit int64"),
        (lambda: [{"a": 2**63}], {}, "does not fit int64"),
        (lambda: [{"a": 1e300}], {}, "range of float32"),
        (lambda: [{"a": 1}, {"a": "1"}], {}, "both numbers and strings"),
        (lambda: [{"a": 1}] * 99 + [{"a": 0.5}] * 5000, {}, "int64 in the first records"),
        (lambda: [{"a": [[1], [2, 3]]}], {}, "different lengths"),
        (lambda: [{"a": [1, None]}], {}, "'a' holds None"),
        (lambda: [{"a": {"b": 1}}], {}, "'a' holds"),
        (lambda: EXAMPLES, {}, "SerializeToString"),
        (lambda: "text", {}, "data must be"),
        (lambda: ROWS, {"shards": 0}, "at least 1"),
        (lambda: ROWS, {"shard_bytes": 0}, "at least 1"),
        (lambda: ROWS, {"compression": "rar"}, "Unknown compression"),
    ],
)
def test_an_error_changes_nothing(tmp_path, data, options, message):
    paths = fl.io.write(tmp_path / "a", [b"old"])
    with pytest.raises((ValueError, fl.errors.InvalidArgumentError), match=message):
        fl.io.write(tmp_path / "a", data(), **options)
    assert list(map(str, tmp_path.iterdir())) == paths
    assert records_in(paths) == [b"old"]


def test_a_folder_is_no_prefix(tmp_path):
    with pytest.raises(ValueError, match="start of a file name"):
        fl.io.write(f"{tmp_path}/", ROWS)


@pytest.mark.parametrize("bits", [7, 14, 21, 28, 29, 63])
def test_long_lists_of_integers_around_each_varint_size(tmp_path, bits):
    edges = [2**power + step for power in range(bits) for step in (-1, 0)] + [2**bits - 1]
    rows = [{"ids": (edges * 40)[:length]} for length in (7, 8, 9, 255, 256, 257, 600)]
    (path,) = fl.io.write(tmp_path / "ids", rows)
    examples = map(tf.train.Example.FromString, fl.data.TFRecordDataset(path).as_numpy_iterator())
    assert [{"ids": each.features.feature["ids"].int64_list.value} for each in examples] == rows


def sequence_pair(index):
    steps = index % 4
    lists = {
        "id": np.arange(steps) * 2**40,
        "frames": np.full((steps, 2, 70), index / 4, np.float32),
        "words": [[b"w" * word for word in range(step)] for step in range(steps)],
    }
    return {"id": f"clip {index}"}, lists


def sequence_example_of(context, lists):
    def feature(kind, values):
        message = {"bytes_list": tf.train.BytesList, "float_list": tf.train.FloatList}
        return tf.train.Feature(**{kind: message.get(kind, tf.train.Int64List)(value=values)})

    example = tf.train.SequenceExample(context=example_of(context).features)
    for key, kind in {"id": "int64_list", "frames": "float_list", "words": "bytes_list"}.items():
        steps = [feature(kind, np.ravel(np.array(step, object)).tolist()) for step in lists[key]]
        example.feature_lists.feature_list[key].CopyFrom(tf.train.FeatureList(feature=steps))
    return example


def test_pairs_of_dicts_are_sequence_examples(tmp_path):
    pairs = [sequence_pair(index) for index in range(90)]
    expected = [sequence_example_of(*pair) for pair in pairs]
    paths = fl.io.write(tmp_path / "a", pairs, 2)
    sparse = {
        key: fl.io.VarLenFeature(x.dtype) for key, x in fl.read(paths).element_spec[1].items()
    }
    parsed = fl.data.TFRecordDataset(paths).map(
        lambda record: fl.io.parse_single_sequence_example(
            record, {"id": fl.io.FixedLenFeature([], fl.string)}, sparse
        )
    )
    for source in (pairs, iter(pairs), fl.read(paths), iter(fl.read(paths)), parsed):
        written = records_in(fl.io.write(tmp_path / "b", source))
        assert list(map(tf.train.SequenceExample.FromString, written)) == expected


def test_steps_count_even_before_their_type_is_known(tmp_path):
    pairs = [({}, {"a": [[], []]})] * 20 + [({}, {"a": [["x"], None], "b": None})] * 200
    specs = {"a": tf.io.RaggedFeature(tf.string)}
    _, lists, _ = tf.io.parse_sequence_example(
        records_in(fl.io.write(tmp_path / "a", pairs)), {}, specs
    )
    assert lists["a"].to_list() == [[[], []]] * 20 + [[[b"x"], []]] * 200


@pytest.mark.parametrize("form", [lambda pair: [pair], fl.data.Dataset.from_tensors])
def test_a_feature_list_needs_steps(tmp_path, form):
    with pytest.raises(ValueError, match="'a' must have a row for each step"):
        fl.io.write(tmp_path / "a", form(({}, {"a": 1})))
    assert os.listdir(tmp_path) == []


def test_feature_lists_of_a_fixed_length(tmp_path):
    steps = np.arange(600).reshape(100, 3, 2)
    pairs = fl.data.Dataset.from_tensor_slices(({}, {"a": steps, "b": steps[:, :, 0]}))
    _, lists = fl.read(fl.io.write(tmp_path / "a", pairs)).batch(100).get_single_element()
    assert (lists["a"].to_list(), lists["b"].to_list()) == (steps.tolist(), steps[..., 0].tolist())


@pytest.mark.parametrize(
    "form",
    [
        lambda array: {"a": array},
        lambda array: [{"a": array}],
        lambda array: iter([{"a": array}]),
        lambda array: [{"a": array}, {"a": [3]}],
        lambda array: [({}, {"a": array})],
    ],
)
def test_what_lies_under_a_mask_is_not_written(form, tmp_path):
    array = np.ma.array([1, 2], mask=[False, True])
    with pytest.raises(TypeError, match="masked"):
        fl.io.write(tmp_path / "masked", form(array))
    whole = fl.io.write(tmp_path / "whole", form(np.ma.array([1, 2])))
    assert records_in(whole) == records_in(fl.io.write(tmp_path / "plain", form(array.data)))
