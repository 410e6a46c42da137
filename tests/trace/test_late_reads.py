"""A function that runs in Python sees its surroundings as they were when it was given."""

import argparse
import collections
import dataclasses
import functools
import gc
import os
import pickle
import threading
import types

import numpy as np
import pandas as pd
import pytest
import torch
from support.pipelines import values

import feedline as fl

Dataset = fl.data.Dataset
pytestmark = pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")
SETTINGS = {"scale": 1}


class Scaler:
    scale = 1

    def __call__(self, n):
        return int(np.asarray(n)) * self.factor

    @property
    def factor(self):
        return self.scale


class Derived(Scaler):
    def __call__(self, n):
        return super().__call__(n)


@dataclasses.dataclass(slots=True)
class Slotted:
    scale: int = 1


class Closing(Slotted):
    closed = 0

    def __del__(self):
        Closing.closed += 1


def scaled_by_settings(n):
    return int(n.numpy()) * SETTINGS["scale"]


def module_of_helpers():
    module = types.ModuleType("helpers")
    source = """
scale = 1
def scaled(n): return int(n.numpy()) * scale
class Scaler:
    def outer(self, n): return self.inner(n)
    def inner(self, n): return int(n.numpy()) * scale
"""
    exec(source, vars(module))
    return module


@pytest.mark.parametrize(
    ("make", "function_of"),
    [
        (Scaler, lambda x: x),
        (Derived, lambda x: x.__call__),
        (Scaler, lambda x: fl.function(x.__call__)),
        (lambda: type("Own", (Scaler,), {}), lambda x: x()),
        (lambda: type("Own", (Scaler,), {}), lambda x: lambda n: int(n.numpy()) * x.scale),
        (Slotted, lambda x: lambda n: int(n.numpy()) * x.scale),
        (Slotted, lambda x: lambda n: int(n.numpy()) * dataclasses.asdict(x)["scale"]),
        (Slotted, lambda x: lambda n, held=({"a": [x]},): int(n.numpy()) * held[0]["a"][0].scale),
        (Slotted, lambda x: functools.partial(lambda n, by: int(n.numpy()) * by.scale, by=x)),
        (types.SimpleNamespace, lambda x: lambda n: int(n.numpy()) * getattr(x, "scale", 1)),
        (lambda: argparse.Namespace(scale=1), lambda x: lambda n: int(n.numpy()) * x.scale),
        (module_of_helpers, lambda x: lambda n: int(n.numpy()) * x.scale),
        (module_of_helpers, lambda x: lambda n: x.scaled(n) + 0),
        (module_of_helpers, lambda x: x.Scaler().outer),
    ],
)
def test_an_attribute_is_read_as_it_was(make, function_of):
    holder = make()
    function = function_of(holder)
    first = Dataset.range(3).map(function)
    holder.scale = 2
    second = Dataset.range(3).map(function)
    holder.scale = 3
    assert (values(first), values(second), holder.scale) == ([0, 1, 2], [0, 2, 4], 3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: {0: 1},
        lambda: dict.fromkeys(range(5000), 1),
        lambda: collections.defaultdict(lambda: 1, {0: 1}),
        lambda: [1],
        lambda: [1] * 5000,
        lambda: collections.deque([1]),
        lambda: np.ones(2, int),
        lambda: np.ones(100_000, int),
    ],
)
def test_an_item_is_read_as_it_was_in_every_epoch(make):
    items = make()
    dataset = Dataset.range(3).map(lambda n: int(n.numpy()) * int(items[0]))
    assert values(dataset) == [0, 1, 2]
    items[0] = 2
    assert (values(dataset), items[0]) == ([0, 1, 2], 2)


@pytest.mark.parametrize("rows", [3, 5000])
@pytest.mark.parametrize(
    ("make", "read", "change"),
    [
        (pd.DataFrame, lambda t, n: t[0][n], lambda t: t.__setitem__(0, -1)),
        (pd.DataFrame, lambda t, n: t.iloc[n, 0], lambda t: t.iloc.__setitem__((1, 0), -1)),
        (pd.DataFrame, lambda t, n: t.iloc[n, 0], lambda t: t.insert(0, "first", -1)),
        (pd.Series, lambda t, n: t[n], lambda t: t.__setitem__(1, -1)),
        (lambda a: a.astype(object), lambda t, n: t[n], lambda t: t.fill(-1)),
    ],
)
def test_a_table_is_read_as_it_was(make, read, change, rows):
    table = make(np.arange(rows))
    dataset = Dataset.range(3).map(lambda n: int(read(table, int(n.numpy()))))
    assert values(dataset) == [0, 1, 2]
    change(table)
    changed = np.array(table)
    assert values(dataset) == values(dataset) == [0, 1, 2]
    assert np.array_equal(table, changed)


def test_a_table_that_the_function_fills_stays_shared():
    table, settings = pd.DataFrame({"seen": [0, 0, 0]}), {"mark": 1}

    def mark(n):
        table.loc[int(n.numpy()), "seen"] = settings["mark"]
        return n

    dataset = Dataset.range(3).map(mark)
    settings["mark"] = 2
    values(dataset)
    assert table["seen"].tolist() == [1, 1, 1]


def test_a_change_to_a_large_array_is_refused():
    table = np.ones(300_000, int)
    dataset = Dataset.range(3).map(lambda n: table[int(n.numpy())])
    assert values(dataset) == [1, 1, 1]
    table[1] = 2
    with pytest.raises(fl.errors.FailedPreconditionError, match="large array"):
        values(dataset)


@pytest.mark.parametrize("change", [lambda x: setattr(x, "scale", 2), lambda x: x.by.update(a=2)])
def test_a_change_during_a_call_is_not_seen(change):
    holder = types.SimpleNamespace(scale=1, by={"a": 1})
    waiting, changed = threading.Event(), threading.Event()

    def function(n):
        if int(n.numpy()) == 2:
            waiting.set()
            changed.wait(30)
        return int(n.numpy()) * holder.scale * holder.by["a"]

    dataset = Dataset.range(4).map(function)
    other = threading.Thread(target=lambda: (waiting.wait(30), change(holder), changed.set()))
    other.start()
    assert values(dataset) == [0, 1, 2, 3]
    other.join()


def test_what_the_function_changes_stays_shared():
    class Loader:
        def __init__(self):
            self.odd, self.seen, self.counts = 0, [], collections.Counter()

        def prepare(self, n):
            if int(n.numpy()) % 2:
                self.odd += 1
                self.seen.append(int(n.numpy()))
                self.counts["odd"] += 1
            return self.training

        def build(self, training):
            self.training = training
            return Dataset.range(4).map(self.prepare)

    loader = Loader()
    training, validation = loader.build(True), loader.build(False)
    assert (values(training), values(validation)) == ([True] * 4, [False] * 4)
    assert (loader.odd, loader.seen, loader.counts) == (4, [1, 3, 1, 3], {"odd": 4})
    loader.odd = 0
    values(training)
    assert (loader.odd, loader.training) == (2, False)


def test_a_copy_does_not_close_what_its_original_uses():
    holder = Closing()
    dataset = Dataset.range(3).map(lambda n: int(n.numpy()) * holder.scale)
    holder.scale = 2
    assert values(dataset) == [0, 1, 2]
    del dataset
    gc.collect()
    assert Closing.closed == 0


def test_a_pickled_dataset_reads_what_its_original_did(monkeypatch):
    scaler = Scaler()
    dataset = Dataset.range(3).map(scaler).map(scaled_by_settings)
    scaler.scale = 2
    pickled = pickle.dumps(dataset)
    monkeypatch.setitem(SETTINGS, "scale", 5)
    assert values(pickle.loads(pickled)) == [0, 1, 2]


def test_numpy_function_sees_changes():
    scaler = Scaler()
    dataset = Dataset.range(3).map(lambda n: fl.numpy_function(scaler, [n], fl.int64))
    scaler.scale = 2
    assert values(dataset) == [0, 2, 4]


@pytest.mark.parametrize("nested", [False, True])
def test_a_setting_that_only_a_package_reads_is_read_as_it_was(nested):
    layer = torch.nn.Dropout(1.0)
    layer = torch.nn.Sequential(layer) if nested else layer

    def apply(n):
        return int(layer(torch.tensor(float(n.numpy()))))

    training = Dataset.range(3).map(apply)
    layer.eval()
    validation = Dataset.range(3).map(apply)
    assert (values(training), values(validation), layer.training) == ([0, 0, 0], [0, 1, 2], False)


def test_a_change_to_an_environment_variable_is_refused(monkeypatch):
    monkeypatch.setenv("SCALE", "1")
    dataset = Dataset.range(3).map(lambda n: int(n.numpy()) * int(os.environ["SCALE"]))
    monkeypatch.setenv("UNREAD", "1")
    assert values(dataset) == [0, 1, 2]
    monkeypatch.setenv("SCALE", "2")
    with pytest.raises(fl.errors.FailedPreconditionError, match="variable SCALE"):
        values(dataset)
