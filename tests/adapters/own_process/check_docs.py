"""The pages that start frameworks. They come first: one forks, which is unsafe once JAX runs."""

import functools
from types import SimpleNamespace

import torch
from support.docstrings import examples, failures_in
from support.samples import run_samples, write_digits

import feedline


def test_multi_node(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    ranks = torch.distributed
    alone = {"backend": "gloo", "store": ranks.HashStore(), "rank": 0, "world_size": 1}
    monkeypatch.setattr(
        ranks, "init_process_group", functools.partial(ranks.init_process_group, **alone)
    )
    write_digits()
    spec = {"label": feedline.io.FixedLenFeature([], feedline.int64)}
    given = {
        "parse": lambda record: feedline.io.parse_single_example(record, spec),
        "model": SimpleNamespace(state_dict=dict),
    }
    names = run_samples("docs/multi-node.md", device="cpu", **given)
    feedline.random.set_seed(None)
    assert next(names["iterator"])["label"].shape == (256,)
    assert next(iter(names["ds"]))["label"].shape == (64,)
    ranks.destroy_process_group()


def test_training(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_samples("docs/training.md")["model"].history.epoch == [0, 1]


def test_the_docstrings_that_start_jax(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "".join(failures_in(*each) for each in examples(own_process=True).items()) == ""
