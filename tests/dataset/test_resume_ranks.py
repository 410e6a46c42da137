"""A globally shuffled job goes on with any number of ranks."""

import json

import numpy as np
import pytest
from support.compare import assert_same, in_python
from support.pipelines import Dataset
from support.records import framed, save
from support.resuming import quietly, restored, through_json

import feedline as fl


def augment(number):
    return number * 1000 + fl.random.uniform([], 0, 1000, fl.int64, seed=5)


def job(ranks, size, count=48, epochs=None, remainder="pad", function=augment):
    """The dataset of each rank."""

    def build(rank):
        numbers = Dataset.range(count).global_shuffle(3)
        numbers = numbers if epochs is None else numbers.repeat(epochs)
        return numbers.distribute(rank, ranks, remainder).map(function).batch(size).prefetch(2)

    return [quietly(lambda rank=rank: build(rank)) for rank in range(ranks)]


def global_batches(iterators, steps=None):
    found = []
    while len(found) != steps:
        parts = [next(each, np.zeros(0, np.int64)).tolist() for each in iterators]
        if not any(parts):
            break
        found.append(sorted(number for part in parts for number in part))
    return found


def moved(iterator, datasets):
    state = through_json(iterator.state_dict())
    return [restored(each, state) for each in datasets]


@pytest.mark.parametrize("function", [augment, in_python(augment)])
@pytest.mark.parametrize(
    "settings", [{}, {"epochs": 6, "count": 10}, {"count": 53, "remainder": "keep"}]
)
def test_each_step_has_the_same_global_batch_in_any_world(settings, function):
    settings = {**settings, "function": function}
    unbroken = job(2, 6, **settings)
    expected, next_epoch = (global_batches(list(map(iter, unbroken))) for _ in range(2))
    for stop in range(len(expected) + 1):
        iterators = list(map(iter, job(4, 3, **settings)))
        seen = global_batches(iterators, stop)
        iterators = moved(iterators[stop % 4], job(3, 4, **settings))
        seen += global_batches(iterators, 1)
        iterators = moved(iterators[2], job(3, 4, **settings))
        seen += global_batches(iterators, 1)
        datasets = job(12, 1, **settings)
        assert seen + global_batches(moved(iterators[0], datasets)) == expected
        assert global_batches(list(map(iter, datasets))) == next_epoch


@pytest.mark.parametrize(("remainder", "count"), [("pad", 55), ("keep", 53), ("drop", 50)])
def test_another_global_batch_size_loses_and_repeats_only_the_remainder(remainder, count):
    iterators = list(map(iter, job(2, 5, 53, remainder=remainder)))
    seen = global_batches(iterators, 2)
    seen += global_batches(moved(iterators[1], job(5, 3, 53, remainder=remainder)))
    numbers = [number // 1000 for batch in seen for number in batch]
    assert (len(numbers), len(set(numbers))) == (count, min(count, 53))


@pytest.mark.parametrize("remainder", ["pad", "keep", "drop"])
def test_one_rank_saves_for_all_of_the_same_world_and_the_padding_stays(remainder):
    expected = global_batches(list(map(iter, job(4, 2, 17, remainder=remainder))))
    for stop in range(len(expected) + 1):
        iterators = list(map(iter, job(4, 2, 17, remainder=remainder)))
        global_batches(iterators, stop)
        rest = global_batches(moved(iterators[0], job(4, 2, 17, remainder=remainder)))
        assert rest == expected[stop:]


def test_an_epoch_that_has_ended_stays_ended():
    iterators = list(map(iter, job(4, 2, 19, remainder="drop")))
    global_batches(iterators)
    assert global_batches(moved(iterators[0], job(1, 8, 19, remainder="drop"))) == []


@pytest.mark.parametrize("function", [augment, in_python(augment)])
def test_a_position_that_no_replay_could_reach_restores(function):
    from feedline._dataset.resume import state as stored

    def build(ranks, size):
        return job(ranks, size, 10**15, -1, function=function)[0]

    saved = stored.decode(iter(build(2, 4)).state_dict())
    state = stored.encode(saved._replace(progress=stored.Progress(10**15)))
    same, other = (next(restored(build(*world), state)) for world in ((2, 4), (1, 8)))
    assert_same(other[::2], same)


def test_the_state_is_small_however_many_files_and_epochs(tmp_path):
    paths = [save(tmp_path / f"train-{at:05}", framed([b"%d" % at])) for at in range(300)]

    def build(rank, ranks):
        dataset = fl.data.TFRecordDataset(paths).global_shuffle(2**62).repeat()
        dataset = dataset.distribute(rank, ranks).map(fl.strings.to_number)
        for _ in range(3):
            dataset = dataset.map(lambda x: sum((fl.random.normal([]) for _ in range(9)), x))
        return dataset.batch(300 // ranks)

    iterator = iter(build(0, 2))
    for _ in range(500):
        next(iterator)
    assert len(json.dumps(iterator.state_dict())) < 1000
    assert_same(next(moved(iterator, [build(0, 1)])[0])[::2], next(iterator))


def test_a_function_of_whole_batches_may_depend_on_their_size():
    def build(ranks, factor=1, addend=0):
        numbers = Dataset.range(24).global_shuffle(1).distribute(0, ranks).map(lambda x: x + addend)
        batches = numbers.batch(6 // ranks, drop_remainder=True)
        return batches.map(lambda batch: fl.reshape(batch, [6 // ranks]) * factor)

    iterator = iter(build(2))
    next(iterator)
    assert_same(list(moved(iterator, [build(1)])[0]), list(build(1))[1:])
    for other in (build(2, factor=2), build(1, addend=1)):
        with pytest.raises(fl.errors.FailedPreconditionError, match="computes something else"):
            moved(iterator, [other])


def test_a_state_saved_in_another_working_directory_names_the_same_files(tmp_path, monkeypatch):
    def build():
        monkeypatch.chdir(tmp_path)
        return fl.data.TFRecordDataset("data").global_shuffle(1).distribute(0, 1)

    save(tmp_path / "data", framed([b"a", b"b", b"c"]))
    iterator = iter(build())
    next(iterator)
    monkeypatch.chdir(tmp_path.parent)
    state = iterator.state_dict()
    assert list(restored(build(), state)) == list(iterator)


def test_other_pipelines_are_bound_to_their_rank_and_world():
    def build(rank, ranks):
        return Dataset.range(20).shuffle(5, seed=1).distribute(rank, ranks).batch(2)

    with pytest.raises(fl.errors.FailedPreconditionError, match=r"world_size=2.*world_size=4"):
        moved(iter(build(0, 2)), [build(0, 4)])
