"""Every operation's kernel beside TensorFlow's, and the variants of the checksum and the parser."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from statistics import geometric_mean

import kernel_race
import numpy as np
import pytest
import tensorflow as tf
from kernel_race import timing
from workloads import PARSING

import feedline as fl
from feedline import _core


@pytest.fixture(scope="module")
def ratio_of():
    """Races a case in a fresh process, where TensorFlow's threads can still be set."""
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), timing.use_one_thread
    ) as pool:
        yield cache(lambda name: pool.submit(timing.race, name).result().ratio)


@pytest.mark.parametrize("name", kernel_race.CASES)
def test_kernel(ratio_of, report, name):
    report(f"{ratio_of(name):6.2f} times as fast as TensorFlow (target 1)")
    assert ratio_of(name) >= 1


def test_mean_of_the_common_kernels(ratio_of, report):
    mean = geometric_mean(map(ratio_of, kernel_race.selected(kernel_race.COMMON)))
    report(f"{mean:6.2f} times as fast as TensorFlow (target {kernel_race.COMMON_MEAN})")
    assert mean >= kernel_race.COMMON_MEAN


def test_no_kernel_is_left_out():
    assert kernel_race.uncovered_kernels() == []


@pytest.mark.parametrize("size", [1000, 1_000_000])
@pytest.mark.parametrize("name", _core.crc32c_kernels())
def test_crc32c(benchmark, name, size):
    benchmark.group = f"crc32c of {size} bytes"
    benchmark(_core.crc32c_kernels()[name], np.random.default_rng(0).bytes(size))


@pytest.mark.parametrize("name", _core.varint_kernels())
def test_varints(benchmark, name):
    benchmark.group = "100,000 token ids"
    ids = (50_000 ** np.random.default_rng(0).random(100_000)).astype(np.int64)
    packed = fl.train.Int64List(value=ids.tolist()).SerializeToString()[4:]
    assert benchmark(_core.varint_kernels()[name], packed).tolist() == ids.tolist()


@pytest.mark.parametrize("name", ["mnist", "tabular", "tokens", "sequence"])
def test_parsing_a_list_of_bytes(race, files, name):
    parse, size, _ = PARSING[name]
    records = list(fl.data.TFRecordDataset(files(name)).take(size).as_numpy_iterator())
    peer = {"TensorFlow": lambda: parse(tf, tf.convert_to_tensor(records))}
    race(lambda: parse(fl, fl.convert_to_tensor(records)), peer, at_least=1)
