import io
import pdb
import sys
import threading

import pytest
from support.compare import assert_same
from support.pipelines import values
from support.samples import run_samples

import feedline as fl
from feedline._trace import debugger

Dataset = fl.data.Dataset


@pytest.fixture(autouse=True)
def switched_off_afterwards(monkeypatch):
    monkeypatch.setattr(debugger, "_is_on", False)
    monkeypatch.setattr(debugger, "_debugger", None)


def test_the_elements_and_specs_stay_the_same(tmp_path):
    names = fl.io.write(tmp_path / "a", [{"ids": list(range(n + 1)), "n": n} for n in range(9)])

    def noisy(row):
        return {**row, "x": fl.random.uniform([2]), "r": fl.RaggedTensor.from_tensor([row["ids"]])}

    def build():
        fl.random.set_seed(1)
        ds = fl.read(names).shuffle(4).map(noisy, num_parallel_calls=2)
        ds = ds.filter(lambda row: row["n"] != 3).take_while(lambda row: row["n"] < 99)
        ds = ds.interleave(lambda row: Dataset.range(2).map(lambda i: {**row, "i": i}), 2)
        ds = ds.scan(fl.constant(0, fl.int64), lambda total, row: (total + row["n"], (total, row)))
        return ds.ragged_batch(3)

    try:
        native = build()
        fl.data.experimental.enable_debug_mode()
        debugged = build()
    finally:
        fl.random.set_seed(None)
    assert "Python" in debugged.explain() and "Python" not in native.explain()
    assert debugged.element_spec == native.element_spec
    assert_same(list(debugged), list(native))


def test_breakpoint_sees_only_values(monkeypatch):
    seen = []

    def function(n):
        breakpoint()
        return n + 1

    monkeypatch.setattr(sys, "breakpointhook", lambda: seen.append(sys._getframe(1).f_locals["n"]))
    fl.data.experimental.enable_debug_mode()
    dataset = Dataset.range(3).map(function)
    assert seen == []
    assert values(dataset) == [1, 2, 3]
    assert [int(n) for n in seen] == [0, 1, 2]


@pytest.mark.parametrize("read", [lambda n: n, lambda n: n.numpy()])
def test_a_debugger_stops_at_a_line(read, monkeypatch):
    def function(n):
        return read(n) * 2

    monkeypatch.setattr(threading, "_trace_hook", None)
    fl.data.experimental.enable_debug_mode()
    dataset = Dataset.range(5, 7).map(function)
    line = function.__code__.co_firstlineno + 1
    commands = f"break {__file__}:{line}\ncontinue\n" + "p 'value', int(n)\ncontinue\n" * 2
    output, before = io.StringIO(), sys.gettrace()
    session = pdb.Pdb(stdin=io.StringIO(commands), stdout=output, nosigint=True, readrc=False)
    try:
        assert session.runcall(values, dataset) == [10, 12]
    finally:
        session.clear_all_breaks()
        sys.settrace(before)
    assert "('value', 5)" in output.getvalue() and "('value', 6)" in output.getvalue()


def test_the_guide(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_samples("docs/debugging.md")
