"""Random pipelines of all stages restore at every step, with any threads and any planning."""

import gzip
import random

import numpy as np
import pytest
from support.compare import assert_same, in_python, unplanned
from support.pipelines import Dataset
from support.records import framed, save
from support.resuming import quietly, restored, run, through_json

import feedline as fl

STEPS = 45


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    shards = [
        framed([b"%d" % (100 * shard + at) for at in range(9 + 7 * shard)]) for shard in range(4)
    ]
    damaged = bytearray(shards[2])
    damaged[19 * 3 + 1] ^= 1
    damaged[19 * 9 + 13] ^= 1
    contents = [shards[0], gzip.compress(shards[1]), bytes(damaged), shards[3][:-3]]
    return [save(folder / f"part-{at}", data) for at, data in enumerate(contents)]


def number(record):
    return fl.strings.to_number(record, fl.int64)


def noisy(x):
    return x + fl.random.uniform([], 0, 5, fl.int64)


def source(draw, paths):
    files = draw.sample(paths, draw.randint(1, 3))
    return draw.choice(
        [
            lambda: Dataset.range(draw.choice([3, 11, 200])),
            lambda: Dataset.from_tensor_slices(np.arange(17)),
            lambda: fl.data.TFRecordDataset(files).map(number),
            lambda: Dataset.list_files(files).interleave(fl.data.TFRecordDataset, 2).map(number),
            lambda: fl.data.TFRecordDataset(paths[0]).global_shuffle().map(number),
            lambda: fl.data.TFRecordDataset(files).block_shuffle().map(number),
            lambda: Dataset.from_generator(lambda: range(13), fl.int64, ()),
        ]
    )()


def extended(dataset, draw, paths, depth):
    """One more stage, which gives int64 scalars again."""
    n, m = draw.randint(1, 6), draw.randint(1, 3)

    def other():
        return draw.choice([dataset, dataset.repeat(), pipeline(draw, paths, depth + 1)])

    def nested():
        inner = other().take(n)
        return dataset.interleave(lambda _: inner, m)

    stages = [
        lambda: dataset.map(noisy),
        lambda: dataset.map(lambda x: x + fl.random.uniform([], 0, 5, fl.int64, seed=n)),
        lambda: dataset.map(in_python(lambda x: x + 1)),
        lambda: dataset.map(lambda x: x + 0 * (1 // (x % 7))),
        lambda: dataset.filter(lambda x: x % 5 != m),
        lambda: dataset.ignore_errors(),
        lambda: dataset.shuffle(draw.choice([n, 20, 1000])),
        lambda: dataset.repeat(draw.choice([m, None])),
        lambda: dataset.take(10 * n),
        lambda: dataset.skip(n),
        lambda: dataset.shard(m, m - 1),
        lambda: dataset.prefetch(n),
        lambda: dataset.batch(n).map(fl.reduce_sum),
        lambda: dataset.batch(n, drop_remainder=m == 1).unbatch(),
        lambda: dataset.window(n, m).flat_map(lambda window: window),
        lambda: dataset.group_by_window(lambda x: x % m, lambda _, group: group, n),
        lambda: dataset.interleave(lambda x: Dataset.range(x, x + x % 4).shuffle(2), n, m),
        lambda: dataset.scan(np.int64(0), lambda total, x: (total + x, total % 11 + x)),
        lambda: dataset.take_while(lambda x: x != 150),
        lambda: dataset.enumerate().map(lambda at, x: at + x),
        lambda: dataset.take(30).cache(),
        lambda: dataset.take(60).unique(),
        lambda: (
            dataset.map(lambda x: {"ids": fl.fill([1 + x % 4], x)})
            .pack({"ids": 6}, open_rows=n)
            .map(lambda row: fl.reduce_sum(row["ids"]))
        ),
        lambda: dataset.concatenate(other()),
        lambda: Dataset.zip(dataset, other()).map(lambda x, y: x + y),
        lambda: Dataset.sample_from_datasets([dataset, other()], [n, m], None, m == 1),
        nested,
    ]
    return draw.choice(stages if depth < 1 else stages[:-4])()


def pipeline(draw, paths, depth=0):
    dataset = source(draw, paths)
    for _ in range(draw.randint(2, 6) if depth == 0 else draw.randint(0, 2)):
        dataset = extended(dataset, draw, paths, depth)
    return dataset


def check(seed, paths):
    def build():
        return quietly(lambda: pipeline(random.Random(seed), paths))

    while True:
        try:
            original = build()
            break
        except ValueError:  # a split that would leak
            seed += 1000
    states = []
    expected = run(iter(original), STEPS, states)
    next_epoch = run(iter(original), 5)
    dataset = build()
    for at, state in enumerate(states):
        iterator, later = restored(dataset, state), []
        rest = expected[at:] if at % 9 == 0 else expected[at : at + 4]
        assert_same(run(iterator, len(rest), later), rest, where=f"after step {at}")
        if at % 9 == 0:
            assert_same(run(iter(dataset), 5), next_epoch, where=f"the epoch after step {at}")
            again = len(rest) // 2
            iterator = unplanned(dataset)
            iterator.load_state_dict(through_json(later[again]))
            rest = rest[again:]
            assert_same(run(iterator, len(rest)), rest, where=f"again after step {at}")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(100))
def test_random_pipelines_restore_at_every_step(seed, paths):
    check(seed, paths)
