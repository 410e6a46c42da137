import os
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from scipy import stats
from support.compare import assert_same, fails_like_tf, same_as_tf
from support.photographs import batch, photograph, photographs

import feedline as fl

TOLERANCE = 1e-3 / 255
DTYPES = ["uint8", "int8", "uint16", "int16", "int32", "float16", "float32", "float64"]
ADJUSTMENTS = [
    ("brightness", -0.2),
    ("contrast", 1.7),
    ("gamma", 0.45),
    ("hue", 0.13),
    ("hue", -1.0),
    ("saturation", 0.4),
    ("saturation", 2.5),
]


def awkward_pixels():
    """Every order and tie of three channels, within and beyond the usual range."""
    levels = np.float32([-0.5, -0.1, 0, 0.25, 0.7, 1, 1.2])
    return np.stack(np.meshgrid(levels, levels, levels), -1).reshape(7, 49, 3)


@pytest.mark.parametrize("source", DTYPES)
def test_convert_image_dtype(source):
    if np.dtype(source).kind == "f":
        values = np.linspace(0, 0.999, 500).astype(source)
    else:
        values = np.linspace(np.iinfo(source).min, np.iinfo(source).max, 256).astype(source)
    # The largest float16 is too small for the wider integers' scale.
    targets = [name for name in DTYPES if source != "float16" or name not in ("uint16", "int32")]

    def convert(tf, image):
        return [tf.image.convert_image_dtype(image, target) for target in targets]

    same_as_tf(convert, (values,), (values[:0],))


def test_convert_image_dtype_saturates():
    def convert(tf, image):
        return [tf.image.convert_image_dtype(image, to, saturate=True) for to in DTYPES[:4]]

    same_as_tf(convert, (np.float32([-3, -0.5, 0, 0.5, 1, 1.001, 40]),))
    same_as_tf(convert, (np.int16([-32768, -1, 0, 300, 32767]),))


@pytest.mark.parametrize(("image", "dtype"), [(b"text", "float32"), (1.0, "bool")])
def test_convert_image_dtype_takes_only_numbers(image, dtype):
    with pytest.raises(TypeError, match="takes integer or float"):
        fl.image.convert_image_dtype(image, dtype)


@pytest.mark.parametrize(("name", "amount"), ADJUSTMENTS)
def test_adjustments(name, amount):
    def adjust(tf, image):
        return getattr(tf.image, f"adjust_{name}")(image, amount)

    same_as_tf(adjust, *photographs("float32"), atol=TOLERANCE)
    for images in (awkward_pixels(), batch("float64"), batch("float32")[:0]):
        assert_same(adjust(fl, images), adjust(tf, images), atol=TOLERANCE)

    pixels = photograph("coffee", step=1)
    ours, theirs = adjust(fl, pixels).numpy(), adjust(tf, pixels).numpy()
    assert ours.dtype == np.uint8
    if name in ("brightness", "hue"):
        assert_same(ours, theirs)
    else:  # a float that is rounded otherwise can land on the other side of a level
        assert_same(ours.astype(int), theirs.astype(int), atol=1)
        assert np.mean(ours != theirs) < 0.001


def test_contrast_with_any_channels_and_factors():
    image = photograph(dtype="float32")
    cases = [(image[..., :1], 0.0), (np.dstack([image, image[::-1]]), -1.5), (image[:1, :1], 2.0)]
    same_as_tf(lambda tf, x, factor: tf.image.adjust_contrast(x, factor), *cases, atol=TOLERANCE)


def test_gamma_takes_a_gain_and_tensors():
    image = photograph(dtype="float32")
    same_as_tf(lambda tf, *x: tf.image.adjust_gamma(*x), (image, 2.0, 0.5), atol=TOLERANCE)


def test_per_image_standardization():
    def standardise(tf, image):
        return tf.image.per_image_standardization(image)

    flat = np.full([5, 5, 3], 9, np.uint8)
    same_as_tf(standardise, *photographs(), (flat,), atol=1e-5)
    same_as_tf(standardise, (batch(),), (batch()[:0],), atol=1e-5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("space", ["hsv", "yuv", "yiq"])
def test_colour_spaces(space, dtype):
    def both_ways(tf, pixels):
        return [getattr(tf.image, name)(pixels) for name in (f"rgb_to_{space}", f"{space}_to_rgb")]

    image = photograph(dtype=dtype)
    cases = [image, awkward_pixels().astype(dtype), image[:0]]
    same_as_tf(both_ways, *[(case,) for case in cases], atol=TOLERANCE)


def test_grey():
    def there_and_back(tf, image):
        grey = tf.image.rgb_to_grayscale(image)
        return grey, tf.image.grayscale_to_rgb(grey)

    same_as_tf(there_and_back, (batch(),), (batch()[:0],))
    same_as_tf(there_and_back, *photographs("float32"), atol=TOLERANCE)
    pixels = photograph("coffee", step=1)
    assert_same(there_and_back(fl, pixels), there_and_back(tf, pixels))


@pytest.mark.parametrize(
    ("name", "bounds"),
    [("brightness", [0.3]), ("contrast", [0.5, 2]), ("hue", [0.4]), ("saturation", [0.5, 2])],
)
def test_stateless_adjustments(name, bounds):
    def adjust(tf, image, seed):
        return getattr(tf.image, f"stateless_random_{name}")(image, *bounds, seed)

    same_as_tf(adjust, (batch("float32"), [1, 2]), (batch("float32"), [3, 4]), atol=TOLERANCE)


@pytest.mark.parametrize(
    ("name", "bounds", "amount_of"),
    [
        ("brightness", [0.3], lambda rgb: rgb[:, 0] - 0.6),
        ("contrast", [0.5, 2], lambda rgb: (rgb[:, 0] - 0.5) / 0.1),
        ("hue", [0.4], lambda rgb: fl.image.rgb_to_hsv(rgb).numpy()[:, 0] - 0.5),
        ("saturation", [0.5, 2], lambda rgb: (0.8 - rgb[:, 0]) / 0.2),
    ],
)
def test_random_amounts_are_uniform(name, bounds, amount_of):
    image = np.float32([[[0.6, 0.8, 0.8], [0.4, 0, 0]]])
    adjust = getattr(fl.image, f"random_{name}")
    dataset = fl.data.Dataset.range(2000).map(lambda _: adjust(image, *bounds, seed=3)[0, 0])
    amounts = amount_of(next(dataset.batch(2000).as_numpy_iterator()))
    low, high = bounds if len(bounds) == 2 else (-bounds[0], bounds[0])
    assert stats.kstest(amounts, stats.uniform(low, high - low).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    "change",
    [
        lambda tf, x: tf.image.adjust_hue(x[..., :2], 0.1),
        lambda tf, x: tf.image.adjust_hue(x[0], 0.1),
        lambda tf, x: tf.image.adjust_hue(x, 1.5),
        lambda tf, x: tf.image.adjust_saturation(x, [1.0, 2.0]),
        lambda tf, x: tf.image.adjust_contrast(x[0], 2.0),
        lambda tf, x: tf.image.adjust_gamma(x, -1),
        lambda tf, x: tf.image.per_image_standardization(x[0]),
        lambda tf, x: tf.image.random_brightness(x, -0.1),
        lambda tf, x: tf.image.random_hue(x, 0.6),
        lambda tf, x: tf.image.random_contrast(x, 1.0, 1.0),
        lambda tf, x: tf.image.random_saturation(x, -1.0, 1.0),
        lambda tf, x: tf.image.rgb_to_grayscale(x[..., :2]),
        lambda tf, x: tf.image.grayscale_to_rgb(x),
        lambda tf, x: tf.image.rgb_to_hsv(tf.cast(x, tf.uint8)),
        lambda tf, x: tf.image.hsv_to_rgb(x[..., :1]),
    ],
)
def test_refusals(change):
    fails_like_tf(change, photograph(dtype="float32"))


@pytest.mark.parametrize(
    "change",
    [
        lambda x: fl.image.adjust_hue(x, 0.1),
        lambda x: fl.image.adjust_saturation(x, 0.1),
        lambda x: fl.image.rgb_to_hsv(x),
        lambda x: fl.image.rgb_to_grayscale(x),
        lambda x: fl.image.grayscale_to_rgb(x),
    ],
)
def test_channels_are_checked_when_they_vary(change):
    images = fl.data.Dataset.range(2, 3).map(lambda channels: fl.zeros([4, 4, channels]))
    with pytest.raises(fl.errors.InvalidArgumentError, match=r"\[4, 4, 2\]"):
        list(images.map(change))


def test_portable_kernels_give_the_same_bytes():
    script = """
import sys, numpy as np, feedline as fl
pixels = np.random.default_rng(0).integers(-2, 9, [37, 41, 3]).astype("float32") / 7
pixels[0] *= np.random.default_rng(1).random([41, 3])
images = [pixels[:1, :width] for width in range(1, 18)] + [pixels]
adjustments = [fl.image.adjust_hue, fl.image.adjust_saturation, fl.image.adjust_contrast]
results = [adjust(x, amount) for adjust in adjustments for x in images for amount in (-0.3, 0.9)]
results += [fl.image.per_image_standardization(x) for x in images]
sys.stdout.buffer.write(b"".join(result.numpy().tobytes() for result in results))
"""
    outputs = [
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, **setting})
        for setting in ({}, {"FEEDLINE_CPU": "portable"})
    ]
    assert len(outputs[0]) > 100_000
    assert outputs[0] == outputs[1]


def test_grey_bytes_are_those_of_grey_floats():
    colours = np.moveaxis(np.indices((256, 256, 256), np.uint8), 0, -1)[:, ::5, ::3]
    grey = fl.image.rgb_to_grayscale(fl.image.convert_image_dtype(colours, fl.float32))
    assert_same(fl.image.rgb_to_grayscale(colours), fl.image.convert_image_dtype(grey, fl.uint8))
