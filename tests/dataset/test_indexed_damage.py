"""Damaged and changing files, read by position."""

import os
from itertools import islice

import pytest
from support.indexed import Records, flip, listed, numbers, offset_of, payload, shards
from support.records import framed, save

import feedline as fl
from feedline._plan import planner

DataLoss = fl.errors.DataLossError
BAD = {3, 17, 18}


@pytest.fixture
def damaged(tmp_path):
    (path,) = shards(tmp_path, 41)
    for number in BAD:
        flip(path, offset_of(number) + 12)
    return path


@pytest.fixture
def short_records_only():
    yield lambda: fl.configure(max_record_size=100)
    fl.configure(max_record_size=0)


def test_a_global_shuffle_loses_only_the_damaged_records(damaged):
    shuffled = Records(damaged).global_shuffle(1, False).map(lambda record: record + b".")
    dataset = shuffled.ignore_errors().batch(4)
    assert 4 in [
        getattr(each, "later_batch", 0) for each in planner.plan(dataset._node).root.walk()
    ]
    assert listed(dataset) == listed(dataset, planned=False)
    iterator = dataset.as_numpy_iterator()
    found = [number for batch in iterator for number in numbers(batch)]
    assert sorted(found) == sorted(set(range(41)) - BAD)
    losses = sorted((loss.path, loss.record, loss.offset) for loss in iterator.skipped)
    assert losses == [(damaged, number, offset_of(number)) for number in sorted(BAD)]


def test_skipping_before_distribute_gives_equal_steps(damaged):
    good = Records(damaged).global_shuffle(1, False).ignore_errors()
    shares = [numbers(listed(good.distribute(rank, 3))) for rank in range(3)]
    order = numbers(listed(good))
    assert len(order) == 38
    assert shares == [(order + order[:1])[rank::3] for rank in range(3)]


def test_skipping_after_distribute_charges_each_loss_to_one_rank(damaged):
    shuffled = Records(damaged).global_shuffle(1, False)
    ranks = [iter(shuffled.distribute(rank, 3, "keep").ignore_errors()) for rank in range(3)]
    assert sorted(n for rank in ranks for n in numbers(rank)) == sorted(set(range(41)) - BAD)
    assert sorted(loss.record for rank in ranks for loss in rank.skipped) == sorted(BAD)


def test_a_length_that_rots_after_indexing_costs_one_record(tmp_path):
    (path,) = shards(tmp_path, 900)
    dataset, before = Records(path).global_shuffle(1).ignore_errors(), os.stat(path)
    flip(path, offset_of(100))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert sorted(numbers(listed(dataset))) == sorted(set(range(900)) - {100})


@pytest.mark.parametrize("in_use", [False, True])
@pytest.mark.parametrize("into", [0, 5, 13])
def test_a_file_that_is_cut_under_a_data_set_is_not_skipped(tmp_path, in_use, into):
    (path,) = shards(tmp_path, 2000)
    records = Records(path, indexed=True)
    assert not in_use or records[0] == payload(0)
    os.truncate(path, offset_of(1000) + into)
    iterator = iter(records.global_shuffle(1).ignore_errors())
    for _ in range(50):
        with pytest.raises(fl.errors.OpError, match=r"shortened|make the dataset again"):
            list(iterator)
    assert iterator.skipped.total == 0


def test_a_file_that_is_cut_during_an_access_gives_no_zeros(tmp_path):
    path = save(tmp_path / "data", framed([b"x" * 50_000] * 4))

    def cut():
        os.truncate(path, 30_000)
        return 0

    cutter = fl.data.Dataset.range(4).map(lambda _: fl.numpy_function(cut, [], fl.int64))
    with pytest.raises(DataLoss, match="shortened"):
        fl.data.Dataset.zip(Records(path, indexed=True), cutter)[0]


def test_the_limit_on_records_holds_for_a_file_that_has_an_index(tmp_path, short_records_only):
    records = [b"a" * 100, b"b" * 101, b"c"]
    dataset = Records(save(tmp_path / "data", framed(records)), indexed=True)
    short_records_only()
    for _ in range(2):  # the first access opens the file, and later ones take a shorter way
        with pytest.raises(DataLoss, match=r"record 1.*101 bytes.*max_record_size"):
            dataset[1]
        assert dataset[0] == records[0]
    assert sorted(islice(dataset.global_shuffle(1).ignore_errors(), 3)) == records[::2]
