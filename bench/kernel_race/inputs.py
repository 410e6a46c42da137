"""The values that cases ask for by name, at the sizes of an image, a clip or a long sequence."""

import gzip
import tempfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import feedline as fl

ROWS = 10_000  # of the ragged values
ELEMENTS = 1000  # of the inputs of `mapped` cases


def drawn(draw: Callable[[np.random.Generator], Any]) -> Callable[[], Any]:
    """An input with a seed of its own, which is made on first use."""
    seed = zlib.crc32(draw.__name__.encode())
    return cache(lambda: draw(np.random.default_rng(seed)))


def _strings(items: Any) -> Any:
    return np.array(list(items), object)


# Numbers.


@drawn
def x(rng):
    return rng.random(400_000, np.float32) + 0.1


@drawn
def y(rng):
    return rng.random(400_000, np.float32) + 0.1


@drawn
def fractions(rng):
    return rng.uniform(0.01, 0.99, 400_000).astype(np.float32)


@drawn
def half(rng):
    return rng.random(400_000).astype(np.float16)


@drawn
def doubles(rng):
    return rng.random(200_000) + 0.1


@drawn
def z(rng):
    return rng.random((200, 1024), np.float32).view(np.complex64)


@drawn
def m(rng):
    return rng.random((512, 512), np.float32)


@drawn
def matrices(rng):
    return rng.random((2000, 4, 4), np.float32) + np.eye(4, dtype=np.float32)


@drawn
def ids(rng):
    return rng.integers(512, size=200_000, dtype=np.int32)


@drawn
def longs(rng):
    return rng.integers(50_000, size=200_000)


@drawn
def bases(rng):
    return rng.integers(4, size=131_072, dtype=np.uint8)


@drawn
def flags(rng):
    return rng.random(400_000) < 0.5


@cache
def ascending():
    return np.sort(ids())


@cache
def seed():
    return np.array([1, 2])


# Ragged and sparse values.


@drawn
def splits(rng):
    """Divides `ids` or `longs` into rows."""
    cuts = np.sort(rng.integers(len(ids()), size=ROWS - 1))
    return np.concatenate([[0], cuts, [len(ids())]])


@drawn
def coordinates(rng):
    """50,000 different places in `m`, in order."""
    places = np.sort(rng.choice(m().size, 50_000, replace=False))
    return np.stack(np.unravel_index(places, m().shape), 1)


# Many small elements.


@drawn
def vectors(rng):
    return rng.random((ELEMENTS, 16), np.float32)


@drawn
def tokens(rng):
    return rng.integers(16, size=(ELEMENTS, 16), dtype=np.int32)


# Images and sound.


@drawn
def u8(rng):
    return rng.integers(256, size=(384, 384, 3), dtype=np.uint8)


@drawn
def img(rng):
    return rng.random((384, 384, 3), np.float32)


@drawn
def picture(rng):
    """Smooth with a little noise, so that it compresses as a photograph does."""
    smooth = fl.image.resize(rng.uniform(0, 240, (24, 24, 3)), [384, 384]).numpy()
    return (smooth + rng.uniform(0, 8, smooth.shape)).astype(np.uint8)


@cache
def jpeg():
    return fl.io.encode_jpeg(picture()).numpy()


@cache
def png():
    return fl.io.encode_png(picture()).numpy()


@drawn
def boxes(rng):
    corners = rng.uniform(0, 0.7, (1000, 2))
    return np.hstack([corners, corners + rng.uniform(0.05, 0.3, (1000, 2))]).astype(np.float32)


@drawn
def sound(rng):
    return rng.uniform(-1, 1, 160_000).astype(np.float32)


@cache
def wav():
    return fl.audio.encode_wav(sound()[:, None], 16_000).numpy()


# Text and records.


@cache
def text():
    return _strings(b"Some words, and then %d more of them." % n for n in range(5000))


@cache
def accented():
    return _strings(f"Größere Wörter, déjà {n} 言葉.".encode() for n in range(5000))


@cache
def words():
    return _strings(b"word%d" % n for n in longs()[:20_000])


@cache
def vocabulary():
    return _strings(b"word%d" % n for n in range(30_000))


@cache
def digits():
    return _strings(b"%d.25" % n for n in range(20_000))


@cache
def base64():
    return fl.io.encode_base64(text()).numpy()


@cache
def raw():
    return u8().tobytes()


@cache
def gzipped():
    return gzip.compress(picture().tobytes())


@cache
def tensor_proto():
    return fl.io.serialize_tensor(img()).numpy()


@cache
def csv_lines():
    return _strings(b'%d,%d.5,word%d,"a, b"' % (n, n, n) for n in range(5000))


@drawn
def examples(rng):
    def example(label):
        record = fl.train.Example()
        feature = record.features.feature
        feature["label"].int64_list.value.append(label)
        feature["values"].float_list.value.extend(rng.random(16).tolist())
        feature["places"].int64_list.value.extend(range(0, 64, 4))
        feature["lengths"].int64_list.value.extend([3, 5, 8])
        feature["tags"].bytes_list.value.extend([b"tag"] * (label % 4))
        return record.SerializeToString()

    return _strings(map(example, range(ELEMENTS)))


# Files.


@cache
def _folder():
    return tempfile.TemporaryDirectory()


def _path(name: str) -> str:
    return str(Path(_folder().name, name))


def _file_of(name: str, contents: bytes) -> str:
    Path(_path(name)).write_bytes(contents)
    return _path(name)


def output_file():
    return _path("output")


@cache
def raw_file():
    return _file_of("raw", raw())


@cache
def vocabulary_file():
    return _file_of("vocabulary.txt", b"\n".join(vocabulary()))


@cache
def csv_file():
    return _file_of("table.csv", b"\n".join([b"id,value,word,note", *csv_lines()]))


@cache
def record_file():
    with fl.io.TFRecordWriter(_path("examples.tfrecord")) as writer:
        for record in examples():
            writer.write(record)
    return _path("examples.tfrecord")
