"""The check of the race from S3 passes feedline's epochs, and can fail."""

from importlib import import_module

import numpy as np
import pytest
from support.paths import ROOT


@pytest.mark.parametrize("workload", ["small", "encoded", "decoded"])
def test_a_wrong_epoch_is_noticed(tmp_path, monkeypatch, workload):
    monkeypatch.syspath_prepend(ROOT / "bench")
    names = "job", "images", "probe", "with_feedline"
    job, images, probe, ours = (import_module(f"peers.stores.{name}") for name in names)
    stored = images.made(job.WORKLOADS[workload].data, 3)
    expected = [images.expected(workload, each) for each in stored]
    ours.write(tmp_path, job.shards(stored, 64))
    right = probe.epoch(ours, job.Job(workload, str(tmp_path), [], None), None)

    def check(epoch):
        job.check([epoch], 64, lambda number: expected[number % 3])

    check(right)
    for wrong, message in [
        ({"ids": right.ids[1:]}, "missing"),
        ({"ids": np.sort(right.ids)}, "not shuffled"),
        ({"labels": right.labels[::-1]}, "label"),
        ({"images": {number + 1: image for number, image in right.images.items()}}, "image"),
    ]:
        with pytest.raises(ValueError, match=message):
            check(right._replace(**wrong))
