import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, same_as_tf
from support.images import noise
from support.photographs import batch, photograph, photographs

import feedline as fl

TOLERANCE = 1e-3 / 255
BOXES = np.float32(
    [[0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1], [0.9, 0.7, 0.2, 0.1], [-0.3, 0.5, 0.6, 1.4], [2, 2, 3, 3]]
)
TRANSFORMS = np.float32(
    [
        [0.8, -0.6, 9, 0.6, 0.8, -7, 0, 0],
        [5.5, 0.3, -90.5, -2, 4, -30.5, 0, 0],
        [1, 0, 0.5, 0.1, 1, 0, -0.125, 0.01],
    ]
)


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_crop_and_resize(method):
    def crop(tf, images, boxes, indices, size):
        return tf.image.crop_and_resize(images, boxes, indices, size, method, 0.25)

    indices = np.int32([0, 2, 1, 1, 0])
    cases = [(BOXES, indices, [9, 40]), (BOXES, indices, [1, 1]), (BOXES[:0], indices[:0], [2, 2])]
    same_as_tf(crop, *[(batch(), *case) for case in cases], atol=1e-3)
    same_as_tf(crop, (batch("float64"), *cases[0]), atol=TOLERANCE)


@pytest.mark.parametrize(
    "changes",
    [
        {"image": photograph()},
        {"image": batch()[:, :0]},
        {"boxes": [[0.0, 0, 1]]},
        {"boxes": [[np.nan, 0, 1, 1]]},
        {"box_indices": [3]},
        {"box_indices": [-1]},
        {"box_indices": [0, 0]},
        {"crop_size": [0, 4]},
        {"crop_size": [4]},
        {"method": "area"},
    ],
)
def test_crop_and_resize_refuses(changes):
    usual = {"image": batch(), "boxes": BOXES[:1], "box_indices": [0], "crop_size": [4, 4]}
    fails_like_tf(lambda tf, _: tf.image.crop_and_resize(**{**usual, **changes}), 0)


@pytest.mark.parametrize("colours", [None, np.zeros([0, 4]), [[1, 0, 0], [0.2, 0.4, 0.6]]])
def test_draw_bounding_boxes(colours):
    def draw(tf, images, boxes):
        return tf.image.draw_bounding_boxes(images, boxes, colours)

    boxes = np.random.default_rng(0).uniform(-0.3, 0.8, [3, 14, 4]).astype("float32")
    boxes[..., 2:] += 0.5
    images = batch("float32")
    same_as_tf(draw, (images, boxes), (images[..., :1], boxes), (images, boxes[:, :0]))


def test_draw_bounding_boxes_refuses():
    def draw(tf, *arguments):
        return tf.image.draw_bounding_boxes(*arguments)

    images, boxes, red = batch("float32")[:1], BOXES[None], np.float32([[1, 0, 0]])
    fails_like_tf(draw, images[0], boxes, red)
    fails_like_tf(draw, images[..., :2], boxes, red)
    fails_like_tf(draw, images, boxes[..., :3], red)
    fails_like_tf(draw, images, boxes, red[:, :2])
    with pytest.raises(fl.errors.InvalidArgumentError, match=r"shape \[3, boxes, 4\]"):
        draw(fl, batch("float32"), boxes, red)


def warp(tf, images, transforms, **changes):
    usual = {"output_shape": [30, 37], "fill_value": 128.0, "interpolation": "BILINEAR"}
    arguments = {"images": images, "transforms": transforms, **usual, **changes}
    return tf.raw_ops.ImageProjectiveTransformV3(**arguments)


@pytest.mark.parametrize("fill_mode", ["CONSTANT", "NEAREST", "REFLECT", "WRAP"])
@pytest.mark.parametrize("interpolation", ["NEAREST", "BILINEAR"])
def test_projective_transform(interpolation, fill_mode):
    options = {"interpolation": interpolation, "fill_mode": fill_mode}
    cases = [(batch(), TRANSFORMS), (batch()[:, :1], TRANSFORMS[:1]), (batch()[:0], TRANSFORMS[:1])]
    same_as_tf(lambda tf, *case: warp(tf, *case, **options), *cases)
    for dtype in ["int32", "float16", "float32", "float64"]:
        assert_same(*(warp(each, batch(dtype), TRANSFORMS, **options) for each in (fl, tf)))


@pytest.mark.parametrize("interpolation", ["NEAREST", "BILINEAR"])
def test_projective_transform_of_any_channels(interpolation):
    for channels in range(1, 6):
        for dtype in (np.uint8, np.float32):
            images = noise(3, 17, 21, channels, dtype=dtype)
            results = (warp(m, images, TRANSFORMS, interpolation=interpolation) for m in (fl, tf))
            assert_same(*results)


def test_projective_transform_v2():
    def older(tf, images):
        return tf.raw_ops.ImageProjectiveTransformV2(
            images=images, transforms=TRANSFORMS, output_shape=[9, 9], interpolation="NEAREST"
        )

    same_as_tf(older, (batch(),))


@pytest.mark.parametrize("fill_mode", ["CONSTANT", "NEAREST", "REFLECT", "WRAP"])
def test_a_transform_that_is_not_a_number_gives_the_fill(fill_mode):
    warped = warp(fl, batch(), np.full([1, 8], np.nan), fill_mode=fill_mode)
    assert (warped.numpy() == 128).all()


@pytest.mark.parametrize(
    "changes",
    [
        {"images": photograph()},
        {"transforms": TRANSFORMS[:2]},
        {"transforms": TRANSFORMS[:, :6]},
        {"output_shape": [0, 4]},
        {"output_shape": [4]},
        {"fill_value": [1.0, 2.0]},
    ],
)
def test_projective_transform_refuses(changes):
    usual = {"images": batch(), "transforms": TRANSFORMS}
    fails_like_tf(lambda tf, _: warp(tf, **{**usual, **changes}), 0)


@pytest.mark.parametrize("option", ["interpolation", "fill_mode"])
def test_projective_transform_names_its_modes(option):
    with pytest.raises(ValueError, match=f"{option} must be .*NEAREST"):
        warp(fl, batch(), TRANSFORMS, **{option: "nearest"})


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
def test_histogram(dtype):
    pixels = photograph(step=3).astype(dtype)
    cases = [(pixels, [0, 255], 256), (pixels, [30, 200], 17), (pixels[:0], [0, 1], 1)]
    cases += [(pixels, [10, 110], bins) for bins in (30, 60, 100)]
    same_as_tf(
        lambda tf, *case: tf.histogram_fixed_width(*case),
        *[(values, np.array(limits, dtype), bins) for values, limits, bins in cases],
    )


@pytest.mark.parametrize(
    "case", [([np.nan], [0.0, 1], 4), ([1.0], [1.0, 1], 4), ([1.0], [0.0], 4), ([1], [0, 2], 0)]
)
def test_histogram_refuses(case):
    fails_like_tf(lambda tf, *case: tf.histogram_fixed_width(*case), *case)


@pytest.mark.parametrize(
    ("shape", "stride", "padding", "dilations"),
    [
        ([3, 3, 3, 1], 1, "VALID", [1, 1]),
        ([1, 8, 3, 1], 1, "SAME", None),
        ([4, 3, 3, 2], 2, "SAME", None),
        ([3, 5, 3, 1], 3, "VALID", None),
        ([3, 2, 3, 1], 1, "SAME", [2, 3]),
        ([3, 3, 3, 1], 2, [[0, 0], [1, 4], [5, 0], [0, 0]], None),
    ],
)
def test_depthwise_conv2d(shape, stride, padding, dilations):
    def blur(tf, images, weights):
        strides = [1, stride, stride, 1]
        return tf.nn.depthwise_conv2d(images, weights, strides, padding, dilations=dilations)

    weights = np.random.default_rng(0).random(shape, np.float32) / np.prod(shape[:2], dtype="f")
    images = [batch("float32"), photograph("coffee", "float32", 4)[None, :20], batch("float32")[:0]]
    same_as_tf(blur, *[(each, weights) for each in images], atol=TOLERANCE)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shape", [(3, 3, 1, 1), (1, 40, 3, 1), (30, 2, 5, 3), (2, 2, 37, 1)], ids=str
)
def test_depthwise_conv2d_of_any_depth_and_reach(shape, dtype):
    images = noise(2, 7, 13, shape[2], dtype=dtype)
    for weights in (noise(*shape, dtype=dtype), np.ones(shape, dtype)):  # sums are exact
        results = (m.nn.depthwise_conv2d(images, weights, [1] * 4, "SAME") for m in (fl, tf))
        assert_same(*results)


def test_depthwise_conv2d_with_channels_first():
    images, weights = batch("float64"), np.random.default_rng(0).random([3, 2, 3, 2])
    expected = tf.nn.depthwise_conv2d(images, weights, [1, 2, 2, 1], "SAME")
    ours = fl.nn.depthwise_conv2d(np.moveaxis(images, 3, 1), weights, [1, 1, 2, 2], "SAME", "NCHW")
    assert_same(ours, np.moveaxis(expected, 3, 1), atol=1e-12)


@pytest.mark.parametrize(
    "changes",
    [
        {"input": photograph(dtype="float32")},
        {"filter": np.ones([3, 3, 2, 1], np.float32)},
        {"filter": np.ones([30, 3, 3, 1], np.float32)},
        {"strides": [1, 1]},
        {"strides": [2, 1, 1, 1]},
        {"padding": "FULL"},
        {"dilations": [0, 1]},
    ],
)
def test_depthwise_conv2d_refuses(changes):
    usual = {"input": batch("float32"), "filter": np.ones([3, 3, 3, 1], np.float32)}
    usual |= {"strides": [1, 1, 1, 1], "padding": "VALID"}
    fails_like_tf(lambda tf, _: tf.nn.depthwise_conv2d(**{**usual, **changes}), 0)


@pytest.mark.parametrize(("height", "width", "method"), [(20, 33, "bilinear"), (70, 51, "nearest")])
def test_resize_with_pad(height, width, method):
    def fit(tf, image):
        return tf.image.resize_with_pad(image, height, width, method)

    same_as_tf(fit, *photographs(), atol=1e-3)
    assert_same(fit(fl, batch()), fit(tf, batch()), atol=1e-3)
    fails_like_tf(lambda tf, x: tf.image.resize_with_pad(x, 0, width), photograph())


def test_resize_with_pad_keeps_a_very_thin_image():
    fitted = fl.image.resize_with_pad(np.ones([1, 100, 1]), 5, 10).numpy()
    assert fitted[:, :, 0].sum(axis=1).tolist() == [0, 0, 10, 0, 0]


def test_jpeg_quality():
    def degrade(tf, image, quality):
        return (
            tf.image.adjust_jpeg_quality(image, quality),
            tf.image.stateless_random_jpeg_quality(image, 10, 90, [quality, 1]),
        )

    same_as_tf(degrade, (photograph(), 20), (photograph("camera"), 95))
    same_as_tf(degrade, (photograph(dtype="float32"), 50))
    fails_like_tf(degrade, batch(), 50)
    fails_like_tf(lambda tf, x: tf.image.random_jpeg_quality(x, 50, 101), photograph())


def test_random_jpeg_quality_stops_below_its_maximum():
    image = photograph()
    dataset = fl.data.Dataset.range(40).map(lambda _: fl.image.random_jpeg_quality(image, 7, 10, 1))
    wanted = {fl.image.adjust_jpeg_quality(image, quality).tobytes() for quality in (7, 8, 9)}
    assert {each.tobytes() for each in dataset} == wanted
