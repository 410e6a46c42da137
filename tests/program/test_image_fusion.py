"""The planned pipeline gives the bits of the unplanned one, and fails on the same records."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support.compare import assert_same, elements_and_errors, unplanned
from support.images import jpegs, noise, photograph, saved

import feedline as fl

MEANS = [123.68, 116.78, 103.94]


def files():
    whole = jpegs()["4:2:0"]
    damaged = [b"", whole[:300], whole[:-40], whole[:-2] + b"\xff\xc0\0\0"]
    others = [saved(photograph(), format) for format in ("PNG", "GIF")]
    return [*jpegs().values(), *others, *damaged, saved(noise(3, 2, 3), "JPEG")]


def check(function, elements=None, batch=None):
    def build():  # anew for each run, as a second pass would draw other random numbers
        dataset = fl.data.Dataset.from_tensor_slices(elements or files()).map(function)
        return dataset.batch(batch) if batch else dataset

    results = elements_and_errors(iter(build()))
    assert_same(results, elements_and_errors(unplanned(build())))
    return build(), results


def decode(file, **options):
    return fl.io.decode_jpeg(file, 3, **options)


def distorted_crop(image):
    box = fl.zeros([1, 0, 4])
    begin, size, _ = fl.image.sample_distorted_bounding_box(
        fl.shape(image), box, seed=1, use_image_if_no_bounding_boxes=True
    )
    return fl.slice(image, begin, size)


def finish(image):
    image = fl.image.random_flip_left_right(fl.image.resize(image, [50, 61]), seed=2)
    return image / 127.5 - 1


def crop_in_a_cond(file):
    image = decode(file)
    wide = fl.random.uniform([], seed=3) < 0.5
    return finish(fl.cond(wide, lambda: image[9:30], lambda: fl.image.central_crop(image, 0.5)))


def decode_in_a_cond(file):
    image = fl.cond(
        fl.random.uniform([], seed=3) < 0.5,
        lambda: fl.io.decode_and_crop_jpeg(file, [5, 17, 60, 70], 3),
        lambda: distorted_crop(decode(file)),
    )
    return finish(image)


def clipped_after_contrast(file):
    image = fl.image.adjust_contrast(as_floats(file), 1.9)
    return fl.clip_by_value(image, 0.0, 1.0) * 2 - 1


def as_floats(file):
    return fl.image.convert_image_dtype(decode(file), fl.float32)


def channels_first(file):
    image = fl.image.resize(decode(file)[5:70, 3:], [30, 41], "bicubic", antialias=True)
    return fl.transpose(image - MEANS, [2, 0, 1])


def resized_unless_whole(file):
    crop = fl.image.crop_to_bounding_box(decode(file), 9, 33, 40, 50)
    crop = fl.image.crop_to_bounding_box(crop, 0, 0, 1 + fl.strings.length(file) % 40, 50)
    return fl.cond(
        fl.shape(crop)[0] == 40,
        lambda: floats(crop),
        lambda: fl.image.resize([crop], [20, 20], "bicubic")[0],
    )


def two_views(file):
    image = decode(file)

    def view(seed):
        whole = fl.image.convert_image_dtype(image, fl.float32)
        wanted = fl.random.uniform([], seed=seed) < 0.8
        return fl.cond(wanted, lambda: finish(distorted_crop(whole)), lambda: whole)

    return view(1), view(2)


def twice_used(file):
    image = decode(file)
    return finish(image[:20]), image


PIPELINES = [
    (
        lambda file: finish(distorted_crop(decode(file))),
        "fused[decode, crop, resize, flip, divide, subtract]",
    ),
    (
        lambda file: finish(distorted_crop(as_floats(file))),
        "fused[decode, cast, multiply, crop, resize, flip, divide, subtract]",
    ),
    (
        lambda file: finish(fl.io.decode_and_crop_jpeg(file, [5, 17, 60, 70], 3)[3:, 9:]),
        "fused[decode, crop, resize, flip, divide, subtract]",
    ),
    (
        lambda file: 2 * (fl.image.resize(decode(file), [64, 90])[8:56, 21:69] - MEANS),
        "fused[decode, resize, crop, subtract, multiply]",
    ),
    (
        lambda file: fl.image.crop_to_bounding_box(decode(file), 9, 33, 40, 50),
        "fused[decode, crop]",
    ),
    (lambda file: fl.image.random_crop(decode(file), [30, 30, 3], 4), "fused[decode, crop]"),
    (lambda file: fl.image.central_crop(decode(file), 0.6), "fused[decode, crop]"),
    (lambda file: fl.io.decode_image(file, 3)[5:9], "fused[decode, crop]"),
    (lambda file: fl.shape(as_floats(file), fl.int64), "shape from the header"),
    (crop_in_a_cond, "fused[decode, crop, resize, flip, divide, subtract]"),
    (decode_in_a_cond, "fused[decode, resize, flip, divide, subtract]"),
    (clipped_after_contrast, "fused[minimum, maximum, multiply, subtract]"),
    (channels_first, "fused[decode, crop, resize, subtract, transpose]"),
    (
        lambda file: fl.squeeze(fl.image.resize(fl.expand_dims(decode(file), 0), [9, 9]), [0]),
        "fused[decode, resize]",
    ),
    (lambda file: fl.image.resize(decode(file)[None], [9, 9])[0], "fused[decode, resize]"),
    (resized_unless_whole, "fused[decode, crop, crop, resize]"),
    (two_views, "fused[cast, multiply, crop, resize, flip, divide, subtract]"),
    (twice_used, "fused[crop, resize, flip, divide, subtract]"),
]


@pytest.mark.parametrize(("function", "label"), PIPELINES)
def test_usual_pipelines(function, label):
    dataset, results = check(function)
    assert label in dataset.explain()
    assert [result is None for result in results[:-1]] == [False] * 12 + [True] * 4


@pytest.mark.parametrize(
    "options", [{}, {"ratio": 2}, {"ratio": 4}, {"fancy_upscaling": False}], ids=str
)
def test_a_window_has_the_pixels_of_the_whole(options):
    random = np.random.default_rng(0)
    for kind, file in jpegs().items():
        whole = decode(file, **options).numpy()
        starts = random.integers(whole.shape[:2], size=(150, 2))
        stops = starts + 1 + random.integers(random.choice([3, 100], (150, 1)), size=(150, 2))

        def crop(file, start, stop):
            return decode(file, **options)[start[0] : stop[0], start[1] : stop[1]]

        crops = fl.data.Dataset.from_tensor_slices(([file] * 150, starts, stops)).map(crop)
        for actual, start, stop in zip(crops, starts, stops, strict=True):
            expected = whole[start[0] : stop[0], start[1] : stop[1]]
            assert np.array_equal(actual, expected), (kind, start, stop)


def floats(image):
    return fl.cast(image, fl.float32)


STEPS = {
    "crop": lambda x, a, b: x[a:, : b + 1],
    "crop from the end": lambda x, a, b: x[..., -b:, :],
    "slice": lambda x, a, b: fl.slice(x, [a % 9, b % 9, 0], [b, -1, -1]),
    "stride": lambda x, a, b: x[::2, ::-1],
    "channels": lambda x, a, b: x[:, :, : 1 + a % 3],
    "flip": lambda x, a, b: fl.image.random_flip_left_right(x, seed=a),
    "cast": lambda x, a, b: floats(x),
    "widen": lambda x, a, b: fl.cast(x, fl.int32),
    "bilinear": lambda x, a, b: fl.image.resize(x, [a + 1, 3 * b + 1]),
    "nearest": lambda x, a, b: fl.image.resize(x, [a + 1, b + 1], "nearest", a % 2),
    "bicubic": lambda x, a, b: fl.image.resize(x, [a + 1, b + 1], "bicubic"),
    "antialias": lambda x, a, b: fl.image.resize(x, [a + 1, b + 1], "lanczos3", antialias=True),
    "batch of one": lambda x, a, b: fl.image.resize([x], [a + 1, b + 1], "area")[0],
    "channels first": lambda x, a, b: fl.transpose(x, [2, 0, 1]),
    "divide": lambda x, a, b: floats(x) / (a + 0.3),
    "subtract from": lambda x, a, b: a - floats(x),
    "random offset": lambda x, a, b: fl.random.uniform([], seed=a) + floats(x),
    "by channel": lambda x, a, b: floats(x) * np.float32(MEANS),
    "by row": lambda x, a, b: floats(x[:3]) * np.float32(MEANS).reshape(3, 1, 1),
    "clip": lambda x, a, b: fl.clip_by_value(floats(x), float(a), 255.0 - b),
    "not a number": lambda x, a, b: floats(x) / 0.0 if a % 2 else fl.minimum(floats(x), np.nan),
    "contrast": lambda x, a, b: fl.image.adjust_contrast(x, 0.5),
    "choice": lambda x, a, b: fl.cond(
        fl.random.uniform([], seed=a) < 0.5, lambda: x[a % 9 :], lambda: x[:, b % 9 :]
    ),
    "ensure": lambda x, a, b: fl.ensure_shape(x, [None, None, 3]),
    "reshape": lambda x, a, b: fl.reshape(x, fl.shape(x)),
}


@settings(max_examples=100)
@given(
    st.sampled_from([0, 1, 3]),
    st.lists(
        st.tuples(st.sampled_from(sorted(STEPS)), st.integers(0, 50), st.integers(0, 50)),
        min_size=1,
        max_size=6,
    ),
)
def test_any_chain(channels, steps):
    def function(file):
        image = fl.io.decode_jpeg(file, channels)
        for name, a, b in steps:
            image = STEPS[name](image, a, b)
        return image

    try:
        fl.data.Dataset.from_tensors(b"").map(function)
    except ValueError:
        return  # the static shapes already clash
    check(function, FILES)


FILES = files()


def test_a_failing_record_does_not_reach_a_later_effect():
    seen = []

    def note(label):
        seen.append(int(label))
        return label

    def function(file, label):
        image = decode(file)
        label = fl.numpy_function(note, [label], fl.int32)
        return image[:5], label

    dataset = fl.data.Dataset.from_tensor_slices(([b"", jpegs()["grey"]], [0, 1])).map(function)
    assert elements_and_errors(iter(dataset))[0] is None
    assert seen == [1]


@pytest.mark.parametrize(
    "function",
    [
        lambda file: finish(decode(file)),
        lambda file: (finish(decode(file)), finish(decode(file)[9:]), fl.strings.length(file)),
        lambda file: (lambda image: (image, image, image[:20], -image))(finish(decode(file))),
        lambda file: decode(file)[:60, :70],
        crop_in_a_cond,
    ],
)
def test_batches_written_in_place(function, threads):
    good = list(jpegs().values())
    _, batches = check(function, [*good, b"", *good], batch=4)
    assert [batch is None for batch in batches] == [False, False, True, False, False, False]
    arrays = [array for batch in batches if batch is not None for array in fl.nest.flatten(batch)]
    assert not any(np.shares_memory(a, b) for at, a in enumerate(arrays) for b in arrays[:at])


def test_images_of_different_sizes_are_not_batched():
    sizes = [saved(noise(60, 60 + extra, 3), "JPEG") for extra in range(12)]
    dataset = fl.data.Dataset.from_tensor_slices(sizes).map(lambda file: floats(decode(file)))
    with pytest.raises(fl.errors.InvalidArgumentError, match="different shapes"):
        list(dataset.batch(12))


def results_of_all_kernels():
    source = fl.data.Dataset.from_tensor_slices(list(jpegs().values()))
    results = [list(source.map(function).as_numpy_iterator()) for function, _ in PIPELINES]
    for channels in range(1, 6):
        for dtype in (np.uint8, np.float32):
            for width in (1, 9, 16, 45, 100):
                image = noise(7, 47, channels, dtype=dtype)
                for method in ("bilinear", "lanczos3"):
                    results.append(fl.image.resize(image, [9, width], method).numpy())
        pixels = noise(1, 20, 47, channels, dtype=np.float32)
        weights = noise(3, 5, channels, 1, dtype=np.float32)
        results.append(fl.nn.depthwise_conv2d(pixels, weights, [1] * 4, "SAME").numpy())
    return results


def test_the_portable_kernels_give_the_same_bits():
    # The child needs no TensorFlow, which takes long to import.
    script = (
        "import pickle, sys, types; sys.modules['tensorflow'] = types.ModuleType('absent');"
        "from test_image_fusion import results_of_all_kernels as results;"
        "sys.stdout.buffer.write(pickle.dumps(results()))"
    )
    child = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"FEEDLINE_CPU": "portable", "PYTHONPATH": os.pathsep.join(sys.path)},
        stdout=subprocess.PIPE,
        check=True,
    )
    assert_same(results_of_all_kernels(), pickle.loads(child.stdout))
