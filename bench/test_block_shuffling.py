"""`block_shuffle`: its speed, how soon it starts, and how well a network learns from it."""

import os
import time

import numpy as np
import pytest
from support.records import evict, framed
from test_cold import read_through
from workloads import PARSING, SHUFFLE_BUFFERS, epoch, parsed

import feedline as fl


def batched(dataset, name):
    _, size, padded = PARSING[name]
    return dataset.padded_batch(size) if padded else dataset.batch(size)


@pytest.mark.parametrize("name", ["mnist", "tabular", "tokens", "gzip", "jpeg"])
def test_cached_files(race, files, name):
    dataset = parsed(fl, name, files(name, 1 if name == "jpeg" else 2))
    peers = {"a buffer": epoch(batched(dataset.shuffle(SHUFFLE_BUFFERS[name], seed=1), name))}
    race(epoch(batched(dataset.block_shuffle(seed=1), name)), peers, at_least=0.9)


@pytest.mark.parametrize("name", ["mnist", "scan"])
def test_evicted_files(race, files, name):
    paths = files(name, 2)
    ours = epoch(batched(parsed(fl, name, paths).block_shuffle(seed=1), name))
    peers = {"a plain read": lambda: read_through(paths)}
    race(ours, peers, at_least=0.8, rounds=10, before_each=lambda: evict(paths))


@pytest.mark.parametrize("given", ["a list", "a pattern"])
def test_first_batch_of_many_shards(report, tmp_path, given):
    def seconds(count):
        paths = [f"{tmp_path}/of{count}-{at:05}-of-{count:05}" for at in range(count)]
        for at, path in enumerate(paths):
            if at % 1000 == 0:
                with open(original := path, "wb") as file:
                    file.write(framed([bytes(1000)] * 100))
            else:
                os.link(original, path)
        names, times = paths if given == "a list" else f"{tmp_path}/of{count}-*", []
        for _ in range(3):
            start = time.perf_counter()
            next(iter(fl.data.TFRecordDataset(names).block_shuffle(seed=1).batch(256)))
            times.append(time.perf_counter() - start)
        return min(times)

    few, many = seconds(10), seconds(100_000)
    report(f"{many:.2f} s from 100,000 shards, and {few:.2f} s from 10 (target: under 1 s more)")
    assert many - few < 1


CLASSES, FEATURES, HIDDEN, EACH = 10, 32, 64, 6000
SEEDS = range(5)


def examples(rng, each):
    """Sorted by class. A class is four overlapping clusters, so no straight cut parts them."""
    centres = np.random.default_rng(0).normal(size=(CLASSES, 4, FEATURES))
    labels = np.repeat(np.arange(CLASSES), each)
    points = centres[labels, rng.integers(4, size=len(labels))]
    return (points + 1.3 * rng.normal(size=points.shape)).astype(np.float32) / 2, labels


def accuracy_after(batches, steps, test, seed):
    """Of a network with one hidden layer, trained by SGD with a falling rate. In percent."""
    rng = np.random.default_rng(seed)
    first = rng.normal(size=(FEATURES, HIDDEN)) / FEATURES**0.5
    second, bias = rng.normal(size=(HIDDEN, CLASSES)) / HIDDEN**0.5, np.zeros(CLASSES)
    for step, batch in enumerate(batches):
        points, labels = batch["x"], batch["y"]
        hidden = np.maximum(points @ first, 0)
        logits = hidden @ second + bias
        slope = np.exp(logits - logits.max(1, keepdims=True))
        slope /= slope.sum(1, keepdims=True)
        slope[np.arange(len(labels)), labels] -= 1
        slope *= 0.3 * (1 - 0.9 * step / steps) / len(labels)
        first -= points.T @ (slope @ second.T * (hidden > 0))
        second -= hidden.T @ slope
        bias -= slope.sum(0)
    points, labels = test
    return 100 * np.mean((np.maximum(points @ first, 0) @ second + bias).argmax(1) == labels)


@pytest.mark.parametrize("shards", [2, 100])
def test_training_on_data_that_is_stored_class_by_class(report, tmp_path, shards):
    rng = np.random.default_rng(1)
    (points, labels), test = examples(rng, EACH), examples(rng, 2000)
    # The padding makes it 490 MB, which is several windows at the default memory.
    columns = {"x": points, "y": labels, "padding": [bytes(8000)] * len(labels)}
    fl.io.write(tmp_path / "train", columns, shards)
    spec = {"x": fl.io.FixedLenFeature([FEATURES], fl.float32)}
    rows = fl.read(f"{tmp_path}/train-*", spec | {"y": fl.io.FixedLenFeature([], fl.int64)})
    shuffles = {
        "global_shuffle": rows.global_shuffle,
        "block_shuffle": rows.block_shuffle,
        # As many records as the default memory holds.
        "shuffle": lambda seed: rows.shuffle(16_000, seed),
    }

    def accuracy(shuffle, seed):
        batches = shuffle(seed).repeat(2).batch(100).as_numpy_iterator()
        return accuracy_after(batches, 2 * len(labels) // 100, test, seed)

    mean = {key: np.mean([accuracy(way, seed) for seed in SEEDS]) for key, way in shuffles.items()}
    report(", ".join(f"{key} {percent:.1f}%" for key, percent in mean.items()))
    assert mean["block_shuffle"] > mean["global_shuffle"] - 0.5
