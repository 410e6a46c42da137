import numpy as np
import pytest
from support.compare import assert_same, fails_like_tf, same_as_tf
from support.numbers import noise

import feedline as fl

IMAGES = (noise(2, 6, 8, 3),), (noise(1, 7, 5, 3),)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_sliding_windows(padding):
    weights, many_weights = noise(2, 3, 3, 4), noise(2, 3, 3, 6)

    def windows(tf, x):
        return (
            tf.image.extract_patches(x, [1, 2, 3, 1], [1, 3, 2, 1], [1, 2, 1, 1], padding),
            tf.nn.conv2d(x, weights, [2, 1], padding),
            tf.nn.conv2d(x, weights, 1, padding, dilations=2),
            tf.nn.conv2d(x, many_weights, [1, 2], padding),
            tf.nn.max_pool2d(x - 2, 3, 2, padding),
            tf.nn.avg_pool(x, [1, 2, 3, 1], [1, 2], padding),
        )

    same_as_tf(windows, *IMAGES, atol=1e-5)


def test_channels_may_come_first():
    (images,), padding = IMAGES[0], [[0, 0], [0, 0], [1, 0], [0, 1]]
    pooled = fl.nn.max_pool(images.transpose(0, 3, 1, 2), [1, 1, 2, 3], 2, padding, "NCHW")
    padded = np.pad(images, [[0, 0], [1, 0], [0, 1], [0, 0]], constant_values=-9)
    assert_same(fl.transpose(pooled, [0, 2, 3, 1]), fl.nn.max_pool(padded, [2, 3], 2, "VALID"))


def test_space_and_depth():
    def there_and_back(tf, x):
        deep = tf.nn.space_to_depth(x, 2)
        return deep, tf.nn.depth_to_space(deep[..., ::-1], 2)

    same_as_tf(there_and_back, IMAGES[0], (noise(1, 2, 4, 3),))


def test_measures():
    def measures(tf, x):
        image = tf.image
        totals = image.total_variation(x), image.total_variation(x[0]), image.psnr(x, x / 2, 2.0)
        return image.sobel_edges(x), *image.image_gradients(x), *totals

    same_as_tf(measures, *IMAGES, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize("normalized", [False, True])
def test_glimpses(centered, normalized):
    offsets = np.float32([[0.3, -0.7], [0.9, 0.5]]) * (1 if normalized else 4)
    same_as_tf(
        lambda tf, x: tf.image.extract_glimpse(x, [3, 4], offsets, centered, normalized, "zero"),
        IMAGES[0],
    )


@pytest.mark.parametrize("kind", ["uniform", "gaussian"])
def test_the_noise_round_a_glimpse_is_like_the_image(kind):
    glimpse = fl.image.extract_glimpse(noise(1, 4, 4, 1) + 5, [9, 9], [[9, 9]], noise=kind).numpy()
    assert 4 <= glimpse.min() < glimpse.max() <= 6


def test_non_max_suppression():
    def chosen(tf, boxes, scores):
        image, corners = tf.image, tf.reshape(boxes, [-1, 2, 2])
        upright = tf.reshape(tf.sort(corners, 1), [-1, 4])
        return (
            image.non_max_suppression(boxes, scores, 20, 0.2),
            *image.non_max_suppression_with_scores(boxes, scores, 9, 0.2, 0.1, 0.3),
            *image.non_max_suppression_padded(upright, scores, 30, 0.2, -0.5, True),
        )

    cases = [(noise(count, 4) + 1, noise(count)) for count in (40, 3)]
    cases.append(
        (np.float32([[0, 0, 0, 0], [0, 0, 1, 1], [0, 0, 1, 5]]), np.float32([1, 0.5, 0.5]))
    )
    same_as_tf(chosen, *cases, rtol=1e-5, static_shapes=False)


@pytest.mark.parametrize(
    "call",
    [
        lambda tf, x: tf.nn.space_to_depth(x, 4),
        lambda tf, x: tf.nn.depth_to_space(x, 2),
        lambda tf, x: tf.nn.conv2d(x, tf.ones([1, 1, 2, 1]), 1, "SAME"),
        lambda tf, x: tf.nn.max_pool2d(x, 2, 0, "SAME"),
        lambda tf, x: tf.image.non_max_suppression(tf.ones([2, 4]), tf.ones([3]), 1),
        lambda tf, x: tf.image.non_max_suppression(tf.ones([2, 4]), tf.ones([2]), 1, 1.5),
    ],
)
def test_refusals(call):
    fails_like_tf(call, *IMAGES[0])
