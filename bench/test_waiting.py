"""How much of its time a training loop spends waiting for input, with start-up included."""

import time
from functools import partial
from itertools import islice
from pathlib import Path

import workloads

import feedline as fl

STEP_SECONDS = 0.005
WARM_UP_STEPS = 10


def with_a_fixed_step(batches):
    """The step keeps one core busy, as launching kernels does."""
    start, stepping = time.perf_counter(), 0.0
    for _ in batches:
        arrival = time.perf_counter()
        while (now := time.perf_counter()) < arrival + STEP_SECONDS:
            pass
        stepping += now - arrival
    return 1 - stepping / (time.perf_counter() - start)


def waiting_shares(loop, pipeline, steps):
    """The share of `loop`'s time that goes to getting feedline's tensors, and tf.data's.

    The third figure is the part of the first in which the next batch was not ready. The rest is
    spent on making tensors of one batch and freeing those of the last.
    """
    import tensorflow as tf
    import torch

    ours = pipeline(fl).take(steps).to_torch()
    theirs = pipeline(tf).take(steps).prefetch(tf.data.AUTOTUNE)

    def their_tensors():
        for batch in theirs:
            yield [torch.from_dlpack(tensor) for tensor in batch]

    loop(islice(ours, WARM_UP_STEPS))
    loop(islice(their_tensors(), WARM_UP_STEPS))
    batches = iter(ours)
    share, stats = loop(batches), batches.stats()
    return share, loop(their_tensors()), stats.waited_seconds / stats.elapsed_seconds


def test_a_step_of_5_ms(files, report):
    pipeline = partial(workloads.plain, name="mnist", files=files("mnist"))
    share, peer, starved = waiting_shares(with_a_fixed_step, pipeline, steps=900)
    report(f"{starved:6.2%} waiting (target 1%); {share:.2%} with hand-over, tf.data {peer:.2%}")
    assert starved < 0.01
    assert share < peer


def test_the_classic_mnist_network(files, report, monkeypatch, request):
    import torch

    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples")
    import mnist_torch

    def pipeline(tf):
        digits = workloads.parsed(tf, "mnist", files("mnist"))
        flat = digits.map(lambda x, y: (tf.cast(tf.reshape(x, [784]), tf.float32) / 255, y))
        return flat.shuffle(10_000, seed=1).batch(64)

    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)
    epoch = partial(mnist_torch.train_epoch, *mnist_torch.build(784, 10, "cpu"))
    share, peer, starved = waiting_shares(epoch, pipeline, steps=300)
    report(f"{starved:6.2%} waiting; {share:.2%} with hand-over, tf.data {peer:.2%}")
    assert share < peer
