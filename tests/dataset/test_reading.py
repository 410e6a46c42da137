import gzip
import io
import os
import threading
import zlib

import numpy as np
import pytest
import tensorflow as tf
from support.records import framed, header, outcomes, save

import feedline as fl

DataLoss = fl.errors.DataLossError
RECORDS = [b"first", b"", b"third\0\0", b"x" * 300]
COMPRESS = {"": lambda data: data, "GZIP": gzip.compress, "ZLIB": zlib.compress}


def read(*arguments, **options):
    return outcomes(fl.data.TFRecordDataset(*arguments, **options))


def random_records(seed, count, longest):
    rng = np.random.default_rng(seed)
    return [rng.bytes(size) for size in rng.integers(longest, size=count)]


@pytest.mark.parametrize("compression", COMPRESS)
@pytest.mark.parametrize(("count", "longest"), [(0, 1), (20_000, 600), (5, 5_000_000)])
def test_reads_what_tensorflow_writes(tmp_path, compression, count, longest):
    records = random_records(0, count, longest)
    path = str(tmp_path / "data")
    options = tf.io.TFRecordOptions(compression, compression_level=1)
    with tf.io.TFRecordWriter(path, options) as writer:
        for record in records:
            writer.write(record)
    assert read(path) == records
    assert read(path, compression.lower()) == records


def test_each_file_has_its_own_compression(tmp_path):
    for name, compress in COMPRESS.items():
        save(tmp_path / f"{name}-data.tfrecord", compress(framed(RECORDS)))
    assert read(tmp_path) == RECORDS * 3


@pytest.mark.parametrize("length", [0x8B1F, 0x9C78])
def test_a_length_that_looks_like_a_magic_number(tmp_path, length):
    assert read(save(tmp_path / "data", framed([b"a" * length]))) == [b"a" * length]


def test_highly_compressible_records(tmp_path):
    records = [bytes(10_000)] * 1000
    assert read(save(tmp_path / "data", gzip.compress(framed(records)))) == records


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_members_may_end_anywhere(tmp_path, compress):
    data = framed(RECORDS)
    for cut in range(0, len(data), 3):
        joined = compress(data[:cut]) + compress(b"") + compress(data[cut:])
        assert read(save(tmp_path / "data", joined)) == RECORDS


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_many_members_cross_every_buffer_boundary(tmp_path, compress):
    records = random_records(1, 12_000, 900)
    joined = b"".join(compress(framed([record]), 1) for record in records)
    assert read(save(tmp_path / "data", joined)) == records


def test_a_gzip_header_with_a_name(tmp_path):
    stream = io.BytesIO()
    with gzip.GzipFile("größe" * 40, "wb", fileobj=stream) as file:
        file.write(framed(RECORDS))
    assert read(save(tmp_path / "data", stream.getvalue() * 2)) == RECORDS * 2


@pytest.mark.parametrize("compression", COMPRESS)
def test_a_pipe(tmp_path, compression):
    records = random_records(2, 2000, 1000)
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    data = COMPRESS[compression](framed(records))
    writer = threading.Thread(target=pipe.write_bytes, args=[data])
    writer.start()
    assert read(pipe) == records
    writer.join()


def test_a_flipped_payload_byte_is_located(tmp_path):
    records = [b"aaaa", b"bbbb", b"cccc"]
    damaged = bytearray(framed(records))
    damaged[20 + 13] ^= 1
    paths = [save(tmp_path / "good", framed(records)), save(tmp_path / "bad", damaged)]
    *before, error, after = read(paths)
    assert (before, after) == ([*records, b"aaaa"], b"cccc")
    assert (type(error), error.path, error.record, error.offset) == (DataLoss, paths[1], 1, 20)
    assert all(part in str(error) for part in (paths[1], "record 1", "20", "payload checksum"))


def test_reading_goes_on_after_a_damaged_length(tmp_path):
    damaged = bytearray(framed(RECORDS))
    damaged[21] ^= 1
    path = save(tmp_path / "bad", damaged)
    first, error, *rest = read([path, save(tmp_path / "good", framed(RECORDS))])
    assert (first, rest) == (RECORDS[0], RECORDS[2:] + RECORDS)
    assert (type(error), error.path, error.record, error.offset) == (DataLoss, path, 1, 21)
    assert "length checksum" in str(error)


def test_a_cut_anywhere_is_noticed(tmp_path):
    data = framed(RECORDS)
    ends = [len(framed(RECORDS[:count])) for count in range(len(RECORDS) + 1)]
    for cut in range(len(data)):
        whole = sum(end <= cut for end in ends) - 1
        seen = read(save(tmp_path / "data", data[:cut]))
        assert seen[:whole] == RECORDS[:whole]
        faults = [(type(error), error.record, error.offset) for error in seen[whole:]]
        assert faults == ([] if cut in ends else [(DataLoss, whole, ends[whole])]), cut


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_a_cut_stream_is_noticed(tmp_path, compress):
    data = compress(framed(RECORDS))
    for cut in range(1, len(data)):
        *records, error = read(save(tmp_path / "data", data[:cut]))
        assert records == RECORDS[: len(records)]
        assert isinstance(error, DataLoss), cut


@pytest.mark.parametrize("compression", COMPRESS)
def test_no_flipped_bit_gives_a_wrong_record(tmp_path, compression):
    data = COMPRESS[compression](framed(RECORDS))
    for index in range(len(data)):
        damaged = bytearray(data)
        damaged[index] ^= 1 << index % 8
        seen = read(save(tmp_path / "data", damaged))
        assert all(isinstance(each, DataLoss) or each in RECORDS for each in seen)
        assert seen == RECORDS or any(isinstance(each, DataLoss) for each in seen), index


def test_bytes_after_a_gzip_stream(tmp_path):
    *records, error = read(save(tmp_path / "data", gzip.compress(framed(RECORDS)) + bytes(20)))
    assert records == RECORDS
    assert "Stray bytes" in str(error)


@pytest.mark.parametrize("compression", COMPRESS)
@pytest.mark.parametrize("data", [b"\xff" * 12, header(2**62), header(2**31 - 1) + b"abc"])
def test_lengths_are_not_trusted(tmp_path, compression, data):
    (error,) = read(save(tmp_path / "data", COMPRESS[compression](data)))
    assert (type(error), error.record, error.offset) == (DataLoss, 0, 0)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(20), "PNG"),
        (b"PAR1" + bytes(20), "Parquet"),
        (b"version https://git-lfs.example/spec/v1\n", "git lfs pull"),
        (b'{"label": 1}\n', "JSON"),
        (b"x^2,label\n1,2\n", "text"),
        (gzip.compress(b"id,label\n1,2\n3,4\n", mtime=0), "text"),
        (b"\xfd7zXZ" + bytes(20), "xz"),
        (bytes(100), "zeros"),
    ],
)
def test_another_kind_of_file_is_named(tmp_path, data, kind):
    (error,) = read(save(tmp_path / "data.tfrecord", data))
    assert isinstance(error, DataLoss)
    assert kind in str(error)


def test_a_wrong_or_unknown_compression(tmp_path):
    path = save(tmp_path / "data", framed(RECORDS))
    assert "not GZIP" in str(read(path, "GZIP")[0])
    with pytest.raises(ValueError, match="LZ4"):
        fl.data.TFRecordDataset(path, "LZ4")


def test_missing_files(tmp_path):
    missing = str(tmp_path / "größe.tfrecord")
    error, *rest = read([missing, save(tmp_path / "data", framed(RECORDS))])
    assert (type(error), error.path, rest) == (fl.errors.NotFoundError, missing, RECORDS)
    assert "größe" in str(error)
    with pytest.raises(fl.errors.NotFoundError):
        fl.data.TFRecordDataset(tmp_path / "*.nothing")


def test_a_name_that_is_not_utf8(tmp_path):
    path = save(tmp_path / os.fsdecode(b"caf\xe9"), framed(RECORDS)[:-1])
    *records, error = read(path)
    assert (records, error.path) == (RECORDS[:-1], path)


def test_repeating_an_empty_file_ends_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="no elements"):
        assert list(fl.data.TFRecordDataset(save(tmp_path / "empty", b"")).repeat()) == []


def test_every_batch_before_a_cut_arrives_and_no_record_is_lost(tmp_path, threads):
    records = [b"%d" % number for number in range(1000)]
    paths = [save(tmp_path / "cut", framed(records)[:-1]), save(tmp_path / "good", framed(records))]
    seen = outcomes(fl.data.TFRecordDataset(paths).batch(100))
    assert isinstance(seen.pop(9), DataLoss)
    assert np.concatenate(seen).tolist() == records[:-1] + records


def test_a_bad_record_fails_its_batch_only_if_delivered(tmp_path, threads):
    records = [b"%04d" % number for number in range(1000)]
    damaged = bytearray(framed(records))
    damaged[501 * 20 + 12] ^= 1
    dataset = fl.data.TFRecordDataset(save(tmp_path / "data", damaged))
    seen = outcomes(dataset.batch(100))
    assert seen.pop(5).record == 501
    assert np.concatenate(seen).tolist() == records[:500] + records[600:]
    assert outcomes(dataset.shard(2, 0)) == records[::2]
    assert outcomes(dataset.skip(502)) == records[502:]
    shuffled = outcomes(dataset.shuffle(1000, seed=1))
    assert (
        sorted(each for each in shuffled if isinstance(each, bytes))
        == records[:501] + records[502:]
    )
