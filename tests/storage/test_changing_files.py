"""Files that shrink, are replaced or vanish while they are read. A crash would end the test run,
so most of this runs in other processes."""

import gzip
import os
import signal
import subprocess
import sys
import time

import pytest
from support.records import framed, run_python, save

import feedline as fl

RECORDS = [b"%07d" % number * 30 for number in range(30_000)]
DATA = framed(RECORDS)

READ_WHILE_CUT = """
    import faulthandler, os, sys
    import feedline as fl
    path, moment = sys.argv[1:]
    if moment == "before":
        faulthandler.enable()
    iterator = fl.data.TFRecordDataset(path).shuffle(20_000, seed=1).as_numpy_iterator()
    next(iterator)
    if moment == "after":
        faulthandler.enable()
    os.truncate(path, 0)
    try:
        list(iterator)
    except fl.errors.DataLossError as error:
        print(error.path == path, "shortened" in str(error))
"""


@pytest.fixture
def path(tmp_path):
    return save(tmp_path / "data", DATA)


@pytest.mark.parametrize("faulthandler", ["never", "before", "after"])
def test_a_file_that_shrinks_raises(path, faulthandler):
    assert run_python(READ_WHILE_CUT, path, faulthandler) == "True True"


def test_a_file_that_shrinks_under_a_dataloader_worker(path):
    source = """
        import os, sys, torch
        import feedline as fl
        path = sys.argv[1]
        records = fl.data.TFRecordDataset(path).shuffle(20_000, seed=1)
        in_parent = iter(records)
        next(in_parent)

        class Cutting(torch.utils.data.IterableDataset):
            def __iter__(self):
                for record in records.as_numpy_iterator():
                    os.truncate(path, 0)
                    yield record
        try:
            list(torch.utils.data.DataLoader(Cutting(), num_workers=1))
        except fl.errors.DataLossError as error:
            print("shortened" in str(error))
    """
    assert run_python(source, path) == "True"


def overwrite(path):
    with open(path, "wb") as file:
        file.write(framed([b"another record"]) * 300_000)


def edit_the_middle(path):
    with open(path, "r+b") as file:
        file.write(DATA[: len(DATA) // 2].replace(b"000", b"xxx"))
    time.sleep(0.1)  # The reader looks at the file's time only now and then.


CHANGES = {
    "emptied": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, len(DATA) // 2 + 100),
    "cut within its last page": lambda path: os.truncate(path, len(DATA) - 50),
    "overwritten": overwrite,
    "edited": edit_the_middle,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    "build",
    [
        lambda records: records,
        lambda records: records.ignore_errors().prefetch(10**6),
        lambda records: records.ignore_errors().shuffle(10**6, seed=1),
        lambda records: records.shuffle(10**6, seed=1).batch(100).ignore_errors(),
        lambda records: fl.data.Dataset.zip(other(), records).shuffle(10**6).map(lambda x, y: y),
    ],
    ids=["plain", "verified early", "held verified", "held unverified", "zipped"],
)
def test_a_change_gives_right_records_or_an_error(path, change, build):
    iterator = build(fl.data.TFRecordDataset(path)).as_numpy_iterator()
    seen = [next(iterator)]
    CHANGES[change](path)
    try:
        seen.extend(iterator)
        complete = True
    except fl.errors.DataLossError as error:
        assert "shortened or overwritten" in str(error)
        complete = False
    records = [
        record for each in seen for record in ([each] if isinstance(each, bytes) else each.tolist())
    ]
    assert set(records) <= set(RECORDS)
    assert not complete or sorted(records) == RECORDS
    assert iterator.skipped == []


def test_a_file_that_grows_is_read_as_it_was(path):
    iterator = fl.data.TFRecordDataset(path).as_numpy_iterator()
    first = next(iterator)
    with open(path, "ab") as file:
        file.write(framed([b"another record"]))
    time.sleep(0.1)
    assert [first, *iterator] == RECORDS


def other():
    return fl.data.TextLineDataset(__file__).repeat()


@pytest.mark.parametrize(
    "consume",
    [
        lambda records, path: records.reduce(0, lambda n, x: n + fl.cast(x > b"0", fl.int32)),
        lambda records, path: fl.io.write(f"{path}-copy", records.map(lambda x: {"record": x})),
        lambda records, path: list(records.filter(lambda x: x > b"0")),
        lambda records, path: list(records.take_while(lambda x: x > b"0")),
        lambda records, path: list(records.batch(7).padded_batch(500)),
        lambda records, path: list(
            records.batch(10).map(lambda x: fl.reshape(x, [5, 2])).unbatch()
        ),
    ],
    ids=["reduce", "write", "filter", "take_while", "uneven batches", "reshaped batches"],
)
def test_stages_that_drop_records_or_their_origins_notice_a_change(path, consume):
    def cut():
        os.truncate(path, 0)
        return 0

    def cutting(record):
        fl.numpy_function(cut, [], fl.int64)
        return record

    verified = fl.data.TFRecordDataset(path).ignore_errors().shuffle(10**6, seed=1)
    with pytest.raises(fl.errors.DataLossError, match="shortened"):
        consume(verified.take(100).map(cutting), path)


def test_a_change_to_the_second_of_two_files_that_are_read_by_position(tmp_path, path):
    first = fl.data.TFRecordDataset(save(tmp_path / "first", DATA))
    pairs = fl.data.Dataset.zip(first, fl.data.TFRecordDataset(path)).global_shuffle(1)
    iterator = pairs.ignore_errors().shuffle(10**6, seed=1).batch(1000).as_numpy_iterator()
    next(iterator)
    os.truncate(path, 0)
    assert [(left == right).all() for left, right in iterator] == [True] * 29


def test_the_new_content_is_read_by_a_new_iterator(path):
    dataset = fl.data.TFRecordDataset(path)
    old = iter(dataset.shuffle(10**6))
    next(old)
    overwrite(path)
    assert set(dataset.batch(1000).unbatch().as_numpy_iterator()) == {b"another record"}
    with pytest.raises(fl.errors.DataLossError, match="overwritten"):
        list(old)


@pytest.mark.parametrize("compress", [bytes, lambda data: gzip.compress(data, 0)])
def test_a_file_that_is_renamed_over_removed_or_extended_is_read_whole(tmp_path, compress):
    def extend(path):
        with open(path, "ab") as file:
            file.write(compress(framed([b"more"])))

    for change in (os.remove, lambda path: os.replace(save(tmp_path / "new", b""), path), extend):
        path = save(tmp_path / "data", compress(DATA))
        iterator = fl.data.TFRecordDataset(path).as_numpy_iterator()
        first = next(iterator)
        change(path)
        assert [first, *iterator] == RECORDS


def test_bytes_that_change_under_the_parser(tmp_path):
    """The parser counts values before it decodes them, and zeros are many more values."""
    source = """
        import os, sys, threading, time
        import feedline as fl
        path = sys.argv[1]
        row = {"ids": {"int64_list": {"value": [2**62] * 20_000}}}
        record = fl.train.Example(features={"feature": row}).SerializeToString()
        spec = {"ids": fl.io.FixedLenSequenceFeature([], fl.int64, allow_missing=True)}
        rows = fl.data.TFRecordDataset(path).map(lambda each: fl.io.parse_example(each, spec))
        for attempt in range(40):
            with fl.io.TFRecordWriter(path) as writer:
                for _ in range(16):
                    writer.write(record)
            cut = threading.Timer(0.005, os.truncate, [path, 1000 + 70_001 * attempt])
            iterator = iter(rows.repeat().padded_batch(16))
            next(iterator)
            cut.start()
            try:
                for batch in iterator:
                    assert (batch["ids"] == 2**62).all()
            except fl.errors.DataLossError:
                print("raised")
            cut.join()
    """
    assert run_python(source, tmp_path / "data").split() == ["raised"] * 40


@pytest.mark.parametrize("faulthandler", ["", "-Xfaulthandler"])
def test_the_bus_errors_of_others_are_passed_on(path, faulthandler):
    source = """if True:
        import mmap, resource, sys, tempfile
        import feedline as fl
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        iterator = iter(fl.data.TFRecordDataset(sys.argv[1]).shuffle(100))
        next(iterator)
        file = tempfile.TemporaryFile()
        file.truncate(4096)
        pages = mmap.mmap(file.fileno(), 4096)
        file.truncate(0)
        pages[0]
    """
    command = [sys.executable, *faulthandler.split(), "-c", source, path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert done.returncode == -signal.SIGBUS
    assert ("Bus error" in done.stderr) == bool(faulthandler)
