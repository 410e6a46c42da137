"""Each DataLoader worker's plan, run here one after another."""

import random
from itertools import chain, zip_longest

import numpy as np
import pytest
from support.records import framed, outcomes, save

import feedline as fl
from feedline._plan.worker_split import can_split, share_of

Dataset = fl.data.Dataset
COUNT = 53


@pytest.fixture
def files(tmp_path):
    parts = range(30), range(30, COUNT)
    return [
        save(tmp_path / f"part-{part.start}", framed(b"%d" % number for number in part))
        for part in parts
    ]


def parse(record):
    return fl.strings.to_number(record, fl.int64), fl.random.uniform([], seed=3)


def numbers(files):
    return fl.data.TFRecordDataset(files).map(parse)


def in_python(function):
    return lambda number, noise: (fl.numpy_function(function, [number], fl.int64), noise)


def both_passes(dataset):
    return Dataset.zip(dataset.repeat(3), dataset.repeat(3).skip(5))


PIPELINES = {
    "elements": numbers,
    "batches": lambda files: numbers(files).shuffle(20, seed=1).batch(4).prefetch(2),
    "unseeded": lambda files: numbers(files).shuffle(20).batch(4, drop_remainder=True),
    "batches of batches": lambda files: numbers(files).batch(3, True).batch(2),
    "repeated batches": lambda files: numbers(files).shuffle(9, seed=1).batch(5).repeat(3).take(29),
    "shuffled batches": lambda files: numbers(files).batch(5).shuffle(4, seed=1).skip(1),
    "filter": lambda files: numbers(files).filter(lambda n, noise: noise < 0.6).batch(4),
    "interleave": lambda files: Dataset.list_files(files, seed=1).interleave(numbers).batch(4),
    "enumerate": lambda files: numbers(files).shuffle(9, seed=1).enumerate().batch(4),
    "shared passes": lambda files: both_passes(numbers(files).shuffle(9, seed=1)).batch(7),
    "concatenate": lambda files: numbers(files).batch(5).concatenate(numbers(files).batch(7)),
    "cache": lambda files: numbers(files).shuffle(9, seed=1).cache().shuffle(9, seed=2).batch(4),
    "python": lambda files: (
        numbers(files).map(in_python(np.negative)).shuffle(9).repeat(2).batch(4)
    ),
    "a rank": lambda files: numbers(files).global_shuffle(1).repeat(2).distribute(1, 3).batch(4),
    "a rank's batches": lambda files: numbers(files).batch(4).distribute(2, 3),
    "fewer than workers": lambda files: numbers(files).batch(100),
}


def shares(dataset, workers):
    return [Dataset(share_of(dataset._node, worker, workers)) for worker in range(workers)]


def epoch_of(dataset, epoch):
    return [[leaf.tolist() for leaf in fl.nest.flatten(x)] for x in dataset.iterator(epoch=epoch)]


@pytest.mark.parametrize("workers", [2, 5])
@pytest.mark.parametrize("name", PIPELINES)
def test_workers_in_turn_give_what_one_process_gives(files, name, workers):
    dataset = PIPELINES[name](files)
    assert can_split(dataset._node)
    for epoch in (0, 3):
        turns = zip_longest(*(epoch_of(share, epoch) for share in shares(dataset, workers)))
        expected = epoch_of(dataset, epoch)
        assert expected
        assert list(chain(*turns))[: len(expected) + 1] in (expected, [*expected, None])


@pytest.mark.parametrize(
    "finish",
    [
        lambda mapped: mapped.shuffle(20, seed=1).batch(4),
        lambda mapped: mapped.enumerate().batch(4).map(lambda index, pair: pair),
        lambda mapped: mapped.prefetch(2).repeat(1).batch(4).prefetch(2),
        lambda mapped: mapped.batch(4).repeat().skip(1).take(12),
    ],
)
def test_a_python_function_sees_only_the_workers_own_elements(files, finish):
    seen = []
    dataset = finish(numbers(files).map(in_python(lambda n: seen.append(int(n)) or n)))
    for share in shares(dataset, 3):
        seen.clear()
        given = [int(number) for batch, _ in share for number in batch]
        assert sorted(seen) == sorted(given)
        assert 12 <= len(given) <= 20


@pytest.mark.parametrize("name", ["batches", "interleave", "enumerate", "a rank"])
def test_the_turns_are_taken_before_any_record_is_parsed(files, name):
    plan = shares(PIPELINES[name](files), 3)[1].explain()
    assert plan.index("take_turns(") < plan.index("to_number")


def test_a_bad_record_fails_one_batch_of_one_worker(tmp_path):
    path = save(tmp_path / "bad", framed([b"0", b"1", b"2", b"x", b"4", b"5", b"6"]))
    dataset = numbers(path).map(lambda number, noise: number).batch(2)
    first, second = map(outcomes, shares(dataset, 2))
    assert [batch.tolist() for batch in first] == [[0, 1], [4, 5]]
    assert second[0].record == 3
    assert [batch.tolist() for batch in second[1:]] == [[6]]


def in_any_order():
    return Dataset.from_generator(lambda: random.sample(range(9), 9), fl.int64, ())


@pytest.mark.parametrize(
    "make",
    [
        in_any_order,
        lambda: Dataset.range(9).filter(lambda n: fl.numpy_function(np.isfinite, [n], fl.bool)),
        lambda: Dataset.range(2).flat_map(lambda n: in_any_order() if n else Dataset.range(0)),
    ],
)
def test_one_worker_takes_all_where_python_chooses_the_elements(make):
    first, *others = shares(make().batch(2), 3)
    assert sorted(np.concatenate(list(first)).tolist()) == list(range(9))
    assert [list(other) for other in others] == [[], []]
