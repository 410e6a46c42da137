"""An image and its segmentation mask: stored without loss, and augmented alike.

    python examples/segmentation.py PICTURE.png

The photograph is scikit-image's of Greek coins, from the Brooklyn Museum's collection. A threshold
makes its mask, which numbers the coins. PICTURE.png shows augmented images above their masks.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage
from skimage import data

import feedline as tf

SIZE = 160
SPEC = {key: tf.io.FixedLenFeature([], tf.string) for key in ("image", "mask")}


def coins() -> tuple[np.ndarray, np.ndarray]:
    """An RGB image, and a mask of one channel: 0 for the background, or else a coin's number."""
    grey = data.coins()
    bright = grey > ndimage.grey_opening(grey, 70) + 50.0
    numbers, _ = ndimage.label(ndimage.binary_opening(ndimage.binary_fill_holes(bright), None, 5))
    return np.dstack([grey] * 3), numbers[..., None].astype(np.uint8)


def write(path: Path, image: np.ndarray, mask: np.ndarray) -> None:
    """Both are PNGs. A JPEG would change a mask's values along every edge."""
    example = tf.train.Example()
    for key, pixels in (("image", image), ("mask", mask)):
        example.features.feature[key].bytes_list.value.append(tf.io.encode_png(pixels).numpy())
    with tf.io.TFRecordWriter(path) as writer:
        writer.write(example.SerializeToString())


def parse(record: Any) -> tuple[Any, Any]:
    """The image and the mask, as they were written."""
    row = tf.io.parse_single_example(record, SPEC)
    return tf.io.decode_png(row["image"], channels=3), tf.io.decode_png(row["mask"], channels=1)


def augment(image: Any, mask: Any) -> tuple[Any, Any]:
    """Each choice of geometry is drawn once, and used for both. Only the image's colours change."""
    begin, size, _ = tf.image.sample_distorted_bounding_box(
        tf.shape(image), tf.zeros([1, 0, 4]), seed=1, use_image_if_no_bounding_boxes=True
    )
    flip_seed = tf.random.uniform([2], 0, 2**31 - 1, tf.int32, seed=2)

    def move(pixels: Any, method: str) -> Any:
        resized = tf.image.resize(tf.slice(pixels, begin, size), [SIZE, SIZE], method)
        return tf.image.stateless_random_flip_left_right(resized, flip_seed)

    brightened = tf.image.random_brightness(move(image, "bilinear") / 255, 0.1, seed=3)
    # Blending a mask's numbers would invent others between them.
    return tf.clip_by_value(brightened, 0.0, 1.0), move(mask, "nearest")


def main(arguments: list[str] | None = None) -> None:
    """Writes one record, and draws four augmentations of it."""
    parser = argparse.ArgumentParser(description="An image and its mask, augmented alike.")
    parser.add_argument("picture", type=Path)
    picture = parser.parse_args(arguments).picture
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "coins.tfrecord"
        write(path, *coins())
        dataset = tf.data.TFRecordDataset(path).repeat(4).map(parse).map(augment).batch(4)
        images, masks = next(dataset.as_numpy_iterator())
    palette = np.random.default_rng(0).integers(60, 256, [256, 3], np.uint8)
    palette[0] = 0
    rows = tf.image.convert_image_dtype(images, tf.uint8).numpy(), palette[masks[..., 0]]
    picture.write_bytes(tf.io.encode_png(np.vstack([np.hstack(row) for row in rows])).numpy())
    print(f"{picture} shows {len(images)} images above their masks")


if __name__ == "__main__":
    main()
