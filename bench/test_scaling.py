"""More threads, and how many cores a pipeline could keep busy."""

import time

import pytest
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


def watch(dataset):
    """Three seconds' statistics by stage, and the consumer's own busy time."""
    iterator, start, end = dataset.as_numpy_iterator(), time.thread_time(), time.monotonic() + 3
    while time.monotonic() < end:
        next(iterator)
    consumer = time.thread_time() - start
    return {stage.name: stage for stage in iterator.stats().stages}, consumer


@pytest.mark.parametrize("name", PARSING)
def test_serial_shares(report, files, name):
    """Three parts are serial, and run beside each other. The largest limits the cores in use."""
    fl.configure(threads=1)
    stages, consumer = watch(plain(fl, name, files(name), readers=None).repeat())
    busy = {name: stage.busy_seconds for name, stage in stages.items()}
    total = sum(busy.values()) + consumer
    reader, sequencer = busy["records"], busy.get("shuffle", 0) + busy["repeat"]
    cores = total / max(consumer, sequencer, reader / READERS)
    report(
        f"consumer {consumer / total:.1%}, sequencer {sequencer / total:.1%}, "
        f"readers {reader / total:.1%}: {cores:.0f} cores with {READERS} files at once"
    )
    assert cores >= 4


def test_the_sequencer_with_an_index(report, files):
    shuffled = parsed(fl, "mnist", files("mnist")).global_shuffle(1).repeat()
    stages, _ = watch(shuffled.batch(PARSING["mnist"][1]))
    seconds = stages["global_shuffle"].busy_seconds + stages["repeat"].busy_seconds
    rate = stages["repeat"].elements / seconds / 1e6
    report(f"{rate:6.0f} million references a second (target 50)")
    assert rate >= 50
