"""`block_shuffle` gives the records and the errors of a sequential read, whatever a file holds.

Small local files are outlined, and remote ones are searched, so most tests use both.
"""

import gzip
import os
import random

import pytest
from support import faulty_server
from support.block_cases import numbered, serve_files, shards, tally, write_files
from support.records import framed, outcomes

import feedline as fl
from feedline.data import TFRecordDataset

MEMORY = 32 << 10  # Ranges of about 1 KiB.


def shuffled(files, memory=MEMORY):
    return TFRecordDataset(files).block_shuffle(1, memory=memory)


@pytest.fixture(params=["local", "remote"])
def store(request, tmp_path):
    """Stores one file, and gives its name."""

    def put(data):
        name = f"{tmp_path}/data" if request.param == "local" else f"memory://{tmp_path.name}/data"
        with fl.io.gfile.GFile(name, "wb") as file:
            file.write(data)
        return name

    return put


def damaged(data, generator):
    at = generator.choice([generator.randrange(len(data))] * 9 + [generator.randrange(20)])
    size = generator.choice([1, 5, 30, 300, 3000])
    return generator.choice(
        [
            data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :],
            data[:at] + bytes(size) + data[at + size :],
            data[:at] + generator.randbytes(size) + data[at + size :],
            data[:at] + generator.randbytes(size) + data[at:],
            data[:at] + data[at + size :],
            data[: len(data) - size],
        ]
    )


@pytest.mark.parametrize("size", [20, 200, 1500])
def test_damage_anywhere(store, size):
    generator, sound = random.Random(size), framed(numbered(36_000 // (size + 24), size))
    errors = 0
    for _ in range(5):
        data = sound
        for _ in range(generator.choice([1, 12])):
            data = damaged(data, generator)
        name = store(data)
        expected = tally(TFRecordDataset(name))
        assert tally(shuffled(name)) == expected
        errors += sum(isinstance(outcome, tuple) for outcome in expected)
    assert errors > 4


def test_each_header_may_be_the_damaged_one(store):
    records = numbered(12, 100)
    sound = framed(records)
    for lost in range(12):
        at = len(framed(records[:lost]))
        name = store(sound[:at] + bytes(12) + sound[at + 12 :])
        found = outcomes(shuffled(name, 1024).ignore_errors())
        assert sorted(found) == records[:lost] + records[lost + 1 :]


def test_damage_in_a_compressed_file(store):
    data = gzip.compress(damaged(framed(numbered(900)), random.Random(3)))
    name = store(data[:-2000])
    assert tally(shuffled(name)) == tally(TFRecordDataset(name))


def test_an_error_says_where_the_record_is(tmp_path):
    records = numbered(900)
    data, offset = bytearray(framed(records)), len(framed(records[:700]))
    data[offset + 20] ^= 1
    [path] = write_files(tmp_path, [data])
    [error] = [each for each in outcomes(shuffled(path)) if not isinstance(each, bytes)]
    assert (error.path, error.record, error.offset) == (path, 700, offset)


def holder(count, first):
    return b"%08d" % first + framed(numbered(count, 30, first))


@pytest.mark.parametrize(
    "records",
    [
        [holder(count, 1000 * count) for count in (3, 400, 1, 90, 300)],
        numbered(5) + [holder(1 + at % 12, 1000 * at) for at in range(1, 100)],
        [bytes(20_000) + holder(400, 1000), *numbered(50), holder(400, 2000)],
    ],
    ids=["the first one holds a file", "short ones", "the first one is long"],
)
def test_records_that_hold_files(store, records):
    assert sorted(outcomes(shuffled(store(framed(records))))) == sorted(records)


def test_a_long_stored_file_among_ordinary_records(store):
    records = [*numbered(100), holder(400, 1000), *numbered(100, first=100)]
    name = store(framed(records))
    found = outcomes(shuffled(name).ignore_errors())
    if "://" in name:
        assert any("holds a TFRecord file" in str(each) for each in found)
    else:
        assert sorted(found) == sorted(records)


@pytest.mark.parametrize("change", ["cut", "replaced"])
def test_a_file_that_changes_during_an_epoch_raises(tmp_path, change):
    contents = shards([1500], size=600)
    [path] = write_files(tmp_path, contents)
    iterator = shuffled(path).ignore_errors().as_numpy_iterator()
    next(iterator)
    if change == "cut":
        os.truncate(path, 300_000)
    else:
        os.replace(write_files(tmp_path / "new", [contents[0][::-1]])[0], path)
    with pytest.raises(fl.errors.DataLossError, match=r"changed|shortened"):
        list(iterator)


def test_a_file_may_be_replaced_between_epochs(tmp_path):
    dataset = shuffled(write_files(tmp_path, shards([900])))
    unfinished = iter(dataset)
    next(unfinished)
    os.replace(write_files(tmp_path / "new", shards([700]))[0], tmp_path / "f00000")
    assert len(outcomes(dataset)) == 700


def test_a_store_that_sends_wrong_bytes_changes_nothing(server):
    records = numbered(400)
    [url] = serve_files(server, [framed(records)])
    expected = outcomes(shuffled(url))

    def flip_first_header(reply, data):
        first = int(reply.headers["Content-Range"].split()[1].split("-")[0])
        starts = (len(framed(records[:count])) for count in range(401))
        body = bytearray(reply.body)
        body[next(start for start in starts if start >= first) - first] ^= 1
        return faulty_server.Reply(reply.status, bytes(body), reply.headers)

    server.inject(faulty_server.zeros, at=0)
    server.inject(faulty_server.zeros, at=20_000)
    server.inject(faulty_server.flip(), at=30_000)
    server.inject(flip_first_header, at=40_000)
    assert outcomes(shuffled(url)) == expected
    assert server.faults_left() == 0


@pytest.mark.parametrize("compress", [(), [0]])
@pytest.mark.parametrize("at", [0, 30_000])
def test_an_outage_costs_no_record(server, impatient, compress, at):
    [url] = serve_files(server, shards([400], compress=compress))
    expected = outcomes(shuffled(url))
    server.inject(faulty_server.status(503), at=at, times=3)
    found = outcomes(shuffled(url))
    assert [each for each in found if not isinstance(each, fl.errors.UnavailableError)] == expected
    assert len(found) > len(expected)
