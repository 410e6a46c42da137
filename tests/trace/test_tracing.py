"""Python's own control flow on tensors, and what decides between a trace and the fall-back."""

import collections
import cProfile
import functools
import importlib
import os
import random
import subprocess
import sys
import threading
import time
import types

import numpy as np
import pytest
from support.compare import assert_same
from support.pipelines import values

import feedline as fl

Dataset = fl.data.Dataset
Slow = fl.errors.PerformanceWarning


def nested(n):
    if n % 2 == 0:
        if n > 4:
            return n * 100
        n += 1
    elif n < 2 or n > 6:
        return -n
    return n + 1000


@pytest.mark.parametrize(
    "function",
    [
        nested,
        lambda n: 12 // n if n else -1,
        lambda n: n > 2 and n < 6,
        lambda n: not n % 3,
        lambda n: n % 3 or n + 10,
        lambda n: n if 2 < n <= 5 else 0 * n,
        lambda n: max(n, 6 - n),
        lambda n: n in (1, 4),
    ],
)
def test_truth_tests_stay_native_and_mean_what_they_do_in_python(function):
    assert values(Dataset.range(9).map(function)) == [function(n) for n in range(9)]


def test_only_the_taken_branch_runs():
    seen = []

    def function(n):
        fl.numpy_function(lambda n: seen.append(("before", n)), [n], [])
        if n == 1:
            fl.numpy_function(lambda n: seen.append(("within", n)), [n], [])
        if n > 5:
            return n + fl.constant(1, fl.int64) // 0
        return n

    assert values(Dataset.range(3).map(function)) == [0, 1, 2]
    assert seen == [("before", 0), ("before", 1), ("within", 1), ("before", 2)]


def test_each_path_gets_a_fresh_dict_to_change():
    def function(row):
        row["a"]["x"] += row.pop("step")
        if row["a"]["x"] > 11:
            row["a"]["x"] *= 2
        return row

    dataset = Dataset.range(3).map(lambda n: {"a": {"x": n}, "step": 0 * n + 10}).map(function)
    assert list(dataset) == [{"a": {"x": x}} for x in (10, 11, 24)]


def test_branches_may_return_data_sets_and_composites():
    def with_if(n):
        return Dataset.range(n).map(lambda i: i + n) if n % 2 else Dataset.from_tensors(-n)

    def with_cond(n):
        return fl.cond(n % 2 == 1, lambda: with_if(n), lambda: Dataset.from_tensors(-n))

    for function in (with_if, with_cond):
        assert values(Dataset.range(4).flat_map(function)) == [0, 1, -2, 3, 4, 5]

    def sparse(n):
        return fl.SparseTensor([[0]], [n], [3]) if n else fl.SparseTensor([[1]], [n + 7], [2])

    assert values(Dataset.range(2).map(sparse)) == [[0, 7], [1, 0, 0]]


def test_a_shape_declared_on_one_path_does_not_reach_the_other():
    def declared(v):
        v.set_shape([2])
        return v

    def with_if(n):
        v = fl.range(n)
        return fl.size(declared(v) if n == 2 else v), v

    def with_cond(n):
        v = fl.range(n)
        assert fl.cond(n == 2, lambda: declared(v), lambda: declared(v)).shape == [2]
        return fl.cond(n != 2, lambda: fl.size(v), lambda: fl.size(declared(v))), v

    for function in (with_if, with_cond):
        dataset = Dataset.range(4).map(function)
        assert dataset.element_spec[1].shape == [None]
        assert [size for size, _ in dataset] == [0, 1, 2, 3]


def test_a_constant_is_read_when_it_is_used():
    def function(n):
        scratch = np.zeros(1, np.int64)
        for scratch[0] in (1, 10):
            n = n + scratch
        return n

    assert values(Dataset.range(2).map(function)) == [[11], [12]]


def test_paths_must_agree_on_what_they_return():
    with pytest.raises(TypeError, match="same kinds of value"):
        Dataset.range(2).map(lambda n: {"a": n} if n else {"b": n})
    with pytest.raises(ValueError, match="neither true nor false"):
        Dataset.range(2).map(lambda n: n if fl.stack([n, n]) else -n)


def test_one_warning_names_the_line():
    def function(n):
        n = n + 1
        return n.numpy() * 2

    with pytest.warns(Slow) as caught:
        assert values(Dataset.range(3).map(function)) == [2, 4, 6]
    (warning,) = caught
    assert f"{__file__}, line {function.__code__.co_firstlineno + 2}" in str(warning.message)
    assert warning.filename == __file__
    with pytest.raises(Slow):  # the tests run in the strict mode
        Dataset.range(3).map(function)


def caught(n):
    try:
        return n + int(n)
    except Exception:
        return n


def inner_function(n):
    return next(iter(Dataset.from_tensors(n).map(lambda i: i + int(i))))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (caught, [0, 2, 4, 6]),
        (inner_function, [0, 2, 4, 6]),
        (lambda n: [5, 6, 7, 8][n], [5, 6, 7, 8]),
        (lambda n: np.square(n), [0, 1, 4, 9]),
        (lambda n: f"{n:02d}", [b"00", b"01", b"02", b"03"]),
    ],
)
def test_what_cannot_be_traced_runs_in_python(function, expected):
    with pytest.warns(Slow) as warned:
        assert values(Dataset.range(4).map(function)) == expected
    assert len(warned) == 1


GENERATOR = np.random.default_rng(0)
helpers = types.ModuleType("helpers")
exec("import random\nown = random.Random(0)\ndef draw(): return own.random()", vars(helpers))


class Augmenter:
    def __init__(self):
        self.parts = [{"state": np.random.RandomState(0)}]

    def __call__(self, n):
        return self.parts[0]["state"].rand()

    def through_a_method(self, n):
        return self._draw()

    def _draw(self):
        return helpers.draw()

    @staticmethod
    def static():
        return GENERATOR.random()

    @classmethod
    def of_the_class(cls):
        return GENERATOR.random()

    @property
    def noise(self):
        return GENERATOR.random()


@functools.cache
def shared_generator():
    return np.random.Generator(np.random.MT19937(0))


def endless_noise():
    while True:
        yield GENERATOR.random()


@pytest.mark.parametrize(
    "function",
    [
        lambda n: random.random(),
        lambda n: np.random.rand(),
        lambda n: GENERATOR.random(),
        lambda n: np.random.default_rng().random(),
        lambda n, system=random.SystemRandom(): system.random(),  # noqa: B008
        lambda n, draw=np.random.default_rng(1).random: draw(),  # noqa: B008
        lambda n: helpers.draw(),
        Augmenter(),
        Augmenter().through_a_method,
        functools.partial(lambda generator, n: generator.random(), random.Random(0)),
        fl.function(lambda n: GENERATOR.random()),
        lambda n: Augmenter.static(),
        lambda n: Augmenter.of_the_class(),
        functools.partial(lambda augmenter, n: augmenter.noise, Augmenter()),
        lambda n: random.Random().random(),
        lambda n: int.from_bytes(os.urandom(6)) / 2**48,
        lambda n: fl.cond(n >= 0, np.random.rand, np.random.rand) + np.random.rand(100_000)[0],
        lambda n, draw=functools.partial(random.random): draw(),  # noqa: B008
        functools.partial(lambda stream, n: next(stream), endless_noise()),
        functools.partial(lambda bits, n: bits.random_raw() / 2**64, np.random.PCG64(0)),
        functools.partial(lambda own, n: own[0].random(), collections.deque([random.Random(0)])),
        functools.partial(lambda own, n: own[90].random(), list(map(random.Random, range(99)))),
    ],
)
def test_python_draws_for_each_element(function):
    with pytest.warns(Slow, match="draws random numbers"):
        assert len(set(values(Dataset.range(5).map(function)))) == 5


@pytest.mark.parametrize("draw", [random.random, np.random.rand])
def test_draws_in_another_thread_leave_a_function_native(draw):
    done = threading.Event()

    def keep_drawing():
        while not done.is_set():
            draw()

    def double(n):
        time.sleep(0.01)
        return n * 2

    other = threading.Thread(target=keep_drawing)
    other.start()
    try:
        native = Dataset.range(3).map(double)
        with pytest.warns(Slow, match="draws random numbers"):
            Dataset.range(3).map(lambda n: random.random())
        with pytest.warns(Slow, match="draws random numbers"):
            Dataset.range(3).map(lambda n: np.random.rand(100_000))
    finally:
        done.set()
        other.join()
    assert values(native) == [0, 2, 4]


def test_a_profiler_leaves_a_function_native_and_goes_on_afterwards():
    def afterwards():
        pass

    def double(n):
        if fl.executing_eagerly():
            (lambda: np.random.default_rng())()
        return n * 2

    with cProfile.Profile() as profile:
        dataset = Dataset.range(3).map(lambda n: n * 2 if n.shape.rank == 0 else double(n))
        afterwards()
    assert values(dataset) == [0, 2, 4]
    assert afterwards.__code__ in [entry.code for entry in profile.getstats()]


def test_a_generator_that_a_cache_holds_is_watched():
    shared_generator()
    test_python_draws_for_each_element(lambda n: shared_generator().random())


@pytest.mark.parametrize("statement", ["import kit.noise as noise", "from . import noise"])
def test_a_generator_in_a_module_that_the_function_imports(statement, tmp_path, monkeypatch):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/noise.py").write_text("import random\nown = random.Random(0)")
    source = f"def draw(n):\n    {statement}\n    return noise.own.random()"
    (tmp_path / "kit/__init__.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        for _ in ("imported while it is traced", "imported before"):
            test_python_draws_for_each_element(importlib.import_module("kit").draw)
    finally:
        del sys.modules["kit"], sys.modules["kit.noise"]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_annotations_may_name_what_was_never_imported():
    def double(n: Unknown) -> Unknown:  # noqa: F821
        return n * 2

    typed = fl.function(double, input_signature=[fl.TensorSpec([], fl.int64)])
    assert values(Dataset.range(3).map(double).map(typed)) == [0, 4, 8]


def test_a_draw_within_numpy_function_is_no_reason_to_give_up():
    def draw():
        return np.random.default_rng().random() + GENERATOR.random()

    dataset = Dataset.range(5).map(lambda n: fl.numpy_function(draw, [], fl.float64))
    assert len(set(values(dataset))) == 5


def test_generators_are_watched_without_being_imported():
    program = """
import sys, warnings
import numpy as np
import feedline as fl
before = set(sys.modules)
source = fl.data.Dataset.range(3).map(lambda n: n + 1)
assert not {"numpy.random", "torch"} & (set(sys.modules) - before)
def with_torch(n):
    import torch
    return torch.rand(()).item()
for function in (lambda n: np.random.rand(), with_torch):
    with warnings.catch_warnings(record=True) as caught:
        assert len({float(x) for x in source.map(function)}) == 3
    assert sum(w.category is fl.errors.PerformanceWarning for w in caught) == 1
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=200)


def test_other_python_state_is_read_once():
    numbers = iter(range(10, 20))
    assert_same(list(Dataset.range(3).map(lambda n: n + next(numbers))), list(np.arange(10, 13)))


def test_a_tensor_that_escapes_says_so():
    kept = []
    Dataset.range(3).map(lambda n: kept.append(n) or n)
    with pytest.raises(TypeError, match="belongs to a traced function"):
        kept[0] + 1
