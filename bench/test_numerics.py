"""Map functions that compute, beside the same on tf.data."""

from functools import partial

import numpy as np
import pytest
import tensorflow

import feedline as fl

RNG = np.random.default_rng(0)
IMAGE = RNG.random((1, 128, 128, 3), np.float32)
FILTERS = RNG.random((3, 3, 3, 3), np.float32)
FRAMES = RNG.random((100, 512), np.float32)
SMALL = RNG.random((3, 3), np.float32)
BOXES = RNG.random((200, 4), np.float32)


def wav(seconds):
    return fl.audio.encode_wav(RNG.uniform(-1, 1, (16_000 * seconds, 1)), 16_000).numpy()


def log_mel(tf, file):
    spectra = tf.signal.stft(tf.audio.decode_wav(file).audio[:, 0], 400, 160)
    weights = tf.signal.linear_to_mel_weight_matrix(80, 257, 16_000, 20.0, 7600.0)
    return tf.math.log(tf.tensordot(tf.abs(spectra), weights, 1) + 1e-6)


def power(tf, frames):
    spectra = tf.signal.rfft(frames)
    return tf.math.real(spectra * tf.math.conj(spectra))


def patches(tf, image):
    return tf.image.extract_patches(image, [1, 16, 16, 1], [1, 16, 16, 1], [1] * 4, "VALID")


def tone_curve(tf, image):
    graded = tf.pow(tf.clip_by_value(image * 1.2 - 0.1, 0, 1), 0.8)
    return (tf.where(graded > 0.9, 1 - graded, graded) - [0.4, 0.5, 0.6]) / [0.2, 0.3, 0.4]


# The function, an element, and the number of elements.
WORKLOADS = {
    "log-mel of 1 s": (log_mel, wav(1), 300),
    "log-mel of 10 s": (log_mel, wav(10), 30),
    "mfcc": (lambda tf, x: tf.signal.mfccs_from_log_mel_spectrograms(x[:, :80]), FRAMES, 500),
    "rfft": (lambda tf, x: tf.signal.rfft(x), FRAMES, 500),
    "power spectrum": (power, FRAMES, 300),
    "tone curve": (tone_curve, IMAGE, 200),
    "softmax": (lambda tf, x: tf.nn.softmax(x), FRAMES, 300),
    "channel means": (lambda tf, x: x - tf.reduce_mean(x, [1, 2]), IMAGE, 300),
    "einsum": (lambda tf, x: tf.einsum("bhwc,cd->bhwd", x, SMALL), IMAGE, 300),
    "inv": (lambda tf, x: tf.linalg.inv(x), SMALL, 3000),
    "patches": (patches, IMAGE, 300),
    "conv2d": (lambda tf, x: tf.nn.conv2d(x, FILTERS, 1, "SAME"), IMAGE, 100),
    "max_pool2d": (lambda tf, x: tf.nn.max_pool2d(x, 3, 1, "SAME"), IMAGE, 100),
    "avg_pool2d": (lambda tf, x: tf.nn.avg_pool2d(x, 2, 2, "VALID"), IMAGE, 200),
    "space_to_depth": (lambda tf, x: tf.nn.space_to_depth(x, 2), IMAGE, 300),
    "sobel_edges": (lambda tf, x: tf.image.sobel_edges(x), IMAGE, 100),
    "suppression": (lambda tf, x: tf.image.non_max_suppression(x, x[:, 0], 50), BOXES, 1000),
    "erfinv": (lambda tf, x: tf.math.erfinv(x), BOXES, 1000),
}


def pipeline(tf, name):
    function, element, count = WORKLOADS[name]
    elements = tf.data.Dataset.from_tensor_slices([element] * 10).repeat(count // 10)
    return elements.map(partial(function, tf), tf.data.AUTOTUNE).batch(10)


@pytest.mark.parametrize("name", WORKLOADS)
def test_map_function(race, name):
    ours, theirs = pipeline(fl, name), pipeline(tensorflow, name)
    np.testing.assert_allclose(next(iter(ours)), next(iter(theirs)), rtol=1e-3, atol=1e-3)
    race(lambda: sum(1 for _ in ours), {"tf.data": lambda: sum(1 for _ in theirs)}, at_least=1)
