import numpy as np
import pytest
import tensorflow as tf
from scipy import stats
from support.compare import assert_same, fails_like_tf, same_as_tf
from support.photographs import batch, photograph, photographs

import feedline as fl

NO_BOXES = np.zeros([1, 0, 4], np.float32)
SEEDS = [np.int32([seed, 7 - seed]) for seed in range(0, 60, 5)]


def drawn(function, count, seed=1):
    """What `function()` gives for each of `count` elements."""
    fl.random.set_seed(seed)
    dataset = fl.data.Dataset.range(count).map(lambda _: function()).batch(count)
    return next(dataset.as_numpy_iterator())


@pytest.mark.parametrize("name", ["flip_left_right", "flip_up_down", "transpose", "rot90"])
def test_orientation(name):
    def turn(tf, image):
        return getattr(tf.image, name)(image)

    same_as_tf(turn, *photographs(), (photograph("camera"),))
    same_as_tf(turn, (batch("float32"),), (batch("float32")[:0],), (batch("float32")[..., :2],))
    same_as_tf(turn, (np.array([[[b"a"], [b"bc"]], [[b""], [b"d"]]], object),))
    for shape in [(4, 4), (0, 4, 3), (1, 1, 4, 4, 3)]:
        fails_like_tf(turn, np.zeros(shape, np.uint8))


def test_rot90_by_a_tensor():
    cases = [(photograph("chelsea"), turns) for turns in (-1, 0, 2, 5)]
    same_as_tf(lambda tf, image, k: tf.image.rot90(image, k), *cases)
    fails_like_tf(lambda tf, image: tf.image.rot90(image, [1, 2]), photograph())


@pytest.mark.parametrize("direction", ["left_right", "up_down"])
def test_stateless_flips(direction):
    def flip(tf, image, seed):
        return getattr(tf.image, f"stateless_random_flip_{direction}")(image, seed)

    same_as_tf(flip, *[(photograph(), seed) for seed in SEEDS[:4]])
    same_as_tf(flip, (batch(), SEEDS[0]), (batch()[:2], SEEDS[1]), (batch()[:0], SEEDS[1]))


@pytest.mark.parametrize(("direction", "corner"), [("left_right", 1), ("up_down", 2)])
def test_random_flips_are_fair_and_independent(direction, corner):
    flip = getattr(fl.image, f"random_flip_{direction}")
    image = np.arange(4).reshape(2, 2, 1)
    alone, together = drawn(lambda: (flip(image), flip(np.stack([image, image]))), 2000)
    corners = np.column_stack([alone[:, 0, 0, 0], together[:, :, 0, 0, 0]])
    assert set(corners.flat) == {0, corner}
    assert stats.chisquare(np.bincount(corners // corner @ [1, 2, 4], minlength=8)).pvalue > 0.001


@pytest.mark.parametrize(
    "change",
    [
        lambda tf, x: tf.image.crop_to_bounding_box(x, 3, 5, 21, 26),
        lambda tf, x: tf.image.pad_to_bounding_box(x, 3, 5, 50, 60),
        lambda tf, x: tf.image.central_crop(x, 0.875),
        lambda tf, x: tf.image.central_crop(x, 0.3),
        lambda tf, x: tf.image.central_crop(x, 1.0),
        lambda tf, x: tf.image.resize_with_crop_or_pad(x, 33, 44),
        lambda tf, x: tf.image.resize_with_crop_or_pad(x, 20, 50),
    ],
)
def test_windows(change):
    same_as_tf(change, *photographs())
    same_as_tf(change, (batch("float32"),), (batch("float32")[:0],))


@pytest.mark.parametrize("name", ["crop_to_bounding_box", "pad_to_bounding_box"])
def test_windows_from_tensors(name):
    def change(tf, image, box):
        return getattr(tf.image, name)(image, *tf.unstack(box, 4))

    image = photograph()[:8, :9]
    other = [1, 2, 3, 4] if name.startswith("crop") else [1, 2, 12, 11]
    same_as_tf(change, (image, [0, 0, 8, 9]), (image, other))
    for box in [[-1, 0, 8, 9], [0, -1, 8, 9], [1, 0, 8, 9], [0, 1, 8, 9], [0, 0, -1, 9], [0] * 4]:
        fails_like_tf(change, image, box)


@pytest.mark.parametrize(
    "change",
    [
        lambda tf, x: tf.image.stateless_random_flip_left_right(x, [2, 1]),
        lambda tf, x: tf.image.resize_with_crop_or_pad(x, 20, 50),
        lambda tf, x: tf.image.rot90(tf.image.central_crop(x, 0.5)),
    ],
)
def test_a_rank_that_varies(change):
    images = [photograph(), batch()]
    dataset = fl.data.Dataset.from_generator(
        lambda: images, output_signature=fl.TensorSpec(None, fl.uint8)
    )
    assert_same(list(dataset.map(lambda x: change(fl, x))), [change(tf, x) for x in images])


def test_central_crop_rounds_as_tensorflow_does_when_the_size_varies():
    def sizes(tf):
        images = tf.data.Dataset.range(5, 40).map(lambda side: tf.zeros([side, 10, 1]))
        return [crop.shape for crop in images.map(lambda x: tf.image.central_crop(x, 0.8))]

    assert [tuple(shape) for shape in sizes(fl)] == [tuple(shape) for shape in sizes(tf)]


@pytest.mark.parametrize(
    "change",
    [
        lambda tf, x: tf.image.central_crop(x, 0.0),
        lambda tf, x: tf.image.central_crop(x, 1.5),
        lambda tf, x: tf.image.central_crop(x[0], 0.5),
        lambda tf, x: tf.image.resize_with_crop_or_pad(x, 0, 4),
        lambda tf, x: tf.image.resize_with_crop_or_pad(x[:0], 4, 4),
        lambda tf, x: tf.image.crop_to_bounding_box(x, 0.5, 0, 4, 4),
        lambda tf, x: tf.image.random_crop(x, [100, 4, 3]),
        lambda tf, x: tf.image.random_crop(x, [4, 4]),
        lambda tf, x: tf.image.stateless_random_crop(x, [4, 4, 3], [1, 2, 3]),
    ],
)
def test_windows_refuse(change):
    fails_like_tf(change, photograph())


def test_stateless_random_crop():
    cases = [(image, seed) for (image,), seed in zip(photographs() * 2, SEEDS, strict=False)]
    same_as_tf(lambda tf, x, seed: tf.image.stateless_random_crop(x, [9, 20, 3], seed), *cases)
    same_as_tf(lambda tf, x: tf.image.stateless_random_crop(x, [0], [1, 2]), (np.arange(5),))


def test_random_crop_reaches_every_position_alike():
    crops = drawn(lambda: fl.image.random_crop(np.arange(20).reshape(4, 5), [2, 2]), 3000)
    corners, counts = np.unique(crops[:, 0, 0], return_counts=True)
    assert corners.tolist() == [0, 1, 2, 3, 5, 6, 7, 8, 10, 11, 12, 13]
    assert (crops - crops[:, :1, :1] == [[0, 1], [5, 6]]).all()
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize(
    ("boxes", "options"),
    [
        (NO_BOXES, {"use_image_if_no_bounding_boxes": True}),
        ([[[0.1, 0.2, 0.4, 0.5], [0.7, 0.7, 1, 1]]], {"min_object_covered": 0.9}),
        ([[[0, 0, 1, 1]]], {"aspect_ratio_range": (0.2, 6), "area_range": (0.3, 0.4)}),
        ([[[0.5, 0.5, 0.5, 0.5]]], {"max_attempts": 3}),
    ],
)
def test_stateless_distorted_box(boxes, options):
    def sample(tf, size, seed):
        return tf.image.stateless_sample_distorted_bounding_box(size, boxes, seed, **options)

    same_as_tf(sample, ([375, 500, 3], SEEDS[0]), ([1, 1, 1], SEEDS[1]))
    for number, size in enumerate(np.random.default_rng(1).integers(1, 700, [150, 3])):
        assert_same(sample(fl, size, [number, -3]), sample(tf, size, [number, -3]))


def test_distorted_box_has_tensorflows_distribution():
    def sample(tf):
        box = tf.image.sample_distorted_bounding_box(
            [375, 500, 3], NO_BOXES, seed=5, use_image_if_no_bounding_boxes=True
        )
        return tf.concat([box.begin[:2], box.size[:2]], 0)

    theirs = next(iter(tf.data.Dataset.range(3000).map(lambda _: sample(tf)).batch(3000)))
    assert stats.ks_2samp(drawn(lambda: sample(fl), 3000), theirs).pvalue.min() > 0.001


def test_distorted_box_refuses_an_empty_image():
    with pytest.raises(fl.errors.InvalidArgumentError, match="positive height"):
        fl.image.sample_distorted_bounding_box([0, 10, 3], [[[0.0, 0, 1, 1]]])


def test_each_unseeded_box_is_another():
    def sample():
        return fl.image.sample_distorted_bounding_box([900, 900, 3], [[[0.0, 0, 1, 1]]]).bboxes

    first, second = drawn(lambda: (sample(), sample()), 20)
    assert len(np.unique(np.concatenate([first, second, [sample(), sample()]]), axis=0)) == 42


@pytest.mark.parametrize(
    "changes",
    [
        {"image_size": [10, 10]},
        {"image_size": [10.0, 10, 3]},
        {"bounding_boxes": NO_BOXES},
        {"bounding_boxes": [[0.0, 0, 1, 1]]},
        {"bounding_boxes": [[[0.0, 0, 1, 1.5]]]},
        {"min_object_covered": -0.1},
        {"aspect_ratio_range": [0, 1]},
        {"aspect_ratio_range": [1]},
        {"area_range": [0.5, 1.5]},
        {"max_attempts": 0},
    ],
)
def test_distorted_box_refuses(changes):
    arguments = {"image_size": [10, 10, 3], "bounding_boxes": [[[0.0, 0, 1, 1]]], **changes}
    fails_like_tf(lambda tf, _: tf.image.sample_distorted_bounding_box(**arguments), 0)
