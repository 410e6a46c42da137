"""`ignore_errors` drops bad data, and neither hides a wrong program nor shifts what is good."""

from itertools import islice

import numpy as np
import pytest
import tensorflow as tf
from support.compare import in_python, unplanned
from support.pipelines import failing, values
from support.records import framed, save
from test_ignore_errors import number, shard

import feedline as fl

Dataset = fl.data.Dataset
Records = fl.data.TFRecordDataset


def misspelt(record):
    return fl.io.parse_single_example(record, {"N": fl.io.FixedLenFeature([], fl.int64)})["N"]


def per_file(paths, parse):
    return paths.interleave(lambda path: Records(path).map(parse).ignore_errors(), 2)


WRONG_PROGRAMS = {
    "plain": lambda path: Records(path).map(misspelt).ignore_errors(),
    "in Python": lambda path: Records(path).map(in_python(misspelt)).ignore_errors(),
    "a high limit": lambda path: Records(path).map(misspelt).ignore_errors(max_errors=10**6),
    "twice": lambda path: Records(path).map(misspelt).ignore_errors().ignore_errors(),
    "one batch": lambda path: Records(path).map(misspelt).batch(100).ignore_errors(),
    "skipped": lambda path: Records(path).map(misspelt).skip(50).ignore_errors(),
    "filtered": lambda path: Records(path).map(misspelt).filter(lambda x: x > 3).ignore_errors(),
    "shuffled": lambda path: Records(path).global_shuffle(1).map(misspelt).ignore_errors(),
    "repeated after": lambda path: Records(path).map(misspelt).ignore_errors().repeat(),
    "endless": lambda path: Records(path).repeat().map(misspelt).ignore_errors(),
    "nested": lambda path: per_file(Dataset.from_tensors(path).repeat(3), misspelt),
    "nested and endless": lambda path: per_file(Dataset.from_tensors(path).repeat(), misspelt),
    "one part": lambda path: (
        Dataset.range(5).concatenate(Records(path).map(misspelt)).ignore_errors()
    ),
    "one source": lambda path: Dataset.sample_from_datasets(
        [Dataset.range(5).repeat(), Records(path).map(misspelt).repeat()], seed=1
    ).ignore_errors(),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", WRONG_PROGRAMS)
def test_a_data_set_in_which_every_element_fails_raises(tmp_path, name):
    dataset = WRONG_PROGRAMS[name](shard(tmp_path / "a", range(40), payload=[39]))
    with pytest.raises(fl.errors.OpError, match=r"'N'.*not skipped, since.* failed"):
        list(islice(dataset, 100_000))


def test_so_does_its_reduction(tmp_path):
    dataset = WRONG_PROGRAMS["plain"](shard(tmp_path / "a", range(9)))
    with pytest.raises(fl.errors.InvalidArgumentError, match="every element"):
        dataset.reduce(np.int64(0), lambda total, x: total + x)


def test_one_bad_file_among_good_ones_is_skipped(tmp_path):
    paths = [shard(tmp_path / "a", range(4), unparsable=range(4)), shard(tmp_path / "b", range(3))]
    assert values(per_file(Dataset.from_tensor_slices(paths), number)) == [0, 1, 2]
    assert values(Records(paths).map(number).ignore_errors()) == [0, 1, 2]


@pytest.mark.filterwarnings("ignore:The dataset gave no elements")
def test_a_filter_may_leave_nothing_but_a_bad_element():
    assert values(failing(20, 3).filter(lambda x: x > 100).ignore_errors()) == []


def test_max_errors_allows_for_a_long_bad_start():
    late = Dataset.range(10_002).map(lambda x: fl.gather([7, 8], 10_001 - x))
    with pytest.raises(fl.errors.InvalidArgumentError, match=r"first 10000 .* max_errors"):
        list(late.ignore_errors())
    assert values(late.ignore_errors(max_errors=10_000)) == [8, 7]


def two_stages(limit):
    first = failing(30, *range(0, 30, 2)).ignore_errors()
    checked = first.map(lambda x: fl.reshape(fl.fill([1 + x // 25], x), []))
    return checked.ignore_errors(max_errors=limit)


def test_each_stage_counts_its_own_losses():
    iterator = iter(two_stages(3))
    assert (list(iterator), iterator.skipped.total) == (list(range(1, 25, 2)), 18)
    with pytest.raises(fl.errors.InvalidArgumentError, match="max_errors=2"):
        list(two_stages(2))


def test_also_after_a_restore():
    saved, restored = iter(two_stages(3)), iter(two_stages(3))
    list(islice(saved, 10))
    restored.load_state_dict(saved.state_dict())
    assert list(restored) == [21, 23]


def test_take_counts_as_in_tensorflow():
    def build(module):
        numbers = module.data.Dataset.from_tensor_slices([1.0, np.nan, 2.0, np.nan, 3.0, 4.0])
        return numbers.map(lambda x: module.debugging.check_numerics(x, "")).take(3).ignore_errors()

    assert values(build(fl)) == values(build(tf)) == [1, 2, 3]


@pytest.mark.filterwarnings("ignore:The dataset gave no elements")
@pytest.mark.parametrize("count", range(9))
def test_take_and_skip_divide_the_good_elements(count):
    numbers, good = failing(10, 0, 3, 4, 9), [1, 2, 5, 6, 7, 8]
    parts = numbers.take(count), numbers.skip(count)
    for part, expected in zip(parts, (good[:count], good[count:]), strict=True):
        dataset = part.ignore_errors()
        assert values(dataset) == [int(each) for each in unplanned(dataset)] == expected
        assert values(part.batch(2).ignore_errors().unbatch()) == expected


def test_shards_and_pairs_go_by_position():
    numbers = failing(8, 1, 2)
    assert [values(numbers.shard(2, at).ignore_errors()) for at in (0, 1)] == [[0, 4, 6], [3, 5, 7]]
    pairs = Dataset.zip(numbers.skip(2), Dataset.range(8).skip(2)).ignore_errors()
    assert [(int(a), int(b)) for a, b in pairs] == [(n, n) for n in range(3, 8)]


def test_damage_never_shifts_one_input_of_a_zip(tmp_path):
    records = [b"%2d" % each for each in range(20)]
    data = bytearray(framed(records))
    data[5 * 18 : 8 * 18] = bytes(3 * 18)
    damaged, whole = save(tmp_path / "a", data), save(tmp_path / "b", framed(records))
    pairs = Dataset.zip(Records(damaged), Records(whole))
    with pytest.raises(fl.errors.DataLossError, match="pairs after it would not match"):
        list(pairs.ignore_errors())
    for shifted in (pairs, Records(damaged).skip(10)):
        with pytest.raises(fl.errors.DataLossError, match="record 5"):
            shifted.global_shuffle(1)
    assert len(list(Records(damaged).enumerate().ignore_errors())) == 17
