import collections
import gzip
import math
import pickle

import numpy as np
import pytest
from support.indexed import Dataset, Records, flip, listed, numbers, offset_of, payload, shards
from support.records import framed, outcomes, save

import feedline as fl


def orders(size, count, seed=1):
    return np.stack(list(Dataset.range(size).global_shuffle(seed).repeat(count).batch(size)))


def is_uniform(counts):
    """Whether a chi-squared statistic is within five standard deviations of its mean."""
    counts = np.asarray(counts, float).ravel()
    freedom = counts.size - 1
    return ((counts - counts.mean()) ** 2 / counts.mean()).sum() < freedom + 5 * (
        2 * freedom
    ) ** 0.5


@pytest.mark.parametrize("size", [*range(1, 10), 255, 256, 257, 4097, 65_537, 100_003])
def test_each_pass_is_a_permutation(size):
    assert (np.sort(orders(size, 3)) == np.arange(size)).all()


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_all_orders_of_a_few_are_equally_likely(size):
    counts = collections.Counter(map(bytes, orders(size, 20_000).astype(np.uint8)))
    assert len(counts) == math.factorial(size)
    assert is_uniform(list(counts.values()))


@pytest.mark.parametrize(("size", "passes"), [(40, 5000), (300, 1000), (70_000, 6)])
def test_places_and_neighbours_are_independent(size, passes):
    shuffled = orders(size, passes)
    places = np.tile(np.arange(size), passes)
    assert is_uniform(np.histogram2d(places, shuffled.ravel(), 20, [[0, size]] * 2)[0])
    for gap in (1, 2, 8, 32, 512):
        if gap < size:
            steps = (shuffled[:, gap:] - shuffled[:, :-gap]) % size
            assert is_uniform(np.bincount(steps.ravel(), minlength=size)[1:])
    assert is_uniform(np.bincount(((shuffled[1:] - shuffled[:-1]) % size).ravel(), minlength=size))


def test_the_order_is_fixed_for_good():
    """Saved states rely on it."""
    assert orders(10, 2, seed=7).tolist() == [
        [3, 8, 7, 5, 0, 2, 6, 4, 9, 1],
        [5, 1, 8, 2, 0, 3, 7, 4, 6, 9],
    ]
    assert listed(Dataset.range(10**12).global_shuffle(7).take(2)) == [622909493633, 799171421419]


def test_records_stored_class_by_class_come_mixed(tmp_path):
    path = save(tmp_path / "sorted", b"".join(framed([b"%d" % n]) * 1000 for n in range(20)))
    batches = listed(Records(path).global_shuffle(0).batch(100))
    assert len(batches) == 200
    assert min(len(set(batch)) for batch in batches) >= 17


def test_seeds_and_passes(threads):
    def epochs(*arguments):
        ds = Dataset.range(50).global_shuffle(*arguments)
        return [listed(ds), listed(ds)]

    first, second = epochs(1)
    assert first != second
    assert [first, second] == orders(50, 2).tolist()
    assert epochs(1, False) == [first, first]
    assert epochs(2) != epochs(1) and epochs() != epochs()
    fl.random.set_seed(3)
    by_global_seed = epochs()
    assert epochs(1) == [first, second]  # ranks often differ in their global seed
    fl.random.set_seed(3)
    assert epochs() == by_global_seed


def test_it_takes_no_memory_and_skips_at_once():
    ds = Dataset.range(2**62).global_shuffle(1, False)
    last = listed(ds.skip(2**62 - 5))
    assert len(set(last)) == 5
    assert listed(ds.skip(2**62 - 9))[4:] == last


SOURCES = {
    "records": lambda paths: Records(paths),
    "empty": lambda paths: Records(paths[1]),
    "range": lambda paths: Dataset.range(50, 3, -4, output_type=fl.int32),
    "slices": lambda paths: Dataset.from_tensor_slices(np.arange(24).reshape(8, 3)),
    "ragged": lambda paths: Dataset.from_tensor_slices(fl.ragged.constant([[1], [], [2, 3]])),
    "one": lambda paths: Dataset.from_tensors([1, 2]),
    "parts": lambda paths: Records(paths).map(fl.strings.length).skip(3).shard(3, 1).take(9),
    "joined": lambda paths: Records(paths[2]).take(4).concatenate(Records(paths[0]).prefetch(1)),
    "zipped": lambda paths: Records(paths).map(fl.strings.length).enumerate(5).skip(2),
}


@pytest.mark.parametrize("source", SOURCES)
def test_any_source_is_permuted_as_its_positions_are(tmp_path, source):
    ds = SOURCES[source](shards(tmp_path, 20, 0, 1, 300))
    elements = listed(ds)
    expected = [elements[at] for at in listed(Dataset.range(len(elements)).global_shuffle(4))]
    shuffled = ds.global_shuffle(4, False)
    assert len(shuffled) == len(elements)
    assert listed(shuffled) == listed(shuffled, planned=False) == expected
    assert listed(shuffled.shuffle(1, 1).repeat(2).skip(1)) == (expected * 2)[1:]
    if source != "ragged":
        assert listed(pickle.loads(pickle.dumps(shuffled))) == expected


def test_files_that_are_read_side_by_side(tmp_path):
    paths = shards(tmp_path, 5, 9)
    mixed = Records(paths, num_parallel_reads=2)
    assert listed(mixed.global_shuffle(1)) == listed(Records(paths).global_shuffle(1))
    assert sorted(numbers(mixed.take(6).global_shuffle(1))) == [0, 1, 2, 5, 6, 7]


@pytest.mark.parametrize("source", ["records", "range", "slices"])
def test_an_element_is_augmented_as_it_is_without_the_shuffle(tmp_path, source):
    def epochs(arrange):
        ds = SOURCES[source](shards(tmp_path, 5, 0, 4))
        fl.random.set_seed(1)
        ds = arrange(ds.map(lambda x: (x, fl.random.uniform([]))))
        return [sorted(map(repr, ds.as_numpy_iterator())) for _ in range(2)]

    plain = epochs(lambda ds: ds)
    assert epochs(lambda ds: ds.global_shuffle(1, False)) == plain
    assert plain[0] != plain[1]


def test_inside_a_function():
    rows = Dataset.from_tensor_slices(np.tile(np.arange(20), (3, 1)))
    mixed = listed(
        rows.flat_map(lambda r: Dataset.from_tensor_slices(r).global_shuffle()).batch(20)
    )
    assert [sorted(row) for row in mixed] == [list(range(20))] * 3
    assert len(set(map(tuple, mixed))) == 3
    with pytest.warns(fl.errors.PerformanceWarning, match="known when"):
        growing = Dataset.range(1, 4).flat_map(lambda n: Dataset.range(n).global_shuffle())
    assert sorted(listed(growing)) == [0, 0, 0, 1, 1, 2]


@pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")
def test_python_functions_before_it(threads):
    doubled = Dataset.range(9).map(lambda x: x.numpy() * 2)
    order = listed(Dataset.range(9).global_shuffle(1))
    assert listed(doubled.global_shuffle(1)) == [2 * at for at in order]
    assert listed(doubled.enumerate().global_shuffle(1)) == [[at, 2 * at] for at in order]


def test_records_are_fetched_parsed_and_batched_in_one_task(tmp_path):
    ds = Records(shards(tmp_path, 5)).map(fl.strings.length).global_shuffle(1).repeat()
    lines = [line for line in ds.distribute(0, 2).batch(2).explain().splitlines()]
    starts = [line.strip().split("(")[0] for line in lines]
    assert starts[:6] == ["global_shuffle", "repeat", "distribute", starts[3], "fetch", "map"]
    assert "fused" in starts[3] and "batch" in starts[6:]


@pytest.mark.parametrize("joined", [False, True])
def test_a_damaged_payload_fails_alone_and_is_placed(tmp_path, joined):
    paths = shards(tmp_path, 9, 3)
    flip(paths[0], offset_of(4) + 12)
    ds = Records(paths).enumerate().map(lambda _, record: record) if joined else Records(paths)
    seen = outcomes(ds.global_shuffle(1))
    (error,) = [each for each in seen if not isinstance(each, bytes)]
    assert (error.path, error.record, error.offset) == (paths[0], 4, offset_of(4))
    seen.remove(error)
    assert sorted(numbers(seen)) == [0, 1, 2, 3, *range(5, 12)]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Dataset.range(5).filter(lambda x: x > 1), "before filter"),
        (lambda: Dataset.range(5).repeat(), "before repeat"),
        (lambda: Dataset.range(5).batch(2), "before batch"),
        (lambda: Dataset.counter(), "that ends"),
        (lambda: Dataset.list_files(__file__, False).interleave(Records), "one TFRecordDataset"),
        (lambda: fl.data.TextLineDataset(__file__), "works on TFRecord files"),
    ],
)
def test_what_has_no_positions_is_refused(build, message):
    with pytest.raises(TypeError, match=message):
        build().global_shuffle(1)


def test_a_compressed_file_is_refused_with_advice(tmp_path):
    path = save(tmp_path / "packed", gzip.compress(framed([payload(1)])))
    with pytest.raises(fl.errors.FailedPreconditionError, match="feedline convert"):
        Records(path).global_shuffle(1)
