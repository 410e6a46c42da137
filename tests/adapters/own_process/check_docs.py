"""The pages that start frameworks. They come first: one forks, which is unsafe once JAX runs."""

import sys
from pathlib import Path

import torch
from support.docstrings import examples, failures_in
from support.samples import run_samples

import feedline


def test_multi_node(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    ranks = torch.distributed
    join = ranks.init_process_group
    monkeypatch.setattr(
        ranks,
        "init_process_group",
        lambda backend: join(backend, store=ranks.HashStore(), rank=0, world_size=1),
    )

    def train(last_step):
        monkeypatch.setattr(sys, "argv", ["train.py", str(last_step)])
        return run_samples("docs/multi-node.md")["model"].module.weight

    stopped, resumed = train(3), train(8)
    Path("checkpoint.pt").unlink()
    assert torch.equal(resumed, train(8)) and not torch.equal(resumed, stopped)
    feedline.random.set_seed(None)


def test_training(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_samples("docs/training.md")["model"].history.epoch == [0, 1]


def test_the_docstrings_that_start_jax(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "".join(failures_in(*each) for each in examples("jax").items()) == ""
