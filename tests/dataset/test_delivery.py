"""What the consumer is handed, and how the iterator behaves in its process."""

import copy
import gc
import gzip
import os
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support.compare import assert_same
from support.records import framed, run_python, save

import feedline as fl

Dataset = fl.data.Dataset
PIXELS = np.arange(200 * 64, dtype=np.int32).reshape(200, 64)


@pytest.fixture
def images(tmp_path):
    path = save(tmp_path / "data", framed([row.tobytes() for row in PIXELS] * 3))
    return fl.data.TFRecordDataset(path).map(lambda record: fl.io.decode_raw(record, fl.int32))


def test_batches_are_aligned_writable_and_outlive_their_iterator(images):
    batches = list(images.batch(50).as_numpy_iterator())
    list(images.batch(50))
    gc.collect()
    np.testing.assert_array_equal(np.concatenate(batches), np.tile(PIXELS, (3, 1)))
    for batch in batches:
        assert type(batch) is np.ndarray
        assert batch.flags.c_contiguous and batch.flags.writeable and batch.ctypes.data % 64 == 0


def test_torch_shares_a_batch_without_a_warning(images):
    batch = next(iter(images.batch(50)))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert torch.from_numpy(batch).data_ptr() == batch.ctypes.data


@pytest.mark.parametrize("batched", [False, True])
def test_delivered_arrays_alias_nothing(batched):
    source, constant = PIXELS.copy(), np.ones(16, np.int32)
    dataset = Dataset.from_tensor_slices(source)
    dataset = dataset.batch(200) if batched else dataset
    dataset = dataset.map(lambda x: (x, x, (y := x + 1), y, fl.reshape(y, [-1]), constant))
    before = [[array.copy() for array in element] for element in dataset.as_numpy_iterator()]
    for element, expected in zip(dataset.as_numpy_iterator(), before, strict=True):
        for array, original in zip(element, expected, strict=True):
            np.testing.assert_array_equal(array, original)
            array[...] = -1
    assert_same(list(dataset), before)
    np.testing.assert_array_equal(source, PIXELS)


def test_the_two_kinds_of_iterator():
    dataset = Dataset.from_tensor_slices({"text": [b"a\0", b"b"], "count": [1, 2]})
    plain = next(dataset.as_numpy_iterator())
    assert [type(value) for value in plain.values()] == [bytes, np.int32]
    element = next(iter(dataset))
    assert (element["text"].numpy(), element["count"].numpy()) == (b"a\0", 1)
    assert isinstance(element["text"], bytes) and isinstance(element["count"], fl.Tensor)
    batch = next(iter(dataset.batch(2)))
    assert batch["text"].dtype == object and batch["text"][0].numpy() == b"a\0"
    assert batch["count"].shape.as_list() == [2] and batch["count"].dtype == fl.int32


def test_the_end_is_final():
    iterator = iter(Dataset.from_tensor_slices([1]))
    assert iterator.get_next() == 1
    for _ in range(2):
        with pytest.raises(fl.errors.OutOfRangeError):
            iterator.get_next()


def test_threads_may_share_an_iterator():
    iterator = (
        Dataset.from_tensor_slices(np.arange(20_000)).map(lambda x: x + 1).as_numpy_iterator()
    )
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda _: list(iterator), range(4)))
    assert sorted(value for part in parts for value in part) == list(range(1, 20_001))


def test_records_survive_being_moved_out_of_their_chunks(tmp_path, threads):
    records = [b"%06d" % number * 20 for number in range(40_000)]
    dataset = fl.data.TFRecordDataset(save(tmp_path / "data", gzip.compress(framed(records), 1)))
    order = Dataset.from_tensor_slices(np.arange(len(records))).shuffle(3000, seed=1)
    shuffled = dataset.shuffle(3000, seed=1).as_numpy_iterator()
    assert list(shuffled) == [records[index] for index in order.as_numpy_iterator()]


def test_explain_shows_what_is_fused(tmp_path):
    spec = dict.fromkeys("ab", fl.io.FixedLenFeature([], fl.int64))
    dataset = fl.data.TFRecordDataset(tmp_path / "data")
    dataset = dataset.map(lambda record: fl.io.parse_single_example(record, spec))
    text = dataset.shuffle(5).map(lambda row: row["a"]).batch(2).explain()
    assert text.index("shuffle") < text.index("parse") < text.index("batch(2)")
    assert "1 only checked" in text and "verifying checksums" in text and "Python" not in text
    with pytest.warns(fl.errors.PerformanceWarning):
        slow = Dataset.from_tensor_slices([1]).map(lambda x: int(x.numpy()))
    assert "runs in Python" in slow.explain() and "random" not in slow.explain()


def test_importing_loads_no_framework_and_starts_no_thread():
    source = """
        import os, sys
        import numpy
        threads = len(os.listdir("/proc/self/task"))
        import feedline
        feedline.data.TFRecordDataset("data").map(feedline.strings.length).batch(2)
        assert len(os.listdir("/proc/self/task")) == threads
        print([name for name in ("tensorflow", "google.protobuf", "torch") if name in sys.modules])
    """
    assert run_python(source) == "[]"


def test_tensorflow_may_be_imported_second(tmp_path):
    source = """
        import sys
        import feedline as fl
        ours = fl.train.Example(features={"feature": {"x": {"int64_list": {"value": [3]}}}})
        import tensorflow as tf
        with fl.io.TFRecordWriter(sys.argv[1], "GZIP") as writer:
            writer.write(ours.SerializeToString())
        for module in (tf, fl):
            spec = {"x": module.io.FixedLenFeature([], module.int64)}
            dataset = module.data.TFRecordDataset(sys.argv[1], "GZIP")
            (row,) = dataset.map(lambda record: module.io.parse_single_example(record, spec))
            print(row["x"].numpy())
    """
    assert run_python(source, tmp_path / "data").split() == ["3", "3"]


def test_tensorflow_may_be_imported_first():
    source = """
        import tensorflow as tf
        import feedline as fl
        theirs = tf.train.Example(features={"feature": {"x": {"int64_list": {"value": [3]}}}})
        record = fl.train.Example.FromString(theirs.SerializeToString()).SerializeToString()
        spec = {"x": tf.io.FixedLenFeature([], tf.int64)}
        print(fl.io.parse_single_example(record, spec)["x"].numpy())
    """
    assert run_python(source) == "3"


def test_delivered_strings_equal_their_text():
    names = fl.data.Dataset.from_tensor_slices(["é", "b", "b\0"])
    assert [name == "é" for name in names] == [True, False, False]
    assert [name != "b" for name in names] == [True, False, True]
    assert {*names} == {"é".encode(), b"b", b"b\0"}
    batch = next(iter(names.batch(3)))
    assert (batch == "é").tolist() == [True, False, False]
    assert (batch != "b").tolist() == [True, False, True]


def test_delivered_scalars_are_keys_and_can_be_rounded():
    batch = next(iter(fl.data.Dataset.from_tensor_slices([1, 1, 2]).batch(3)))
    assert [{1: "cat", 2: "dog"}[label] for label in batch] == ["cat", "cat", "dog"]
    assert (round(batch.mean(), 2), round(batch.mean())) == (1.33, 1)
    with pytest.raises(TypeError, match="unhashable"):
        hash(batch)


def test_a_forked_child_starts_its_own_pool():
    source = """
        import os, feedline as fl
        dataset = fl.data.Dataset.from_tensor_slices(list(range(1000))).map(lambda x: x + 1)
        inherited = iter(dataset.repeat())
        next(inherited)
        if os.fork() == 0:
            assert sum(dataset.as_numpy_iterator()) == 500_500
            try:
                next(inherited)
            except fl.errors.FailedPreconditionError:
                os._exit(0)
            os._exit(1)
        print(os.wait()[1], next(inherited))
    """
    assert run_python(source) == "0 2"


def test_ctrl_c_and_exit_interrupt_endless_work():
    source = """
        import os, signal, threading, feedline as fl
        nothing = fl.data.Dataset.from_tensor_slices([1]).repeat().filter(lambda x: x < 0)
        dropped, kept = iter(nothing), iter(nothing)
        for iterator in (dropped, kept):
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                next(iterator)
            except KeyboardInterrupt:
                print("interrupted")
        del dropped
    """
    assert run_python(source).split() == ["interrupted"] * 2


def test_the_thread_count_is_checked():
    source = "import feedline; print(feedline.build_info()['threads'])"
    assert run_python(source, env=os.environ | {"FEEDLINE_THREADS": "3"}) == "3"
    with pytest.raises(AssertionError, match="FEEDLINE_THREADS must be a number"):
        run_python(source, env=os.environ | {"FEEDLINE_THREADS": "many"})
    with pytest.raises(ValueError, match="threads"):
        fl.configure(threads=-1)


def test_numpy_takes_delivered_strings_for_text():
    assert np.array(list(fl.data.Dataset.from_tensor_slices(["12", "x"]))).tolist() == [b"12", b"x"]


@pytest.mark.parametrize("text", [b"", b"\0", b"ab\0\0", b"\xff7"])
def test_a_delivered_string_acts_as_bytes(text):
    (given,) = fl.data.Dataset.from_tensors(text)
    for use in (repr, str, hash, len, list, "{}".format, lambda x: (x[:3], x + b"!", x * 2)):
        assert use(given) == use(text)
    assert given == text and given != text + b"\0"
    for twin in (pickle.loads(pickle.dumps(given)), copy.copy(given), copy.deepcopy(given)):
        assert twin.numpy() == text
    assert fl.constant(given).numpy() == text
    assert fl.constant([given]).numpy().tolist() == [text]
