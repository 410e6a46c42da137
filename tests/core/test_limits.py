import gzip
import os
import time

import numpy as np
import pytest
from support.records import framed, header, outcomes, run_python, save

import feedline as fl

Dataset = fl.data.Dataset

# Leaves the process `spare` MiB more than it has.
CONFINED = """
    import resource, sys
    import numpy as np
    import feedline as fl
    Dataset = fl.data.Dataset
    fl.configure(threads=2)
    list(Dataset.range(9999).map(lambda x: x + 1))

    def status(key):
        return int(open("/proc/self/status").read().split(key)[1].split()[0]) << 10

    def confine(spare):
        resource.setrlimit(resource.RLIMIT_DATA, (status("VmData:") + (spare << 20), -1))
"""


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_the_record_size(tmp_path, compress):
    path = save(tmp_path / "data", compress(framed([b"a" * 100, framed([b"b"] * 6), b"c"])))
    fl.configure(max_record_size=100)
    first, error, last = outcomes(fl.data.TFRecordDataset(path))
    assert (first, error.record, last) == (b"a" * 100, 1, b"c")
    assert "102 bytes" in str(error) and "max_record_size" in str(error)
    with fl.io.TFRecordWriter(tmp_path / "new") as writer:
        writer.write(b"a" * 100)
        with pytest.raises(fl.errors.InvalidArgumentError, match="max_record_size"):
            writer.write(b"a" * 101)


def test_the_record_size_can_be_raised(tmp_path):
    dataset = fl.data.TFRecordDataset(save(tmp_path / "data", header(2**31 + 1)))
    assert "the limit is 2147483648" in str(outcomes(dataset)[0])
    fl.configure(max_record_size=2**32)
    assert "truncated" in str(outcomes(dataset)[0])


def test_lines_and_inflated_strings_have_that_limit_too(tmp_path):
    bomb = gzip.compress(b"x" * 2**20) * 4000
    fl.configure(max_record_size=2**22)
    (error,) = outcomes(fl.data.TextLineDataset(save(tmp_path / "text", bomb), "GZIP"))
    assert "max_record_size" in str(error)
    with pytest.raises(fl.errors.DataLossError, match="max_record_size"):
        fl.io.decode_compressed(bomb, "GZIP")


def test_message_nesting():
    with pytest.raises(fl.errors.InvalidArgumentError, match="nested too deeply"):
        fl.io.parse_single_example(b"\x7b" * 10**6, {"x": fl.io.VarLenFeature(fl.int64)})


def test_the_padded_size(tmp_path):
    with pytest.raises(fl.errors.ResourceExhaustedError, match="max_padded_size"):
        list(Dataset.from_tensors([[1]]).repeat(4).padded_batch(4, [2**20, 2**20]))

    def example(length):
        feature = {"ids": {"int64_list": {"value": [1] * length}}}
        return fl.train.Example(features={"feature": feature}).SerializeToString()

    def parse(records):
        spec = {"ids": fl.io.FixedLenSequenceFeature([], fl.int64, allow_missing=True)}
        return fl.io.parse_example(records, spec)["ids"]

    path = save(tmp_path / "data", framed(map(example, [1, 10, 1, 11, 2, 1])))
    records = fl.data.TFRecordDataset(path)
    fl.configure(max_padded_size=2 * 10 * 8)
    for dataset in (records.map(parse).padded_batch(2), records.batch(2).map(parse)):
        first, error, last = outcomes(dataset)
        assert (first.shape, last.tolist()) == ((2, 10), [[1, 1], [1, 0]])
        assert "max_padded_size" in str(error)


@pytest.mark.parametrize("limit", [8, 32])
def test_memory_limit_bounds_prefetch(limit):
    source = """
    import time
    made = []
    def make(x):
        made.append(x)
        return np.zeros(2**20, np.uint8)
    fl.configure(memory_limit=int(sys.argv[1]) << 20)
    rows = Dataset.range(200).map(lambda x: fl.numpy_function(make, [x], fl.uint8))
    iterators = [iter(rows.prefetch(1000)) for _ in range(2)]
    for iterator in iterators:
        next(iterator)
    seen = 0
    while seen < len(made):
        seen = len(made)
        time.sleep(0.2)
    print(seen, *[len(list(each)) for each in iterators])
    """
    ahead, *rest = map(int, run_python(CONFINED + source, limit).split())
    assert 2 < ahead <= limit
    assert rest == [199, 199]


def test_results_do_not_depend_on_the_memory_limit(tmp_path):
    path = save(tmp_path / "data", gzip.compress(framed([b"%d" % n for n in range(3000)])))
    dataset = fl.data.TFRecordDataset([path] * 3, num_parallel_reads=2).shuffle(99, 1, False)
    dataset = dataset.map(fl.strings.to_number).batch(64).prefetch(8)
    expected = np.concatenate(list(dataset))
    fl.configure(memory_limit=1)
    np.testing.assert_array_equal(np.concatenate(list(dataset)), expected)
    with pytest.raises(ValueError, match="memory_limit"):
        fl.configure(memory_limit=-1)


def test_what_cannot_fit_is_a_memory_error_that_says_what_to_change():
    source = """
    confine(500)
    fl.configure(memory_limit=0)
    print(fl._core.limit("memory_limit") == resource.getrlimit(resource.RLIMIT_DATA)[0] // 8)
    known = Dataset.range(10**6).map(lambda x: fl.fill([2**17], x)).filter(lambda x: True)
    known, unknown = known.apply(fl.data.experimental.assert_cardinality(10**6)), known
    for dataset in (
        known.shuffle(10**5),
        known.cache(),
        unknown.shuffle(10**5),
        unknown.cache(),
        Dataset.range(1).map(lambda x: fl.fill([2**30], x)),
    ):
        try:
            for _ in dataset:
                pass
        except MemoryError as error:
            print(error)
    print(sum(1 for _ in unknown.take(50).shuffle(10**12).cache()))
    """
    default, *errors, plain, count = run_python(CONFINED + source).splitlines()
    assert (default, count) == ("True", "50")
    assert "would hold 100000 elements" in errors[0] and "buffer_size" in errors[0]
    assert "would hold 1000000 elements" in errors[1] and "file name" in errors[1]
    assert "shuffle buffer has grown" in errors[2] and "cache has grown" in errors[3]
    assert "alloc" in plain


def test_an_enormous_stream_is_read_in_little_memory(tmp_path):
    source = """
    confine(400)
    for path in sys.argv[1:]:
        iterator = iter(fl.data.TFRecordDataset(path).ignore_errors().map(fl.strings.length))
        print(sum(map(int, iterator)) >> 20, iterator.skipped.total)
    """
    records = save(tmp_path / "records", gzip.compress(framed([bytes(2**20)])) * 1000)
    zeros = save(tmp_path / "zeros", gzip.compress(bytes(2**20)) * 600)
    assert run_python(CONFINED + source, records, zeros).split() == ["1000", "0", "0", "1"]


def test_open_files_and_mappings_are_bounded(tmp_path):
    source = """
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
    small, large = sys.argv[1:]
    lengths = fl.data.TFRecordDataset([small] * 600, num_parallel_reads=600).map(fl.strings.length)
    print(sum(batch.sum() for batch in lengths.batch(4096)))
    iterator = iter(fl.data.TFRecordDataset([large] * 8400).shuffle(10**6).map(fl.strings.length))
    print(next(iterator), open("/proc/self/maps").read().count(large))
    """
    small = save(tmp_path / "small", framed([b"x"] * 7000))
    large = save(tmp_path / "large", framed([bytes(2**17)]))
    total, length, mappings = map(int, run_python(CONFINED + source, small, large).split())
    assert (total, length) == (600 * 7000, 2**17)
    assert 0 < mappings <= 8192


def test_a_dropped_iterator_lets_go_of_its_files(tmp_path):
    def held():
        with open("/proc/self/maps") as maps:
            names = maps.read()
        for entry in os.scandir("/proc/self/fd"):
            names += os.path.realpath(entry.path)
        return names.count(str(tmp_path))

    paths = [save(tmp_path / f"{size}", framed([bytes(size)] * 7000)) for size in (1, 2000)]
    iterator = iter(fl.data.TFRecordDataset(paths, num_parallel_reads=2).repeat().shuffle(10))
    next(iterator)
    assert held() > 0
    del iterator
    deadline = time.monotonic() + 60
    while held() > 0:
        assert time.monotonic() < deadline


@pytest.mark.parametrize("value", ["2GB", 2e9, -1])
def test_a_bad_setting_is_named_and_changes_nothing(value):
    before = fl._core.limit("memory_limit")
    with pytest.raises((TypeError, ValueError), match=r"max_record_size must be .* of bytes"):
        fl.configure(memory_limit=before + 1, max_record_size=value)
    assert fl._core.limit("memory_limit") == before
