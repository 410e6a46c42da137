"""Reading from a store: what it costs in processor time, and what latency and busy Python cost."""

import contextlib
import random
import resource
import ssl
import subprocess
import sys
import threading
import time

import fsspec
import pytest
from support.records import framed
from support.remote import reach
from wire_server import WireServer

import feedline as fl

GIB = 1 << 30
RECORD = 4096
RANGE = 4 << 20
SHARD = 128 << 20
LAYOUTS = {"512MiB": 512 << 20, "16MiB": 16 << 20, "1MiB": 1 << 20}
# Each is a setting that only the Python client can honour.
THROUGH_PYTHON = {
    "http": {"ssl": ssl.create_default_context()},
    "s3": {"config_kwargs": {"connector_args": {"force_close": False}}},
}


def names_of(size, total):
    count = total // size
    return [f"bucket/{size}/train-{index:05d}-of-{count:05d}" for index in range(count)]


@pytest.fixture(scope="module")
def serve(loopback_only, tmp_path_factory):
    """Starts a server with the arguments of `WireServer`."""
    path = tmp_path_factory.mktemp("remote") / "records"
    mebibyte = framed(random.Random(seed).randbytes(RECORD - 16) for seed in range(256))
    with open(path, "wb") as file:
        file.writelines([mebibyte] * (max(LAYOUTS.values()) >> 20))
    with contextlib.ExitStack() as stack:
        yield lambda **how: stack.enter_context(contextlib.closing(WireServer(path, **how)))
    path.unlink()


@pytest.fixture(scope="module")
def near(serve):
    return serve()


@pytest.fixture(scope="module")
def far(serve):
    return serve(delay=0.030)


def in_sequence(urls, **on):
    return fl.data.TFRecordDataset(urls, **on)


def by_name(urls, **on):
    names = fl.data.Dataset.from_tensor_slices(urls)
    return names.flat_map(lambda name: fl.data.TFRecordDataset(name, **on))


def interleaved(urls, **on):
    return fl.data.TFRecordDataset(urls, num_parallel_reads=16, **on)


def reader(server, scheme, size, total, pipeline=in_sequence, **more_options):
    """A function that reads and verifies `total` bytes of records, in files of that size."""
    start, options = reach(server, scheme)
    urls = [start + name for name in names_of(size, total)]
    records = pipeline(urls, storage_options=(options or {}) | more_options)
    lengths = records.map(fl.strings.length).batch(1024)

    def read():
        assert sum(map(len, lengths)) == total // RECORD

    return read


def least(clock, *jobs, rounds=3):
    """What each job takes on that clock at its best, in alternating rounds."""

    def taken(job):
        start = clock()
        job()
        return clock() - start

    return list(map(min, zip(*(map(taken, jobs) for _ in range(rounds)), strict=True)))


def processor_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)  # only those that have ended
    return time.process_time() + children.ru_utime + children.ru_stime


def curl(server, total):
    """Fetches the same ranges on as many connections, and throws them away."""
    requests = [
        f'url = "{server.url(name)}"\nrange = {at}-{at + RANGE - 1}\n'
        for name in names_of(SHARD, total)
        for at in range(0, SHARD, RANGE)
    ]
    command = "curl --no-progress-meter --fail -Z --parallel-immediate --parallel-max 16 -K -"
    settings = "next\n".join(requests).encode()
    subprocess.run(command.split(), input=settings, stdout=subprocess.DEVNULL, check=True)


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_processor_time(near, report, scheme):
    total = 2 * GIB
    ours, python, peer = least(
        processor_time,
        reader(near, scheme, SHARD, total),
        reader(near, scheme, SHARD, total, **THROUGH_PYTHON[scheme]),
        lambda: curl(near, total),
    )
    report(
        f"{ours / total * 1e9:6.2f} s for each GB: {ours / python:.2f} of the Python client's "
        f"(target 0.6) and {ours / peer:.2f} of curl's (target 1.5)"
    )
    assert ours <= 0.6 * python and ours <= 1.5 * peer


def beside_a_spinning_thread(job):
    is_done = False

    def spin():
        while not is_done:
            pass

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        job()
    finally:
        is_done = True
        thread.join()


def beside_a_spinning_process(job):
    with subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]) as process:
        try:
            job()
        finally:
            process.kill()


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_busy_python(near, report, scheme):
    total = 2 * GIB
    read = reader(near, scheme, SHARD, total)
    thread, process = least(
        time.perf_counter,
        lambda: beside_a_spinning_thread(read),
        lambda: beside_a_spinning_process(read),
    )
    report(
        f"{process / thread:6.0%} of {total / process / 1e6:.0f} MB/s kept when a thread spins "
        "instead of a process (target 80%)"
    )
    assert process / thread >= 0.8


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_a_distant_store(serve, near, report, scheme):
    """The time includes the first round trips, in which little can be asked for."""
    total = 16 * GIB
    servers = near, serve(delay=0.100, rate=100e6)
    readers = [reader(server, scheme, SHARD, total) for server in servers]
    undelayed, delayed = least(time.perf_counter, *readers, rounds=1)
    report(
        f"{undelayed / delayed:6.0%} of {total / undelayed / 1e6:.0f} MB/s kept with 100 ms, and "
        "100 MB/s a connection (target 80%)"
    )
    assert undelayed / delayed >= 0.8


@pytest.mark.parametrize("scheme", ["http", "s3"])
@pytest.mark.parametrize("pipeline", [in_sequence, by_name, interleaved])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_latency(near, far, report, scheme, pipeline, layout):
    total = 4 * GIB
    readers = [reader(each, scheme, LAYOUTS[layout], total, pipeline) for each in (near, far)]
    undelayed, delayed = least(time.perf_counter, *readers, rounds=2)
    kept = undelayed / delayed
    report(f"{kept:6.0%} of {total / undelayed / 1e6:.0f} MB/s kept with 30 ms (target 70%)")
    assert kept >= 0.7


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_against_fsspecs_files(far, race, scheme):
    """With the latency. The peer only fetches the bytes, each file in one read."""
    start, options = reach(far, scheme)
    size, total = 16 << 20, GIB // 4

    def fetch():
        for name in names_of(size, total):
            with fsspec.open(start + name, **options or {}) as file:
                assert len(file.read()) == size

    race(reader(far, scheme, size, total), {"fsspec.open": fetch}, at_least=2)
