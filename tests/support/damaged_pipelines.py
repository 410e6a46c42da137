"""The pipelines whose states, as 0.1.0 saved them, lie in kept/damage_states_v1.json."""

import numpy as np

import feedline as fl
from feedline import tfds
from support.episodes import CAMERA, SIDE, named, record, write_folder
from support.records import framed, save

Dataset = fl.data.Dataset
Records = fl.data.TFRecordDataset


def damaged_file(folder):
    data = bytearray(framed([b"%24d" % each for each in range(40)]))
    del data[25 * 40 + 20 : 25 * 40 + 30]
    for start in (3 * 40, 12 * 40, 30 * 40):
        data[start : start + 50] = b"\xaa" * 50
    return save(folder / "damaged", data)


def numbers(records):
    return records.map(lambda text: fl.strings.to_number(text, fl.int64)).ignore_errors()


def images(folder):
    pixels = [np.full([SIDE, SIDE + (at % 4 == 1), 3], at, np.uint8) for at in range(12)]
    records = [record(x=("bytes", [fl.io.encode_png(each).numpy()])) for each in pixels]
    path = write_folder(folder, [records], named(x=CAMERA))
    rows = tfds.builder_from_directory(path).as_dataset("train")
    return rows.map(lambda row: fl.reduce_max(row["x"]))


DAMAGED = {
    "stretches": lambda folder: numbers(Records(damaged_file(folder))),
    "nested": lambda folder: numbers(Dataset.from_tensors(damaged_file(folder)).flat_map(Records)),
    "split": lambda folder: (
        Dataset.range(30).map(lambda x: fl.gather([x, x], x % 3)).skip(7).ignore_errors()
    ),
    "images": lambda folder: images(folder).ignore_errors(),
}
