"""Values at the edges of what operations and stages take."""

import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from support.compare import assert_same, same_as_tf
from support.pipelines import values

import feedline as fl


@pytest.mark.parametrize("source", ["float16", "float32", "float64"])
@pytest.mark.parametrize("target", ["uint8", "int32", "float16", "float32", "float64"])
def test_saturate_cast_of_infinities(source, target):
    same_as_tf(lambda m, x: m.saturate_cast(x, target), (np.array([np.inf, -np.inf, 1], source),))


@pytest.mark.parametrize("fraction", [0.8, np.float32(0.8), np.float32(0.6), np.float64(0.6)])
def test_central_crop_rounds_in_the_dtype_of_its_fraction(fraction):
    def sizes(m):
        given = [fraction, m.constant(fraction)]
        return [m.shape(m.image.central_crop(m.zeros([320, 10, 1]), each)) for each in given]

    assert_same(sizes(fl), sizes(tf))


@pytest.mark.parametrize(("rank", "axis"), [(r, a) for r in (1, 2, 3) for a in range(r + 1)])
def test_ragged_stack_of_dense_tensors(rank, axis):
    def stacked(m):
        return m.ragged.stack([m.ones([2] * rank), m.zeros([2] * rank)], axis)

    assert isinstance(stacked(fl), fl.RaggedTensor) == isinstance(stacked(tf), tf.RaggedTensor)
    assert_same(stacked(fl), stacked(tf))


def test_a_list_of_row_lengths_gives_int64_splits():
    same_as_tf(
        lambda m, n: m.RaggedTensor.from_row_lengths([1, 2], [0, n]).row_splits, (np.int32(2),)
    )


def test_a_ragged_row_is_dense_after_scan():
    rows = fl.data.Dataset.from_tensor_slices(fl.ragged.constant([[1], [2]]))
    assert rows.scan(0, lambda state, row: (state, row)).element_spec == fl.TensorSpec(
        [None], fl.int32
    )


@pytest.mark.parametrize("value", [1.7, [1, 0.5], [[np.float64(1.5)]]])
@pytest.mark.parametrize("dtype", [fl.int32, fl.bool])
def test_a_generators_floats_are_not_truncated(value, dtype):
    with pytest.raises(fl.errors.InvalidArgumentError, match="Cannot convert"):
        list(fl.data.Dataset.from_generator(lambda: [value], dtype))


def encoded(kind):
    picture = Image.new("P", (2, 1))
    picture.putpalette([10, 20, 30, 200, 100, 50])
    picture.putpixel((1, 0), 1)
    picture.save(file := io.BytesIO(), kind)
    return file.getvalue()


def test_an_alpha_channel_added_to_a_png_of_low_depth_is_opaque():
    assert fl.io.decode_png(encoded("PNG"), 4).numpy()[..., 3].tolist() == [[255, 255]]
    assert tf.io.decode_png(encoded("PNG"), 4).numpy()[..., 3].tolist() == [[1, 1]]


def test_a_bmp_gives_the_colours_of_its_palette():
    assert fl.io.decode_bmp(encoded("BMP")).numpy().tolist() == [[[10, 20, 30], [200, 100, 50]]]
    assert tf.io.decode_bmp(encoded("BMP")).numpy().tolist() == [[[0], [1]]]


def test_a_gif_frame_with_disposal_3_is_undone():
    def frame(left, colours, disposal):
        control = b"!\xf9\4" + bytes([disposal << 2, 0, 0, 0, 0])
        codes = sum(code << 3 * at for at, code in enumerate([4, *colours, 5]))
        place = bytes([left, 0, 0, 0, len(colours), 0, 1, 0, 0])
        return control + b"," + place + b"\2\2" + codes.to_bytes(2, "little") + b"\0"

    head = b"GIF89a\2\0\1\0\x81\0\0" + bytes(np.repeat([10, 20, 30, 40], 3).tolist())
    gif = head + frame(0, [1, 1], 1) + frame(0, [2], 3) + frame(1, [3], 1) + b";"
    assert fl.io.decode_gif(gif).numpy()[-1, 0, :, 0].tolist() == [20, 40]
    assert tf.io.decode_gif(gif).numpy()[-1, 0, :, 0].tolist() == [30, 40]


def checked_numbers(m):
    numbers = m.data.Dataset.from_tensor_slices([1.0, np.nan, 2.0, np.nan, 3.0, 4.0, np.nan, 5.0])
    return numbers.map(lambda x: m.debugging.check_numerics(x, "bad"))


@pytest.mark.parametrize(
    "stages",
    [
        lambda ds: ds.take(3).ignore_errors(),
        lambda ds: ds.take(3).map(lambda x: x + 1).ignore_errors().batch(2),
        lambda ds: ds.repeat().take(7).ignore_errors(),
        lambda ds: ds.take(2).repeat(2).ignore_errors(),
    ],
)
def test_take_does_not_count_what_is_ignored(stages):
    assert_same(stages(checked_numbers(fl)), stages(checked_numbers(tf)))


@pytest.mark.parametrize("count", range(7))
def test_take_and_skip_split_what_is_not_ignored(count):
    numbers = checked_numbers(fl)
    parts = [values(part.ignore_errors()) for part in (numbers.take(count), numbers.skip(count))]
    assert parts == [[1, 2, 3, 4, 5][:count], [1, 2, 3, 4, 5][count:]]
