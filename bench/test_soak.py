"""200 epochs of records from 1 kB to 10 MB, shuffled, with an abandoned iterator in each."""

import os
import re
from itertools import islice
from pathlib import Path

import numpy as np
from data_sets import example

import feedline as fl

EPOCHS = 200


def write_shards(folder):
    rng = np.random.default_rng(0)
    total = 0
    for shard, compression in enumerate(["", "", "GZIP", "ZSTD"]):
        sizes = rng.permutation([10**7, *(10 ** rng.uniform(3, 6, 40)).astype(int)])
        options = fl.io.TFRecordOptions(compression, compression_level=1)
        with fl.io.TFRecordWriter(folder / f"{shard}", options) as writer:
            for size in sizes:
                writer.write(example(data=(rng.bytes(1000) * (size // 1000 + 1))[:size]))
        total += sizes.sum()
    with open(folder / "0", "ab") as file:
        file.write(b"a torn write")
    return total


def footprint():
    status = Path("/proc/self/status").read_text()
    maps = Path("/proc/self/maps").read_text()
    return {
        "MiB": int(re.search(r"RssAnon:\s*(\d+)", status)[1]) // 1024,
        "descriptors": len(os.listdir("/proc/self/fd")),
        "threads": int(re.search(r"Threads:\s*(\d+)", status)[1]),
        "mappings": maps.count("\n"),
    }


def test_nothing_grows(report, tmp_path):
    def parse(record):
        data = fl.io.parse_single_example(record, {"data": fl.io.FixedLenFeature([], fl.string)})
        return fl.io.decode_raw(data["data"], fl.uint8)

    total = write_shards(tmp_path)
    records = fl.data.TFRecordDataset(tmp_path, num_parallel_reads=4)
    dataset = records.map(parse).ignore_errors().shuffle(50).ragged_batch(8).prefetch(4)
    history = []
    for epoch in range(EPOCHS):
        list(islice(dataset, 1 + epoch % 7))
        assert sum(len(batch.flat_values) for batch in dataset) == total
        history.append(footprint())

    early, late = history[EPOCHS // 10 : EPOCHS // 2], history[EPOCHS // 2 :]
    for name, slack in {"MiB": 32, "descriptors": 0, "threads": 2, "mappings": 32}.items():
        before, after = (np.median([each[name] for each in part]) for part in (early, late))
        report(f"{name}: {before:.0f} in the first half, {after:.0f} in the second")
        assert after <= before + slack
