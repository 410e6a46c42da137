"""Reading from a store: what its latency costs, and how the speed compares with fsspec's own."""

import contextlib
import multiprocessing
import random
import time

import fsspec
import pytest
from support.faulty_server import FaultyServer
from support.records import framed
from support.remote import reach

import feedline as fl

LATENCY = 0.030
TOTAL = 1 << 30
UNIT = 1 << 20  # of four-kilobyte records
LAYOUTS = {"2x512MiB": 512 << 20, "64x16MiB": 16 << 20, "1024x1MiB": 1 << 20}


def names_of(layout):
    count = TOTAL // LAYOUTS[layout]
    return [f"bucket/{layout}/train-{index:05d}-of-{count:05d}" for index in range(count)]


def serve(pipe):
    unit = framed(random.Random(seed).randbytes(4096 - 16) for seed in range(UNIT // 4096))
    files = {}
    for layout, size in LAYOUTS.items():
        files |= dict.fromkeys(names_of(layout), unit * (size // UNIT))
    with FaultyServer() as near, FaultyServer() as far:
        near.files, far.files, far.delay = files, files, LATENCY
        pipe.send(
            [{scheme: reach(each, scheme) for scheme in ("http", "s3")} for each in (near, far)]
        )
        with contextlib.suppress(EOFError):
            pipe.recv()


@pytest.fixture(scope="module")
def stores(loopback_only):
    """How to reach the same files without and with the latency. The server has its own GIL."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,))
    process.start()
    theirs.close()
    yield ours.recv()
    ours.close()
    process.join()


def in_sequence(urls, **on):
    return fl.data.TFRecordDataset(urls, **on)


def by_name(urls, **on):
    names = fl.data.Dataset.from_tensor_slices(urls)
    return names.flat_map(lambda name: fl.data.TFRecordDataset(name, **on))


def interleaved(urls, **on):
    return fl.data.TFRecordDataset(urls, num_parallel_reads=16, **on)


def reader(store, names, pipeline, size=TOTAL):
    start, options = store
    records = pipeline([start + name for name in names], storage_options=options)
    lengths = records.map(fl.strings.length).batch(1024)

    def read():
        assert sum(map(len, lengths)) == size // 4096

    return read


@pytest.mark.parametrize("scheme", ["http", "s3"])
@pytest.mark.parametrize("pipeline", [in_sequence, by_name, interleaved])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_latency(stores, report, scheme, pipeline, layout):
    readers = [reader(store[scheme], names_of(layout), pipeline) for store in stores]
    best = [float("inf")] * 2
    for _ in range(3):
        for number, read in enumerate(readers):
            start = time.perf_counter()
            read()
            best[number] = min(best[number], time.perf_counter() - start)
    kept = best[0] / best[1]
    report(f"{kept:6.0%} of {TOTAL / best[0] / 1e6:.0f} MB/s kept with 30 ms (target 70%)")
    assert kept >= 0.7


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_against_fsspecs_files(stores, race, scheme):
    """With the latency. The peer only fetches the bytes, each file in one read."""
    start, options = store = stores[1][scheme]
    names = names_of("64x16MiB")[:16]

    def fetch():
        for name in names:
            with fsspec.open(start + name, **options or {}) as file:
                assert len(file.read()) == 16 << 20

    race(reader(store, names, in_sequence, TOTAL // 4), {"fsspec.open": fetch}, at_least=2)
