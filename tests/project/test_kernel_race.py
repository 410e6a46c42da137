"""The race in bench/kernel_race leaves no kernel out. Nothing is timed here."""

import importlib

import pytest
from support.paths import ROOT


@pytest.fixture
def kernel_race(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("kernel_race")


def test_every_registered_kernel_runs_in_a_case(kernel_race):
    assert kernel_race.uncovered_kernels() == [], "Add a case to bench/kernel_race/families."


def test_a_kernel_is_covered_only_by_the_timed_part_of_a_case(kernel_race, monkeypatch):
    def prepare(tf):
        ordered = tf.sort([2, 1])
        return lambda: tf.tile(ordered, [2])

    monkeypatch.setattr(kernel_race, "CASES", {"tile": kernel_race.forms.prepared(prepare)})
    uncovered = kernel_race.uncovered_kernels()
    assert "sort" in uncovered
    assert "tile" not in uncovered
