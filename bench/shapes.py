"""Shapes of data that break fast paths. At `scale` 10 each is as named, and at 1 a tenth of that.

Run as a program, it prints the seconds and the anonymous megabytes that feedline takes for one.
"""

import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from data_sets import click, digit, example
from workloads import epoch, parse_clicks, parse_digits

import feedline as fl


@dataclass(frozen=True)
class Shape:
    make: Callable  # From a generator and the scale to a record.
    parse: Callable  # From a library and one record or a vector of them.
    count: Callable[[int], int]  # Each is a function of the scale.
    batch: Callable[[int], int | None] = lambda scale: 256
    shards: Callable[[int], int] = lambda scale: 8

    def write(self, folder, scale):
        rng = np.random.default_rng(0)
        shards = self.shards(scale)
        records = [self.make(rng, scale) for _ in range(min(self.count(scale) // shards, 100))]
        for shard in range(shards):
            with fl.io.TFRecordWriter(str(folder / f"{shard:05}")) as writer:
                for index in range(self.count(scale) // shards):
                    writer.write(records[index % len(records)])

    def records(self, tf, folder, buffer_size=None):
        files = sorted(map(str, Path(folder).iterdir()))
        return tf.data.TFRecordDataset(files, buffer_size=buffer_size)

    def plain(self, tf, folder, scale):
        rows = self.records(tf, folder).map(partial(self.parse, tf), tf.data.AUTOTUNE)
        rows, batch = rows.shuffle(1000, seed=1), self.batch(scale)
        return (rows.batch(batch) if batch else rows).prefetch(tf.data.AUTOTUNE)

    def tuned(self, tf, folder, scale):
        options = tf.data.Options()
        options.autotune.enabled = False
        records = self.records(tf, folder, 1 << 20).with_options(options).shuffle(1000, seed=1)
        batch = self.batch(scale)
        rows = records.batch(batch or 256).prefetch(4)
        rows = rows.map(partial(self.parse, tf), tf.data.AUTOTUNE)
        return (rows if batch else rows.unbatch()).prefetch(4)


def parse_integers(keys):
    def parse(tf, records):
        return tf.io.parse_example(records, {k: tf.io.FixedLenFeature([], tf.int64) for k in keys})

    return parse


def parse_bytes(tf, records):
    rows = tf.io.parse_example(records, {"raw": tf.io.FixedLenFeature([], tf.string)})
    return tf.io.decode_raw(rows["raw"], tf.uint8)


def integers(rng, keys):
    return example(**{key: rng.integers(100) for key in keys})


def digits(count, **others):
    return Shape(lambda rng, _: digit(rng), parse_digits, lambda scale: count * scale, **others)


LONG_KEYS = [f"steps/observation/robot_state/joint/{number:03}/position" for number in range(40)]

SHAPES = {
    "batches of 1": digits(800, batch=lambda _: 1),
    "batches of 8": digits(4000, batch=lambda _: 8),
    "batches of 65,536": Shape(
        lambda rng, _: click(rng),
        parse_clicks,
        lambda scale: 20_000 * scale,
        batch=lambda scale: 65_536 * scale // 10,
    ),
    "records of 20 bytes": Shape(
        lambda rng, _: integers(rng, ["labels_"]),
        parse_integers(["labels_"]),
        lambda scale: 60_000 * scale,
    ),
    "records of 100 MB": Shape(
        lambda rng, scale: example(raw=rng.bytes(10_000_000 * scale)),
        parse_bytes,
        lambda _: 4,
        batch=lambda _: 1,
        shards=lambda _: 4,
    ),
    "2 features of 1,000": Shape(
        lambda rng, scale: integers(rng, [f"feature_{number}" for number in range(100 * scale)]),
        parse_integers(["feature_7", "feature_70"]),
        lambda _: 8000,
    ),
    "long keys, one prefix": Shape(
        lambda rng, _: integers(rng, LONG_KEYS),
        parse_integers(LONG_KEYS),
        lambda scale: 6000 * scale,
    ),
    "10,000 tiny shards": digits(4000, shards=lambda scale: 1000 * scale),
    "one huge shard": digits(120_000, shards=lambda _: 1),
    "unbatched": digits(800, batch=lambda _: None),
}


def anonymous_megabytes():
    return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def costs(name, folder, scale):
    before = anonymous_megabytes()
    dataset = SHAPES[name].plain(fl, folder, scale)
    megabytes = max(anonymous_megabytes() for _ in dataset.as_numpy_iterator()) - before
    seconds = []
    for _ in range(7):
        start = time.perf_counter()
        epoch(dataset)()
        seconds.append(time.perf_counter() - start)
    return min(seconds), megabytes


if __name__ == "__main__":
    print(*costs(sys.argv[1], sys.argv[2], int(sys.argv[3])))
