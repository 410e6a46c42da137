"""Helpers for the tests of indexes, global shuffles and ranks. They need no TensorFlow."""

import numpy as np

import feedline as fl
from feedline._dataset.compiled import Compiled
from feedline._dataset.iterator import NumpyIterator
from support.records import framed, save

Dataset = fl.data.Dataset
Records = fl.data.TFRecordDataset


def payload(number):
    """Records differ in length, so that no offset can be guessed."""
    return b"%d" % number + b"." * (number % 7)


def shards(folder, *counts):
    """Files that hold the payloads of 0, 1, 2 and so on."""
    starts = np.cumsum([0, *counts]).tolist()
    return [
        save(folder / f"part-{at}.tfrecord", framed(map(payload, range(start, start + count))))
        for at, (start, count) in enumerate(zip(starts, counts, strict=False))
    ]


def listed(dataset, *, planned=True):
    elements = NumpyIterator(Compiled(dataset._node, optimise=planned))
    return [each if isinstance(each, bytes) else np.asarray(each).tolist() for each in elements]


def numbers(records):
    return [int(record.rstrip(b".")) for record in records]


def flip(path, offset):
    with open(path, "r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 1]))


def offset_of(number):
    return len(framed(map(payload, range(number))))
