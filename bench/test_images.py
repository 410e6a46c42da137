"""Image pipelines, from files in the page cache to numpy batches, beside the same on tf.data."""

from functools import partial

import numpy as np
import pytest
import tensorflow as tf
from data_sets import view
from PIL import Image, ImageOps
from skimage import data
from workloads import epoch

import feedline as fl
from feedline.image import recipes


def write_views(path, count, size, format, **options):
    """Writes `count` records, which hold 64 different parts of photographs."""
    rng = np.random.default_rng(0)
    records = [view(rng, size, format, **options) for _ in range(64)]
    with fl.io.TFRecordWriter(path) as writer:
        for index in rng.integers(len(records), size=count):
            writer.write(records[index])
    return str(path)


def batches(module, path, prepare, size):
    spec = {
        "image": module.io.FixedLenFeature([], module.string),
        "label": module.io.FixedLenFeature([], module.int64),
    }

    def parse(record):
        row = module.io.parse_single_example(record, spec)
        return prepare(module, row["image"]), row["label"]

    records = module.data.TFRecordDataset(path).shuffle(1000, seed=1)
    return records.map(parse, module.data.AUTOTUNE).batch(size).prefetch(module.data.AUTOTUNE)


def inception(monkeypatch, module, file):
    monkeypatch.setattr(recipes, "_tf", module)  # the recipes use only names that both have
    return recipes.inception_training(module.io.decode_jpeg(file, channels=3))


def decoded(module, file):
    return module.cast(module.io.decode_png(file, channels=3), module.float32) / 255


def augmented(module, file):
    """The usual training input for CIFAR."""
    image = module.image.resize_with_crop_or_pad(module.io.decode_png(file, channels=3), 40, 40)
    image = module.image.random_flip_left_right(module.image.random_crop(image, [32, 32, 3]))
    return module.image.per_image_standardization(image)


def test_inception_training(race, tmp_path, monkeypatch):
    path = write_views(tmp_path / "jpeg", 192, (500, 375), "JPEG", quality=90)
    ours, theirs = (batches(each, path, partial(inception, monkeypatch), 32) for each in (fl, tf))
    race(epoch(ours), {"tf.data": epoch(theirs)}, at_least=2)


@pytest.mark.parametrize("prepare", [decoded, augmented])
def test_small_pngs(race, tmp_path, prepare):
    path = write_views(tmp_path / "png", 3000, (32, 32), "PNG")
    ours, theirs = (batches(each, path, prepare, 128) for each in (fl, tf))
    race(epoch(ours), {"tf.data": epoch(theirs)}, at_least=2)


@pytest.mark.parametrize("name", ["autocontrast", "equalize"])
def test_tones(race, name):
    pixels = data.astronaut()[:384, :384] // 2
    ours = partial(getattr(fl.image, name), fl.constant(pixels))
    race(ours, {"Pillow": partial(getattr(ImageOps, name), Image.fromarray(pixels))}, at_least=1)
