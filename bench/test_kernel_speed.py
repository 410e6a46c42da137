"""Each kernel that this CPU can run, beside the portable one, and the parser on its own."""

import numpy as np
import pytest
import tensorflow as tf
from workloads import PARSING

import feedline as fl
from feedline import _core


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
