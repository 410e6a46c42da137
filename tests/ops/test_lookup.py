import pickle

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

WORDS = ["the", "", "größe", "a\0b"]
WHOLE_LINE, LINE_NUMBER = fl.lookup.TextFileIndex.WHOLE_LINE, fl.lookup.TextFileIndex.LINE_NUMBER


def table_of(tf, keys, values, default):
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)


@pytest.mark.parametrize(
    ("keys", "values", "default", "asked"),
    [
        (WORDS, [3, 2, 1, 0], -1, [["a", "größe"], ["", "a\0b"]]),
        (WORDS, ["w", "x", "y", "z"], "?", ["the", "The"]),
        (np.arange(500) << 32, np.float32(np.arange(500)), 0.5, np.arange(-9, 999) << 31),
        ([1, 2, 1], ["a", "b", "a"], "", 2),
        (["a"], [True], False, np.array([], object)),
    ],
)
def test_lookup(keys, values, default, asked):
    tables = {module: table_of(module, keys, values, default) for module in (tf, fl)}
    same_as_tf(lambda tf, x: (tables[tf].lookup(x), tables[tf][x], tables[tf].size()), (asked,))


def test_ragged_and_sparse_keys():
    tables = {module: table_of(module, ["a", "b"], [1, 2], 0) for module in (tf, fl)}

    def look_up(tf, x):
        sparse = tf.SparseTensor([[0], [4]], x, [5])
        return tables[tf].lookup(tf.strings.split(x)), tables[tf].lookup(sparse)

    same_as_tf(look_up, (["a c b", "b"],), (["", "a"],), static_shapes=False)


def test_a_table_may_be_made_while_tracing():
    same_as_tf(lambda tf, x: table_of(tf, ("a", "b"), [1, 2], 0).lookup(x), (["b", "c"],))


def test_a_table_is_built_once_and_travels_with_its_data_set(tmp_path):
    path = tmp_path / "vocabulary.txt"
    path.write_text("a\nb\n")
    contents = fl.lookup.TextFileInitializer(path, fl.string, WHOLE_LINE, fl.int64, LINE_NUMBER)
    table = fl.lookup.StaticHashTable(contents, -1)
    path.unlink()
    dataset = fl.data.Dataset.from_tensor_slices(["b", "c", "a"]).map(table.lookup)
    for each in (dataset, dataset, pickle.loads(pickle.dumps(dataset))):
        assert list(each) == [1, -1, 0]
    assert pickle.loads(pickle.dumps(table)).lookup("b").numpy() == 1


def test_a_table_keeps_its_own_copy():
    keys = np.array([5, 3, 5])
    table = table_of(fl, keys, [1, 2, 1], 0)
    keys[:] = 0
    assert_same(table.export(), [np.array([5, 3]), np.int32([1, 2])])
    assert_same(table.lookup([3, 0]), np.int32([2, 0]))


def test_an_empty_table():
    assert table_of(fl, np.array([], object), np.int64([]), 9).lookup("a").numpy() == 9


def test_mistakes():
    fails_like_tf(lambda tf, x: table_of(tf, ["a"], [1], 0).lookup(x), 1)
    fails_like_tf(lambda tf, x: table_of(tf, ["a"], [1, 2], 0).lookup(x), "a")
    fails_like_tf(lambda tf, x: table_of(tf, ["a"], [1], [0]).lookup(x), "a")
    fails_like_tf(lambda tf, x: table_of(tf, [1.0], [1], 0).lookup(x), 1.0)
    fails_like_tf(lambda tf, x: tf.lookup.StaticVocabularyTable(None, 0).lookup(x), "a")
    with pytest.raises(fl.errors.FailedPreconditionError, match="'a' is given twice"):
        table_of(fl, ["a", "a"], [1, 2], 0)


@pytest.mark.parametrize(
    ("keys", "asked"),
    [(WORDS, ["the", "cat", "sat", ""]), (np.arange(4) * 7, np.arange(-9, 30)), (None, ["a", "b"])],
)
def test_vocabulary_table(keys, asked):
    def make(tf):
        contents = None if keys is None else tf.lookup.KeyValueTensorInitializer(keys, np.arange(4))
        return tf.lookup.StaticVocabularyTable(contents, 100)

    tables = {module: make(module) for module in (tf, fl)}
    same_as_tf(lambda tf, x: (tables[tf].lookup(x), tables[tf].size()), (asked,))


def entries(tf, path, *arguments, **options):
    contents = tf.lookup.TextFileInitializer(str(path), *arguments, **options)
    table = tf.lookup.StaticHashTable(contents, "" if contents.value_dtype == tf.string else 0)
    return dict(zip(*(each.numpy().tolist() for each in table.export()), strict=True))


@pytest.mark.parametrize(
    "columns",
    [
        ("string", WHOLE_LINE, "int64", LINE_NUMBER),
        ("int64", LINE_NUMBER, "string", 0),
        ("string", 0, "float32", 2),
        ("int64", 1, "int32", 1),
    ],
)
@pytest.mark.parametrize("options", [{}, {"vocab_size": 2, "value_index_offset": 5}])
def test_text_files(tmp_path, columns, options):
    text = "größe,4,0.5\n日本,5,1\nc d,6,2\n"
    clean, saved = tmp_path / "clean.txt", tmp_path / "saved.txt"
    clean.write_bytes(text.encode())
    saved.write_bytes(text.strip().replace("\n", "\r\n").encode("utf-8-sig"))
    key, key_index, value, value_index = columns
    typed = (tf.as_dtype(key), key_index, tf.as_dtype(value), value_index)
    expected = entries(tf, clean, *typed, delimiter=",", **options)
    for path in (clean, saved):
        assert entries(fl, path, *columns, delimiter=",", **options) == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"a\t1\n", "has 1 lines, not 2"),
        (b"a\t1\n\nb\t2\n", "Line 2 is blank"),
        (b"a\t1\nb 2\n", "Line 2 has no column 1"),
        (b"a\t1\nb\tx\n", "'x' is not a valid int64"),
        ("a\t1\nb\t2\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_text_files(tmp_path, data, cause):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(fl.errors.InvalidArgumentError, match=cause) as caught:
        entries(fl, tmp_path / "file", fl.string, 0, fl.int64, 1, vocab_size=2)
    assert caught.value.path == str(tmp_path / "file")
