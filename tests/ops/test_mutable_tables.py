"""Tables that change."""

import pickle
import time

import pytest
import tensorflow as tf
from support.compare import assert_same

import feedline as fl
from feedline.lookup.experimental import DenseHashTable, MutableHashTable


@pytest.mark.parametrize(
    ("default", "values"),
    [
        ("?", ["a", "", "c"]),
        (["?", ""], [["a", ""], ["", "bc"], ["d", "e"]]),
        ([0.5, 1], [[1.0, 2]] * 3),
    ],
)
def test_like_tensorflow(default, values):
    def used(m):
        fallback, keys = m.constant(default), m.constant([5, 6, 5], m.int64)
        table = m.lookup.experimental.MutableHashTable(m.int64, fallback.dtype, fallback)
        table.insert(keys, m.constant(values))
        before = table[keys[None]], table.size()
        table.remove(keys[1:2])
        return before, table.lookup(keys), table.lookup(keys, m.constant(values)), table.export()

    assert_same(used(fl), used(tf))


@pytest.mark.parametrize("calls", [None, 8, fl.data.AUTOTUNE])
@pytest.mark.parametrize("in_branch", [False, True])
def test_a_pipeline_changes_it_in_order(calls, in_branch):
    table = MutableHashTable(fl.int64, fl.int64, 0)

    def add_one(key):
        before = table[key]
        # Another call would now have time to read the same count.
        fl.numpy_function(lambda: time.sleep(1e-5), [], [])
        table.insert(key, before + 1)
        return table[key]

    def count(key):
        return fl.cond(key >= 0, lambda: add_one(key), lambda: key) if in_branch else add_one(key)

    counts = fl.data.Dataset.range(600).map(lambda x: x % 2).map(count, calls)
    assert [int(x) for x in counts] == [1 + x // 2 for x in range(600)]
    assert pickle.loads(pickle.dumps(table))[[0, 1, 2]].numpy().tolist() == [300, 300, 0]


def test_a_cache_file_follows_the_contents(tmp_path):
    table = MutableHashTable(fl.int64, fl.int64, 0)
    for value in (1, 2):
        table.insert(0, value)
        assert list(fl.data.Dataset.range(1).map(table.lookup).cache(tmp_path / "a")) == [value]


def test_refusals():
    table = DenseHashTable(fl.string, fl.int32, -1, "", "$")
    with pytest.raises(fl.errors.InvalidArgumentError, match="need values of shape"):
        table.insert(["a", "b"], [1])
    with pytest.raises(fl.errors.InvalidArgumentError, match="deleted_key"):
        table.insert(["a", "$"], [1, 2])
    assert int(table.size()) == 0
