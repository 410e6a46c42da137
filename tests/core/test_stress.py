"""Many threads at once on the pipeline's shared parts. `make tsan` runs these, so no TensorFlow."""

import contextlib
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest

import feedline as fl
import feedline.compat.v1 as v1

SHARDS, RECORDS = 6, 600
ALL = list(range(SHARDS * RECORDS))
SPEC = {"id": fl.io.FixedLenFeature([], fl.int64), "tokens": fl.io.RaggedFeature(fl.int64)}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stress")
    for shard in range(SHARDS):
        compression = ["", "GZIP", "ZSTD"][shard % 3]
        with fl.io.TFRecordWriter(folder / f"{shard}.tfrecord", compression) as writer:
            for number in ALL[shard * RECORDS : (shard + 1) * RECORDS]:
                example = fl.train.Example()
                example.features.feature["id"].int64_list.value.append(number)
                example.features.feature["tokens"].int64_list.value.extend(range(number % 400 + 1))
                writer.write(example.SerializeToString())
    return sorted(folder.iterdir())


@pytest.fixture(autouse=True)
def _many_threads():
    fl.configure(threads=8)


def parse(record):
    return fl.io.parse_single_example(record, SPEC)


def rows(files):
    return fl.data.TFRecordDataset(files, num_parallel_reads=4).map(parse)


def ids(dataset):
    return dataset.map(lambda row: row["id"])


def by_position(files):
    """The uncompressed shards by their index, and the others in turn."""
    plain = fl.data.TFRecordDataset(files[::3]).global_shuffle(1).map(parse)
    return ids(plain.concatenate(rows([each for each in files if each not in files[::3]])))


def with_an_image(number):
    image = fl.io.decode_png(fl.io.encode_png(fl.fill([8, 8, 3], fl.cast(number % 256, fl.uint8))))
    return number, fl.image.resize(image, [4, 4])


PIPELINES = {
    "shuffled": lambda files: ids(rows(files).shuffle(500, seed=1)).batch(7).prefetch(4),
    "filtered": lambda files: ids(rows(files).filter(lambda row: row["id"] >= 0)).batch(5),
    "bucketed": lambda files: ids(
        rows(files).bucket_by_sequence_length(lambda row: fl.size(row["tokens"]), [99], [8, 4])
    ),
    "cached": lambda files: ids(rows(files)).cache().batch(16).unbatch().batch(9),
    "windows": lambda files: ids(rows(files)).window(10).flat_map(lambda each: each.batch(4)),
    "skipping": lambda files: ids(rows(files).ignore_errors()).batch(11),
    "by position": lambda files: by_position(files).batch(13),
    "images": lambda files: ids(rows(files)).map(with_an_image).batch(32).map(lambda n, _: n),
    "in Python": lambda files: (
        ids(rows(files)).batch(16).map(lambda n: fl.numpy_function(np.copy, [n], fl.int64), 4)
    ),
}


@pytest.fixture(params=PIPELINES)
def dataset(request, files):
    return PIPELINES[request.param](files)


def drain(iterator):
    return [number for batch in iterator for number in batch.tolist()]


def test_iterators_side_by_side(dataset):
    with ThreadPoolExecutor(3) as pool:
        for numbers in pool.map(lambda _: drain(dataset.as_numpy_iterator()), range(3)):
            assert sorted(numbers) == ALL


def test_threads_share_one_iterator(dataset):
    iterator = dataset.as_numpy_iterator()
    with ThreadPoolExecutor(3) as pool:
        shares = list(pool.map(drain, [iterator] * 3))
    assert sorted(number for share in shares for number in share) == ALL


def test_iterators_dropped_and_restored_with_work_in_flight(dataset):
    rng = random.Random(0)
    iterator, numbers = dataset.as_numpy_iterator(), []
    for _ in range(8):
        numbers += drain(islice(iterator, rng.randrange(4)))
        assert iterator.stats().stages
        state, iterator = iterator.state_dict(), dataset.as_numpy_iterator()
        fl.configure(threads=rng.randint(1, 8))
        iterator.load_state_dict(state)
    assert sorted(numbers + drain(iterator)) == ALL


@pytest.mark.parametrize("runs", [len(ALL), 3], ids=["drained", "dropped"])
def test_racing_queues(files, runs):
    names = v1.train.string_input_producer([str(each) for each in files], num_epochs=1)
    shared, count = v1.TFRecordReader(), v1.Variable(0)
    records = [reader.read(names).value for reader in (shared, shared, v1.TFRecordReader())]
    rows = [[parse(record)["id"]] for record in records]
    mixed = v1.train.shuffle_batch_join(rows, 6, 64, 16)
    batch = v1.train.batch([mixed], 25, num_threads=2, enqueue_many=True)
    step = [batch, count.assign_add(1)]

    def take(sess):
        numbers = []
        with contextlib.suppress(v1.errors.OutOfRangeError):
            for _ in range(runs):
                numbers += sess.run(step)[0].tolist()
        return numbers

    with v1.Session() as sess, ThreadPoolExecutor(3) as pool:
        sess.run([count.initializer, v1.local_variables_initializer()])
        coord = v1.train.Coordinator()
        threads = v1.train.start_queue_runners(sess, coord)
        numbers = [number for share in pool.map(take, [sess] * 3) for number in share]
        assert sess.run(count) * 25 == len(numbers)
    coord.join(threads)
    assert len(set(numbers)) == len(numbers) == min(len(ALL), 3 * runs * 25)
