"""More threads, and how many cores a pipeline could keep busy."""

import time
from collections import Counter

import pytest
import serial_parts
from data_sets import DATA
from jobs import JOBS
from workloads import PARSING, READERS, epoch, parsed, plain

import feedline as fl


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDLINE_CACHE", str(tmp_path / "cache"))
    yield
    fl.configure(threads=0)


def rounds_for(name):
    """An epoch of the others takes a tenth of a second."""
    return 3 if name == "jpeg" else 15


def on_threads(count, dataset):
    def run():
        fl.configure(threads=count)
        epoch(dataset)()

    return run


@pytest.mark.parametrize("name", PARSING)
def test_two_threads_against_one(race, files, name):
    dataset = plain(fl, name, files(name))
    race(
        on_threads(2, dataset),
        {"one thread": on_threads(1, dataset)},
        at_least=1.7,
        rounds=rounds_for(name),
    )


@pytest.mark.parametrize("name", PARSING)
def test_sixteen_threads_to_a_core(race, files, name):
    dataset, cores = plain(fl, name, files(name)), fl.build_info()["threads"]
    peers = {"one to a core": on_threads(cores, dataset)}
    race(on_threads(16 * cores, dataset), peers, at_least=0.9, rounds=rounds_for(name))


@pytest.mark.parametrize("name", [*PARSING, *JOBS])
def test_serial_shares(report, files, name):
    """The serial parts run beside each other, so the largest limits the cores in use."""
    data = JOBS[name].data if name in JOBS else name
    shards = files(data) * 1000
    dataset = JOBS[name].plain(fl, shards) if name in JOBS else plain(fl, name, shards)
    largest = Counter(serial_parts.shares(dataset)).most_common(3)
    cores = 1 / largest[0][1]
    target = READERS if DATA[data].compression else 32
    listed = ", ".join(f"{part} {share:.1%}" for part, share in largest)
    report(f"{cores:6.0f} cores, derived (target {target}): {listed}")
    assert cores >= target


def watch(dataset):
    """Three seconds' statistics by stage."""
    iterator, end = dataset.as_numpy_iterator(), time.monotonic() + 3
    while time.monotonic() < end:
        next(iterator)
    return {stage.name: stage for stage in iterator.stats().stages}


def test_the_sequencer_with_an_index(report, files):
    shuffled = parsed(fl, "mnist", files("mnist")).global_shuffle(1).repeat()
    stages = watch(shuffled.batch(PARSING["mnist"][1]))
    seconds = stages["global_shuffle"].busy_seconds + stages["repeat"].busy_seconds
    rate = stages["repeat"].elements / seconds / 1e6
    report(f"{rate:6.0f} million references a second (target 50)")
    assert rate >= 50
