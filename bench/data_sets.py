"""Kinds of data that people train on, written as shards of records."""

import io
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

import feedline as fl

SHARDS = 8


def feature(value):
    if isinstance(value, bytes):
        return {"bytes_list": {"value": [value]}}
    values = np.atleast_1d(value)
    return {"float_list" if values.dtype.kind == "f" else "int64_list": {"value": values.tolist()}}


def features(**values):
    return {"feature": {key: feature(value) for key, value in values.items()}}


def example(**values):
    return fl.train.Example(features=features(**values)).SerializeToString()


def digit(rng):
    return example(image_raw=rng.bytes(784), label=rng.integers(10), height=28, width=28)


def click(rng):
    """13 floats, 26 ids and a label, in any order. One value in ten is absent."""
    row = {f"dense_{index}": np.log1p(rng.poisson(20)) for index in range(13)}
    row |= {f"cat_{index}": int(10 ** rng.uniform(0, 1 + index / 4)) for index in range(26)}
    row = {key: value for key, value in row.items() if rng.random() > 0.1}
    row["label"] = rng.integers(2)
    entries = [
        fl.train.Features(**features(**{key: row[key]})).SerializeToString()
        for key in rng.permutation(list(row)).tolist()
    ]
    # A message whose first field is these bytes is an Example with these features.
    return fl.train.BytesList(value=[b"".join(entries)]).SerializeToString()


def document(rng):
    ids = (50_000 ** rng.random(rng.integers(32, 1025))).astype(np.int64)
    return example(ids=ids, label=rng.integers(2))


def episode(rng):
    steps = range(rng.integers(20, 101))
    lists = {
        "frame": {"feature": [feature(rng.random(32)) for _ in steps]},
        "action": {"feature": [feature(rng.integers(18)) for _ in steps]},
    }
    context = features(label=rng.integers(100))
    message = fl.train.SequenceExample(context=context, feature_lists={"feature_list": lists})
    return message.SerializeToString()


def blob(rng):
    return example(image=rng.bytes(rng.integers(60_000, 140_000)))


@cache
def photographs():
    from PIL import Image
    from skimage import data

    loaders = (data.astronaut, data.chelsea, data.coffee, data.rocket)
    return [Image.fromarray(load()) for load in loaders]


def part_of_photograph(rng, size):
    """A part of a real photograph, and which one it is."""
    label = rng.integers(len(photographs()))
    photograph = photographs()[label]
    corner = [rng.integers(side // 4) for side in photograph.size]
    return photograph.resize(size, box=(*corner, *photograph.size)), label


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def view(rng, size, format, **options):
    image, label = part_of_photograph(rng, size)
    return example(image=encoded(image, format, **options), label=label)


def snapshot(rng):
    """At the sizes that ImageNet mostly has, with and without chroma subsampling."""
    size = [(500, 375), (375, 500), (500, 333), (640, 480)][rng.integers(4)]
    return view(rng, size, "JPEG", quality=95, subsampling=2 * int(rng.integers(2)))


@cache
def lexicon():
    rng, letters = np.random.default_rng(0), list("etaoinshrdlcumwfgypbvk")
    return ["".join(rng.choice(letters, 2 + rng.poisson(3))) for _ in range(20_000)]


def prose(rng):
    """Made-up words, with the lengths and frequencies of a natural language."""
    ranks = (len(lexicon()) ** rng.random(rng.integers(20, 200))).astype(int) - 1
    words = [lexicon()[rank] for rank in ranks]
    text = " ".join(word.title() + "." if rng.random() < 0.08 else word for word in words)
    return example(text=text.encode(), label=rng.integers(2))


def segmented(rng):
    image, _ = part_of_photograph(rng, (512, 384))
    mask = image.convert("L").resize((32, 24)).resize(image.size).point(lambda grey: grey // 32)
    return example(image=encoded(image, "PNG"), mask=encoded(mask, "PNG"))


def clip(rng):
    """32 frames that pan over a photograph."""
    scene, _ = part_of_photograph(rng, (384, 272))
    frames = [scene.crop((2 * step, step, 2 * step + 320, step + 240)) for step in range(32)]
    lists = {"frames": {"feature": [feature(encoded(each, "JPEG", quality=90)) for each in frames]}}
    return fl.train.SequenceExample(feature_lists={"feature_list": lists}).SerializeToString()


def locus(rng):
    bases = rng.integers(4, size=131_072, dtype=np.uint8)
    targets = (rng.poisson(2, (896, 64)) / 8).astype(np.float16)
    return example(bases=bases.tobytes(), targets=targets.tobytes())


class DataSet(NamedTuple):
    make_record: Callable
    different: int
    count: int
    compression: str = ""


DATA = {
    "mnist": DataSet(digit, 2000, 240_000),
    "tabular": DataSet(click, 4000, 200_000),
    "gzip": DataSet(click, 4000, 120_000, "GZIP"),
    "tokens": DataSet(document, 2000, 80_000),
    "sequence": DataSet(episode, 200, 16_000),
    "scan": DataSet(blob, 64, 4096),
    "jpeg": DataSet(snapshot, 64, 2048),
    "text": DataSet(prose, 2000, 80_000),
    "png": DataSet(segmented, 16, 768),
    "video": DataSet(clip, 8, 384),
    "genome": DataSet(locus, 32, 512, "ZLIB"),
}


def write(folder, name, scale=1):
    make, different, count, compression = DATA[name]
    rng = np.random.default_rng(0)
    records = [make(rng) for _ in range(different)]
    paths = [str(folder / f"{name}-{shard:05}-of-{SHARDS:05}") for shard in range(SHARDS)]
    for path in paths:
        with fl.io.TFRecordWriter(path, compression) as writer:
            for index in rng.integers(different, size=int(count * scale) // SHARDS):
                writer.write(records[index])
    return paths
