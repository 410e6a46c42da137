"""`block_shuffle`: which records it gives, and in what order."""

import gzip
import os
import zlib
from collections import Counter, deque
from itertools import islice

import numpy as np
import pytest
from support.block_cases import LAYOUTS, number_of, serve_files, shards, tally, write_files
from support.records import framed, outcomes
from support.resuming import restored, restores_at_every_step

import feedline as fl
from feedline.data import Dataset, TFRecordDataset

MEMORY = 64 << 10


def shuffled(files, seed=1, memory=MEMORY, **keywords):
    return TFRecordDataset(files).block_shuffle(seed, memory=memory, **keywords)


def case(counts, **keywords):
    return lambda folder: shuffled(write_files(folder, shards(counts, **keywords)), memory=4096)


STAGE_CASES = {
    "block_shuffle": case([50, 0, 30]),
    "block_shuffle: compressed": case([50, 30], compress=[0, 1]),
}


@pytest.mark.filterwarnings("ignore:The dataset gave no elements")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_record_comes_once_and_in_the_same_order_everywhere(layout, tmp_path, server):
    contents = LAYOUTS[layout]()
    paths, urls = write_files(tmp_path, contents), serve_files(server, contents)
    for memory in (8192, 1 << 30):
        assert tally(shuffled(paths, memory=memory)) == tally(TFRecordDataset(paths))
    memory = 256 << 10 if sum(map(len, contents)) > 256 << 10 else 32 << 10
    expected = outcomes(shuffled(paths, memory=memory))
    fl.configure(threads=5, memory_limit=1 << 20)
    assert outcomes(shuffled(urls, memory=memory)) == expected


@pytest.mark.parametrize("memory", [MEMORY, 1 << 30])
def test_each_epoch_and_each_seed_has_its_order(tmp_path, memory):
    paths = write_files(tmp_path, shards([700, 800]))
    dataset = shuffled(paths, memory=memory)
    first, second = outcomes(dataset), outcomes(dataset)
    assert first != second
    assert outcomes(shuffled(paths, memory=memory).repeat(2)) == first + second
    assert outcomes(shuffled(paths, 2, memory)) not in (first, second)
    assert outcomes(shuffled(paths, None, memory)) != outcomes(shuffled(paths, None, memory))
    fixed = shuffled(paths, memory=memory, reshuffle_each_iteration=False)
    assert outcomes(fixed) == outcomes(fixed) == first


@pytest.mark.parametrize(
    ("files", "compress"), [(1, ()), (4, ()), (10, range(10)), (100, ()), (100, range(100))]
)
def test_data_that_is_sorted_by_class_is_mixed_throughout(tmp_path, files, compress):
    paths = write_files(tmp_path, shards([10_000 // files] * files, size=20, compress=compress))
    labels = np.array([number_of(each) // 1000 for each in outcomes(shuffled(paths, 1, 1 << 17))])
    shares = np.array([np.bincount(part, minlength=10) / 500 for part in labels.reshape(-1, 500)])
    assert shares.min() > 0.015
    assert shares.max() < 0.2


def test_data_that_fits_is_shuffled_uniformly(tmp_path):
    orders = shuffled(write_files(tmp_path, shards([2, 1]))).repeat(600).batch(3)
    counts = Counter(tuple(map(number_of, order)) for order in orders.as_numpy_iterator())
    assert len(counts) == 6
    assert min(counts.values()) > 65


def test_it_goes_before_maps_and_filters_and_keeps_a_known_length(tmp_path):
    fl.io.write(tmp_path / "train", {"x": np.arange(3000)})
    pattern = str(tmp_path / "train-*")
    plain = [int(row["x"]) for row in fl.read(pattern).block_shuffle(1, memory=MEMORY)]
    assert sorted(plain) == list(range(3000)) != plain
    dataset = fl.read(pattern, num_parallel_reads=4).map(lambda row: row["x"]).prefetch(1)
    dataset = dataset.ignore_errors().filter(lambda x: x % 3 == 0).block_shuffle(1, memory=MEMORY)
    assert outcomes(dataset) == [x for x in plain if x % 3 == 0]
    assert len(fl.read(pattern, indexed=True).block_shuffle()) == 3000
    assert "block_shuffle" in dataset.explain()


def test_the_names_may_come_from_list_files(tmp_path):
    paths = write_files(tmp_path, shards([300, 400, 500]))
    assert outcomes(shuffled(Dataset.list_files(f"{tmp_path}/*"))) == outcomes(shuffled(paths))


def test_each_record_draws_its_own_random_values_in_each_epoch(tmp_path):
    dataset = shuffled(write_files(tmp_path, shards([500, 500]))).repeat(2)
    draws = outcomes(dataset.map(lambda _: fl.random.uniform((), dtype=fl.float64)))
    assert len(set(draws)) == 2000


def test_it_works_inside_a_function(tmp_path):
    paths = write_files(tmp_path, shards([300, 400]))
    dataset = Dataset.from_tensor_slices(paths).flat_map(lambda path: shuffled(path, None, 4096))
    numbers = list(map(number_of, outcomes(dataset)))
    assert sorted(numbers[:300]) + sorted(numbers[300:]) == list(range(700)) != numbers


def test_the_first_element_of_many_files_needs_few_of_them(server):
    urls = serve_files(server, shards([3]) * 5000)
    next(iter(shuffled(urls, memory=1 << 20).map(lambda record: record, 1).batch(1)))
    assert len({request.name for request in server.requests}) < 600


def test_other_inputs_are_refused(tmp_path):
    paths = write_files(tmp_path, shards([3]))
    records = TFRecordDataset(paths)
    for dataset, advice in [
        (Dataset.range(3), "Use shuffle instead"),
        (fl.data.TextLineDataset(paths), "Use shuffle instead"),
        (records.take(2), "Use it before take"),
        (records.batch(2), "Use it before batch"),
        (records.repeat(), "Use it before repeat"),
        (records.block_shuffle(), "follows block_shuffle"),
        (TFRecordDataset(Dataset.list_files(paths).take(1)), "a list of all the names"),
        (Dataset.list_files(paths).interleave(TFRecordDataset), "a list of all the names"),
    ]:
        with pytest.raises(TypeError, match=advice):
            dataset.block_shuffle()
    for memory in (0, -1, 1000, 2**70):
        with pytest.raises(ValueError, match="counts bytes"):
            records.block_shuffle(memory=memory)
    with pytest.raises(TypeError, match="must be an integer"):
        records.block_shuffle(memory="1G")


def test_a_missing_file_or_a_device_raises_before_the_other_records(tmp_path):
    paths = write_files(tmp_path, shards([300]))
    found = outcomes(shuffled([*paths, tmp_path / "gone", os.devnull]).ignore_errors())
    assert isinstance(found[0], fl.errors.NotFoundError)
    assert "regular file" in found[1].message
    assert sorted(map(number_of, found[2:])) == list(range(300))


def test_a_large_compressed_file_stays_within_the_memory(tmp_path):
    paths = write_files(tmp_path, [gzip.compress(framed([bytes(4000)]) * 256) * 100])
    dataset = shuffled(paths, memory=8 << 20).map(fl.strings.length).batch(64)
    fl._core.take_peak_bytes()
    before = fl._core.take_peak_bytes()
    assert sum(map(len, dataset.as_numpy_iterator())) == 25_600
    assert fl._core.take_peak_bytes() - before < 16 << 20


@pytest.mark.parametrize(
    ("counts", "compress"), [([12, 9], ()), ([12, 9], [0, 1]), ([1, 9] + [0] * 600, ())]
)
def test_it_restores_at_every_step(tmp_path, counts, compress):
    first, *others = shards(counts, compress=compress)
    paths = write_files(tmp_path, [first[:-30], *others])
    restores_at_every_step(lambda: shuffled(paths, memory=1024), steps=25)


def test_a_restore_fetches_little_however_late_it_is(server):
    urls = serve_files(server, shards([4000], size=200))
    iterator = iter(shuffled(urls, memory=128 << 10).batch(100))
    deque(islice(iterator, 30), maxlen=0)
    state, expected = iterator.state_dict(), next(iterator)
    del iterator
    server.requests.clear()
    iterator = restored(shuffled(urls, memory=128 << 10).batch(100), state)
    assert list(next(iterator)) == list(expected)
    assert sum(each.end - each.first for each in server.requests) < 500_000  # of 900,000


@pytest.mark.parametrize(
    ("layout", "checksum"),
    [("unequal files", 1405675461), ("many files, and a few odd ones", 2182157564)],
)
def test_the_order_is_the_one_that_saved_states_count_on(tmp_path, layout, checksum):
    records = outcomes(shuffled(write_files(tmp_path, LAYOUTS[layout]())))
    assert zlib.crc32(b"".join(record[:8] for record in records)) == checksum
