"""The time to import, and the memory that a pipeline takes. Each is measured in a new process."""

import compileall
import subprocess
import sys
from pathlib import Path

import pytest

import feedline

IMPORT = """
import time, numpy
start = time.perf_counter()
import feedline
print(time.perf_counter() - start)
"""

MEMORY = """
import re, sys, feedline, workloads

def anonymous():
    return int(re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024

before = anonymous()
dataset = workloads.plain(feedline, sys.argv[1], sys.argv[2:])
print(max(anonymous() for _ in range(2) for _ in dataset.as_numpy_iterator()) - before)
"""


def measure(source, *arguments):
    command = [sys.executable, "-c", source, *arguments]
    return float(subprocess.check_output(command, cwd=Path(__file__).parent))


def test_import_time(report):
    compileall.compile_dir(Path(feedline.__file__).parent, quiet=1)  # as pip does
    seconds = min(measure(IMPORT) for _ in range(5))
    report(f"{seconds * 1000:6.1f} ms more than numpy (limit 50)")
    assert seconds <= 0.050


@pytest.mark.parametrize(("name", "scale"), [("mnist", 1), ("mnist", 10), ("gzip", 1)])
def test_anonymous_memory(report, files, name, scale):
    megabytes = measure(MEMORY, name, *files(name, scale))
    report(f"{megabytes:6.1f} MB (limit 64)")
    assert megabytes <= 64
