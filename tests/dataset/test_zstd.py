import io
import struct

import numpy as np
import pytest
import zstandard
from support.records import framed, outcomes, save

import feedline as fl

RECORDS = [b"first", b"", b"third\0\0", b"x" * 300]
compress = zstandard.ZstdCompressor(write_checksum=True).compress


def read(*arguments):
    return outcomes(fl.data.TFRecordDataset(*arguments))


def decompress(path):
    stream = io.BytesIO(path.read_bytes())
    return zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True).read()


@pytest.mark.parametrize(("count", "longest"), [(0, 1), (5000, 600), (4, 3_000_000)])
def test_both_directions_agree_with_the_library(tmp_path, count, longest):
    rng = np.random.default_rng(0)
    records = [rng.bytes(size // 2) * 2 for size in rng.integers(longest, size=count)]
    theirs = save(tmp_path / "theirs", compress(framed(records)))
    assert read(theirs) == read(theirs, "zstd") == records
    with fl.io.TFRecordWriter(tmp_path / "ours", "ZSTD") as writer:
        for record in records:
            writer.write(record)
    assert decompress(tmp_path / "ours") == framed(records)
    assert read(tmp_path / "ours") == records


def test_frames_may_end_anywhere_and_may_be_skippable(tmp_path):
    data, skippable = framed(RECORDS), struct.pack("<II", 0x184D2A53, 3) + b"abc"
    for cut in range(0, len(data), 7):
        joined = skippable + compress(data[:cut]) + compress(b"") + compress(data[cut:])
        assert read(save(tmp_path / "data", joined)) == RECORDS


def test_a_cut_or_a_flipped_bit_is_noticed(tmp_path):
    data = compress(framed(RECORDS))
    for index in range(1, len(data)):
        *records, error = read(save(tmp_path / "data", data[:index]))
        assert records == RECORDS[: len(records)]
        assert isinstance(error, fl.errors.DataLossError)
        flipped = bytearray(data)
        flipped[index] ^= 1 << index % 8
        seen = read(save(tmp_path / "data", flipped))
        assert all(isinstance(each, fl.errors.DataLossError) or each in RECORDS for each in seen)
        assert seen == RECORDS or any(isinstance(each, fl.errors.DataLossError) for each in seen)


@pytest.mark.parametrize("damage", [lambda data: data[:-1] + b"?", lambda data: data + b"?"])
def test_the_records_before_a_bad_end_arrive(tmp_path, damage):
    *records, error = read(save(tmp_path / "data", damage(compress(framed(RECORDS)))))
    assert records == RECORDS
    assert "ZSTD" in str(error)


def test_flush_makes_the_records_so_far_readable(tmp_path):
    with fl.io.TFRecordWriter(tmp_path / "data", "ZSTD") as writer:
        writer.write(b"early")
        writer.flush()
        record, error = read(tmp_path / "data")
        assert record == b"early" and "truncated" in str(error)


def test_the_level_is_honoured_and_other_options_raise(tmp_path):
    def size(**options):
        with fl.io.TFRecordWriter(tmp_path / "d", fl.io.TFRecordOptions("ZSTD", **options)) as out:
            for number in range(5000):
                out.write(b"%d squared is %d" % (number % 700, (number % 700) ** 2))
        return (tmp_path / "d").stat().st_size

    assert size(compression_level=19) < size(compression_level=1)
    with pytest.raises(fl.errors.InvalidArgumentError, match="1 to 22"):
        size(compression_level=23)
    with pytest.raises(ValueError, match="window_bits"):
        size(window_bits=12)


def test_text_files(tmp_path):
    path = save(tmp_path / "lines", compress(b"one\ntwo\n"))
    assert outcomes(fl.data.TextLineDataset(path, "ZSTD")) == [b"one", b"two"]
    assert "compression_type='ZSTD'" in str(outcomes(fl.data.TextLineDataset(path))[0])
