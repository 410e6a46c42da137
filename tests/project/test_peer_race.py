"""The race of the peers runs, and its check of their records can fail."""

import json
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from support.paths import ROOT

import feedline as fl


def test_a_short_race(tmp_path):
    results = tmp_path / "results.json"
    flags = "--peers feedline bare --workloads mnist --scale 0.01 --seconds 0.01 --results"
    command = [sys.executable, "-m", "peers", *flags.split(), results]
    assert "| Bare pass |" in subprocess.check_output(command, cwd=ROOT / "bench", text=True)
    peers = json.loads(results.read_text())["peers"]
    assert peers["feedline"]["refuses"] == ["length", "data"]
    assert peers["bare"]["refuses"] == []


@pytest.mark.parametrize("workload", ["mnist", "jpeg"])
def test_wrong_records_are_noticed(workload, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    checks, workloads = import_module("peers.checks"), import_module("workloads")
    files = checks.write_sample(tmp_path, workload).files[:4]
    batches = list(workloads.plain(fl, workload, files).as_numpy_iterator())

    def are_right(batches):
        return checks.expected.are_right(workload, files, batches)

    assert are_right(batches)
    assert not are_right(batches[1:])
    assert not are_right([(images, np.roll(labels, 1)) for images, labels in batches])
    assert not are_right([(images[..., ::-1], labels) for images, labels in batches])


def test_wrong_rows_of_a_job_are_noticed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    checks, job = import_module("peers.checks"), import_module("jobs").JOBS["clicks"]
    files = checks.write_sample(tmp_path, "clicks").files
    batches = list(job.plain(fl, files).as_numpy_iterator())
    assert checks.expected.are_right("clicks", files, batches)
    assert not checks.expected.are_right("clicks", files, batches[1:])
    swapped = [(dense, ids, 1 - labels) for dense, ids, labels in batches]
    assert not checks.expected.are_right("clicks", files, swapped)
