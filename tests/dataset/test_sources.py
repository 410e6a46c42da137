import collections
import gc
import pickle
import queue
import threading
import traceback

import numpy as np
import pytest
from support.pipelines import Dataset, outcomes, same_pipeline, values

import feedline as fl

Pair = collections.namedtuple("Pair", "left right")
NUMBER = fl.TensorSpec((), fl.int64)


def sparse(m):
    return m.SparseTensor([[0, 1], [2, 0], [2, 2]], ["a", "b", "c"], [4, 3])


def nested_rows(m):
    return m.ragged.constant([[[1, 2], []], [], [[3], [4, 5, 6], [7]]])


def words(count):
    for index in range(count):
        yield {"index": index, "words": ["w"] * index}


SOURCES = {
    "empty range": lambda m, D: D.range(5, 2),
    "falling range": lambda m, D: D.range(9, -4, -3),
    "long range": lambda m, D: D.range(2500).batch(1000),
    "range near the limits": lambda m, D: D.range(-(2**62), 2**62 - 5, 2**61),
    "range of floats": lambda m, D: D.range(
        np.int32(1), m.constant(4, m.int64), output_type=m.float32
    ),
    "range for each element": lambda m, D: D.range(4).flat_map(D.range),
    "counter": lambda m, D: D.counter(5, -2, m.int32).take(4),
    "counter of floats": lambda m, D: D.counter(0.5, 0.1, m.float32).take(9),
    "random": lambda m, D: D.random(7).skip(1021).take(6),
    "random anew": lambda m, D: D.random(7, True).take(3).repeat(2),
    "from_tensors": lambda m, D: D.from_tensors(Pair({"a": [1, 2]}, ("x", sparse(m)))),
    "from_tensors of a dataset": lambda m, D: D.from_tensors(D.range(3)),
    "slices of datasets": lambda m, D: D.from_tensor_slices([D.range(2), D.range(3)]),
    "sparse slices": lambda m, D: D.from_tensor_slices((sparse(m), [1, 2, 3, 4])),
    "ragged slices": lambda m, D: D.from_tensor_slices(nested_rows(m)),
    "ragged slices, twice": lambda m, D: D.from_tensor_slices(nested_rows(m)).unbatch().batch(2),
    "generator": lambda m, D: D.from_generator(
        words,
        args=[3],
        output_signature={
            "index": m.TensorSpec((), m.float32),
            "words": m.TensorSpec([None], m.string),
        },
    ),
    "generator with types": lambda m, D: D.from_generator(
        lambda: [(1, [2.5]), (3, [4, 5])], (m.int32, m.float64), ([], [None])
    ),
    "generator without shapes": lambda m, D: D.from_generator(lambda: [1, [2, 3]], m.int32),
    "generator of composites": lambda m, D: D.from_generator(
        lambda: [sparse(m)], output_signature=m.SparseTensorSpec([4, 3], m.string)
    ),
    "generator for each element": lambda m, D: D.range(4).interleave(
        lambda n: D.from_generator(range, m.int64, (), args=[n]), 2
    ),
}


@pytest.mark.parametrize("name", SOURCES)
def test_source(name):
    same_pipeline(lambda m: SOURCES[name](m, m.data.Dataset), epochs=2)


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: Dataset.range(), ValueError),
        (lambda: Dataset.range(1, 5, 0), ValueError),
        (lambda: Dataset.range(1.5), TypeError),
        (lambda: Dataset.range(2**63), ValueError),
        (lambda: Dataset.range(3, dtype=fl.int32), TypeError),
        (lambda: Dataset.from_tensor_slices((sparse(fl), [1, 2])), ValueError),
        (lambda: Dataset.from_generator(words(2), output_signature=NUMBER), TypeError),
        (lambda: Dataset.from_generator(words), TypeError),
        (lambda: Dataset.from_generator(words, fl.int64, output_signature=NUMBER), TypeError),
        (lambda: Dataset.from_generator(words, output_signature=fl.int64), TypeError),
    ],
)
def test_wrong_arguments(make, error):
    with pytest.raises(error):
        make()


def test_a_step_of_zero_from_an_element_is_an_error():
    ranges = Dataset.range(2).flat_map(lambda step: Dataset.range(0, 2, step))
    assert outcomes(ranges) == [fl.errors.InvalidArgumentError, 0, 1]


def test_unseeded_random_numbers_differ_between_data_sets_and_elements():
    assert values(Dataset.random().take(4)) != values(Dataset.random().take(4))
    assert len(set(values(Dataset.range(5).flat_map(lambda _: Dataset.random().take(1))))) == 5


def test_sparse_slices_take_indices_in_any_order():
    unordered = fl.SparseTensor([[1, 0], [0, 1], [1, 1]], [1, 2, 3], [2, 2])
    assert values(Dataset.from_tensor_slices(unordered)) == [[0, 2], [1, 3]]
    outside = fl.SparseTensor([[2, 0]], [1], [2, 2])
    assert outcomes(Dataset.from_tensor_slices(outside)) == [fl.errors.InvalidArgumentError]


def test_from_tensors_is_not_aliased():
    array = np.zeros(16)
    next(iter(Dataset.from_tensors(array)))[:] = 1
    assert not array.any()


def test_generator_may_fill_one_array_again():
    def refill():
        array = np.zeros(2, np.int64)
        for number in range(100):
            array[:] = number
            yield array

    assert values(Dataset.from_generator(refill, fl.int64)) == [[n, n] for n in range(100)]


def test_generator_raises_with_its_own_traceback_after_its_elements():
    def breaks():
        yield from range(3)
        raise KeyError("lost")

    dataset = Dataset.from_generator(breaks, output_signature=NUMBER)
    assert outcomes(dataset) == [0, 1, 2, KeyError]
    assert outcomes(dataset.skip(5)) == [KeyError]
    with pytest.raises(KeyError) as caught:
        list(dataset)
    assert traceback.extract_tb(caught.tb)[-1].name == "breaks"
    assert outcomes(Dataset.from_generator(lambda: 5, output_signature=NUMBER)) == [TypeError]


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(2.0, fl.int64), ([[1.0], [-2]], fl.int32), (1.0, fl.bool), ([255, 0], fl.uint8)],
)
def test_generator_may_yield_any_number_that_the_dtype_holds(value, dtype):
    (element,) = Dataset.from_generator(lambda: [value], dtype)
    assert element.dtype == dtype.as_numpy_dtype
    assert element.tolist() == value


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (2.0**63, fl.int64),
        (2**63, fl.int64),
        (float("nan"), fl.int64),
        ([2**60 + 1, 1.0], fl.int64),
        (2.0, fl.bool),
        (300, fl.uint8),
        ([1, -1], fl.uint64),
        ([2**40], fl.int32),
    ],
)
def test_generator_never_changes_one_of_pythons_numbers(value, dtype):
    with pytest.raises(fl.errors.InvalidArgumentError):
        list(Dataset.from_generator(lambda: [value], dtype))


@pytest.mark.parametrize("wrong", [[1, 2], "text", (1, 2), None])
def test_generator_must_keep_to_its_signature(wrong):
    first, error, last = outcomes(Dataset.from_generator(lambda: [1, wrong, 3], fl.int64, ()))
    assert (first, last) == (1, 3)
    assert issubclass(error, fl.errors.InvalidArgumentError)


def test_blocked_generator_holds_nothing_back(threads):
    inbox = queue.Queue()
    dataset = Dataset.from_generator(lambda: iter(inbox.get, None), output_signature=NUMBER)
    iterator = dataset.map(lambda x: x + 1).filter(lambda x: x > 0).batch(2).as_numpy_iterator()
    for burst in (500, 1, 3, 1):
        for _ in range(2 * burst):
            inbox.put(burst)
        assert [next(iterator).tolist() for _ in range(burst)] == [[burst + 1] * 2] * burst
    del iterator  # must not wait for the generator
    inbox.put(None)


def wait_until_closed(closed):
    for _ in range(500):
        gc.collect()
        list(Dataset.range(1))  # the core lets go of Python objects when it is next called
        if closed.wait(0.01):
            break
    assert closed.is_set()


def test_generator_runs_no_further_than_asked_and_is_closed():
    made, closed = [], threading.Event()

    def endless():
        try:
            while True:
                made.append(len(made))
                yield made[-1]
        finally:
            closed.set()

    assert values(Dataset.from_generator(endless, fl.int64).take(5)) == made == [0, 1, 2, 3, 4]
    wait_until_closed(closed)


def test_generator_stops_when_its_pass_ends_while_it_is_busy():
    made, busy, go_on, closed = [], threading.Event(), threading.Event(), threading.Event()

    def endless():
        try:
            while True:
                if len(made) == 50:
                    busy.set()
                    go_on.wait()
                made.append(len(made))
                yield made[-1]
        finally:
            closed.set()

    batches = Dataset.from_generator(endless, fl.int64, ()).batch(50).prefetch(2)
    once_busy = batches.filter(lambda _: fl.numpy_function(busy.wait, [], fl.bool))
    assert values(once_busy.take(1)) == [list(range(50))]
    go_on.set()
    wait_until_closed(closed)
    assert len(made) == 51


def test_sources_can_be_pickled():
    inner = Dataset.from_generator(range, fl.int64, (), args=[2]).concatenate(Dataset.range(2))
    dataset = Dataset.from_tensors(inner).flat_map(lambda each: each)
    assert values(pickle.loads(pickle.dumps(dataset))) == [0, 1, 0, 1]
