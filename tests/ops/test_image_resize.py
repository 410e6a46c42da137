import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from support.compare import assert_same, fails_like_tf, same_as_tf
from support.images import noise, photograph

import feedline as fl
from feedline._ops.image.resizing import resize_with_corners

METHODS = "bilinear nearest bicubic area lanczos3 lanczos5 gaussian mitchellcubic".split()
SIZES = [(1, 1), (7, 200), (40, 31), (83, 117), (224, 224)]


def tolerance(method, antialias=False):
    return 0 if method == "nearest" or (method == "bilinear" and not antialias) else 1e-3


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_methods(method, antialias):
    images = [photograph(), noise(1, 1, 1), noise(2, 30, 21, 5, dtype=np.float32), noise(9, 40, 4)]
    for image in images:
        for size in SIZES:
            results = [m.image.resize(image, size, method, antialias=antialias) for m in (fl, tf)]
            where = f"{image.shape} to {size}"
            assert_same(*results, atol=tolerance(method, antialias), where=where)


@pytest.mark.parametrize("corners", ["top_left", "aligned"])
@pytest.mark.parametrize("method", METHODS[:4])
def test_the_corners_of_tensorflow_1(method, corners):
    number, image = METHODS.index(method), photograph().astype(np.float32)
    for size in SIZES:
        expected = tf.compat.v1.image.resize(image, size, number, corners == "aligned")
        actual = resize_with_corners(image, size, method, corners)
        assert_same(actual, expected, atol=tolerance(method), where=str(size))


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.uint16, np.float16, np.float64])
@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_traced(method, dtype):
    cases = (noise(5, 9, 3, dtype=dtype),), (noise(8, 4, 3, dtype=dtype),)
    same_as_tf(lambda tf, x: tf.image.resize(x, [6, 7], method), *cases)


def test_a_size_from_the_element():
    cases = (noise(2, 5, 9, 3), [4, 4]), (noise(1, 5, 9, 3), [3, 12]), (noise(0, 5, 9, 3), [2, 2])
    same_as_tf(lambda tf, x, size: tf.image.resize(x, size), *cases)


def test_preserve_aspect_ratio():
    cases = [(noise(*size, 3),) for size in [(5, 20), (7, 20), (33, 10), (10, 10)]]
    same_as_tf(lambda tf, x: tf.image.resize(x, [10, 10], preserve_aspect_ratio=True), *cases)


def test_a_checkerboard_shrunk_four_times():
    board = np.kron(np.indices((16, 16)).sum(0) % 2, np.full((3, 3), 255)).astype(np.float32)
    plain, smooth = (fl.image.resize(board[..., None], [12, 12], antialias=a) for a in (0, 1))
    assert_same(plain, tf.image.resize(board[..., None], [12, 12]))
    pillows = np.asarray(Image.fromarray(board).resize((12, 12), Image.Resampling.BILINEAR))
    assert_same(smooth[..., 0], pillows, atol=1e-3)
    assert np.abs(plain.numpy() - smooth.numpy()).max() > 50


@pytest.mark.parametrize(
    ("shape", "size", "method"),
    [
        ((4, 4), [2, 2], "bilinear"),
        ((0, 4, 3), [2, 2], "bilinear"),
        ((4, 4, 3), [0, 2], "bilinear"),
        ((4, 4, 3), [-1, 2], "area"),
        ((4, 4, 3), [2, 2, 3], "bilinear"),
        ((4, 4, 3), [2.0, 2.0], "bilinear"),
        ((4, 4, 3), [2, 2], "linear"),
    ],
)
def test_refusals(shape, size, method):
    fails_like_tf(lambda tf, x, size: tf.image.resize(x, size, method), noise(*shape), size)
