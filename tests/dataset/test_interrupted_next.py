"""Ctrl-C during `next` costs no element, in any kind of iterator."""

import gc
import signal
import sys
import time
from itertools import count

import pytest

import feedline as fl
from feedline import tfds
from feedline._adapters.staging import StagedIterator

Dataset = fl.data.Dataset


def rows():
    shuffled = Dataset.range(3).shuffle(3, seed=1).repeat(2)
    return shuffled.map(lambda x: {"n": x, "ragged": fl.RaggedTensor.from_row_lengths([x], [1])})


def staged(dataset):
    return StagedIterator(dataset, None, lambda parts: lambda: {"n": parts[0]}, 2)


STARTS = {
    "plain": iter,
    "numpy": Dataset.as_numpy_iterator,
    "tfds": lambda dataset: iter(tfds.as_numpy(dataset)),
    "torch": lambda dataset: iter(dataset.map(lambda row: {"n": row["n"]}).to_torch()),
    "staged": staged,
}


def interrupted_at(moment, call):
    """Raises where Python looks for signals: as a function starts, and after a native call."""
    moments = count()

    def profile(frame, event, argument):
        if event in ("call", "c_return") and next(moments) == moment:
            raise KeyboardInterrupt

    gc.disable()  # Its callbacks would swallow the interrupt.
    sys.setprofile(profile)
    try:
        return call()
    finally:
        sys.setprofile(None)
        gc.enable()


@pytest.mark.parametrize("before", [0, 3])
@pytest.mark.parametrize("kind", STARTS)
def test_at_every_point(kind, before):
    start = STARTS[kind]
    expected = [int(row["n"]) for row in start(rows())]
    for moment in count():
        iterator = start(rows())
        seen = [iterator.get_next() for _ in range(before)]
        try:
            interrupted_at(moment, iterator.get_next_as_optional)
            break
        except KeyboardInterrupt:
            restored = start(rows())
            restored.load_state_dict(iterator.state_dict())
        for rest in (iterator, restored):
            assert [int(row["n"]) for row in [*seen, *rest]] == expected, moment
    assert moment > 3


@pytest.mark.parametrize("kind", ["plain", "torch"])
def test_a_signal_that_comes_with_the_element(kind):
    def numbers():
        for each in range(6):
            time.sleep(0.005)
            if each == 3:
                signal.raise_signal(signal.SIGUSR1)
            yield {"n": each}

    dataset = Dataset.from_generator(numbers, {"n": fl.int64})
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        iterator, seen = STARTS[kind](dataset), []
        with pytest.raises(KeyboardInterrupt):
            seen.extend(iterator)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert [int(row["n"]) for row in [*seen, *iterator]] == list(range(6))
