"""A click log in CSV text, made into batches of hashed features.

    python examples/click_log.py [FILE ...]

Each file has a header line, and then the columns of `COLUMNS`. Only `clicked` is required: any
other field may be empty. Without a file, the program makes up a small log.
"""

from __future__ import annotations

import csv
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import feedline as tf

COUNTS = ("views", "past_clicks", "seconds_on_page")
CATEGORIES = ("site", "advert", "device")
COLUMNS = ("clicked", *COUNTS, *CATEGORIES)
BUCKETS = 100_000


def parse(line: Any) -> tuple[dict[str, Any], Any]:
    """One line's features and label."""
    defaults = [tf.constant([], tf.int32), *[0.0] * len(COUNTS), *[""] * len(CATEGORIES)]
    row = dict(zip(COLUMNS, tf.io.decode_csv(line, defaults), strict=True))
    # With its column's name, a value has another bucket in each column.
    tokens = [tf.strings.join([name, row[name]], "=") for name in CATEGORIES]
    tokens.append(tf.strings.join([row["site"], row["advert"]], " & "))
    features = {
        "counts": tf.math.log1p(tf.maximum(tf.stack([row[name] for name in COUNTS]), 0.0)),
        "ids": tf.strings.to_hash_bucket_fast(tf.stack(tokens), BUCKETS),
    }
    return features, row["clicked"]


def click_log(paths: list[str], batch_size: int = 256) -> tf.data.Dataset:
    """Shuffled batches from all the files, without their headers and blank lines."""
    files = tf.data.Dataset.from_tensor_slices(paths)
    lines = files.interleave(lambda path: tf.data.TextLineDataset(path).skip(1), cycle_length=4)
    lines = lines.filter(lambda line: tf.strings.length(tf.strings.strip(line)) > 0)
    return lines.shuffle(10_000, seed=1).map(parse).batch(batch_size)


def write_made_up_log(path: Path, rows: int = 1000) -> None:
    """Writes a log of random visits."""
    draw = random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for _ in range(rows):
            counts = [draw.choice(["", draw.randrange(500)]) for _ in COUNTS]
            site = draw.choice(["news", "météo", "maps, local", ""])
            device = draw.choice(["phone", "tablet", "desktop"])
            advert = f"{draw.randrange(5000):08x}"
            writer.writerow([int(draw.random() < 0.2), *counts, site, advert, device])


def main(paths: list[str]) -> None:
    """Reads the logs once, and says what they hold."""
    rows = clicks = batches = 0
    with tempfile.TemporaryDirectory() as folder:
        if not paths:
            paths = [f"{folder}/clicks.csv"]
            write_made_up_log(Path(paths[0]))
        for _features, labels in click_log(paths):
            rows, clicks, batches = rows + len(labels), clicks + labels.sum(), batches + 1
    print(f"{rows} rows with {clicks} clicks, in {batches} batches")


if __name__ == "__main__":
    main(sys.argv[1:])
