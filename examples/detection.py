"""Detection records with any number of boxes: flipped, batched with padding, and drawn.

    python examples/detection.py PICTURE.png

The images are parts of scikit-image's photograph of Greek coins, from the Brooklyn Museum's
collection. A threshold finds their boxes. The features are named as in most detection datasets.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage
from skimage import data

import feedline as tf

SIZE = 160
IMAGE = "image/encoded"
SIDES = [f"image/object/bbox/{side}" for side in ("ymin", "xmin", "ymax", "xmax")]
SPEC = {IMAGE: tf.io.FixedLenFeature([], tf.string)} | {
    side: tf.io.VarLenFeature(tf.float32) for side in SIDES
}
PARTS = [np.s_[18:88, 10:80], np.s_[95:230, 5:127], np.s_[15:228, 72:245], np.s_[149:173, 62:86]]


def scenes() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Grey images, each with a row of [top, left, bottom, right], from 0 to 1, for every coin."""
    grey = data.coins()
    bright = grey > ndimage.grey_opening(grey, 70) + 50.0
    is_coin = ndimage.binary_opening(ndimage.binary_fill_holes(bright), None, 5)
    for part in PARTS:
        found = ndimage.find_objects(ndimage.label(is_coin[part])[0])
        boxes = np.reshape([[y.start, x.start, y.stop, x.stop] for y, x in found], [-1, 4])
        yield grey[part][..., None], boxes / np.tile(grey[part].shape, 2)


def write(path: Path) -> None:
    """A record for each scene. The last has no boxes, and so four empty lists."""
    with tf.io.TFRecordWriter(path) as writer:
        for pixels, boxes in scenes():
            example = tf.train.Example()
            feature = example.features.feature
            feature[IMAGE].bytes_list.value.append(tf.io.encode_jpeg(pixels).numpy())
            for side, values in zip(SIDES, boxes.T, strict=True):
                feature[side].float_list.value.extend(values)
            writer.write(example.SerializeToString())


def parse(record: Any) -> dict[str, Any]:
    """An image with its boxes. Half of the time, both are mirrored."""
    row = tf.io.parse_single_example(record, SPEC)
    image = tf.image.resize(tf.io.decode_jpeg(row[IMAGE], channels=3), [SIZE, SIZE]) / 255
    top, left, bottom, right = (tf.sparse.to_dense(row[side]) for side in SIDES)
    if tf.random.uniform([], seed=1) < 0.5:
        image, left, right = tf.image.flip_left_right(image), 1 - right, 1 - left
    boxes = tf.stack([top, left, bottom, right], axis=1)
    return {"image": image, "boxes": boxes, "count": tf.shape(boxes)[0]}


def read(path: Path) -> tf.data.Dataset:
    """Batches, in which "count" says how many of an image's boxes are not padding."""
    return tf.data.TFRecordDataset(path).map(parse).padded_batch(4)


def draw(batch: dict[str, np.ndarray]) -> bytes:
    """A PNG of the batch's images side by side, with their boxes."""
    drawn = [
        tf.image.draw_bounding_boxes(image[None], boxes[None, :count], [[1.0, 0.8, 0.0]])[0]
        for image, boxes, count in zip(batch["image"], batch["boxes"], batch["count"], strict=True)
    ]
    strip = tf.image.convert_image_dtype(tf.concat(drawn, axis=1), tf.uint8)
    return bytes(tf.io.encode_png(strip).numpy())


def main(arguments: list[str] | None = None) -> None:
    """Writes the records, and draws the first batch."""
    parser = argparse.ArgumentParser(description="Detection records, drawn to a PNG.")
    parser.add_argument("picture", type=Path)
    picture = parser.parse_args(arguments).picture
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "coins.tfrecord"
        write(path)
        batch = next(read(path).as_numpy_iterator())
    picture.write_bytes(draw(batch))
    print(f"{picture} shows images with {batch['count'].tolist()} boxes")


if __name__ == "__main__":
    main()
