"""Pipelines keep to the bound on memory that docs/memory.md states.

The core counts every buffer that it allocates, so no test here depends on the system's figures.
"""

import gzip
import itertools
import struct

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support.records import framed, run_python, save
from support.remote import running_server, server  # noqa: F401

import feedline as fl

Dataset = fl.data.Dataset
MIB = 1 << 20
LIMIT = 16 * MIB
IN_HAND = 8 * MIB  # what comes on top of the limit: a piece of work for each thread and stage
RECORD = 4000
RECORDS = 2003  # a prime, so that every stride comes to every record


@pytest.fixture(autouse=True)
def _small_limit():
    fl.configure(threads=2, memory_limit=LIMIT)


def bound(held):
    return 4 * held + LIMIT


def peak_of(work):
    """What `work` returns, and the most that it had allocated."""
    fl._core.take_peak_bytes()
    before = fl._core.take_peak_bytes()
    result = work()
    return result, fl._core.take_peak_bytes() - before


def numbered_records(count, size):
    return framed([struct.pack("<q", number).ljust(size, b"x") for number in range(count)])


def number_in(record):
    return fl.io.decode_raw(fl.strings.substr(record, 0, 8), fl.int64)[0]


def numbers_of(dataset, count):
    records = itertools.islice(dataset.as_numpy_iterator(), count)
    return [struct.unpack_from("<q", record)[0] for record in records]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("memory"), numbered_records(RECORDS, RECORD)
    return {
        "plain": save(folder / "plain", data),
        "gzip": save(folder / "gzip", gzip.compress(data, 1)),
        "large": save(folder / "large", gzip.compress(numbered_records(101, MIB // 2), 1)),
    }


def records(path):
    return fl.data.TFRecordDataset(path).repeat()


def settled(dataset):
    """The same elements, behind a stage that the planner moves no function past."""
    return dataset.concatenate(dataset.take(0))


# Each takes records, or the starts of records, and keeps about one byte in `n`.
DROPS = {
    "shard": lambda ds, n: ds.shard(n, 1),
    "distribute": lambda ds, n: ds.distribute(1, n),
    "filter": lambda ds, n: ds.filter(lambda x: number_in(x) % n == 1),
    "slice": lambda ds, n: settled(ds.map(lambda x: fl.strings.substr(x, 0, RECORD // n))),
    "row of a batch": lambda ds, n: ds.batch(n).map(lambda rows: rows[1]),
    "take and skip": lambda ds, n: ds.batch(n).flat_map(
        lambda rows: Dataset.from_tensor_slices(rows).skip(1).take(1)
    ),
}


def in_groups(dataset, size):
    return dataset.group_by_window(lambda x: number_in(x) % 3, lambda _, each: each, size // 3)


def in_buckets(dataset, size):
    sizes = [size // 2] * 2
    return dataset.bucket_by_sequence_length(
        lambda x: fl.cast(number_in(x) % 3, fl.int32), [1], sizes
    ).unbatch()


def flattened(datasets):
    return datasets.flat_map(lambda each: each)


# Each holds `size` elements, and gives them one by one.
BUFFERS = {
    "shuffle": lambda ds, size: ds.shuffle(size, 1, False),
    "cache": lambda ds, size: ds.take(size).cache().repeat(),
    "window": lambda ds, size: flattened(ds.window(size)),
    "group_by_window": in_groups,
    "buckets": in_buckets,
    "prefetch": lambda ds, size: ds.prefetch(size),
    "batch": lambda ds, size: ds.batch(size).unbatch(),
    "shuffled batches": lambda ds, size: ds.batch(2).shuffle(size // 2, 1, False).unbatch(),
    "shuffled windows": lambda ds, size: flattened(ds.window(2).shuffle(size // 2, 1, False)),
    "shuffled datasets": lambda ds, size: flattened(
        settled(ds.map(Dataset.from_tensors)).shuffle(size, 1, False)
    ),
    "scan": lambda ds, size: ds.scan(0, lambda n, x: (n + 1, x)).shuffle(size, 1, False),
    "interleave": lambda ds, size: (
        Dataset.range(2).interleave(lambda _: ds, 2).batch(size).unbatch()
    ),
}


@pytest.mark.parametrize("buffer", BUFFERS)
@pytest.mark.parametrize("drop", DROPS)
def test_a_buffer_does_not_hold_what_was_dropped_before_it(files, drop, buffer):
    size, each = (12_000, RECORD // 40) if drop == "slice" else (300, RECORD)
    dataset = BUFFERS[buffer](DROPS[drop](records(files["gzip"]), 40), size)
    found, peak = peak_of(lambda: numbers_of(dataset, size + 50))
    assert len(found) == size + 50
    assert peak <= bound(size * each)  # the input is 48 MB


@st.composite
def random_stages(draw):
    drops = [("drop", name, n) for name in DROPS if name != "distribute" for n in (2, 5, 12)]
    stages = draw(st.lists(st.sampled_from(drops), min_size=1, max_size=2))
    buffers = st.tuples(st.just("buffer"), st.sampled_from(list(BUFFERS)), st.integers(30, 300))
    # A filter is on the records' numbers, so it comes before any stage that leaves only some.
    stages.sort(key=lambda stage: stage[1] != "filter")
    stages[1:] = [stage for stage in stages[1:] if stage[1] != "filter"]
    rest = draw(st.permutations(stages[1:] + draw(st.lists(buffers, min_size=1, max_size=2))))
    return stages[:1] + rest


@settings(max_examples=40)
@given(random_stages(), st.sampled_from(["plain", "gzip"]))
def test_random_pipelines_keep_to_the_bound_and_to_their_elements(files, stages, kind):
    def run(limit):
        fl.configure(memory_limit=limit)
        dataset = records(files[kind])
        for role, name, size in stages:
            dataset = (DROPS if role == "drop" else BUFFERS)[name](dataset, size)
        return numbers_of(dataset, 400)

    found, peak = peak_of(lambda: run(LIMIT))
    assert peak <= bound(sum(size * RECORD for role, _, size in stages if role == "buffer"))
    assert len(found) == 400 and found == run(0)


@pytest.mark.parametrize("shards", [1, 2, 3, 4])
def test_a_buffer_far_larger_than_the_limit_keeps_to_the_bound(files, shards):
    dataset = records(files["gzip"]).shard(shards, 0).shuffle(12_000, 1, False)
    _, peak = peak_of(lambda: numbers_of(dataset, 24_000))
    assert peak <= bound(12_000 * RECORD)


def test_remote_records_are_not_held_either(files, server):  # noqa: F811
    server.files["data"] = numbered_records(RECORDS, RECORD)
    dataset = records(server.url("data")).shard(40, 0).shuffle(300, 1, False)
    found, peak = peak_of(lambda: numbers_of(dataset, 10))
    assert found == numbers_of(records(files["plain"]).shard(40, 0).shuffle(300, 1, False), 10)
    assert peak <= bound(300 * RECORD)


def test_the_pages_of_dropped_records_leave_the_resident_set(files):
    source = """
    import sys
    import feedline as fl
    def resident():
        return int(open("/proc/self/status").read().split("RssFile:")[1].split()[0]) >> 10
    records = fl.data.TFRecordDataset(sys.argv[1]).repeat()
    next(iter(records))
    before, iterator = resident(), iter(records.shard(64, 0).shuffle(2000))
    next(iterator)
    print(resident() - before)
    """
    assert int(run_python(source, files["plain"])) < 256  # of the 512 MB that were read


def test_a_restored_shuffle_holds_no_more_than_a_filled_one(files):
    dataset = records(files["gzip"]).shard(40, 0).shuffle(300, 1, False)
    found, peak = peak_of(lambda: numbers_of(dataset.skip(1500), 20))
    assert found == numbers_of(dataset, 1520)[1500:]
    assert peak <= bound(300 * RECORD)


@pytest.mark.parametrize(
    "choose",
    [
        lambda rows: rows.filter(lambda row: row[0] % 64 == 0),
        lambda rows: rows.batch(64).map(lambda batch: batch[:1]),
        lambda rows: rows.batch(64).map(lambda batch: batch[0]),
        lambda rows: rows.batch(64).unbatch().shard(64, 0).batch(1),
    ],
)
def test_batches_that_the_user_keeps_hold_only_themselves(choose):
    rows = Dataset.range(64 * 200).map(lambda n: fl.fill([1024], n))
    kept, peak = peak_of(lambda: list(choose(rows).as_numpy_iterator()))
    assert [each.flat[0] for each in kept] == list(range(0, 64 * 200, 64))
    assert peak <= bound(200 * 8192)


@pytest.mark.parametrize("queue", ["batch", "shuffle_batch"])
def test_a_queue_does_not_hold_the_rest_of_its_records(files, queue):
    v1 = fl.compat.v1

    def run():
        with v1.Graph().as_default(), v1.Session() as session:
            names = v1.train.string_input_producer([str(files["plain"])])
            start = fl.strings.substr(v1.TFRecordReader().read(names)[1], 0, 8)
            sizes = {"min_after_dequeue": 100} if queue == "shuffle_batch" else {}
            batch = getattr(v1.train, queue)([start], 20_000, capacity=20_100, **sizes)
            v1.train.start_queue_runners(session)
            return session.run(batch)

    starts, peak = peak_of(run)
    assert {struct.unpack("<q", start)[0] for start in starts} == set(range(RECORDS))
    assert peak <= bound(20_100 * 100)  # the records would take 80 MB


def test_a_writer_does_not_hold_what_was_dropped(files, tmp_path):
    kept = records(files["gzip"]).shard(200, 0).take(200)
    _, peak = peak_of(lambda: fl.io.write(tmp_path / "kept", kept))
    written = fl.data.TFRecordDataset(str(tmp_path / "kept*"))
    assert numbers_of(written, 201) == [200 * n % RECORDS for n in range(200)]
    assert peak <= LIMIT  # of the 160 MB that were read


def test_stats_report_what_is_kept_alive(files):
    def reported(dataset):
        iterator = iter(dataset)
        for _ in range(3000):
            next(iterator)
        return {each.name: each.peak_bytes for each in iterator.stats().stages}

    stages, peak = peak_of(lambda: reported(records(files["gzip"]).shard(8, 0).shuffle(3000)))
    assert stages["shuffle"] >= 3000 * RECORD
    assert peak - LIMIT / 2 <= stages["shuffle"] <= peak + MIB
    assert reported(records(files["plain"]).shuffle(3000))["shuffle"] < 3000 * RECORD / 4


def test_stats_count_once_what_several_stages_hold(files):
    readers = fl.data.TFRecordDataset([files["gzip"]] * 4, num_parallel_reads=4)
    iterator = iter(readers.shuffle(4000).batch(10))
    next(iterator)
    (shuffle,) = (each for each in iterator.stats().stages if each.name == "shuffle")
    assert 4000 * RECORD <= shuffle.peak_bytes <= 4000 * RECORD + 6 * MIB


# Maps that shrink, before a shuffle or a batch


def flipped(number):
    return number * 2 + fl.random.uniform([], 0, 2, fl.int64, seed=3)


def failing_at_seven(record):
    number = number_in(record)
    return fl.reshape(fl.fill([fl.where(number == 7, 2, 1)], number), [])


SHRINKING = {
    "map": lambda ds: ds.map(number_in).shuffle(200, 1, False),
    "fused": lambda ds: ds.map(number_in).shuffle(200, 1, False).map(flipped).batch(7),
    "random": lambda ds: ds.map(number_in).map(flipped).shuffle(200, 1, False).shard(2, 0),
    "filter": lambda ds: ds.map(number_in).shuffle(200, 1, False).filter(lambda n: n % 2 == 0),
    "two shuffles": lambda ds: ds.map(number_in).shuffle(200, 1, False).shuffle(150, 2, False),
    "grows again": lambda ds: (
        ds.map(number_in).shuffle(200, 1, False).map(lambda n: fl.fill([1 << 17], n))
    ),
    "choosing": lambda ds: (
        Dataset.zip(ds, Dataset.range(10**6)).map(lambda _, n: n).shuffle(200, 1, False)
    ),
    "distributed": lambda ds: ds.map(number_in).shuffle(200, 1, False).distribute(1, 2),
    "inner": lambda ds: Dataset.range(1).flat_map(
        lambda _: ds.map(number_in).shuffle(200, 1, False)
    ),
    "errors": lambda ds: ds.map(failing_at_seven).shuffle(200, 1, False).ignore_errors(),
}


@pytest.mark.filterwarnings("ignore:.*kipp")
@pytest.mark.parametrize("name", SHRINKING)
def test_a_shuffle_holds_the_small_results_of_a_map_before_it(files, tmp_path, name):
    def run(path):
        fl.random.set_seed(1)
        elements = SHRINKING[name](records(path)).take(150).as_numpy_iterator()
        return [np.ravel(each)[:7].tolist() for each in elements]

    found, peak = peak_of(lambda: run(files["large"]))
    assert peak <= LIMIT  # the records would take 100 MiB
    assert found == run(save(tmp_path / "small", numbered_records(101, 8)))


@pytest.mark.parametrize(
    "between",
    [lambda ds: ds, lambda ds: ds.ignore_errors(), lambda ds: ds.shuffle(3, 1, False)],
)
def test_a_batch_holds_the_small_results_of_a_map_before_it(files, tmp_path, between):
    def run(path):
        batches = between(records(path).map(number_in)).batch(150).take(2)
        return np.concatenate(list(batches)).tolist()

    found, peak = peak_of(lambda: run(files["large"]))
    assert peak <= LIMIT  # the records of a batch would take 75 MiB
    assert found == run(save(tmp_path / "small", numbered_records(101, 8)))


def test_a_shuffle_holds_the_records_of_a_map_that_enlarges_them(files):
    rows = records(files["gzip"]).map(lambda x: fl.fill([20_000], number_in(x)))
    _, peak = peak_of(lambda: next(iter(rows.shuffle(1000))))
    assert peak <= bound(1000 * RECORD)


# Elements that grow


def grown(number):
    """One number for the first 5,000 elements, and then 256 KiB of them."""
    return fl.fill([fl.where(number < 5000, 1, 32_768)], number)


def grown_in_python(number):
    return np.full(1 if number < 5000 else 32_768, number)


def images():
    small, large = (fl.io.encode_png(np.zeros((side, side, 1), np.uint8)) for side in (1, 1024))
    return Dataset.range(600).map(
        lambda n: fl.io.decode_png(fl.cond(n < 400, lambda: small, lambda: large))
    )


NUMBERS = Dataset.range(5400)
GROWING = {
    "map": lambda: NUMBERS.map(grown),
    "after a filter": lambda: NUMBERS.filter(lambda n: n >= 0).map(grown).prefetch(10_000),
    "python": lambda: NUMBERS.map(lambda n: fl.numpy_function(grown_in_python, [n], fl.int64)),
    "parallel python": lambda: NUMBERS.map(
        lambda n: fl.numpy_function(grown_in_python, [n], fl.int64), num_parallel_calls=2
    ),
    "scan": lambda: NUMBERS.scan(0, lambda state, n: (state, grown(n))),
    "generator": lambda: Dataset.from_generator(
        lambda: map(grown_in_python, range(5400)), fl.int64
    ),
    "inner": lambda: Dataset.range(1).flat_map(lambda _: NUMBERS.map(grown).filter(lambda x: True)),
    "padding": lambda: NUMBERS.map(grown).padded_batch(2).unbatch(),
    "zip": lambda: Dataset.zip(NUMBERS.map(grown), NUMBERS).map(lambda x, _: x),
}


@pytest.mark.parametrize("name", GROWING)
def test_the_limit_holds_when_elements_grow(name):
    dataset = GROWING[name]()
    found, peak = peak_of(lambda: [(row[0], len(row)) for row in dataset.as_numpy_iterator()])
    assert found == [(n, 1 if n < 5000 else 32_768) for n in range(5400)]
    assert peak <= LIMIT + IN_HAND  # of 100 MiB


def test_the_limit_holds_when_images_grow():
    dataset = images()
    sides, peak = peak_of(lambda: [len(each) for each in dataset.as_numpy_iterator()])
    assert sides == [1] * 400 + [1024] * 200
    assert peak <= LIMIT + IN_HAND  # of 200 MiB


def test_elements_that_were_put_off_are_skipped_and_fail_in_their_turn():
    rows = NUMBERS.map(lambda n: fl.reshape(grown(n), [fl.where(n == 5100, 3, -1)]))
    iterator = iter(settled(rows).skip(5099))
    assert next(iterator)[0] == 5099
    with pytest.raises(fl.errors.InvalidArgumentError):
        next(iterator)
    assert [row[0] for row in iterator] == list(range(5101, 5400))


@pytest.mark.parametrize("depth", [500, 50_000])
def test_a_batch_does_not_hold_all_its_intermediate_values(depth):
    size = 2**25 // depth
    dataset = Dataset.range(size).map(lambda n: fl.argmax(fl.one_hot(n % depth, depth)))
    batch, peak = peak_of(lambda: next(iter(dataset.batch(size))))
    np.testing.assert_array_equal(batch, np.arange(size) % depth)
    assert peak <= LIMIT  # of 128 MiB


def test_a_batch_over_the_limit_is_made_only_once():
    dataset = Dataset.range(256).map(lambda n: fl.fill([32_768], n)).batch(256)
    batch, peak = peak_of(lambda: next(iter(dataset)))
    np.testing.assert_array_equal(batch[:, -1], np.arange(256))
    assert peak <= batch.nbytes + LIMIT


def test_many_open_files_share_the_limit(files):
    dataset = fl.data.TFRecordDataset([files["gzip"]] * 100, num_parallel_reads=100)
    found, peak = peak_of(lambda: numbers_of(dataset, 20_000))
    assert found == np.repeat(np.arange(200), 100).tolist()
    assert peak <= LIMIT
