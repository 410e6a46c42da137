import bz2
import gzip
import pickle
import zlib

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same

import feedline as fl

COMPRESSORS = {"": bytes, "GZIP": gzip.compress, "ZLIB": zlib.compress}
LINES = ["id,name", "", "1,größe", "2,日本語 😀", " 3,Привет\t"]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture
def write(tmp_path):
    def write(data, name="file"):
        (tmp_path / name).write_bytes(data)
        return str(tmp_path / name)

    return write


def until_error(dataset, kind, cause):
    elements = []
    with pytest.raises(kind, match=cause) as caught:
        for element in dataset:
            elements.append(element)
    return elements, caught.value


@pytest.mark.parametrize("reads", [None, 2])
@pytest.mark.parametrize("kind", COMPRESSORS)
def test_lines_are_tensorflows(write, kind, reads):
    contents = [TEXT.encode(), b"", b"\n", b"a\0b\n\n\xff last", b"x^2\nHK\n"]
    paths = [write(COMPRESSORS[kind](data), str(at)) for at, data in enumerate(contents)]
    assert_same(*(m.data.TextLineDataset(paths, kind, None, reads) for m in (fl, tf)))


@pytest.mark.parametrize("kind", ["", "ZLIB"])
def test_lines_that_cross_chunks(write, kind, threads):
    lines = [b"%d" % n * (n % 40) for n in range(50_000)]
    lines[20_000] = b"long" * 1_500_000
    path = write(COMPRESSORS[kind](b"\r\n".join(lines)))
    batches = fl.data.TextLineDataset(path, kind).batch(4096).as_numpy_iterator()
    assert np.concatenate(list(batches)).tolist() == lines


@pytest.mark.parametrize("last", [True, False])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_text_as_people_save_it(write, encoding, end, last):
    path = write((end.join(LINES) + end * last).encode(encoding))
    assert list(fl.data.TextLineDataset([path, path])) == [line.encode() for line in LINES] * 2


def test_only_line_ends_are_stripped(write):
    assert list(fl.data.TextLineDataset(write(b"a\rb\r\n"))) == [b"a\rb"]


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "gbk"])
def test_other_byte_encodings_pass_through(write, encoding):
    data = "Привет мир".encode(encoding)
    assert list(fl.data.TextLineDataset(write(data + b"\n"))) == [data]


@pytest.mark.parametrize("text", [TEXT, "one line", "Привет\n" * 2, "日本語の文章\n上下\n"])
@pytest.mark.parametrize("order", ["", "-le", "-be"])
@pytest.mark.parametrize("name", ["UTF-16", "UTF-32"])
def test_wide_encodings_are_named(write, name, order, text):
    path = write(text.encode(name + order))
    lines, error = until_error(fl.data.TextLineDataset(path), fl.errors.InvalidArgumentError, name)
    assert (lines, error.path) == ([], path)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(TEXT.encode()), "compression_type='GZIP'"),
        (zlib.compress(TEXT.encode()), "compression_type='ZLIB'"),
        (bz2.compress(TEXT.encode()), "bzip2"),
        (b"PK\x03\x04\x14\0", "ZIP"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
    ids=["gzip", "zlib", "bzip2", "zip", "lfs"],
)
def test_other_files_are_named(write, data, cause):
    dataset = fl.data.TextLineDataset(write(data))
    assert until_error(dataset, fl.errors.InvalidArgumentError, cause)[0] == []


def test_a_record_file_is_named(tmp_path):
    with fl.io.TFRecordWriter(tmp_path / "file") as writer:
        writer.write(b"record")
    with pytest.raises(fl.errors.InvalidArgumentError, match="TFRecordDataset"):
        list(fl.data.TextLineDataset(tmp_path / "file"))


def test_a_cut_stream_gives_only_whole_lines(write):
    path = write(gzip.compress(b"one\ntwo\nthree\n", 0)[:-11])
    dataset = fl.data.TextLineDataset(path, "GZIP")
    lines, error = until_error(dataset, fl.errors.DataLossError, "truncated")
    assert (lines, error.path, error.record, error.offset) == ([b"one", b"two"], path, 2, 8)


def test_reading_goes_on_after_a_missing_file(write, tmp_path):
    lines = iter(fl.data.TextLineDataset([tmp_path / "missing", write(b"a")]))
    with pytest.raises(fl.errors.NotFoundError):
        next(lines)
    assert list(lines) == [b"a"]


def test_json_lines_are_no_sidecars(write, tmp_path):
    write(b"{}", "part-0.json"), write(b"[]", "part-1.json"), write(b"\0", "part-1.json.crc")
    for names in (tmp_path, tmp_path / "*.json"):
        assert list(pickle.loads(pickle.dumps(fl.data.TextLineDataset(names)))) == [b"{}", b"[]"]


@pytest.mark.parametrize("layout", [(5, None, None), (4, 3, 9), (20, 0, 0), (1, 10, 10)])
@pytest.mark.parametrize("kind", COMPRESSORS)
def test_fixed_length_records_are_tensorflows(write, kind, layout):
    paths = [write(COMPRESSORS[kind](bytes(range(size))), str(size)) for size in (40, 20)]
    assert_same(*(m.data.FixedLengthRecordDataset(paths, *layout, None, kind) for m in (fl, tf)))


@pytest.mark.parametrize("kind", ["", "GZIP"])
def test_the_cifar_layout(write, kind, threads):
    rows = np.random.default_rng(0).integers(0, 256, (120, 1 + 3 * 32 * 32), np.uint8)
    path = write(COMPRESSORS[kind](rows.tobytes()))

    def parse(record):
        values = fl.io.decode_raw(record, fl.uint8)
        return fl.reshape(values[1:], [3, 32, 32]), values[0]

    dataset = fl.data.FixedLengthRecordDataset(path, rows.shape[1], compression_type=kind)
    expected = [(rows[:, 1:].reshape(-1, 3, 32, 32), rows[:, 0])]
    assert_same(list(dataset.map(parse).batch(120)), expected)


def test_the_rows_of_an_npy_file(tmp_path):
    path, rows = tmp_path / "rows.npy", np.random.default_rng(0).random((5000, 7), np.float32)
    np.save(path, rows)
    records = fl.data.FixedLengthRecordDataset(path, 28, path.stat().st_size - rows.nbytes)
    assert_same(list(records.map(lambda x: fl.io.decode_raw(x, fl.float32)).batch(5000)), [rows])


def test_the_layout_may_come_from_an_element(write):
    path = write(b"abcdef")
    sizes = fl.data.Dataset.from_tensor_slices([2, 3, 0])
    records = sizes.interleave(lambda size: fl.data.FixedLengthRecordDataset(path, size), 1)
    found, _ = until_error(records, fl.errors.InvalidArgumentError, "record_bytes")
    assert found == [b"ab", b"cd", b"ef", b"abc", b"def"]


@pytest.mark.parametrize(
    ("kind", "layout", "records", "error", "cause"),
    [
        ("", (3,), [], fl.errors.InvalidArgumentError, "has 7 bytes"),
        ("", (1, 4, 4), [], fl.errors.InvalidArgumentError, "has 7 bytes"),
        ("GZIP", (3,), [b"abc", b"def"], fl.errors.DataLossError, "ends with 1 bytes"),
        ("GZIP", (1, 4, 4), [], fl.errors.DataLossError, "ends with 3 bytes"),
        ("GZIP", (1, 8), [], fl.errors.DataLossError, "inside its header"),
    ],
)
def test_a_remainder_is_an_error(write, kind, layout, records, error, cause):
    path = write(COMPRESSORS[kind](b"abcdefg"))
    dataset = fl.data.FixedLengthRecordDataset(path, *layout, compression_type=kind)
    found, raised = until_error(dataset, error, cause)
    assert (found, raised.path) == (records, path)


@pytest.mark.parametrize(("name", "size"), [("rows.gz", 1), ("rows", 1000)])
def test_compressed_records_are_not_read_as_plain(write, name, size):
    dataset = fl.data.FixedLengthRecordDataset(write(gzip.compress(b"a" * 1000), name), size)
    assert until_error(dataset, fl.errors.InvalidArgumentError, "GZIP")[0] == []


@pytest.mark.parametrize("layout", [(0,), (1.5,), (1, -1), (1, 0, -1)])
def test_impossible_layouts(layout):
    with pytest.raises(fl.errors.InvalidArgumentError, match="_bytes"):
        fl.data.FixedLengthRecordDataset("file", *layout)
