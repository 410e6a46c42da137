"""How long Ctrl-C takes to arrive as a KeyboardInterrupt, with the iterator dropped on the way."""

import os
import signal
import threading
import time

import numpy as np
import pytest
from workloads import parsed

import feedline as fl


def sleeping(rows):
    def wait(label):
        time.sleep(1)
        return label

    return rows.map(lambda image, label: fl.numpy_function(wait, [label], fl.int64), 2)


def rare(image, label):
    return label == 0


WORK = {
    "a buffer fills": lambda rows: next(iter(rows.filter(rare).shuffle(10**12))),
    "a filter rejects all": lambda rows: list(rows.filter(lambda image, label: label < 0)),
    "all is skipped": lambda rows: list(
        rows.map(lambda image, label: fl.ensure_shape(image[:label], [20, 28])).ignore_errors()
    ),
    "a reduction": lambda rows: rows.reduce(np.int64(0), lambda total, row: total + row[1]),
    "a slow Python function": lambda rows: list(iter(sleeping(rows))),
}


@pytest.mark.parametrize("name", WORK)
def test_ctrl_c(report, files, name):
    rows = parsed(fl, "mnist", files("mnist")).repeat()
    sent, delays = [], []

    def interrupt():
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    for after in (0.11, 0.23, 0.37):
        threading.Timer(after, interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            WORK[name](rows)
        delays.append(time.perf_counter() - sent[-1])
    report(f"{max(delays) * 1000:6.1f} ms at worst (limit 200)")
    assert max(delays) < 0.2
