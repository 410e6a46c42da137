"""A folder of class folders, written to shards as raw pixels, and read back at 224 by 224.

    python examples/image_folders.py PICTURE.png [FOLDER]

FOLDER has a folder of images for each class. Without one, the program uses photographs that
scikit-image ships. PICTURE.png shows the start of the first batch.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import feedline as tf

SIZE = 224
SHARDS = 2
SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".webp"}
SPEC = {
    "pixels": tf.io.FixedLenFeature([], tf.string),
    "shape": tf.io.FixedLenFeature([3], tf.int64),
    "label": tf.io.FixedLenFeature([], tf.int64),
}


def visible(folder: Path) -> list[Path]:
    """What a folder holds, in order, without the hidden files that desktops leave."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def record_of(path: Path, label: int) -> bytes:
    """Raw pixels do not say how large the image is, so its shape is stored beside them."""
    try:
        pixels = tf.io.decode_image(path.read_bytes(), 3, expand_animations=False).numpy()
    except tf.errors.InvalidArgumentError as error:
        raise SystemExit(f"{path}: {error.message}") from None
    example = tf.train.Example()
    example.features.feature["pixels"].bytes_list.value.append(pixels.tobytes())
    example.features.feature["shape"].int64_list.value.extend(pixels.shape)
    example.features.feature["label"].int64_list.value.append(label)
    return bytes(example.SerializeToString())


def write_shards(folder: Path, target: Path) -> list[str]:
    """Deals the images out to the shards. Gives the classes' names, in the order of the labels."""
    classes = [path for path in visible(folder) if path.is_dir()]
    images = [
        (path, label)
        for label, each in enumerate(classes)
        for path in visible(each)
        if path.suffix.lower() in SUFFIXES
    ]
    if not images:
        raise SystemExit(f"{folder} has no folders with images in them.")
    for shard in range(SHARDS):
        with tf.io.TFRecordWriter(target / f"images-{shard:05}-of-{SHARDS:05}.tfrecord") as writer:
            for path, label in images[shard::SHARDS]:
                writer.write(record_of(path, label))
    return [path.name for path in classes]


def parse(record: Any) -> tuple[Any, Any]:
    """The image, cropped or padded about its centre, and its label."""
    row = tf.io.parse_single_example(record, SPEC)
    image = tf.reshape(tf.io.decode_raw(row["pixels"], tf.uint8), row["shape"])
    return tf.image.resize_with_crop_or_pad(image, SIZE, SIZE), row["label"]


def read_shards(folder: Path) -> tf.data.Dataset:
    """Shuffled batches from all the shards in a folder."""
    return tf.data.TFRecordDataset(folder).map(parse).shuffle(1000, seed=1).batch(32)


def write_sample_folder(folder: Path) -> None:
    """Three classes, each with a large JPEG and a small PNG."""
    from skimage import data

    photographs = {"cat": data.chelsea(), "cup": data.coffee(), "rocket": data.rocket()}
    for name, pixels in photographs.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "large.jpg").write_bytes(tf.io.encode_jpeg(pixels).numpy())
        (folder / name / "small.png").write_bytes(tf.io.encode_png(pixels[::3, ::3]).numpy())


def main(arguments: list[str] | None = None) -> None:
    """Writes the shards to a temporary folder, and reads them back."""
    parser = argparse.ArgumentParser(description="Class folders to shards, and back.")
    parser.add_argument("picture", type=Path)
    parser.add_argument("folder", type=Path, nargs="?")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as sample, tempfile.TemporaryDirectory() as shards:
        if options.folder is None:
            write_sample_folder(Path(sample))
        classes = write_shards(options.folder or Path(sample), Path(shards))
        images, labels = next(read_shards(Path(shards)).as_numpy_iterator())
    options.picture.write_bytes(tf.io.encode_png(np.hstack(images[:6])).numpy())
    print(f"{options.picture} shows: {', '.join(classes[label] for label in labels[:6])}")


if __name__ == "__main__":
    main()
