"""What a saved state promises, what it costs to restore, and what is refused."""

import contextlib
import json
import os
import pickle
import shutil
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st
from support.compare import assert_same
from support.pipelines import Dataset, values
from support.records import framed, run_python, save
from support.resuming import restored, through_json

import feedline as fl
from feedline._core import Position
from feedline._dataset.resume import state as stored

Records = fl.data.TFRecordDataset
Refused = fl.errors.FailedPreconditionError
Malformed = fl.errors.InvalidArgumentError


def shards(folder, count=2, each=50):
    folder.mkdir(exist_ok=True)
    parts = [[b"%03d" % (shard * each + at) for at in range(each)] for shard in range(count)]
    return [save(folder / f"part-{at}", framed(part)) for at, part in enumerate(parts)]


def advanced(dataset, steps):
    iterator = iter(dataset)
    for _ in range(steps):
        next(iterator)
    return iterator


def state_after(dataset, steps):
    return through_json(advanced(dataset, steps).state_dict())


JOB = """
import json, sys
import feedline as fl

def augment(record):
    return fl.strings.to_number(record) + fl.random.uniform([]) / 2

files = fl.data.Dataset.list_files(sys.argv[1])
dataset = files.interleave(fl.data.TFRecordDataset).map(augment).shuffle(10).prefetch(50)
iterator = dataset.as_numpy_iterator()
if len(sys.argv) > 2:
    iterator.load_state_dict(json.loads(sys.argv[2]))
first = [] if len(sys.argv) > 2 else [float(next(iterator)) for _ in range(20)]
state = iterator.state_dict()
print(json.dumps([first, state, list(map(float, iterator)), list(map(float, dataset))]))
"""


def test_a_new_process_gives_the_same_remaining_records_and_the_same_next_epoch(tmp_path):
    shards(tmp_path / "here")
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    first, state, rest, later = json.loads(run_python(JOB, tmp_path / "here/*"))
    assert len(rest) == 80 and sorted(map(int, first + rest)) == list(range(100))
    other = {**os.environ, "PYTHONHASHSEED": "7", "FEEDLINE_THREADS": "3"}
    again = json.loads(run_python(JOB, tmp_path / "there/*", json.dumps(state), env=other))
    assert again == [[], state, rest, later]


def test_catching_up_can_be_abandoned():
    began, release = threading.Event(), threading.Event()

    def numbers(stalls):
        yield from range(3)
        if stalls:
            began.set()
            release.wait()
        yield from range(9)

    class Interrupted(Exception):
        pass

    def interrupt(*_):
        raise Interrupted

    state = state_after(Dataset.from_generator(lambda: numbers(False), fl.int64), 6)
    iterator = restored(Dataset.from_generator(lambda: numbers(True), fl.int64), state)
    previous = signal.signal(signal.SIGUSR1, interrupt)
    threading.Thread(target=lambda: began.wait(60) and signal.raise_signal(signal.SIGUSR1)).start()
    try:
        with pytest.raises(Interrupted):
            next(iterator)
        assert iterator.state_dict() == state
        del iterator
    finally:
        release.set()
        signal.signal(signal.SIGUSR1, previous)


def test_a_replay_that_turns_out_otherwise_is_an_error_ever_after():
    def build(numbers):
        return Dataset.from_generator(numbers, fl.int64).concatenate(Dataset.range(3))

    state = state_after(build(lambda: range(9)), 8)
    short = restored(build(lambda: range(2)), state)
    broken = restored(build(lambda: (1 // (5 - at) for at in range(9))), state)
    for _ in range(2):
        with pytest.raises(Refused, match="ends before the position"):
            next(short)
        with pytest.raises(ZeroDivisionError):
            next(broken)


def test_the_saved_seeds_stay_with_the_data_set():
    original, dataset = Dataset.range(50).shuffle(50), Dataset.range(50).shuffle(50)
    restored(dataset, state_after(original, 3))
    expected = values(original)
    assert values(pickle.loads(pickle.dumps(dataset))) == expected
    assert values(dataset.map(lambda x: x)) == expected


@pytest.mark.parametrize(
    "finish",
    [
        lambda ds: ds,
        lambda ds: ds.repeat(2),
        lambda ds: ds.batch(2).repeat(2),
        lambda ds: Dataset.zip(ds, ds.map(abs)),
        lambda ds: ds.concatenate(ds).repeat(2),
        lambda ds: Dataset.range(2).flat_map(lambda _: ds),
        lambda ds: ds.cache().shuffle(3, seed=2),
    ],
)
def test_an_epoch_can_be_asked_for_by_its_number(finish):
    def build():
        numbers = Dataset.range(9).map(lambda x: x + fl.random.uniform([], 0, 999, fl.int64, 3))
        return finish(numbers.shuffle(9, seed=1))

    counted, dataset = build(), build()
    epochs = [list(counted) for _ in range(4)]
    for epoch in (3, 0, 1, 3):
        assert_same(list(dataset.iterator(epoch=epoch)), epochs[epoch])
    iterator = dataset.iterator(epoch=0)
    iterator.load_state_dict(dataset.iterator(epoch=2).state_dict())
    assert_same(list(iterator), epochs[2])
    assert_same(list(dataset.iterator()), epochs[0])


@pytest.mark.parametrize("epoch", [-1, 2**63, 1.5, "1"])
def test_an_epoch_is_a_natural_number(epoch):
    with pytest.raises((TypeError, ValueError), match="epoch"):
        Dataset.range(3).iterator(epoch=epoch)


def training(paths, buffer=5, seed=1, size=4, factor=2.0):
    def scale(record):
        return fl.strings.to_number(record) * factor

    return Records(paths).shuffle(buffer, seed).map(scale).batch(size)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda p: training(p, buffer=6), r"had shuffle\(buffer_size=5.* shuffle\(buffer_size=6"),
        (lambda p: training(p, seed=2), r"seeds=\[87654321, 1\].*seeds=\[87654321, 2\]"),
        (lambda p: training(p, seed=None), "seeds=.*drawn"),
        (lambda p: training(p, size=8), r"batch\(size=4.*batch\(size=8"),
        (lambda p: training(p, factor=3.0), r"map\(scale\) computes something else"),
        (lambda p: training(p).repeat(), "only this dataset ends in repeat"),
        (lambda p: training(p[:1]), r"read 2 file\(s\), and this dataset reads 1"),
        (lambda p: training(p[::-1]), "names or their order differ, first at .*part-1"),
    ],
)
def test_another_pipeline_is_refused_with_what_differs(tmp_path, change, words):
    paths = shards(tmp_path)
    iterator = advanced(change(paths), 1)
    before = iterator.state_dict()
    with pytest.raises(Refused, match=words):
        iterator.load_state_dict(state_after(training(paths), 2))
    assert iterator.state_dict() == before


@pytest.mark.parametrize(
    "build",
    [
        Records,
        lambda paths: Records(paths, num_parallel_reads=2),
        lambda paths: Dataset.list_files(paths).interleave(Records),
        lambda paths: Dataset.from_tensor_slices(paths).map(fl.io.read_file),
    ],
)
def test_files_are_known_by_name_size_and_content_but_not_by_folder(tmp_path, build):
    state = state_after(build(shards(tmp_path / "old", 20)), 1)
    paths = shards(tmp_path / "new", 20)
    restored(build(paths), state)
    save(Path(paths[0]), framed([b"abc"] * 50))
    with pytest.raises(Refused, match=r"other files.*contents differ, first among .*part-0"):
        restored(build(paths), state)
    save(Path(paths[0]), framed([b"abc"] * 51))
    with pytest.raises(Refused, match="sizes differ"):
        restored(build(paths), state)


def test_other_values_in_memory_are_refused():
    def build(array, vocabulary):
        pairs = fl.lookup.KeyValueTensorInitializer(np.array(vocabulary), np.arange(2))
        return Dataset.from_tensor_slices(array).map(fl.lookup.StaticHashTable(pairs, -1).lookup)

    state = state_after(build(np.arange(10**5), [1, 2]), 1)
    restored(build(np.arange(10**5), [1, 2]), state)
    for other in (build(np.arange(10**5) + 1, [1, 2]), build(np.arange(10**5), [1, 3])):
        with pytest.raises(Refused, match="another pipeline"):
            restored(other, state)


def test_tuning_hints_may_change(tmp_path):
    def build(tuned):
        fl.random.set_seed(4)
        dataset = Records(shards(tmp_path), buffer_size=tuned and 2**20, name=tuned and "a")
        if tuned:
            options = fl.data.Options()
            options.threading.private_threadpool_size = 1
            dataset = dataset.prefetch(3).with_options(options)
        dataset = dataset.map(lambda x: (x, fl.random.normal([])), num_parallel_calls=tuned)
        return dataset.shuffle(7).batch(3, num_parallel_calls=tuned)

    original = advanced(build(None), 5)
    assert_same(list(restored(build(2), original.state_dict())), list(original))


def small():
    return Dataset.range(9).shuffle(3).repeat(3)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (json.dumps, "it is a str, not a dict"),
        (lambda state: {"iterator": state}, "has no 'format'"),
        (lambda state: {**state, "version": 3}, "has version 3, and this feedline reads up to 2"),
        (lambda state: {**state, "passes": [-1]}, "'passes' is not made of whole numbers"),
        (lambda state: {**state, "seeds": np.ones((2, 2))}, "'seeds' is not a list"),
        (lambda state: {**state, "progress": {}}, "has no 'elements'"),
        (lambda state: {**state, "passes": [5, 5]}, "changed after it was saved"),
    ],
)
def test_a_malformed_state_is_refused(damage, words):
    with pytest.raises(Malformed, match=words):
        restored(small(), damage(state_after(small(), 11)))


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
ANYTHING = st.recursive(LEAVES, lambda s: st.lists(s) | st.dictionaries(st.text(), s), max_leaves=5)


FIELDS = [*stored.Origin._fields, "counters", "progress", "position", "format", "version", "check"]


@given(st.sampled_from(FIELDS), ANYTHING)
def test_no_field_can_be_changed_unnoticed(name, value):
    state = state_after(small(), 11)
    if json.dumps(state[name]) != json.dumps(value, default=repr):
        with pytest.raises(Malformed, match="state"):
            restored(small(), {**state, name: value})


COUNTS = st.integers(0, 30) | st.integers(0, 2**63 - 1)


@given(st.lists(COUNTS, min_size=5, max_size=5))
def test_forged_counts_give_an_error_or_an_end(numbers):
    progress = stored.Progress(numbers[0], numbers[1], min(numbers[1:3]))
    saved = stored.decode(state_after(small(), 11))
    forged = saved._replace(progress=progress, origin=saved.origin._replace(passes=numbers[3:]))
    with contextlib.suppress(Refused):
        assert len(list(restored(small(), stored.encode(forged)))) <= 27


@given(st.integers(0, 200), st.integers(0, 255), st.integers(1, 12))
def test_a_forged_position_gives_an_error_or_elements_of_the_dataset(place, byte, steps):
    def build():
        numbers = Dataset.range(6).interleave(Dataset.range, 2).shuffle(3, seed=1).repeat(2)
        mixed = Dataset.sample_from_datasets([numbers, Dataset.range(6)], seed=1)
        return mixed.window(2).flat_map(lambda window: window).batch(2).unbatch().shard(2, 0)

    saved = stored.decode(state_after(build(), steps))
    encoded = bytearray(saved.progress.position.encode())
    encoded[place % len(encoded)] = byte
    with contextlib.suppress(Refused):
        progress = saved.progress._replace(position=Position.decode(bytes(encoded)))
        iterator = restored(build(), stored.encode(saved._replace(progress=progress)))
        assert set(map(int, iterator)) <= set(range(6))
