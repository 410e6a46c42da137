import io
import pickle
import warnings
from functools import partial
from itertools import islice

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from support.compare import in_python, unplanned
from support.pipelines import failing, values
from support.records import framed, run_python, save

import feedline as fl
from feedline._dataset.losses import _report
from feedline._plan.stages.ignore_errors import ignore_errors

Dataset = fl.data.Dataset
SPEC = {"n": fl.io.FixedLenFeature([], fl.int64)}


def example(**values):
    kinds = {bytes: "bytes_list", int: "int64_list"}
    feature = {key: {kinds[type(value)]: {"value": [value]}} for key, value in values.items()}
    return fl.train.Example(features={"feature": feature}).SerializeToString()


def number(record):
    return fl.io.parse_single_example(record, SPEC)["n"]


def shard(path, numbers, payload=(), length=(), unparsable=()):
    """A file of numbers, with each kind of damage at those given."""
    frames = []
    for each in numbers:
        frame = bytearray(framed([b"\xff" if each in unparsable else example(n=each)]))
        frame[13] ^= each in payload
        frame[0] ^= each in length
        frames.append(frame)
    return save(path, b"".join(frames))


@pytest.fixture
def numbers(tmp_path):
    path = shard(tmp_path / "data", range(20), payload=[3], length=[8], unparsable=[9, 19])
    return fl.data.TFRecordDataset(path).map(number)


GOOD = [each for each in range(20) if each not in (3, 8, 9, 19)]


def test_each_loss_is_listed(numbers, tmp_path):
    iterator = iter(numbers.ignore_errors())
    assert (iterator.skipped, iterator.skipped.total) == ([], 0)
    assert list(iterator) == GOOD
    size = len(framed([example(n=0)]))
    assert [loss[:3] for loss in iterator.skipped[:3]] == [
        (str(tmp_path / "data"), index, index * size) for index in (3, 8, 9)
    ]
    reasons = ["payload checksum", "length checksum", "not a valid Example", "not a valid Example"]
    assert all(part in loss.reason for part, loss in zip(reasons, iterator.skipped, strict=True))
    assert pickle.loads(pickle.dumps(iterator.skipped)).total == 4


def test_as_in_tensorflow():
    def build(module, batch_first):
        inverses = module.data.Dataset.from_tensor_slices([1.0, 2.0, 0.0, 4.0, 5.0, 8.0, 10.0]).map(
            lambda x: module.debugging.check_numerics(1.0 / x, "inverse")
        )
        if batch_first:
            return inverses.batch(2).apply(module.data.experimental.ignore_errors())
        return inverses.ignore_errors(False, "label").batch(2)

    assert values(build(fl, False)) == values(build(tf, False))
    assert values(build(fl, True)) == [
        [1.0, 0.5],
        pytest.approx([0.2, 0.125]),
        pytest.approx([0.1]),
    ]
    assert build(fl, False).cardinality() == fl.data.UNKNOWN_CARDINALITY


def test_after_batch_the_whole_batch_is_one_loss(tmp_path):
    path = shard(tmp_path / "data", range(12), payload=[5, 6])
    iterator = iter(fl.data.TFRecordDataset(path).map(number).batch(4).ignore_errors())
    assert [batch.tolist() for batch in iterator] == [[0, 1, 2, 3], [8, 9, 10, 11]]
    assert [loss.record for loss in iterator.skipped] == [5]


def test_labels_stay_with_their_images(tmp_path, threads):
    def jpeg(label):
        stream = io.BytesIO()
        Image.new("L", (64, 64), 10 * label).save(stream, "JPEG")
        whole = stream.getvalue()
        return {2: whole[: len(whole) // 2], 5: b""}.get(label, whole)

    def decode(record):
        spec = {**SPEC, "image": fl.io.FixedLenFeature([], fl.string)}
        row = fl.io.parse_single_example(record, spec)
        return fl.image.resize(fl.io.decode_jpeg(row["image"], 1), [8, 8]), row["n"]

    path = save(tmp_path / "data", framed([example(image=jpeg(n), n=n) for n in range(25)]))
    iterator = iter(fl.data.TFRecordDataset(path).map(decode).ignore_errors().batch(4))
    images, labels = map(np.concatenate, zip(*iterator, strict=True))
    assert labels.tolist() == [n for n in range(25) if n not in (2, 5)]
    np.testing.assert_allclose(images.mean((1, 2, 3)), 10 * labels, atol=1)
    assert [loss.record for loss in iterator.skipped] == [2, 5]


def test_batches_are_full_aligned_and_their_own(tmp_path, threads):
    bad = {7, 8, 64, 500, 501, 1999, 3333}
    path = shard(tmp_path / "data", range(6000), payload=bad, length=[1000])
    rows = fl.data.TFRecordDataset(path).map(lambda record: fl.fill([300], number(record)))
    seen = []
    for batch in rows.ignore_errors().batch(32).as_numpy_iterator():
        assert batch.ctypes.data % 64 == 0 and (batch == batch[:, :1]).all()
        seen.append(batch[:, 0].tolist())
        batch[...] = -1
    good = [each for each in range(6000) if each not in {*bad, 1000}]
    assert seen == [good[start : start + 32] for start in range(0, len(good), 32)]


def per_file(paths):
    def read(path):
        return fl.data.TFRecordDataset(path).map(number).ignore_errors()

    return Dataset.from_tensor_slices(paths).interleave(read, 2, 3)


def in_one(paths):
    return fl.data.TFRecordDataset(paths, num_parallel_reads=2).map(number).ignore_errors()


@pytest.mark.parametrize("read", [per_file, in_one])
@pytest.mark.parametrize(
    "finish",
    [
        lambda rows: rows.prefetch(1000),
        lambda rows: rows.repeat(2).batch(7).prefetch(100),
        lambda rows: rows.shuffle(50, seed=1).shard(2, 1).map(lambda x: x + 1),
        lambda rows: Dataset.zip(rows, rows.skip(30)).map(lambda x, y: x * y).take(500),
    ],
)
def test_the_account_follows_delivery_whatever_the_threads(tmp_path, read, finish):
    paths = [
        shard(tmp_path / f"{part}", range(300), range(part, 300, 41), [100 + part], [200, 201])
        for part in range(3)
    ]

    def history(start, threads):
        fl.configure(threads=threads)
        iterator = start(finish(read(paths)))
        steps = [(np.asarray(each).tolist(), iterator.skipped.total) for each in iterator]
        return steps, iterator.skipped

    expected = history(iter, 1)
    assert 0 <= expected[0][0][1] < expected[0][-1][1]
    assert history(iter, 2) == history(iter, 8) == expected


def test_nothing_that_is_only_prefetched_is_counted():
    iterator = iter(failing(100, 2, 50).ignore_errors().prefetch(100))
    assert [(next(iterator), iterator.skipped.total) for _ in range(4)] == [
        (0, 0),
        (1, 0),
        (3, 1),
        (4, 1),
    ]
    assert iterator.skipped[0][:3] == (None, None, None)


def test_the_planned_pipeline_equals_the_written_one(numbers):
    batches = numbers.ignore_errors().map(lambda x: x * 2).shuffle(4, 1, False).batch(3)
    assert [each.tolist() for each in unplanned(batches)] == values(batches)


def test_the_list_is_bounded_and_the_private_way_is_not():
    every = []
    plan = ignore_errors(failing(1501, *range(1500))._node, partial(_report, every.append))
    iterator = iter(Dataset(plan))
    assert list(iterator) == [1500]
    assert (len(iterator.skipped), iterator.skipped.total, len(every)) == (1000, 1500, 1500)


def test_max_errors(numbers):
    assert values(numbers.ignore_errors(max_errors=4)) == GOOD
    iterator = iter(numbers.ignore_errors(max_errors=1).ignore_errors())
    assert [next(iterator) for _ in range(7)] == GOOD[:7]
    with pytest.raises(fl.errors.DataLossError, match=r"length checksum.*max_errors=1") as caught:
        next(iterator)
    assert (caught.value.record, iterator.skipped.total) == (8, 1)
    with pytest.raises(fl.errors.OpError, match="max_errors=5"):
        list(numbers.ignore_errors(max_errors=5).repeat(2))
    with pytest.raises(fl.errors.OpError, match="max_errors=0"):
        numbers.ignore_errors(max_errors=0).reduce(np.int64(0), lambda total, x: total + x)
    with pytest.raises(ValueError, match="max_errors"):
        numbers.ignore_errors(max_errors=-1)


@pytest.mark.parametrize(
    "finish",
    [lambda rows: rows.batch(3), lambda rows: rows.shuffle(5, seed=1).repeat(4).batch(5)],
)
def test_resuming_is_exact_and_keeps_the_count(numbers, finish):
    def rest(iterator):
        return [(batch.tolist(), iterator.skipped.total) for batch in iterator]

    expected = rest(original := iter(finish(numbers.ignore_errors())))
    for steps in range(len(expected) + 1):
        saved = iter(finish(numbers.ignore_errors()))
        list(islice(saved, steps))
        restored = iter(finish(numbers.ignore_errors(log_warning=True)))
        restored.load_state_dict(saved.state_dict())
        assert restored.skipped.total == saved.skipped.total
        assert rest(restored) == expected[steps:]
        assert restored.skipped.total == original.skipped.total
        assert list(restored.skipped) == original.skipped[saved.skipped.total :]


def test_losses_before_a_restore_count_towards_max_errors(numbers):
    dataset = numbers.ignore_errors(max_errors=13).repeat()
    saved, restored = iter(dataset), iter(dataset)
    list(islice(saved, 3 * len(GOOD) + 5))
    restored.load_state_dict(saved.state_dict())
    assert [next(restored), next(restored)] == [6, 7]
    with pytest.raises(fl.errors.DataLossError, match="max_errors=13"):
        next(restored)


def test_log_warning(numbers, caplog):
    list(numbers.ignore_errors())
    assert not caplog.messages
    list(pickle.loads(pickle.dumps(numbers.ignore_errors(log_warning=True))))
    assert len(caplog.messages) == 4
    assert "data, record 3 at offset" in caplog.messages[0]


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("missing", fl.errors.NotFoundError),
        ("x" * 300, fl.errors.InvalidArgumentError),
        ("/proc/self/mem", fl.errors.UnknownError),  # Reading its start fails as a disk does.
    ],
    ids=["missing", "long", "unreadable"],
)
def test_a_file_that_cannot_be_read_is_not_skipped(tmp_path, name, error):
    names = Dataset.from_tensor_slices([str(tmp_path / name)])
    for dataset in (fl.data.TFRecordDataset(names), names.map(fl.io.read_file)):
        with pytest.raises(error):
            list(dataset.ignore_errors())


@pytest.mark.parametrize("kind", [KeyError, MemoryError, OSError, fl.errors.InvalidArgumentError])
def test_an_exception_in_the_users_code_is_not_skipped(kind):
    def faulty(value=0):
        raise kind("mine")

    def generate():
        yield faulty()

    for dataset in (
        Dataset.range(3).map(lambda x: fl.numpy_function(faulty, [x], fl.int64)),
        Dataset.from_generator(generate, output_signature=fl.TensorSpec([], fl.int64)),
    ):
        with pytest.raises(kind, match="mine"):
            list(dataset.ignore_errors())


def test_a_memory_error_outlives_a_collection_while_it_is_freed():
    source = """
        import gc
        import feedline as fl

        class Collecting:
            def __del__(self):
                gc.collect()

        def faulty(value):
            raise MemoryError(Collecting())

        ds = fl.data.Dataset.range(1).map(lambda x: fl.numpy_function(faulty, [x], fl.int64))
        for _ in range(20):
            try:
                list(ds)
            except MemoryError:
                print("caught")
    """
    assert run_python(source).split() == ["caught"] * 20


def test_a_lack_of_memory_is_not_skipped():
    with pytest.raises(MemoryError):
        list(Dataset.range(1, 3).map(lambda x: fl.fill([x * 2**45], 1)).ignore_errors())


def test_a_function_that_runs_in_python_skips_as_a_traced_one(tmp_path):
    path = shard(tmp_path / "data", range(5), unparsable=[0, 3])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        slow = iter(fl.data.TFRecordDataset(path).map(in_python(number)).ignore_errors())
    fast = iter(fl.data.TFRecordDataset(path).map(number).ignore_errors())
    assert list(slow) == list(fast) == [1, 2, 4]
    assert slow.skipped == fast.skipped
