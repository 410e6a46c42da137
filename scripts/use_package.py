"""Writes and reads a record with the installed package, and checks what was installed."""

import sys
import tempfile
from pathlib import Path

import feedline as tf

package = Path(tf.__file__).parent
assert package.is_relative_to(sys.prefix), f"{package} is not the installed copy"
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()

label = tf.train.Feature(int64_list=tf.train.Int64List(value=[7]))
example = tf.train.Example(features=tf.train.Features(feature={"label": label}))
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "one.tfrecord"
    with tf.io.TFRecordWriter(path, "GZIP") as writer:
        writer.write(example.SerializeToString())
    (batch,) = tf.read(path).batch(2).as_numpy_iterator()
assert batch["label"].tolist() == [7]
print("The installed package works:", tf.build_info())
