"""What the meters behind `Iterator.stats` cost, beside a plan that is stripped of them."""

import itertools
import statistics
import time

import pytest
from workloads import epoch, parsed

import feedline as fl
from feedline import _core
from feedline._program import lowering

PAIRS = 60


def batched(files):
    return parsed(fl, "mnist", files("mnist", 0.1)).shuffle(1000, seed=1).batch(256)


def unbatched(files):
    return parsed(fl, "mnist", files("mnist", 0.02))


def mixed(files):
    """Its inputs are pulled one element at a time, which is the worst case."""
    parts = [parsed(fl, "mnist", [name]) for name in files("mnist", 0.1)[:4]]
    return fl.data.Dataset.sample_from_datasets(parts, seed=1).batch(256)


def many_small_operations(files):
    """The clock is read for each operation, and these work on only a few numbers each."""

    def churn(number):
        vector = fl.fill([4], number)
        for _ in range(10):
            vector = fl.reverse(vector, [0])
            vector = fl.roll(vector, 1, 0)
        return vector

    return fl.data.Dataset.range(20_000).map(churn).batch(32)


def processor_time(run):
    start = time.process_time()
    run()
    return time.process_time() - start


@pytest.mark.parametrize(
    ("build", "target"),
    [(batched, 0.02), (unbatched, 0.02), (mixed, 0.02), (many_small_operations, 0.04)],
)
def test_meters_cost_little(report, files, monkeypatch, build, target):
    metered, bare = epoch(build(files)), epoch(build(files))
    metered()
    plan = _core.Plan
    monkeypatch.setattr(
        _core, "Plan", lambda kind, attrs, inputs: plan(kind, attrs | {"meter": None}, inputs)
    )
    monkeypatch.setattr(lowering, "_site_numbers", itertools.repeat(0))  # which is no site
    bare()  # a dataset keeps the plan of its first epoch
    ratios = []
    for pair in range(PAIRS):
        times = {run: processor_time(run) for run in [metered, bare][:: 1 if pair % 2 else -1]}
        ratios.append(times[metered] / times[bare])
    cost = statistics.median(ratios) - 1
    report(f"{cost:+6.1%} processor time (target under {target:.0%})")
    assert cost < target
