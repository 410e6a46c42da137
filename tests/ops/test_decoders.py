import gzip
import zlib

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings, strategies as st
from support.compare import assert_same, fails_like_tf, same_as_tf
from tensorflow.core.framework.tensor_pb2 import TensorProto

import feedline as fl

NONE = np.array([], object)
NUMBERS = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64
complex64 complex128""".split()


def outcome(module, call):
    try:
        return call(module)
    except module.errors.InvalidArgumentError:
        return None


def test_decode_csv():
    defaults = [7, np.int64([8]), 0.5, np.array([], np.float64), "none"]
    lines = ["1,2,3.5,4,five", ",,,1e3,", ' 1 ,"2",NA,-0,"a ""b"", c\n"', 'NA,,"",1,日本']
    for cases in ([(lines,), (lines[:1],), (NONE,)], [(lines[0],), (lines[2],)], [([lines],)]):
        same_as_tf(lambda tf, x: tf.io.decode_csv(x, defaults, na_value="NA"), *cases)


def test_csv_defaults_may_vary_by_element():
    same_as_tf(lambda tf, x, d: tf.io.decode_csv(x, [d, d], "\t"), ("a\t", "x"), ("\tb", "y"))


@settings(max_examples=300)
@given(
    st.lists(st.text('a"",\n', max_size=4), min_size=1, max_size=4).map(",".join),
    st.booleans(),
    st.sampled_from([None, [0, 1], [1, 2]]),
)
def test_csv_syntax(line, quoting, selected):
    def decode(tf):
        text = line.rstrip("\n")
        return tf.io.decode_csv(text, ["x", "y"], use_quote_delim=quoting, select_cols=selected)

    assert_same(outcome(fl, decode), outcome(tf, decode))


def test_a_line_may_keep_its_end():
    assert_same(fl.io.decode_csv('1,"a"\r\n', [0, ""]), [np.int32(1), b"a"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "blank"),
        ("1;2,5;a", "separated by ';'"),
        ("1\t2\ta", "separated by tabs"),
        ('"1";"2";"a"', "followed by ';'"),
        ("Sales", "title"),
        ("1,2,a,", "ends in a delimiter"),
        ("1,2,a,b", "must be quoted"),
        ('1,2,"a', "line break"),
        ('1,2, "a"', "space comes before"),
        ('1,2,5" nail', "use_quote_delim"),
        ("id,price,name", "header"),
        ('1,"2,5",a', "point for decimals"),
        ("1.5,2,a", "whole number"),
        (",2,a", "Field 0 is required"),
    ],
)
def test_csv_errors_name_the_cause_and_the_line(tmp_path, line, cause):
    path = tmp_path / "table.csv"
    path.write_text(f"1,2,a\n1,2,a\n{line}\n1,2,a\n")
    lines = fl.data.TextLineDataset(path)
    for source in (lines, lines.batch(4)):
        with pytest.raises(fl.errors.InvalidArgumentError, match=cause) as caught:
            list(source.map(lambda x: fl.io.decode_csv(x, [np.int32([]), 0.0, ""])))
        assert (caught.value.path, caught.value.record, caught.value.offset) == (str(path), 2, 12)


@pytest.mark.parametrize(
    "arguments",
    [
        {"record_defaults": []},
        {"record_defaults": [[1, 2], 1]},
        {"record_defaults": [True, 1]},
        {"record_defaults": [1, 1], "field_delim": ",,"},
        {"record_defaults": [1, 1], "select_cols": [1, 0]},
        {"record_defaults": [1, 1], "select_cols": [-1, 0]},
        {"record_defaults": [1, 1], "select_cols": [1]},
        {"record_defaults": [1], "select_cols": [2]},
    ],
)
def test_decode_csv_refuses(arguments):
    fails_like_tf(lambda tf, x: tf.io.decode_csv(x, **arguments), "1,2")


@pytest.mark.parametrize("pad", [False, True])
def test_base64(pad):
    def round_trip(tf, x):
        text = tf.io.encode_base64(x, pad)
        return text, tf.io.decode_base64(text)

    same_as_tf(round_trip, ([bytes(range(256))[-n:] for n in range(9)] + [b""],), (NONE,))


@pytest.mark.parametrize("text", ["Y", "YQ=", "+/+/", "====", "YQ==YQ==", "YQ==\n"])
def test_decode_base64_refuses(text):
    fails_like_tf(lambda tf, x: tf.io.decode_base64(x), text)


@pytest.mark.parametrize(
    ("kind", "compress"), [("GZIP", gzip.compress), ("ZLIB", zlib.compress), ("", bytes)]
)
def test_decode_compressed(kind, compress):
    strings = [compress(b"abc"), compress(b""), b"", compress(bytes(range(256)) * 1200)]
    same_as_tf(lambda tf, x: tf.io.decode_compressed(x, kind), (strings,), (NONE,))


def test_decode_compressed_refuses():
    fails_like_tf(lambda tf, x: tf.io.decode_compressed(x, "RAR"), b"")
    for data in (b"abc", gzip.compress(b"abc")[:-5]):
        with pytest.raises(fl.errors.DataLossError, match="decode_compressed"):
            fl.io.decode_compressed(data, "GZIP")


@pytest.mark.parametrize("dtype", [*NUMBERS, "string"])
def test_tensors_are_serialised_and_parsed(dtype):
    numbers = tf.range(-100, 200)
    values = (tf.as_string(numbers) if dtype == "string" else tf.cast(numbers, dtype)).numpy()

    def round_trip(tf, x):
        message = tf.io.serialize_tensor(x)
        return message, tf.io.parse_tensor(message, dtype)

    same_as_tf(round_trip, (values.reshape(2, 150),), (values[:0].reshape(3, 0),))
    assert_same(round_trip(fl, values[0]), round_trip(tf, values[0]))


def proto(sizes, **fields):
    shape = {"dim": [{"size": size} for size in sizes]}
    return TensorProto(tensor_shape=shape, **fields).SerializeToString()


@pytest.mark.parametrize(
    ("dtype", "field", "values"),
    [
        *((name, "int_val", [-3, 300]) for name in "int8 int16 int32 uint8 uint16".split()),
        ("bool", "bool_val", [False, True]),
        ("int64", "int64_val", [-1, 2**62]),
        ("uint32", "uint32_val", [1, 2**32 - 1]),
        ("uint64", "uint64_val", [1, 2**64 - 1]),
        ("float16", "half_val", [15360, 49152]),
        ("bfloat16", "half_val", [16256, 49152]),
        ("float32", "float_val", [1.5, -2]),
        ("float64", "double_val", [1.5, 1e300]),
        ("complex64", "scomplex_val", [1, 2, 3, 4]),
        ("complex128", "dcomplex_val", [1, 2, 3, 4, 5]),
        ("string", "string_val", [b"", b"abc"]),
    ],
)
def test_listed_values_are_cut_or_repeated(dtype, field, values):
    code = tf.as_dtype(dtype).as_datatype_enum
    messages = [proto(sizes, dtype=code, **{field: values}) for sizes in ([], [2], [2, 3], [0])]
    messages += [proto([2], dtype=code), messages[1] + messages[1]]
    parsed = fl.data.Dataset.from_tensor_slices(messages).map(
        lambda x: fl.io.parse_tensor(x, dtype)
    )
    assert_same(list(parsed), [tf.io.parse_tensor(each, dtype) for each in messages])


def test_unpacked_values_and_string_content():
    unpacked = proto([2], dtype=1) + b"\x2d\0\0\x80\x3f\x2d\0\0\0\x40"
    same_as_tf(lambda tf, x: tf.io.parse_tensor(x, tf.float32), (unpacked,))
    strings = proto([3], dtype=7, tensor_content=b"\1\0\2abc")
    same_as_tf(lambda tf, x: tf.io.parse_tensor(x, tf.string), (strings,))


@pytest.mark.parametrize(
    ("message", "dtype"),
    [
        (b"", "float32"),
        (b"\xff\xff", "float32"),
        (proto([1], dtype=1), "int32"),
        (proto([-1], dtype=1), "float32"),
        (proto([2**40, 2**40], dtype=1), "float32"),
        (proto([2], dtype=1, tensor_content=b"abcd"), "float32"),
        (proto([1], dtype=10, tensor_content=b"\2"), "bool"),
        (proto([1], dtype=7, tensor_content=b"\5ab"), "string"),
        ([proto([], dtype=1)], "float32"),
    ],
)
def test_parse_tensor_refuses(message, dtype):
    fails_like_tf(lambda tf, x: tf.io.parse_tensor(x, dtype), message)


@pytest.mark.parametrize("dtype", [fl.float32, fl.string])
@pytest.mark.parametrize("content", [b"", b"\0\0\0\0"])
def test_a_claimed_shape_allocates_nothing(dtype, content):
    message = proto([2**40], dtype=dtype.as_datatype_enum, tensor_content=content)
    with pytest.raises(fl.errors.InvalidArgumentError):
        fl.io.parse_tensor(message, dtype)


def test_files_are_written_listed_and_read(tmp_path):
    contents = {f"{tmp_path}/new/größe/{size}": b"\0a" * size for size in (0, 1, 100_000)}
    pairs = fl.data.Dataset.from_tensor_slices((list(contents), list(contents.values())))

    def write(name, data):
        fl.io.write_file(name, data)
        return name

    assert list(pairs.map(write).map(fl.io.read_file)) == list(contents.values())
    same_as_tf(lambda tf, x: tf.io.read_file(x), *[(name,) for name in list(contents)[:2]])
    for patterns in ([f"{tmp_path}/new/*/1*", f"{tmp_path}/new/*/0"], f"{tmp_path}/none*"):
        assert_same(fl.io.matching_files(patterns), tf.io.matching_files(patterns))


def test_a_constant_name_is_read_when_the_pipeline_runs(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    dataset = fl.data.Dataset.from_tensor_slices([0]).map(lambda _: fl.io.read_file(path))
    path.write_bytes(b"new")
    assert list(dataset) == [b"new"]


def test_file_errors(tmp_path):
    with pytest.raises(fl.errors.NotFoundError) as caught:
        fl.io.read_file(tmp_path / "missing")
    assert caught.value.path == str(tmp_path / "missing")
    with pytest.raises(fl.errors.FailedPreconditionError):
        fl.io.read_file(tmp_path)
    with pytest.raises(fl.errors.FailedPreconditionError):
        fl.io.write_file(tmp_path, b"")
    with pytest.raises(fl.errors.UnimplementedError, match="URL"):
        fl.io.read_file("unknown://bucket/file")
    fails_like_tf(lambda tf, x: tf.io.read_file(x), [str(tmp_path)])
