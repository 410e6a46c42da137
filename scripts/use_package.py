"""Uses each library of an installed wheel, and checks what was installed and what is loaded."""

import re
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import numpy as np

import feedline as tf

# zlib and the C++ library are part of every manylinux system, and are never bundled.
BUNDLED = ("libfarmhash", "libisal", "libjpeg", "libpng", "libre2", "libzstd")


def check_files():
    package = Path(tf.__file__).parent
    assert package.is_relative_to(sys.prefix), f"{package} is not the installed copy"
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    for name in tf.__all__:
        getattr(tf, name)
    licensed = [file.parent.name for file in metadata.files("feedline") if "licenses" in file.parts]
    for library in BUNDLED:
        assert any(name.startswith(library) for name in licensed), f"{library} has no licence"


def check_records(compression):
    label = tf.train.Feature(int64_list=tf.train.Int64List(value=[7]))
    example = tf.train.Example(features=tf.train.Features(feature={"label": label}))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "one.tfrecord"
        with tf.io.TFRecordWriter(path, compression) as writer:
            writer.write(example.SerializeToString())
        (batch,) = tf.read(path).batch(2).as_numpy_iterator()
    assert batch["label"].tolist() == [7]


def check_operations():
    grey = np.full([8, 8, 3], 128, np.uint8)
    assert np.array_equal(tf.io.decode_png(tf.io.encode_png(grey)), grey)
    assert np.array_equal(tf.io.decode_jpeg(tf.io.encode_jpeg(grey)), grey)
    assert tf.strings.regex_replace("feed", "e+", "oo").numpy() == b"food"
    buckets = tf.strings.to_hash_bucket_fast(["Hello", "TensorFlow", "2.x"], 3)
    assert buckets.numpy().tolist() == [0, 2, 2]


def check_loaded_libraries():
    loaded = set(map(Path, re.findall(r" (/.*)", Path("/proc/self/maps").read_text())))
    for library in BUNDLED:
        files = [file for file in loaded if file.name.startswith(library)]
        print(f"{library} is loaded from", *files)
        assert [file.parent.name for file in files] in (["feedline.libs"], ["_libs"])


check_files()
check_records("GZIP")
check_records("ZSTD")
check_operations()
if sys.platform == "linux":
    check_loaded_libraries()
print("The installed package works:", tf.build_info())
