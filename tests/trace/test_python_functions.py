"""The fall-back to Python, `numpy_function` and `py_function`."""

import pickle
import subprocess
import sys
import threading
import traceback

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, in_python, same_as_tf
from support.pipelines import values

import feedline as fl

Dataset = fl.data.Dataset
pytestmark = pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")
OFFSET = 1


def add_offset(n):
    return n * 0 + int(n.numpy()) + OFFSET


@fl.numpy_function(Tout=fl.int64)
def doubled(n):
    return n * 2


@fl.py_function(Tout=[fl.int64])
def tripled(n):
    return n * 3


def test_values_follow_tensorflows_rules():
    def function(n, text):
        int(n.numpy())
        alias = n
        n += 1
        assert alias == n - 1 and text == "a" and np.asarray(n).dtype == np.int64
        with pytest.raises(TypeError):
            n + fl.constant(1, fl.int32)
        return fl.cast(n, fl.float32) / 2

    dataset = Dataset.range(2).map(lambda n: (n, "a")).map(function)
    assert_same(list(dataset), list(np.float32([0.5, 1])))


def test_sizes_are_known_where_they_are_declared_or_follow():
    def function(v, pair):
        copy, fixed = fl.constant(v.numpy()), fl.constant([1, 2, 3])
        copy.set_shape(v.shape)
        fixed.set_shape([3])
        return copy, fixed, pair, pair + 1, fl.ensure_shape(pair + 1, [2])

    dataset = Dataset.range(3).map(lambda n: (fl.range(n), fl.stack([n, n]))).map(function)
    assert [spec.shape.as_list() for spec in dataset.element_spec] == [
        [None],
        [3],
        [2],
        [2],
        [2],
    ]
    assert [len(element[0]) for element in dataset] == [0, 1, 2]


def test_the_first_inner_data_set_does_not_fix_the_shapes():
    dataset = Dataset.range(3).flat_map(lambda n: Dataset.from_tensors(np.zeros(int(n.numpy()))))
    assert values(dataset.map(fl.size)) == [0, 1, 2]


@pytest.mark.parametrize(
    "function",
    [
        lambda n: n if int(n.numpy()) == 0 else fl.cast(n, fl.int32),
        lambda n: n if int(n.numpy()) == 0 else n[None],
        lambda n: {"a": n} if int(n.numpy()) == 0 else {"b": n},
        lambda n: n if int(n.numpy()) == 0 else None,
        lambda n: None if int(n.numpy()) == 0 else n,
    ],
)
def test_a_result_unlike_the_first_is_an_error(function):
    iterator = iter(Dataset.range(2).map(function))
    next(iterator)
    with pytest.raises(fl.errors.InvalidArgumentError, match="<lambda>"):
        next(iterator)


def test_variables_are_captured_when_map_is_called(monkeypatch):
    datasets = []
    for factor in (1, 2):

        def scale(n):
            return n * factor  # noqa: B023

        monkeypatch.setitem(globals(), "OFFSET", factor * 10)
        datasets.append(Dataset.range(2).map(lambda n: scale(add_offset(n))))
    assert [values(each) for each in datasets] == [[10, 11], [40, 42]]


def test_a_variable_that_is_assigned_stays_shared():
    total = 0

    def count():
        nonlocal total
        total += 1

    def function(n):
        int(n.numpy())
        count()
        return total

    dataset = Dataset.range(3).map(function)
    total = 0
    assert values(dataset) == [1, 2, 3]
    assert total == 3


def test_each_call_gets_fresh_containers_and_results_are_copied():
    buffer = np.zeros(1, np.int64)

    def function(row):
        buffer[0] = row.pop("n")
        return buffer

    def fill(n):
        buffer[0] = n
        return buffer

    rows = Dataset.range(3).map(lambda n: {"n": n})
    assert values(rows.map(function).batch(3)) == [[[0], [1], [2]]]
    filled = rows.map(lambda row: fl.numpy_function(fill, [row["n"]], fl.int64))
    assert values(filled.batch(3)) == [[[0], [1], [2]]]


def test_probing_advances_no_epoch():
    def epochs(function):
        dataset = Dataset.range(20).shuffle(20, seed=1).map(function)
        assert dataset.element_spec == fl.TensorSpec([], fl.int64)
        return [values(dataset) for _ in range(2)]

    assert epochs(in_python(lambda n: n)) == epochs(lambda n: n)


def test_calls_are_in_order_and_one_at_a_time(threads):
    calls = []
    dataset = Dataset.range(300).map(lambda n: calls.append(int(n.numpy())) or n)
    calls.clear()
    assert values(dataset) == calls == list(range(300))


@pytest.mark.parametrize("through_numpy_function", [False, True])
def test_num_parallel_calls_gives_several_threads(through_numpy_function):
    def meet(n):
        if int(np.asarray(n)) >= 0 and is_built.is_set():
            barrier.wait(30)
        return n

    is_built, barrier = threading.Event(), threading.Barrier(4)
    function = (lambda n: fl.numpy_function(meet, [n], n.dtype)) if through_numpy_function else meet
    dataset = Dataset.range(4).map(function, num_parallel_calls=4)
    is_built.set()
    assert values(dataset) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda f: f,
        lambda f: lambda n: fl.numpy_function(f, [n], fl.int64),
        lambda f: lambda n: fl.py_function(f, [n], fl.int64),
    ],
)
def test_an_exception_keeps_its_class_and_traceback(wrap):
    def fragile(n):
        return {0: n, 2: n}[int(n)]

    iterator = iter(Dataset.range(3).map(wrap(fragile)))
    assert next(iterator) == 0
    with pytest.raises(KeyError) as caught:
        next(iterator)
    assert traceback.extract_tb(caught.tb)[-1].name == "fragile"
    assert list(iterator) == [2]


def test_our_errors_in_python_name_the_record(tmp_path):
    path = str(tmp_path / "records")
    with fl.io.TFRecordWriter(path) as writer:
        for record in (b"ab", b"abc"):
            writer.write(record)
    dataset = fl.data.TFRecordDataset(path).map(in_python(lambda x: fl.io.decode_raw(x, fl.int16)))
    with pytest.raises(fl.errors.InvalidArgumentError) as caught:
        list(dataset)
    assert (caught.value.path, caught.value.record, caught.value.offset) == (path, 1, 18)


def test_a_function_that_always_fails_raises_when_it_is_iterated():
    dataset = Dataset.range(3).map(lambda n: {}[n.numpy()]).batch(2)
    with pytest.raises(KeyError):
        list(dataset)


def test_the_other_stages_fall_back_too():
    def pipeline(m, wrap):
        numbers = m.data.Dataset.range(7).filter(wrap(lambda n: n % 3 > 0))
        repeated = numbers.flat_map(wrap(lambda n: m.data.Dataset.from_tensors(n).repeat(2)))
        inner = wrap(lambda n: m.data.Dataset.range(n).map(lambda i: i * n))
        return repeated.interleave(inner, 3, 2, num_parallel_calls=2)

    assert_same(pipeline(fl, in_python), pipeline(tf, lambda function: function))


def test_pickling_keeps_what_was_captured(monkeypatch):
    dataset = Dataset.range(3).map(add_offset).map(doubled).map(tripled)
    monkeypatch.setitem(globals(), "OFFSET", 100)
    assert values(pickle.loads(pickle.dumps(dataset))) == values(dataset) == [[6], [12], [18]]


def test_iterators_are_dropped_and_python_exits_with_calls_in_flight():
    program = """
import time, warnings
import feedline as fl
warnings.simplefilter("ignore")
def slow(n):
    time.sleep(0.002)
    return int(n.numpy())
dataset = fl.data.Dataset.range(10**9).map(slow, num_parallel_calls=4).prefetch(64)
for _ in range(10):
    assert next(iter(dataset)) == 0
kept = iter(dataset)
print(next(kept))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"0\n", b"")


def test_numpy_function_and_py_function():
    def function(m, v, text):
        total, upper = m.numpy_function(
            lambda v, text: (v.sum(dtype=np.int64), np.array([x.upper() for x in text], object)),
            [v, text],
            [m.int64, m.string],
        )
        scaled = m.py_function(lambda v, k: v.numpy() * int(k), [v, 3], m.float32)
        joined = m.py_function(
            lambda text: "-".join(x.numpy().decode() for x in text), [text], m.string
        )
        return total, upper, scaled, joined

    same_as_tf(
        function,
        (np.int32([1, 2]), np.array([b"a", "é".encode()], object)),
        (np.int32([]), np.array([b"b\0"], object)),
    )


def test_numpy_function_is_given_what_tensorflow_gives_it():
    def kinds(m):
        def describe(*arguments):
            return " ".join(type(each).__name__ for each in arguments)

        source = m.data.Dataset.from_tensors((1, "a", [1.5], ["b"]))
        return source.map(lambda *arguments: m.numpy_function(describe, arguments, m.string))

    assert_same(kinds(fl), kinds(tf))


def test_py_function_takes_and_gives_composites():
    def function(m, v):
        ragged = m.RaggedTensor.from_row_splits(v, [0, 1, 3])
        sparse = m.SparseTensor([[0], [2], [3]], v, [4])
        specs = [m.SparseTensorSpec([None], m.int32), m.RaggedTensorSpec([2, None], m.int32)]
        return m.py_function(lambda r, s: (s, r), [ragged, sparse], specs)

    same_as_tf(function, (np.int32([4, 5, 6]),))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda n: fl.numpy_function(lambda n: n, [n], fl.int32), "returned int64, but Tout"),
        (lambda n: fl.numpy_function(lambda n: 0.5, [n], fl.int32), "Cannot convert"),
        (lambda n: fl.numpy_function(lambda n: None, [n], fl.int32), "returned 0 value"),
        (lambda n: fl.numpy_function(lambda n: (n, n), [n], fl.int64), "returned 2 value"),
        (lambda n: fl.numpy_function(lambda n: n, n, fl.int64), "inp must be a list"),
        (lambda n: fl.py_function(lambda n: n, [n], {"a": fl.int64}), "Tout must be"),
        (lambda n: fl.py_function(lambda n: n, [n], fl.TensorSpec([2], fl.int64)), "shape"),
        (lambda n: fl.py_function(lambda n: n, [n], fl.SparseTensorSpec([2])), "unexpected"),
    ],
)
def test_results_unlike_tout_are_errors(call, message):
    with pytest.raises(fl.errors.InvalidArgumentError, match=message):
        list(Dataset.range(1).map(call))


def test_a_python_function_in_map_fn_is_called_for_each_slice():
    dataset = Dataset.range(4).map(lambda n: fl.map_fn(doubled, fl.range(n)))
    assert values(dataset) == [[], [0], [0, 2], [0, 2, 4]]
