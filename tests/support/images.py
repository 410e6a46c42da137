"""Pictures and files for the tests of image functions."""

import io
import struct
import zlib
from functools import cache

import numpy as np
from PIL import Image
from skimage import data

import feedline as fl


@cache
def photograph(name="astronaut", height=83, width=117):
    """Small, and of a size that is no multiple of a JPEG's blocks."""
    return np.asarray(Image.fromarray(getattr(data, name)()).resize((width, height)))


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


def saved(pixels, format, mode=None, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    file = io.BytesIO()
    image.convert(mode or image.mode).save(file, format, **options)
    return file.getvalue()


def png_chunk(kind, body):
    return struct.pack(">I4s", len(body), kind) + body + struct.pack(">I", zlib.crc32(kind + body))


@cache
def jpegs():
    """A file of each kind that libjpeg treats in its own way."""
    pixels = photograph()
    wide = saved(photograph(height=96, width=96), "JPEG", subsampling="4:2:2")
    sampling = wide.index(b"\xff\xc0") + 11
    return {
        "4:4:4": saved(pixels, "JPEG", subsampling="4:4:4", quality=95),
        "4:2:2": saved(pixels, "JPEG", subsampling="4:2:2"),
        "4:2:0": saved(pixels, "JPEG", subsampling="4:2:0", quality=95),
        # Pillow cannot write this one. The same blocks, declared as tall, are a valid file.
        "4:4:0": wide[:sampling] + b"\x12" + wide[sampling + 1 :],
        "grey": saved(pixels, "JPEG", "L"),
        "cmyk": saved(pixels, "JPEG", "CMYK"),
        "progressive": saved(pixels, "JPEG", progressive=True),
        "restarts": saved(pixels, "JPEG", restart_marker_blocks=3),
        "trailing bytes": saved(pixels, "JPEG") + b"more",
        "late comment": saved(pixels, "JPEG")[:-2] + b"\xff\xfe\0\x04hi\xff\xd9",
    }


def write_records(path, files):
    """Records with the features "image" and "label", which counts from 0."""
    with fl.io.TFRecordWriter(str(path)) as writer:
        for label, file in enumerate(files):
            example = fl.train.Example()
            example.features.feature["image"].bytes_list.value.append(file)
            example.features.feature["label"].int64_list.value.append(label)
            writer.write(example.SerializeToString())
    return str(path)


def parsed_records(path):
    """The (image, label) pairs of a file from `write_records`."""
    spec = {
        "image": fl.io.FixedLenFeature([], fl.string),
        "label": fl.io.FixedLenFeature([], fl.int64),
    }

    def parse(record):
        row = fl.io.parse_single_example(record, spec)
        return row["image"], row["label"]

    return fl.data.TFRecordDataset(path).map(parse)
