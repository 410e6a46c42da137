"""Pairs of token sequences, as for translation, in batches of about equal length.

    python examples/token_pairs.py [FILE ...]

Each record is an Example with two lists of token ids, `source` and `target`. Without a file, the
program makes up some pairs.
"""

from __future__ import annotations

import random
import sys
import tempfile
from typing import Any

import feedline as tf

# No token has these ids.
PADDING, START, END = 0, 1, 2
LONGEST = 128
BOUNDARIES = [17, 33, 65, LONGEST + 1]
TOKENS_PER_BATCH = 2048


def parse(record: Any) -> dict[str, Any]:
    """The encoder's input, the decoder's input, and what the decoder should predict."""
    spec = {side: tf.io.VarLenFeature(tf.int64) for side in ("source", "target")}
    row = tf.io.parse_single_example(record, spec)
    source, target = (tf.cast(tf.sparse.to_dense(row[side]), tf.int32) for side in spec)
    return {
        "source": tf.concat([source, [END]], 0),
        "shifted": tf.concat([[START], target], 0),
        "target": tf.concat([target, [END]], 0),
    }


def length_of(pair: dict[str, Any]) -> Any:
    """The length of the longer side."""
    return tf.maximum(tf.size(pair["source"]), tf.size(pair["target"]))


def with_weights(batch: dict[str, Any]) -> dict[str, Any]:
    """Adds the weights that keep padding out of the loss."""
    return {**batch, "weights": tf.cast(batch["target"] != PADDING, tf.float32)}


def token_pairs(paths: list[str]) -> tf.data.Dataset:
    """Shuffled batches in one width for each bucket, so that a model is compiled only for those."""
    pairs = tf.data.TFRecordDataset(paths).map(parse)
    pairs = pairs.filter(lambda pair: length_of(pair) <= LONGEST).shuffle(10_000, seed=1)
    sizes = [TOKENS_PER_BATCH // (boundary - 1) for boundary in BOUNDARIES]
    # The bucket beyond the last boundary stays empty.
    batches = pairs.bucket_by_sequence_length(
        length_of, BOUNDARIES, [*sizes, 1], pad_to_bucket_boundary=True
    )
    return batches.map(with_weights)


def write_made_up_pairs(path: str, count: int = 2000) -> None:
    """Writes random pairs, most of them short and a few too long to use."""
    draw = random.Random(0)
    with tf.io.TFRecordWriter(path) as writer:
        for _ in range(count):
            example = tf.train.Example()
            length = draw.lognormvariate(3.2, 0.8)
            for side in ("source", "target"):
                ids = draw.choices(range(END + 1, 32_000), k=int(length * draw.uniform(0.8, 1.2)))
                example.features.feature[side].int64_list.value.extend(ids)
            writer.write(example.SerializeToString())


def main(paths: list[str]) -> None:
    """Reads the pairs once, and says how much of the batches is padding."""
    pairs = batches = tokens = places = 0
    with tempfile.TemporaryDirectory() as folder:
        if not paths:
            paths = [f"{folder}/pairs.tfrecord"]
            write_made_up_pairs(paths[0])
        for batch in token_pairs(paths):
            weights = batch["weights"]
            pairs, batches = pairs + len(weights), batches + 1
            tokens, places = tokens + int(weights.sum()), places + weights.size
    print(f"{pairs} pairs in {batches} batches: {tokens} target tokens in {places} places")


if __name__ == "__main__":
    main(sys.argv[1:])
