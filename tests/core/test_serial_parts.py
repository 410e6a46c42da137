"""What keeps the serial parts short changes no result, and they are timed only on request."""

import threading

import numpy as np
import pytest

import feedline as fl
from feedline import _core


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    """Files that are large enough to be mapped, of records that differ in length."""
    folder = tmp_path_factory.mktemp("shards")
    paths = [str(folder / f"{shard}") for shard in range(3)]
    for shard, path in enumerate(paths):
        with fl.io.TFRecordWriter(path) as writer:
            for index in range(3000 + 7 * shard):
                writer.write(b"%d %d" % (shard, index) + bytes(40 + index * 37 % 90))
    return paths


def shuffled(shards):
    return fl.data.TFRecordDataset(shards, num_parallel_reads=2).shuffle(101, seed=1).repeat(2)


def listed(batches):
    return [batch.tolist() for batch in batches]


@pytest.mark.parametrize("size", [7, 100])
def test_batches_that_are_pulled_together_keep_their_order_and_positions(shards, threads, size):
    records = list(shuffled(shards).as_numpy_iterator())
    expected = [records[at : at + size] for at in range(0, len(records), size)]
    iterator, states = shuffled(shards).batch(size).as_numpy_iterator(), {}
    for step, batch in enumerate(iterator):
        assert batch.tolist() == expected[step]
        if step % (len(expected) // 9) == 0:
            states[step + 1] = iterator.state_dict()
    assert step + 1 == len(expected)
    for step, state in states.items():
        resumed = shuffled(shards).batch(size).as_numpy_iterator()
        resumed.load_state_dict(state)
        assert listed(resumed) == expected[step:]


def test_a_buffer_is_not_used_again_while_its_batch_lives():
    sizes = np.unique(np.geomspace(1, 20_000, 400).astype(np.int32))
    filled = fl.data.Dataset.from_tensor_slices(sizes).map(lambda size: fl.fill([size], size))
    kept = []

    def keep_a_third():
        kept.extend(list(filled.repeat(2).as_numpy_iterator())[::3])

    for _ in range(3):  # A thread frees the pieces that it has to spare when it ends.
        thread = threading.Thread(target=keep_a_third)
        thread.start()
        thread.join()
    assert len(kept) >= 2 * len(sizes)
    assert all((each == len(each)).all() and each.ctypes.data % 64 == 0 for each in kept)


def test_serial_parts_are_timed_only_on_request(shards):
    def timed_parts():
        _core.take_serial_seconds()
        listed(shuffled(shards).batch(64).as_numpy_iterator())
        return {part.partition(" in stage")[0] for part in _core.take_serial_seconds()}

    assert timed_parts() == set()
    _core.time_serial_parts(True)
    try:
        parts = timed_parts()
    finally:
        _core.time_serial_parts(False)
    assert parts >= {"reading one file", "the turn at the input", "the lock of the pool"}
