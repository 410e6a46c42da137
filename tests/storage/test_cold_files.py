"""Files that are not in the page cache, whose pages are fetched ahead of the reader."""

import os

import pytest
from support.records import evict, framed, preloading, run_python, save

import feedline as fl

RECORDS = [b"%07d" % number * 500 for number in range(12_000)]


@pytest.fixture
def path(tmp_path):
    path = save(tmp_path / "data", framed(RECORDS))
    evict([path])
    return path


@pytest.mark.parametrize("readers", [1, 3])
def test_every_record_arrives_in_order(path, readers):
    records = fl.data.TFRecordDataset([path] * readers, num_parallel_reads=readers)
    expected = [record for record in RECORDS for _ in range(readers)]
    assert list(records.as_numpy_iterator()) == expected


def test_pages_are_fetched_ahead_only_while_the_disk_is_read(path, tmp_path):
    source = """
        import ctypes, sys
        import feedline as fl

        disk = ctypes.CDLL(None)
        for _ in range(2):
            sum(1 for _ in fl.data.TFRecordDataset(sys.argv[1]))
            print(disk.fetched_spans() > 0)
            disk.start_the_disk()
    """
    environment = os.environ | preloading("busy_disk", tmp_path)
    assert run_python(source, path, env=environment).split() == ["False", "True"]


def test_a_file_that_shrinks_raises(path):
    source = """
        import os, sys
        import feedline as fl
        iterator = fl.data.TFRecordDataset(sys.argv[1]).as_numpy_iterator()
        for _ in range(1500):
            next(iterator)
        os.truncate(sys.argv[1], int(sys.argv[2]))
        try:
            list(iterator)
        except fl.errors.DataLossError as error:
            print("shortened" in str(error))
    """
    assert run_python(source, path, str(os.path.getsize(path) // 2)) == "True"
