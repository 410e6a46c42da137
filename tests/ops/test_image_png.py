"""PNG files of every kind, made by hand so that each filter meets each size of pixel."""

import struct
import zlib

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same
from support.images import png_chunk

import feedline as fl

# The number of a colour type: its channels, and the depths that it allows.
COLOUR_TYPES = {
    0: (1, [1, 2, 4, 8, 16]),
    2: (3, [8, 16]),
    3: (1, [1, 2, 4, 8]),
    4: (2, [8, 16]),
    6: (4, [8, 16]),
}
KINDS = [(colour, depth) for colour, (_, depths) in COLOUR_TYPES.items() for depth in depths]


def filtered_rows(colour=2, depth=8, height=40, width=23):
    """Any bytes are valid differences. Small ones lead to the ties that Paeth's filter breaks."""
    random = np.random.default_rng(0)
    size = (height, 1 + (width * COLOUR_TYPES[colour][0] * depth + 7) // 8)
    rows = random.integers(random.choice([3, 256], (height, 1)), size=size).astype(np.uint8)
    rows[:, 0] = random.choice([0, 1, 2, 3, 4, 4], height)
    return rows


def png(stream, colour=2, depth=8, height=40, width=23, piece=500, after=b""):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, 0))
    if colour == 3:
        header += png_chunk(b"PLTE", np.random.default_rng(1).bytes(3 << depth))
    data = (png_chunk(b"IDAT", stream[at : at + piece]) for at in range(0, len(stream), piece))
    return b"".join([b"\x89PNG\r\n\x1a\n", header, *data, after, png_chunk(b"IEND", b"")])


def window(file, channels=3):
    """Decodes in a fused pass, which needs neither the last rows nor the last columns."""
    files = fl.data.Dataset.from_tensors(file)
    return files.map(lambda file: fl.io.decode_png(file, channels)[3:9, 2:7]).get_single_element()


@pytest.mark.parametrize(("colour", "depth"), KINDS)
def test_every_filter_on_every_kind(colour, depth):
    file = png(zlib.compress(filtered_rows(colour, depth)), colour, depth)
    for channels in (0, 1, 3):
        for dtype in ("uint16", "uint8"):
            expected = tf.io.decode_png(file, channels, dtype)
            assert_same(fl.io.decode_png(file, channels, dtype), expected)
        assert_same(window(file, channels), expected[3:9, 2:7])


@pytest.mark.parametrize("channels", [3, 4])
def test_rows_that_fill_many_blocks(channels):
    size = {"height": 255, "width": 171}
    file = png(zlib.compress(filtered_rows(**size)), **size, piece=1 << 16)
    assert_same(fl.io.decode_png(file, channels), tf.io.decode_png(file, channels))


STREAM = zlib.compress(filtered_rows())


def flipped(file, at):
    return file[:at] + bytes([file[at] ^ 1]) + file[at:][1:]


@pytest.mark.parametrize(
    "file",
    [
        png(STREAM, piece=1),
        png(STREAM, after=png_chunk(b"IDAT", b"") + png_chunk(b"tEXt", b"a\0b")),
        png(STREAM, after=flipped(png_chunk(b"tEXt", b"a\0b"), -1)),
        png(STREAM) + b"more",
        png(zlib.compress(filtered_rows().tobytes() + b"more")),
    ],
    ids=["tiny chunks", "later chunks", "damaged text", "bytes behind", "spare data"],
)
@pytest.mark.parametrize("channels", [3, 4])
def test_harmless_oddities(file, channels):
    expected = tf.io.decode_png(png(STREAM), channels)
    assert_same(fl.io.decode_png(file, channels), expected)
    assert_same(window(file, channels), expected[3:9, 2:7])


def with_unknown_last_filter():
    rows = filtered_rows()
    rows[-1, 0] = 5
    return png(zlib.compress(rows))


@pytest.mark.parametrize(
    "file",
    [
        flipped(png(STREAM), -13),
        flipped(png(STREAM), -1),
        png(flipped(STREAM, -1), piece=1 << 16),
        png(STREAM[:-30]),
        png(zlib.compress(filtered_rows()[:-1])),
        png(STREAM)[:-12],
        png(STREAM, height=4000, width=4000),
        with_unknown_last_filter(),
    ],
    ids=["crc", "crc of the end", "adler", "cut", "short", "no end", "too large", "filter"],
)
@pytest.mark.parametrize("channels", [3, 4])
def test_damage_is_noticed_outside_a_window_too(file, channels):
    for decode in (fl.io.decode_png, window):
        with pytest.raises(fl.errors.InvalidArgumentError, match="PNG image is damaged"):
            decode(file, channels)
