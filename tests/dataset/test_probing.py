"""A function that runs in Python is first called on a few elements, to learn what it returns."""

import os
import pickle
import queue

import numpy as np
import pytest
from support.pipelines import values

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
        list(Dataset.range(2).map(lambda x: int(x.numpy()) * 10**12))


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


def drawing_from(numbers):
    def generator():
        yield from numbers

    return Dataset.from_generator(generator, fl.int64)


def called_for_each(function):
    return Dataset.range(3).map(lambda _: fl.numpy_function(function, [], fl.int64))


@pytest.mark.parametrize(
    "make",
    [
        lambda it: Dataset.range(1).flat_map(lambda _: drawing_from(it)),
        lambda it: Dataset.range(1).interleave(lambda _: drawing_from(it).take(5)),
        lambda it: Dataset.from_tensor_slices([drawing_from(it)]).flat_map(lambda inner: inner),
        lambda it: called_for_each(lambda: next(it)),
    ],
)
def test_a_source_that_cannot_be_spared_is_refused_whole(make):
    dataset = make(iter(range(3)))
    with pytest.raises(fl.errors.FailedPreconditionError, match="would use them up"):
        dataset.map(np.asarray)
    assert values(dataset) == [0, 1, 2]


def test_a_queue_that_a_function_reads_is_not_used_up():
    waiting = queue.Queue()
    waiting.put(1)
    with pytest.raises(fl.errors.FailedPreconditionError, match="would use them up"):
        called_for_each(waiting.get).map(np.asarray)
    assert waiting.qsize() == 1


def test_a_function_that_takes_from_an_iterator_is_refused():
    labels = iter([b"a", b"b"])
    with pytest.raises(fl.errors.FailedPreconditionError, match="would use some up"):
        Dataset.range(2).map(lambda n: (n.numpy(), next(labels)))


def test_a_log_file_is_no_source(tmp_path):
    with open(tmp_path / "log", "w") as log:

        def rows():
            print("started", file=log)
            yield from range(3)

        nested = Dataset.range(1).flat_map(lambda _: Dataset.from_generator(rows, fl.int64))
        assert values(nested.map(int)) == [0, 1, 2]


class Rows:
    def __init__(self):
        self.left = iter(range(3))

    def __call__(self):
        yield from self.left


def test_a_copy_does_not_go_on_without_the_first_elements():
    dataset = Dataset.from_generator(Rows(), fl.int64).map(in_python)
    with pytest.raises(fl.errors.FailedPreconditionError, match="would lose them"):
        values(pickle.loads(pickle.dumps(dataset)))
    assert values(dataset) == [0, 1, 2]


@pytest.mark.parametrize("nest", [lambda x: x, lambda x: (x, 0), lambda x: {"x": x}])
@pytest.mark.parametrize(
    "results",
    [(np.uint8(1), 300), (np.uint8(1), -1), (0.5, 2**24 + 1), (np.float16(1), 1e6), (1, 2**40)],
)
def test_a_number_is_not_changed_to_fit_the_first(results, nest):
    with pytest.raises(TypeError, match="state the dtypes"):
        list(Dataset.range(2).map(lambda n: nest(results[int(n)])))
