"""Ctrl-C ends each wait for a pipe. The waits never end otherwise, so an answer is proof enough."""

import os
import threading

from support.command import records_in
from support.records import run_python

import feedline as fl


def test_ctrl_c_ends_each_wait(tmp_path):
    source = """
    import os, signal, sys, threading, time
    import feedline as fl
    from feedline._cli.main import main
    os.chdir(sys.argv[1])
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    LONG = os.urandom(1 << 20)
    fl.io.write_file("file", LONG)

    def write_record(pipe, compression=""):
        with fl.io.TFRecordWriter(pipe, compression) as writer:
            writer.write(LONG)

    def write_behind_a_thread(pipe):
        writer = fl.io.TFRecordWriter(pipe)
        threading.Thread(target=writer.write, args=[LONG], daemon=True).start()
        while True:
            writer.write(b"")

    def mapped(function):
        return lambda pipe: list(fl.data.Dataset.from_tensors(pipe).map(function))

    waits = [
        fl.io.read_file,
        mapped(fl.io.read_file),
        lambda pipe: list(fl.data.TFRecordDataset(pipe)),
        lambda pipe: list(fl.data.TextLineDataset(pipe)),
        lambda pipe: fl.io.gfile.GFile(pipe).read(),
        lambda pipe: main(["count", pipe]),
        lambda pipe: main(["head", pipe]),
        lambda pipe: main(["verify", pipe]),
        lambda pipe: fl.io.write_file(pipe, LONG),
        mapped(lambda pipe: (fl.io.write_file(pipe, LONG), 0)[1]),
        lambda pipe: fl.io.gfile.GFile(pipe, "wb").write(LONG),
        write_record,
        lambda pipe: write_record(pipe, "GZIP"),
    ]
    for number, wait in enumerate(waits):
        for has_other_end in (False, True):
            os.mkfifo(pipe := f"{number}-{has_other_end}")
            if has_other_end:
                os.open(pipe, os.O_RDWR)
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.15)
                wait(pipe)
            except KeyboardInterrupt:
                print("interrupted")
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.15)
        write_behind_a_thread(pipe)
    except KeyboardInterrupt:
        print("interrupted", flush=True)
    os._exit(0)
    """
    assert run_python(source, tmp_path).split() == ["interrupted"] * 27


def test_a_writer_that_was_interrupted_says_that_records_are_missing(tmp_path):
    source = """
    import os, signal, sys
    import feedline as fl
    os.mkfifo(pipe := sys.argv[1])
    os.open(pipe, os.O_RDWR)
    for handler in (signal.default_int_handler, lambda *_: writer.close()):
        writer = fl.io.TFRecordWriter(pipe)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        for call in (lambda: writer.write(bytes(1 << 20)), writer.close):
            try:
                while True:
                    call()
            except BaseException as error:
                print(type(error).__name__)
    """
    assert run_python(source, tmp_path / "pipe").split() == [
        *("KeyboardInterrupt", "CancelledError"),
        *("FailedPreconditionError", "CancelledError"),
    ]


def test_a_late_reader_gets_every_record(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    records, got = [os.urandom(100_000) for _ in range(20)], []
    reader = threading.Timer(0.1, lambda: got.extend(records_in(pipe)))
    reader.start()
    with fl.io.TFRecordWriter(pipe) as writer:
        for record in records:
            writer.write(record)
    reader.join()
    assert got == records
