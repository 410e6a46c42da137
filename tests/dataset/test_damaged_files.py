"""What is left of a file with damage in it."""

import gzip
import struct
import zlib
from itertools import accumulate, pairwise

import numpy as np
import pytest
from support.records import framed, header, outcomes, save

import feedline as fl

pytestmark = pytest.mark.filterwarnings("ignore:The dataset gave no elements")

RECORDS = [b"first", b"", b"third\0\0", b"x" * 48, b"y" * 48, b"z" * 48, b"last"]
INNER = framed([b"inner %d" % number for number in range(6)])


@pytest.fixture
def salvage(tmp_path):
    """The records that `ignore_errors` gets out of some bytes, and the losses."""

    def run(data, *arguments):
        (tmp_path / "data").unlink(missing_ok=True)  # Overwriting would wait for the disk.
        dataset = fl.data.TFRecordDataset(save(tmp_path / "data", data), *arguments)
        iterator = dataset.ignore_errors().as_numpy_iterator()
        return list(iterator), iterator.skipped

    return run


def bounds(records):
    return list(pairwise([0, *accumulate(len(record) + 16 for record in records)]))


def flipped(data, index, bit):
    return data[:index] + bytes([data[index] ^ 1 << bit]) + data[index + 1 :]


def overwritten(data, *patches):
    data = bytearray(data)
    for start, patch in patches:
        data[start : start + len(patch)] = patch
    return bytes(data)


def untouched(records, data):
    return [
        record
        for record, (start, end) in zip(records, bounds(records), strict=True)
        if data[start:end] == framed([record])
    ]


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(each in rest for each in part)


def test_a_plain_file_cut_at_every_byte(salvage):
    data = framed(RECORDS)
    for cut in range(len(data)):
        whole = untouched(RECORDS, data[:cut])
        end = len(framed(whole))
        records, losses = salvage(data[:cut])
        assert records == whole
        assert [(loss.record, loss.offset) for loss in losses] == [(len(whole), end)] * (cut > end)


@pytest.mark.parametrize("records", [RECORDS, [INNER, b"a", INNER + b"tail", INNER[:-9], INNER]])
def test_a_plain_file_with_a_bit_flipped_in_every_byte(salvage, records):
    data = framed(records)
    for number, (start, end) in enumerate(bounds(records)):
        for index in range(start, end):
            for bit in range(8) if index < start + 12 else [index % 8]:
                kept, losses = salvage(flipped(data, index, bit))
                assert kept == records[:number] + records[number + 1 :], (index, bit)
                assert [(loss.record, loss.offset) for loss in losses] == [(number, start)]


@pytest.mark.parametrize("level", [0, 9])
def test_a_gzip_file_cut_or_flipped_at_every_byte(salvage, level):
    data = gzip.compress(framed(RECORDS), level)
    for index in range(len(data)):
        records, losses = salvage(data[:index])
        assert records == RECORDS[: len(records)]
        assert losses or index == 0
        records, losses = salvage(flipped(data, index, index % 8))
        assert is_subsequence(records, RECORDS), index
        assert losses or records == RECORDS, index


@pytest.mark.parametrize("length", [0x8B1E, 0x9C79, 0xFEFE, 0x685A43])
def test_a_damaged_first_length_that_looks_like_a_magic_number(salvage, length):
    assert salvage(flipped(framed([bytes(length), b"next"]), 0, 0))[0] == [b"next"]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("fill", [b"\0", b"\xff", b"\x5a"])
@pytest.mark.parametrize("size", [12, 13, 30, 60])
def test_a_stored_file_is_not_taken_for_records(salvage, compress, fill, size):
    def in_example(value):
        values = {"file": value, "name": b"a name that follows the file"}
        feature = {key: {"bytes_list": {"value": [each]}} for key, each in values.items()}
        return fl.train.Example(features={"feature": feature}).SerializeToString(deterministic=True)

    for stored in (INNER, in_example(INNER), INNER + b"and" + INNER):
        for after in ([], [b"b"], [b"", b"c"]):
            data = overwritten(framed([b"a", stored, *after]), (17, fill * size))
            records, losses = salvage(compress(data))
            assert (records, losses.total) == ([b"a", *after], 1)


def test_neighbouring_headers_may_all_be_destroyed(salvage):
    records = [b"a", INNER, INNER, b"d", b"e", INNER, b"g"]
    starts = [start for start, _ in bounds(records)]
    data = overwritten(framed(records), *[(starts[index], b"?" * 12) for index in (1, 2, 3, 5)])
    kept, losses = salvage(data)
    assert kept == [b"a", b"e", b"g"]
    assert [loss.offset for loss in losses] == [starts[1], starts[5]]


def test_payloads_of_eight_bytes_look_like_headers(salvage):
    records = [struct.pack("<Q", 7**power) for power in range(15)]
    for start, _ in bounds(records)[1:]:
        data = overwritten(framed(records), (start - 20, b"?" * 25))
        assert salvage(data)[0] == untouched(records, data)


@pytest.mark.parametrize("compress", [bytes, lambda data: zlib.compress(data, 1)])
def test_lost_sectors(salvage, compress):
    rng = np.random.default_rng(0)
    for longest in (40, 3000):
        records = [rng.bytes(size) for size in rng.integers(longest, size=600_000 // longest)]
        data = framed(records)
        sectors = rng.choice(len(data) // 512, 20, replace=False)
        data = overwritten(data, *[(512 * sector, bytes(512)) for sector in [0, *sectors]])
        assert salvage(compress(data))[0] == untouched(records, data)


def test_random_damage_never_gives_a_wrong_record(salvage):
    rng = np.random.default_rng(1)
    records = [b"%d" % number + rng.bytes(rng.integers(60)) for number in range(40)]
    data = framed(records)
    for _ in range(300):
        start, size = rng.integers(len(data)), rng.integers(1, 200)
        damaged = overwritten(data, (start, rng.bytes(size)))
        assert salvage(damaged)[0] == untouched(records, damaged)
        kept, losses = salvage(data[:start] + rng.bytes(size) + data[start:])
        assert is_subsequence(kept, records) and len(kept) >= len(records) - 1 and losses


def test_a_loss_says_how_much_was_passed_over(salvage):
    data = framed(RECORDS[:1]) + b"\xff" * 777 + framed(RECORDS[1:])
    records, (loss,) = salvage(data)
    assert records == RECORDS
    assert "777 bytes" in loss.reason


def test_an_impossible_length_with_a_valid_checksum(salvage):
    records, losses = salvage(framed([b"a"]) + header(2**62) + framed([b"b"]))
    assert (records, losses.total) == ([b"a", b"b"], 1)


@pytest.mark.parametrize("compress", [bytes, lambda data: gzip.compress(data, 1)])
def test_hostile_bytes_take_linear_time(salvage, compress):
    """Each damaged header points far ahead. Checking them all would sum 80 GB."""
    decoy = struct.pack("<QI", 4_000_000, 1) + b"junk"
    data = (framed([b"ok"]) + decoy) * 20_000 + bytes(4_000_000) + framed([b"end"])
    records, losses = salvage(compress(data))
    assert records == [b"ok"] * 20_000 + [b"end"]
    assert losses.total == 20_000


def test_a_gap_longer_than_what_is_held_in_memory(salvage):
    zeros = gzip.compress(bytes(2**20), 1)
    for short in (0, 5):
        gap = zeros * 63 + gzip.compress(bytes(2**20 - short))
        data = gzip.compress(framed([b"a"])) + gap + gzip.compress(framed([b"b"]))
        assert salvage(data)[0] == [b"a", b"b"]


def hadoop_snappy(data, chunk):
    def literal(piece):
        size = bytes([len(piece) & 0x7F | 0x80, len(piece) >> 7])
        packed = size + b"\xf4" + struct.pack("<H", len(piece) - 1) + piece
        return struct.pack(">I", len(packed)) + packed

    pieces = [data[start : start + chunk] for start in range(0, len(data), chunk)]
    return struct.pack(">I", len(data)) + b"".join(map(literal, pieces))


@pytest.mark.parametrize("chunk", [5000, 16_000])
def test_hadoops_snappy_is_refused_by_name(tmp_path, chunk):
    path = save(tmp_path / "part-00000.tfrecord.snappy", hadoop_snappy(INNER * 80, chunk))
    for dataset in (records := fl.data.TFRecordDataset(path), records.ignore_errors()):
        (error,) = outcomes(dataset)
        assert "Hadoop's Snappy" in str(error)


def test_another_format_gives_no_records_even_if_it_holds_some(tmp_path):
    archive = b"PK\x03\x04" + bytes(26) + INNER
    (error,) = outcomes(fl.data.TFRecordDataset(save(tmp_path / "data", archive)).ignore_errors())
    assert "ZIP" in str(error)


def test_a_wrong_compression_type_is_not_bad_data(salvage):
    with pytest.raises(fl.errors.DataLossError, match="not GZIP"):
        salvage(framed(RECORDS), "GZIP")


def test_a_file_with_nothing_intact_gives_a_warning_with_the_reason(tmp_path, recwarn):
    records = fl.data.TFRecordDataset(save(tmp_path / "a", framed([b"record"])[:-1]))
    assert not list(records.take(0).ignore_errors()) and not recwarn
    with pytest.warns(UserWarning, match="no elements, and ignore_errors skipped 1.*truncated"):
        assert not list(records.ignore_errors().batch(2))


def test_a_limit_in_the_place_of_log_warning_is_refused():
    with pytest.raises(TypeError, match="max_errors=100"):
        fl.data.Dataset.range(3).ignore_errors(100)


@pytest.mark.parametrize(("compress", "name"), [(gzip.compress, "GZIP"), (zlib.compress, "ZLIB")])
@pytest.mark.parametrize("told", [None, "GZIP"])
def test_a_file_that_was_compressed_twice_is_named_so(tmp_path, compress, name, told):
    path = save(tmp_path / "a", gzip.compress(compress(framed([b"record"] * 9))))
    with pytest.raises(fl.errors.DataLossError, match=f"twice, with {name} and then with GZIP"):
        list(fl.data.TFRecordDataset(path, told).ignore_errors())
