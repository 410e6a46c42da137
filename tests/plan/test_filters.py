"""A filter does less for what it drops, and still fails on the same records."""

import random

import numpy as np
import pytest
from support.compare import assert_same, same_as_unplanned, unplanned
from support.images import noise, saved
from support.records import framed

import feedline as fl
from feedline._plan import planner

Dataset = fl.data.Dataset
COUNT = 3000
SPEC = {
    "label": fl.io.FixedLenFeature([], fl.int64),
    "divisor": fl.io.FixedLenFeature([], fl.int64, 1),
    "name": fl.io.FixedLenFeature([], fl.string, ""),
    "pair": fl.io.FixedLenFeature([2], fl.float32),
    "ids": fl.io.FixedLenSequenceFeature([], fl.int64, allow_missing=True),
    "signal": fl.io.FixedLenFeature([32], fl.float32),
}


def example(**features):
    kinds = {int: "Int64List", float: "FloatList", bytes: "BytesList"}
    names = {int: "int64_list", float: "float_list", bytes: "bytes_list"}
    lists = {
        key: fl.train.Feature(**{names[type(x[0])]: getattr(fl.train, kinds[type(x[0])])(value=x)})
        for key, x in features.items()
    }
    return fl.train.Example(features=fl.train.Features(feature=lists)).SerializeToString()


@pytest.fixture(scope="module")
def damaged_file(tmp_path_factory):
    """One record in 25 has a fault of some kind, whatever its label."""
    r = random.Random(0)

    def record(label):
        features = {"label": [label], "name": [b"n%d" % label], "pair": [1.0, float(label)]}
        features |= {"ids": [300, 7] * (1 + label % 5), "signal": [label / 8] * 32}
        faults = [{"divisor": [0]}, {"ids": [0.5]}, {"signal": [1.0] * 31}, {"pair": [b""]}]
        whole = example(**features)
        cut_varint = whole.replace(b"\xac\x02\x07", b"\xac\x02\x87")
        bad = [framed([each]) for each in (whole[:-3], cut_varint)]
        bad += [framed([example(**features | fault)]) for fault in faults]
        good = framed([whole])
        return [good, [*bad, good[:-1] + bytes([good[-1] ^ 1])]]

    kinds = [record(label) for label in range(100)]
    chosen = (
        r.choice(bad) if r.random() < 0.04 else good for good, bad in r.choices(kinds, k=COUNT)
    )
    path = tmp_path_factory.mktemp("filters") / "records"
    path.write_bytes(b"".join(chosen))
    return path


def parse(record):
    row = fl.io.parse_single_example(record, SPEC)
    wave = row["signal"] + fl.random.uniform([], seed=1)
    # So much work that the core soon uses the screen.
    wave = fl.reduce_sum(fl.sin(wave[:, None] * np.arange(32, dtype="f4")), 0)
    return row | {"signal": wave, "share": 100 // row["divisor"]}


def spread(row):
    return row["signal"] * row["pair"][1], row["name"], row["label"]


ENDINGS = {
    "alone": lambda kept: kept,
    "two filters": lambda kept: kept.filter(lambda row: fl.size(row["ids"]) > 2),
    "batch": lambda kept: kept.map(spread).batch(3),
    "large batch": lambda kept: (
        kept.ignore_errors().filter(lambda row: row["label"] != 2).map(spread).batch(150)
    ),
    "padded": lambda kept: kept.ignore_errors().padded_batch(64),
}


@pytest.mark.filterwarnings("ignore:The dataset gave no elements")
@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("percent", [0, 8])
def test_the_same_records_fail(damaged_file, percent, ending):
    def build():
        rows = fl.data.TFRecordDataset(damaged_file).map(parse).shuffle(50, seed=2)
        return ENDINGS[ending](rows.filter(lambda row: row["label"] < percent))

    steps = (
        x for stage in planner.plan(build()._node).root.walk() for x in getattr(stage, "steps", ())
    )
    assert any(getattr(step, "screen", None) for step in steps)
    same_as_unplanned(build)


def test_a_position_is_restored(damaged_file, threads):
    def build():
        rows = fl.data.TFRecordDataset(damaged_file).map(parse)
        return rows.filter(lambda row: row["label"] < 5).ignore_errors().map(spread).batch(7)

    iterator = iter(build())
    for _ in range(20):
        next(iterator)
    restored = iter(build())
    restored.load_state_dict(iterator.state_dict())
    assert_same(list(restored), list(iterator))


def labelled_images(*bad):
    files = [b"no image" if at in bad else saved(noise(9 + at, 12, 3), "PNG") for at in range(8)]
    return Dataset.from_tensor_slices((files, np.arange(8)))


def augment(file, label):
    image = fl.image.random_crop(fl.io.decode_png(file, 3), [6, 6, 3], seed=1)
    return fl.random.shuffle(fl.image.resize(image, [4, 4]), seed=2), label


def is_even(image, label):
    return label % 2 == 0


@pytest.mark.parametrize("ending", [lambda x: x, lambda x: x.shuffle(3, seed=1).batch(2)])
def test_an_image_that_is_dropped_is_not_decoded(ending):
    def build(*bad):
        return ending(labelled_images(*bad).map(augment).filter(is_even))

    assert_same(list(build(1, 5)), list(unplanned(build())))
    assert any(isinstance(each, bytes) for each in same_as_unplanned(lambda: build(4)))


def test_a_filter_on_the_size_reads_only_the_header():
    def build(last):
        files = [saved(noise(side, 12, 3), "JPEG") for side in (30, 9, 20)]
        images = Dataset.from_tensor_slices([*files, last]).map(fl.io.decode_jpeg)
        return images.filter(lambda image: fl.shape(image)[0] > 10)

    small = saved(noise(9, 12, 3), "JPEG")
    assert len(same_as_unplanned(lambda: build(small))) == len(list(build(small[:-30]))) == 2
    assert isinstance(same_as_unplanned(lambda: build(b"no header"))[-1], bytes)


@pytest.mark.parametrize(
    ("function", "predicate", "bad"),
    [
        (lambda file, n: (fl.io.decode_png(file), 6 // (n - 2)), lambda image, n: n > 9, []),
        (lambda file, n: (fl.io.decode_raw(file, fl.int64), n), lambda image, n: n > 9, [3]),
        (lambda file, n: (fl.io.decode_png(file), n), lambda image, n: image[0, 0, 0] > 99, [3]),
    ],
    ids=["other work", "raw bytes", "the predicate reads it"],
)
def test_what_is_dropped_fails_otherwise_as_ever(function, predicate, bad):
    results = same_as_unplanned(lambda: labelled_images(*bad).map(function).filter(predicate))
    assert any(isinstance(each, bytes) for each in results)
