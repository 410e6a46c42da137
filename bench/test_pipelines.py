"""Whole pipelines, from files in the page cache to numpy batches, beside tf.data."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from workloads import epoch, parse_digits, parsed, plain, tuned

import feedline as fl

TARGETS = {
    "mnist": 18,
    "tabular": 18,
    "gzip": 10,
    "tokens": 14,
    "sequence": 16,
    "scan": 3.5,
    "jpeg": 2,
}


@pytest.mark.parametrize("name", TARGETS)
def test_plain_against_tuned(race, files, name):
    cores = fl.build_info()["threads"]
    peers = {
        f"tuned tf.data, {reads or 1} reader(s)": epoch(tuned(tf, name, files(name), reads))
        for reads in (None, cores)
    }
    race(epoch(plain(fl, name, files(name))), peers, at_least=TARGETS[name])


@pytest.mark.parametrize("name", ["mnist", "tabular"])
def test_a_filter_between_parse_and_batch(race, files, name):
    def keeps_half(*element):
        return (element[1] if name == "mnist" else element[0]["label"]) % 2 == 0

    rows = parsed(fl, name, files(name))
    unfiltered = {"no filter": epoch(rows.batch(512))}
    race(epoch(rows.filter(keeps_half).batch(512)), unfiltered, at_least=0.5)


def digits(module, files):
    return parsed(module, "mnist", files("mnist", 0.02))


def few_digits(module, files):
    """For pipelines in which Python sees every element."""
    return digits(module, files).take(1000)


def documents(module, files):
    return parsed(module, "tokens", files("tokens", 0.05)).map(lambda row: row["ids"])


def with_numpy_function(module, files):
    def flip(image, label):
        return module.numpy_function(np.fliplr, [image], module.uint8), label

    return few_digits(module, files).map(flip).batch(64)


def with_python(module, files):
    """feedline runs the function in Python by itself. TensorFlow has to be told."""

    def count_ink(image):
        return np.int64(np.count_nonzero(image.numpy()))

    if module is tf:
        count_ink = partial(lambda f, image: tf.py_function(f, [image], tf.int64), count_ink)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fl.errors.PerformanceWarning)
        counted = few_digits(module, files).map(lambda image, label: (count_ink(image), label))
    return counted.batch(64)


def from_generator(module, files):
    def rows():
        return (np.full(8, number) for number in range(3000))

    spec = module.TensorSpec([8], module.int64)
    return module.data.Dataset.from_generator(rows, output_signature=spec).batch(64)


def bucketed(module, files):
    return documents(module, files).bucket_by_sequence_length(
        lambda ids: module.shape(ids)[0], [128, 256, 512], [64, 32, 16, 8]
    )


def windows(module, files):
    numbers = module.data.Dataset.range(5000).window(8, shift=1, drop_remainder=True)
    return numbers.flat_map(lambda window: window.batch(8)).batch(64)


def batch_first(module, files):
    records = module.data.TFRecordDataset(files("mnist", 0.02))
    return records.batch(64).map(partial(parse_digits, module))


def from_arrays(module, files):
    rows = np.random.default_rng(0).random((30_000, 32), np.float32)
    slices = module.data.Dataset.from_tensor_slices((rows, np.arange(len(rows))))
    return slices.shuffle(len(rows), seed=1).batch(128)


def csv_text(module, files):
    path = Path(files("mnist", 0.02)[0]).with_name("table.csv")
    path.write_text("".join(f"{n},{n / 7:.4f},site {n % 50},,{n % 2}\n" for n in range(5000)))
    lines = module.data.TextLineDataset(str(path)).skip(1)
    return lines.map(lambda line: module.io.decode_csv(line, [0, 0.0, "", 0.0, 0])).batch(128)


def csv_file(module, files):
    path = Path(files("mnist", 0.02)[0]).with_name("quoted.csv")
    path.write_text("id,score,place\n" + "".join(f'{n},{n / 7},"a, b"\n' for n in range(20000)))
    return module.data.experimental.make_csv_dataset(str(path), 128, num_epochs=1)


def loaded(module, files):
    folder = str(Path(files("mnist", 0.02)[0]).with_name(f"saved by {module.__name__}"))
    few_digits(module, files).save(folder)
    return module.data.Dataset.load(folder).batch(64)


OTHERS = {
    "arrays": from_arrays,
    "CSV text": csv_text,
    "CSV file": csv_file,
    "loaded": loaded,
    "unbatched": few_digits,
    "batches of one": lambda module, files: few_digits(module, files).batch(1),
    "batch first": batch_first,
    "cached": lambda module, files: digits(module, files).cache().shuffle(1000).batch(64),
    "rechunked": lambda module, files: documents(module, files).take(200).unbatch().batch(512),
    "bucketed": bucketed,
    "windows": windows,
    "numpy_function": with_numpy_function,
    "Python function": with_python,
    "generator": from_generator,
}


@pytest.mark.parametrize("name", OTHERS)
def test_the_same_code(race, files, name):
    build = OTHERS[name]
    race(epoch(build(fl, files)), {"tf.data": epoch(build(tf, files))}, at_least=1)
