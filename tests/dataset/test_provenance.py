"""A cache file serves the pipeline that made it, and no other."""

import functools
import glob
import os
import sqlite3
import threading
from pathlib import Path

import numpy as np
import pytest
from support.pipelines import Dataset, values
from support.records import run_python
from support.remote import add_shards

import feedline as fl

pytestmark = pytest.mark.filterwarnings("ignore:.*run in Python:feedline.errors.PerformanceWarning")


@pytest.fixture
def cache(tmp_path):
    """Gives a dataset's values through one cache file, and whether that file was served."""
    path = tmp_path / "kept.feedline-cache"

    def through(dataset):
        before = path.exists() and path.stat().st_ino
        return values(dataset.cache(tmp_path / "kept")), before == path.stat().st_ino

    return through


def in_python(function):
    return Dataset.range(4).map(lambda x: fl.numpy_function(function, [x], fl.int64))


class Scaler:
    def __init__(self, factor, calls=0):
        self.factor, self.calls, self.lock = factor, calls, threading.Lock()

    def scale(self, x):
        self.calls += 1
        return x * self.factor


def by_global(n):
    namespace = {"FACTOR": n}
    exec("def scale(x): return x * FACTOR\ndef outer(x): return scale(x)", namespace)
    return in_python(namespace["outer"])


def by_one_item(n):
    table = np.zeros(100_000, np.int64)
    table[1] = n
    return Dataset.range(4).map(lambda x: fl.gather(table, x))


def by_table(n):
    table = fl.lookup.StaticHashTable(fl.lookup.KeyValueTensorInitializer([1], [n]), 0)
    return Dataset.from_tensor_slices([0, 1]).map(table.lookup)


def by_global_seed(n):
    fl.random.set_seed(n)
    try:
        return Dataset.range(4).map(lambda _: fl.random.uniform([], 0, 1000, fl.int64))
    finally:
        fl.random.set_seed(None)


def by_count_that_is_read(n):
    scaler = Scaler(1, calls=n)
    return in_python(lambda x: x + scaler.calls)


def by_generator_object(n):
    numbers = (number * n for number in range(3))
    return Dataset.from_generator(lambda: numbers, fl.int64, ())


PIPELINES = {
    "setting": Dataset.range,
    "constant": lambda n: Dataset.range(4).map(lambda x: x * n),
    "filter": lambda n: Dataset.range(9).filter(lambda x: x % n == 0),
    "inner dataset": lambda n: Dataset.range(2).flat_map(lambda x: Dataset.range(x + n)),
    "one item": by_one_item,
    "table": by_table,
    "shuffle's seed": lambda n: Dataset.range(9).shuffle(9, seed=n),
    "global seed": by_global_seed,
    "fall-back": lambda n: Dataset.range(4).map(lambda x: np.int64(int(x) * n)),
    "code": lambda n: in_python((lambda x: x + 2) if n == 2 else (lambda x: x * 2)),
    "closure": lambda n: in_python(lambda x: x * n),
    "default": lambda n: in_python(lambda x, by={"n": {n}}: x * max(by["n"])),
    "partial": lambda n: in_python(functools.partial(np.multiply, n)),
    "global": by_global,
    "attribute": lambda n: in_python(Scaler(n).scale),
    "class": lambda n: in_python(type("Scale", (), {"n": n, "f": lambda s, x: x * s.n})().f),
    "count": by_count_that_is_read,
    "generator": lambda n: Dataset.from_generator(lambda: range(n), fl.int64, ()),
    "generator's arguments": lambda n: Dataset.from_generator(range, fl.int64, (), args=[n]),
    "generator object": by_generator_object,
}


@pytest.mark.parametrize("make", PIPELINES.values(), ids=PIPELINES)
def test_another_pipeline_fills_it_again(cache, make):
    expected = {n: values(make(n)) for n in (2, 3)}
    assert expected[2] != expected[3]
    assert cache(make(2)) == (expected[2], False)
    assert cache(make(2)) == (expected[2], True)
    assert cache(make(3)) == (expected[3], False)


def read_in_python(path):
    return [path.read_bytes()]


def read_matches(pattern):
    return [Path(os.fsdecode(name)).read_bytes() for name in glob.glob(pattern)]


READERS = {
    "records": lambda path: fl.data.TFRecordDataset(path),
    "listed": lambda path: Dataset.list_files(f"{path}*").flat_map(fl.data.TFRecordDataset),
    "whole": lambda path: Dataset.from_tensor_slices([str(path)]).map(fl.io.read_file),
    "constant": lambda path: Dataset.range(1).map(lambda _: fl.io.read_file(str(path))),
    "generator": lambda path: Dataset.from_generator(lambda: read_in_python(path), fl.string, ()),
    "folder": lambda path: Dataset.from_tensors(path.name).map(
        lambda name: fl.io.read_file(f"{path.parent}/" + name)
    ),
    "pattern": lambda path: Dataset.from_generator(read_matches, fl.string, (), [f"{path}*"]),
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_a_changed_file_fills_it_again(cache, tmp_path, read):
    path = tmp_path / "data"
    for record in (b"old", b"new"):
        with fl.io.TFRecordWriter(str(path)) as writer:
            writer.write(record)
        os.utime(path, (0, 0))
        expected = values(read(path))
        assert [cache(read(path)) for _ in range(2)] == [(expected, False), (expected, True)]


@pytest.mark.parametrize("start", ["texts/part_", "texts/part", "part-"])
def test_a_changed_file_whose_name_is_put_together_fills_it_again(tmp_path, monkeypatch, start):
    def texts():
        for number in range(1):
            yield Path(f"{start}{number}.txt").read_bytes()

    monkeypatch.chdir(tmp_path)
    Path("texts").mkdir()
    for text in (b"old", b"newer"):
        Path(f"{start}0.txt").write_bytes(text)
        assert list(Dataset.from_generator(texts, fl.string, ()).cache("cache")) == [text]


def test_it_outlives_all_of_its_files_but_not_some(cache, tmp_path):
    fl.io.write(tmp_path / "part", {"id": np.arange(4)}, shards=2)
    paths = sorted(tmp_path.glob("part-*"))
    records, _ = cache(fl.data.TFRecordDataset(paths))
    paths[0].unlink()
    with pytest.raises(fl.errors.NotFoundError):
        cache(fl.data.TFRecordDataset(paths))
    paths[1].unlink()
    assert cache(fl.data.TFRecordDataset(paths)) == (records, True)


def test_environment_variables_and_versions_of_packages_count(cache, monkeypatch):
    def scaled():
        return in_python(lambda x: np.multiply(x, int(os.environ["SCALE"])))

    monkeypatch.setenv("SCALE", "2")
    assert [cache(scaled())[1] for _ in range(2)] == [False, True]
    monkeypatch.setenv("SCALE", "3")
    assert cache(scaled()) == ([0, 3, 6, 9], False)
    monkeypatch.setattr(np, "__version__", "99.0")
    assert cache(scaled()) == ([0, 3, 6, 9], False)


def test_two_pipelines_may_use_one_name_at_once(tmp_path):
    first, second = (Dataset.range(n, n + 200_000).cache(tmp_path / "kept") for n in (0, 7))
    for _ in range(3):
        left, right = next(iter(Dataset.zip(first, second).batch(300_000)))
        assert left.tolist() == (right - 7).tolist() == list(range(200_000))


def test_shards_of_a_cached_order_are_disjoint_on_separate_disks(tmp_path):
    def cached(rank):
        return Dataset.range(99).shuffle(99).cache(tmp_path / f"disk-{rank}")

    list(cached(0))
    shards = [values(cached(rank).shard(2, rank)) for rank in (0, 1)]
    assert sorted(shards[0] + shards[1]) == list(range(99))


def test_a_changed_object_fills_it_again_but_new_credentials_do_not(cache, server):
    [name], records = add_shards(server, 1, 3)

    def signed(signature):
        server.credentials = f"X-Goog-Signature={signature}"
        return fl.data.TFRecordDataset(f"{server.url(name)}?{server.credentials}")

    assert [cache(signed(each)) for each in "ab"] == [(records, False), (records, True)]
    _, records = add_shards(server, 1, 4)
    assert cache(signed("b")) == (records, False)


def test_hints_and_logs_of_calls_do_not_count(cache):
    calls, scaler = [], Scaler(2)

    def logged(x):
        calls.append(x)
        return scaler.scale(x)

    assert cache(in_python(logged)) == ([0, 2, 4, 6], False)
    assert cache(in_python(logged).prefetch(2)) == ([0, 2, 4, 6], True)
    assert len(calls) == scaler.calls == 4


def test_unseeded_draws_are_kept_unless_they_choose_the_elements(cache):
    first, _ = cache(Dataset.range(99).shuffle(99))
    assert cache(Dataset.range(99).shuffle(99)) == (first, True)
    for _ in range(2):
        shuffled = Dataset.range(99).shuffle(99, reshuffle_each_iteration=False)
        assert sorted(cache(shuffled.take(50))[0] + values(shuffled.skip(50))) == list(range(99))


def test_within_a_function_the_element_counts(tmp_path):
    name = str(tmp_path / "kept")
    nested = Dataset.range(1, 4).flat_map(lambda n: Dataset.range(n).cache(name))
    assert values(nested) == [0, 0, 1, 0, 1, 2]


def test_what_cannot_be_compared_is_not_served_again(cache):
    database = sqlite3.connect(":memory:", check_same_thread=False)
    for number in (1, 2):
        database.execute(f"pragma user_version = {number}")
        rows = Dataset.from_generator(lambda: database.execute("pragma user_version"), fl.int64)
        with pytest.warns(fl.errors.PerformanceWarning, match="Connection"):
            assert cache(rows.unbatch()) == ([number], False)


def test_another_process_is_served(tmp_path):
    source = """
        import logging, re, sys
        import feedline as fl

        WORDS, PATTERN, LOG = {"a", "b", "c", "d"}, re.compile("a"), logging.getLogger("mine")

        def made(x):
            LOG.info("%s", PATTERN)
            print("made")
            return x + len(WORDS)

        def step(x):
            return fl.numpy_function(made, [x], fl.int64), fl.random.uniform([])

        list(fl.data.Dataset.range(1).shuffle(2).map(step).cache(sys.argv[1]))
    """
    assert [run_python(source, tmp_path / "kept").strip() for _ in range(2)] == ["made", ""]
