"""The check of the mixed and packed job passes feedline's rows, and can fail."""

from importlib import import_module
from itertools import islice

import numpy as np
import pytest
from support.paths import ROOT


def test_wrong_rows_are_noticed(tmp_path, monkeypatch, loopback_only):
    monkeypatch.syspath_prepend(ROOT / "bench")
    job, ours = (import_module(f"peers.pretraining.{name}") for name in ("job", "with_feedline"))
    for corpus in job.WEIGHTS:
        (tmp_path / corpus).mkdir()
        ours.write(tmp_path / corpus, job.shards(corpus, scale=0.005))
    loader = ours.Loader(job.Job(str(tmp_path), cache=""), None)
    batches = np.array([loader.tokens(batch) for batch in islice(loader.batches, 50)])
    assert 0.97 < job.checked_fill(batches) < 1
    for wrong, message in [
        (np.roll(batches, 9), "not whole"),
        (np.where(batches == job.END + 1, 0, batches), "lacks tokens"),
        (np.where(batches == 2, 1, batches), "shares"),
    ]:
        with pytest.raises(ValueError, match=message):
            job.checked_fill(wrong)
