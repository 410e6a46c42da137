"""The recipes, beside the same steps in TensorFlow, and the image code of public pipelines."""

import numpy as np
import pytest
import tensorflow as tf
from scipy import stats
from support.compare import assert_same, same_as_tf
from support.images import jpegs, photograph

import feedline as fl
from feedline._top_level import image_recipes
from feedline.image import recipes

MEANS = np.float32([123.68, 116.78, 103.94])
DRAWS = 300


def draws(module, recipe, image):
    module.random.set_seed(1)
    dataset = module.data.Dataset.from_tensors(image).repeat(DRAWS).map(recipe).batch(DRAWS)
    module.random.set_seed(None)
    return next(dataset.as_numpy_iterator())


@pytest.mark.parametrize("floats", [False, True])
def test_evaluation(floats):
    pixels = photograph()
    unit = tf.image.convert_image_dtype(pixels, tf.float32)
    image = unit.numpy() if floats else pixels

    expected = (tf.image.resize(tf.image.central_crop(unit, 0.875), [299, 299]) - 0.5) * 2
    assert_same(recipes.inception_evaluation(image), expected, atol=1e-6)
    expected = tf.image.resize(pixels, [256, 361])[16:240, 68:292] - MEANS
    assert_same(recipes.vgg(image), expected, atol=1e-3)


@pytest.mark.parametrize(
    "recipe",
    [
        lambda image: recipes.inception_training(image, 8),
        lambda image: recipes.inception_training(image, 8, fast_mode=True),
        lambda image: recipes.inception_training(image, 8, boxes=[[[0.0, 0.0, 0.2, 0.2]]]),
        lambda image: recipes.vgg(image, 8, training=True, short_side=9, largest_short_side=20),
    ],
)
def test_training_has_tensorflows_distribution(monkeypatch, recipe):
    ours = draws(fl, recipe, photograph("coffee"))
    monkeypatch.setattr(image_recipes, "tf", tf)
    monkeypatch.setattr(image_recipes, "random", tf.random)
    for module in ("crops", "distorted_box", "orientation", "adjustments", "resizing"):
        monkeypatch.setattr(image_recipes, module, tf.image)
    theirs = draws(tf, recipe, photograph("coffee"))
    assert (ours.dtype, ours.shape) == (np.float32, (DRAWS, 8, 8, 3))
    for summary in (
        lambda x: x.mean((1, 2, 3)),
        lambda x: x.std((1, 2, 3)),
        lambda x: (x[..., 0] - x[..., 1]).mean((1, 2)),
        lambda x: (x[:, :, 0] - x[:, :, -1]).mean((1, 2)),
    ):
        assert stats.ks_2samp(summary(ours), summary(theirs)).pvalue > 1e-4


@pytest.mark.parametrize("fast_mode", [False, True])
def test_only_full_distortion_turns_the_hue(fast_mode):
    red = np.full([20, 20, 3], [250, 90, 90], np.uint8)
    results = draws(fl, lambda x: recipes.inception_training(x, 4, fast_mode=fast_mode), red)
    assert results.min() >= -1
    assert results.max() == 1
    assert np.allclose(results[..., 1], results[..., 2], atol=1e-5) == fast_mode


@pytest.mark.parametrize("recipe", recipes.__all__)
def test_they_fuse_with_the_decoder(recipe):
    files = fl.data.Dataset.from_tensor_slices(list(jpegs().values())[:3])
    dataset = files.map(lambda file: getattr(recipes, recipe)(fl.io.decode_jpeg(file, 3)))
    size = 224 if recipe == "vgg" else 299
    assert dataset.element_spec == fl.TensorSpec([size, size, 3], fl.float32)
    assert ("fused[decode, resize" if recipe == "vgg" else "fused[decode, crop, resize") in (
        dataset.explain()
    )
    assert next(iter(dataset.batch(3))).shape == (3, size, size, 3)


def test_vgg_refuses_a_crop_larger_than_the_short_side():
    with pytest.raises(ValueError, match="does not fit"):
        recipes.vgg(photograph(), 300)


def window_or_centre(tf, file):
    """A window from the header, a choice of decoders, and a list of one image given to resize."""
    shape = tf.image.extract_jpeg_shape(file)
    begin, size, _ = tf.image.stateless_sample_distorted_bounding_box(
        shape, tf.constant([0.0, 0.0, 1.0, 1.0], shape=[1, 1, 4]), [shape[0], 3]
    )

    def cut(window):
        crop = tf.image.decode_and_crop_jpeg(file, tf.stack(window), channels=3)
        return tf.image.resize([crop], [20, 20], method=tf.image.ResizeMethod.BICUBIC)[0]

    image = tf.cond(
        shape[0] < shape[1],
        lambda: cut([*tf.unstack(begin)[:2], *tf.unstack(size)[:2]]),
        lambda: cut([8, 8, shape[0] - 16, shape[1] - 16]),
    )
    image = tf.reshape(image, [20, 20, 3])
    image -= tf.constant(MEANS.tolist(), shape=[1, 1, 3], dtype=image.dtype)
    image /= tf.constant([58.4, 57.1, 57.4], shape=[1, 1, 3], dtype=image.dtype)
    return tf.image.convert_image_dtype(image, tf.float32)


def frames(tf, file):
    def decode(each):
        image = tf.io.decode_image(each, channels=3, dtype=tf.float32, expand_animations=False)
        return tf.image.resize(image, [12, 12], "lanczos3", antialias=True)

    return tf.map_fn(decode, tf.stack([file, file]), fn_output_signature=tf.float32)


def blank_if_absent(tf, file):
    def decode():
        image = tf.io.decode_image(file, channels=3)
        image.set_shape([None, None, 3])
        return image

    image = tf.cond(tf.strings.length(file) > 0, decode, lambda: tf.zeros([9, 9, 3], tf.uint8))
    return tf.cast(tf.round(tf.image.resize(image, [12, 12])), tf.uint8)


@pytest.mark.parametrize("function", [window_or_centre, frames, blank_if_absent])
def test_idioms(function):
    cases = [(jpegs()[kind],) for kind in ("4:2:0", "4:4:0")]
    same_as_tf(function, *cases, *([(b"",)] if function is blank_if_absent else []), atol=1e-3)
