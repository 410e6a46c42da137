"""A restore does the work of what the buffers hold, however long the job has run."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from support.compare import assert_same, in_python
from support.pipelines import Dataset
from support.records import framed, save
from support.resuming import quietly, restored, through_json

import feedline as fl

STEPS = 20_000
# What reading ahead may add to the work that the buffers need.
MOST_CALLS = 3000


class Counted:
    """Numbers that pass through Python, which counts them."""

    def __init__(self):
        self.calls = 0

    def call(self, number):
        self.calls += 1
        return number

    def numbers(self, count=10**9):
        return Dataset.range(count).map(
            lambda x: fl.ensure_shape(fl.numpy_function(self.call, [x], fl.int64), [])
        )


def is_kept(x):
    return x % 3 != 1


def failing(x):
    return x + 0 * (1 // (x % 50))


def with_rare_key(x):
    """Two elements wait from early on for a third that never comes."""
    return fl.where((x == 5) | (x == 9000), np.int64(7), x % 2)


FINISHES = {
    "map": lambda ds: ds,
    "filter": lambda ds: ds.filter(is_kept),
    "ignore_errors": lambda ds: ds.map(failing).ignore_errors(),
    "shuffle": lambda ds: ds.filter(is_kept).shuffle(50),
    "two shuffles": lambda ds: ds.shuffle(20).filter(is_kept).shuffle(20),
    "interleave": lambda ds: ds.filter(is_kept).interleave(lambda x: Dataset.range(x % 4), 3),
    "a long inner dataset": lambda ds: ds.interleave(
        lambda x: Dataset.range(fl.where(x == 2, np.int64(10**9), np.int64(2))), 3
    ),
    "mixture": lambda ds: Dataset.sample_from_datasets([ds.filter(is_kept), Dataset.counter()]),
    "one source twice": lambda ds: Dataset.sample_from_datasets(
        [ds.take(700).filter(is_kept).repeat(), ds.take(900).repeat()]
    ),
    "buckets": lambda ds: ds.group_by_window(with_rare_key, lambda _, each: each, 3),
    "window": lambda ds: ds.filter(is_kept).window(5, 2).flat_map(lambda each: each),
    "unbatch": lambda ds: ds.filter(is_kept).batch(7).unbatch(),
    "scan": lambda ds: ds.scan(np.int64(0), lambda total, x: (total + x, total)),
    "zip": lambda ds: Dataset.zip(ds.filter(is_kept), Dataset.counter()),
    "selections": lambda ds: ds.filter(is_kept).skip(3).take(10**8).shard(2, 1).enumerate(),
    "distribute": lambda ds: ds.filter(is_kept).batch(2).distribute(1, 2).unbatch(),
    "concatenate": lambda ds: Dataset.range(3).concatenate(ds.filter(is_kept)),
    "repeat": lambda ds: ds.take(300).filter(is_kept).repeat().shuffle(10),
    "take_while": lambda ds: ds.take_while(lambda x: x >= 0),
}


@pytest.mark.parametrize("name", FINISHES)
def test_a_restore_makes_few_elements_again(name):
    original = iter(FINISHES[name](Counted().numbers()).batch(20))
    for _ in range(STEPS // 20):
        next(original)
    state = through_json(original.state_dict())
    assert len(json.dumps(state)) < 4000
    counted = Counted()
    iterator = restored(FINISHES[name](counted.numbers()).batch(20), state)
    assert_same(next(iterator), next(original))
    assert counted.calls < MOST_CALLS


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("lines", [False, True])
def test_a_restore_opens_only_the_file_that_it_was_in(tmp_path, compress, lines):
    def contents(shard):
        texts = [b"%d" % (shard * 5000 + at) for at in range(5000)]
        data = b"\n".join(texts) if lines else framed(texts)
        return gzip.compress(data) if compress else data

    def build():
        source = fl.data.TextLineDataset if lines else fl.data.TFRecordDataset
        records = Dataset.range(3).flat_map(
            lambda at: source(fl.gather(paths, at), "GZIP" if compress else "")
        )
        return records.filter(lambda text: fl.strings.length(text) > 0).batch(100)

    paths = [save(tmp_path / f"part-{shard}", contents(shard)) for shard in range(3)]
    original = iter(build())
    for _ in range(99):
        next(original)
    dataset = build()
    Path(paths[0]).unlink()
    assert_same(list(restored(dataset, original.state_dict())), list(original))


def test_only_the_generator_itself_is_replayed():
    def build(counted):
        numbers = Dataset.from_generator(lambda: range(5000), fl.int64, ())
        return numbers.map(lambda x: fl.numpy_function(counted.call, [x], fl.int64)).batch(100)

    original = iter(build(Counted()))
    for _ in range(49):
        next(original)
    counted = Counted()
    assert_same(list(restored(build(counted), original.state_dict())), list(original))
    assert counted.calls == 100


def test_a_cache_file_is_passed_over_block_by_block(tmp_path):
    def build():
        rows = Dataset.range(600).map(lambda x: fl.fill([1000], x))
        return rows.cache(str(tmp_path / "kept"))

    list(build())
    original = iter(build())
    for _ in range(550):
        next(original)
    assert_same(list(restored(build(), original.state_dict())), list(original))


def test_explain_names_the_stages_that_are_replayed():
    numbers = Dataset.range(5)
    assert "resume" not in quietly(lambda: numbers.map(in_python(abs)).shuffle(2)).explain()
    generated = Dataset.from_generator(lambda: range(3), fl.int64, ())
    text = numbers.flat_map(lambda _: generated).unique().cache().explain()
    assert [line.split()[1] for line in text.splitlines() if line.startswith("resume:")] == [
        "generator",
        "unique",
        "cache",
    ]
