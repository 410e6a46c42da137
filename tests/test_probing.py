"""A function that runs in Python is first called on a few elements, to learn what it returns."""

import os
import queue

import numpy as np
import pytest
from pipelines import values

import feedline as fl

Dataset = fl.data.Dataset
pytestmark = pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")


def in_python(value):
    return value.numpy()


@pytest.mark.parametrize("count", [1, 500])
def test_an_iterator_that_runs_once_loses_nothing(count):
    numbers = iter(range(count))
    dataset = Dataset.from_generator(lambda: numbers, fl.int64, []).map(in_python).map(in_python)
    assert list(dataset.as_numpy_iterator()) == list(range(count))
    assert list(dataset) == []


def test_an_iterator_that_runs_once_keeps_its_error():
    numbers = map(int, ["x", "1"])
    iterator = iter(Dataset.from_generator(lambda: numbers, fl.int64, []).map(in_python))
    with pytest.raises(ValueError, match="invalid literal"):
        next(iterator)
    assert list(iterator) == [1]


def test_a_new_iterator_is_read_afresh():
    numbers = [1, 2]
    dataset = Dataset.from_generator(lambda: numbers, fl.int64, []).map(in_python)
    numbers[:] = [3, 4]
    assert list(dataset) == [3, 4]


@pytest.mark.parametrize("reads", [None, 2])
def test_a_pipe_is_not_used_up(reads):
    reader, writer = os.pipe()
    os.write(writer, b"a\nb\n")
    os.close(writer)
    lines = fl.data.TextLineDataset(f"/dev/fd/{reader}", num_parallel_reads=reads)
    with pytest.raises(fl.errors.FailedPreconditionError, match="is a pipe"):
        lines.map(in_python)
    assert list(lines.map(lambda line: fl.py_function(in_python, [line], fl.string))) == ["a", "b"]
    os.close(reader)


def test_an_integer_that_outgrows_the_first_does_not_wrap():
    with pytest.raises(TypeError, match=r"1000000000000, which is no int32.*state the dtypes"):
        list(Dataset.range(2).map(lambda x: int(x) * 10**12))


@pytest.mark.parametrize("item", [2**24 + 1, b"word"])
@pytest.mark.parametrize("make", [list, np.array])
def test_an_empty_list_takes_the_dtype_of_the_others(make, item):
    dataset = Dataset.from_tensor_slices([0, 2, 0]).map(lambda n: {"x": make([item] * int(n))})
    rows = [row["x"] for row in dataset.as_numpy_iterator()]
    assert [row.tolist() for row in rows] == [[], [item, item], []]
    assert len({row.dtype for row in rows}) == 1


def test_an_empty_inner_data_set_takes_the_spec_of_the_others():
    lengths = Dataset.from_tensor_slices(np.array([0, 2, 0, 1]))
    assert list(lengths.flat_map(lambda n: Dataset.range(n).map(in_python))) == [0, 1, 0]


def test_a_mistake_before_buckets_is_the_error_that_is_raised():
    broken = Dataset.range(2).map(lambda x: {}["absent"])
    with pytest.raises(KeyError, match="absent"):
        list(broken.bucket_by_sequence_length(fl.size, [1], [1, 1]).as_numpy_iterator())


@pytest.mark.parametrize("kind", ["iterator", "queue", "list"])
def test_a_generator_that_uses_up_its_source_loses_nothing(kind):
    numbers, waiting, listed = iter(range(500)), queue.Queue(), list(range(500))
    waiting.queue.extend(range(500))

    def from_iterator():
        for number in numbers:  # noqa: UP028
            yield number

    def from_queue():
        while not waiting.empty():
            yield waiting.get()

    def from_list():
        while listed:
            yield listed.pop(0)

    generator = {"iterator": from_iterator, "queue": from_queue, "list": from_list}[kind]
    dataset = Dataset.from_generator(generator, fl.int64).map(int).map(int)
    assert (values(dataset), values(dataset)) == (list(range(500)), [])
