import gzip
import os

import pytest
import tensorflow as tf
from support.records import run_python

import feedline as fl

RECORDS = [b"first", b"", b"\0" * 300_000, "größe".encode(), b"x" * 200_000] * 2


def write(module, path, options=None):
    with module.io.TFRecordWriter(str(path), options) as writer:
        for record in RECORDS:
            writer.write(record)
    return path.read_bytes()


def read(module, path, compression=""):
    return list(module.data.TFRecordDataset(str(path), compression).as_numpy_iterator())


def test_plain_output_is_tensorflows(tmp_path):
    assert write(fl, tmp_path / "ours") == write(tf, tmp_path / "theirs")


@pytest.mark.parametrize("compression", ["GZIP", "ZLIB"])
def test_tensorflow_reads_compressed_output(tmp_path, compression):
    write(fl, tmp_path / "data", compression)
    assert read(tf, tmp_path / "data", compression) == RECORDS


def test_the_level_is_honoured(tmp_path):
    stored, squeezed = (
        write(fl, tmp_path / "data", fl.io.TFRecordOptions("GZIP", compression_level=level))
        for level in (0, 9)
    )
    assert gzip.decompress(stored) == gzip.decompress(squeezed)
    assert len(stored) > 100 * len(squeezed)


def test_bad_options_leave_an_existing_file_alone(tmp_path):
    before = write(fl, tmp_path / "data")
    with pytest.raises(fl.errors.InvalidArgumentError, match="compression_level"):
        write(fl, tmp_path / "data", fl.io.TFRecordOptions("GZIP", compression_level=10))
    with pytest.raises(ValueError, match="SNAPPY"):
        write(fl, tmp_path / "data", "SNAPPY")
    assert (tmp_path / "data").read_bytes() == before


def test_kinds_of_record(tmp_path):
    with fl.io.TFRecordWriter(tmp_path / "data") as writer:
        for record in ("größe", bytearray(b"a"), memoryview(b"b"), fl.constant(b"c")):
            writer.write(record)
        with pytest.raises(TypeError, match="SerializeToString"):
            writer.write(fl.train.Example())
        writer.flush()
        assert read(fl, tmp_path / "data") == ["größe".encode(), b"a", b"b", b"c"]
    writer.close()
    with pytest.raises(fl.errors.FailedPreconditionError, match="closed"):
        writer.write(b"late")


def test_a_missing_folder(tmp_path):
    with pytest.raises(fl.errors.NotFoundError):
        fl.io.TFRecordWriter(tmp_path / "missing" / "data")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's /dev/full")
@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_a_full_disk_raises_and_keeps_raising(compression):
    writer = fl.io.TFRecordWriter("/dev/full", compression)
    writer.write(b"small")
    with pytest.raises(fl.errors.ResourceExhaustedError, match="/dev/full"):
        writer.close()

    writer = fl.io.TFRecordWriter("/dev/full", compression)
    for call in (
        lambda: writer.write(os.urandom(1_000_000)),
        lambda: writer.write(b""),
        writer.close,
    ):
        with pytest.raises(fl.errors.ResourceExhaustedError):
            call()


def test_a_writer_left_open_finishes_its_file(tmp_path):
    source = """
        import sys, feedline
        writer = feedline.io.TFRecordWriter(sys.argv[1], "GZIP")
        writer.write(b"kept")
    """
    run_python(source, tmp_path / "data")
    assert read(fl, tmp_path / "data") == [b"kept"]
