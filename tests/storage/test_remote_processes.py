"""Ctrl-C, dropped iterators, exit, forks and workers, while requests are under way."""

import gc
import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest
from support import faulty_server as faults
from support.records import framed, run_python
from support.remote import RANGE, add_shards, reach

import feedline as fl
from feedline._storage.remote import loop

# Far longer than any of these tests may take, so none passes because a stall timed out.
ENDLESS = {"FEEDLINE_STORE_TIMEOUT": "3000", "FEEDLINE_STORE_PATIENCE": "3000"}


def wait_for(condition):
    deadline = time.monotonic() + 150
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_ctrl_c_ends_each_kind_of_wait(server):
    [name], _ = add_shards(server, 1, stem="interrupted")
    source = """
        import signal, sys
        import feedline as fl
        from feedline._cli.main import main
        signal.signal(signal.SIGINT, signal.default_int_handler)
        url = sys.argv[1]
        indexed = fl.data.TFRecordDataset(url, indexed=True)
        for wait in [
            lambda: list(fl.data.TFRecordDataset(url)),
            lambda: fl.data.TFRecordDataset(url, indexed=True),
            lambda: indexed[3],
            lambda: fl.io.read_file(url),
            lambda: fl.io.write_file(url, b"new"),
            lambda: fl.io.gfile.GFile(url).read(),
            lambda: main(["head", url]),
        ]:
            try:
                print("ready", flush=True)
                input()
                wait()
            except KeyboardInterrupt:
                print("interrupted", flush=True)
    """
    process = subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(source), server.url(name)],
        env=os.environ | ENDLESS,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        for number in range(7):
            assert process.stdout.readline() == "ready\n"
            server.inject(faults.silence, at=1 if number == 6 else None)
            print(file=process.stdin, flush=True)
            wait_for(lambda: server.faults_left() == 0)
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
        assert (process.communicate(timeout=150), process.returncode) == (("", ""), 0)
    finally:
        process.kill()


def test_dropping_an_iterator_ends_its_retries(server, small_ranges, monkeypatch):
    monkeypatch.setenv("FEEDLINE_STORE_PATIENCE", "3000")
    [name], records = add_shards(server, 1)
    server.inject(faults.status(503), at=RANGE, times=10_000)
    before = set(loop.current().tasks)
    iterator = fl.data.TFRecordDataset(server.url(name)).as_numpy_iterator()
    assert next(iterator) == records[0]
    wait_for(lambda: server.faults_left() < 10_000)
    assert loop.current().tasks - before
    del iterator
    gc.collect()
    wait_for(lambda: not loop.current().tasks - before)


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_exit_is_clean_and_finishes_what_was_left_open(server, tmp_path, scheme):
    [name], _ = add_shards(server, 1, 3000)
    start, options = reach(server, scheme)
    server.inject(faults.stall, at=2 << 20)
    source = f"""
        import os, sys
        import feedline as fl
        os.dup2(1, 2)
        on = {{"storage_options": {options}}}
        writer = fl.io.TFRecordWriter("{start}bucket/records", **on)
        writer.write(b"record")
        file = fl.io.gfile.GFile("{start}bucket/text", "w", **on)
        file.write("text")
        fl.io.TFRecordWriter("{start}bucket/dropped", **on).write(b"dropped")
        records = iter(fl.data.TFRecordDataset("{start}{name}", **on).prefetch(10_000))
        next(records)
    """
    assert run_python(source, env=os.environ | ENDLESS | {"TMPDIR": str(tmp_path)}) == ""
    assert b"text" in server.files["bucket/text"]
    assert framed([b"record"]) in server.files["bucket/records"]
    assert framed([b"dropped"]) in server.files["bucket/dropped"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_a_forked_child_reads_and_leaves_its_parent_alone(server, scheme):
    names, records = add_shards(server, 2, 3000)
    start, options = reach(server, scheme)
    source = f"""
        import os, sys, warnings
        import feedline as fl
        os.dup2(1, 2)
        warnings.simplefilter("ignore", DeprecationWarning)
        fl.configure(memory_limit={128 * RANGE})
        urls = {[start + name for name in names]}
        dataset = fl.data.TFRecordDataset(urls, indexed=True, storage_options={options})
        writer = fl.io.TFRecordWriter("{start}bucket/new", storage_options={options})
        records = dataset.as_numpy_iterator()
        first = next(records)
        if os.fork() == 0:
            sys.exit(0 if dataset[0] == first and sum(1 for _ in dataset) == 6000 else 1)
        print(os.wait()[1], 1 + sum(1 for _ in records))
        writer.close()
    """
    assert run_python(source, env=os.environ | ENDLESS) == f"0 {len(records)}"
    assert [request.name for request in server.requests].count("bucket/new") == 1


def test_data_loader_workers_get_the_credentials(server, tmp_path):
    _, records = add_shards(server, 2, 20)
    server.credentials = "user:password"
    (tmp_path / "main.py").write_text(
        textwrap.dedent(f"""
        import feedline as fl
        from torch.utils.data import DataLoader

        if __name__ == "__main__":
            url = "http://user:password@{server.host}/bucket/data"
            dataset = fl.data.TFRecordDataset(url, storage_options={{"simple_links": False}})
            lengths = dataset.map(fl.strings.length).to_torch()
            for method, workers in [("fork", 2), ("spawn", 1)]:
                loader = DataLoader(
                    lengths, None, num_workers=workers, multiprocessing_context=method
                )
                print(sorted(map(int, loader)))
        """)
    )
    printed = subprocess.check_output(
        [sys.executable, tmp_path / "main.py"], text=True, timeout=250
    )
    assert printed.splitlines() == [str(sorted(map(len, records)))] * 2
