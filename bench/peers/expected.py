"""What a peer must deliver, worked out from the files with protobuf and Pillow alone.

For a training job, it is what tf.data gives for the job as it is written.
"""

import gzip
import io
from collections import Counter
from pathlib import Path

import numpy as np
from data_sets import DATA
from jobs import JOBS
from PIL import Image

from feedline.train import Example, SequenceExample
from peers.job import CATEGORY_KEYS, DENSE_KEYS
from peers.probe import arrays


def records(workload, files):
    for file in files:
        with (gzip.open if DATA[workload].compression else open)(file, "rb") as stream:
            while header := stream.read(12):
                yield stream.read(int.from_bytes(header[:8], "little") + 4)[:-4]


def values(feature):
    kind = feature.WhichOneof("kind")
    items = getattr(feature, kind).value
    if kind == "bytes_list":
        return np.frombuffer(items[0], np.uint8)
    return np.array(items, np.float32 if kind == "float_list" else np.int64)


def row(workload, record):
    """Its features in the order of their names, after those of the context."""
    if workload == "sequence":
        message = SequenceExample.FromString(record)
        lists = sorted(message.feature_lists.feature_list.items())
        steps = [np.array([values(step) for step in each.feature]) for _, each in lists]
        return [values(message.context.feature["label"]), *steps]
    found = {key: values(each) for key, each in Example.FromString(record).features.feature.items()}
    if workload == "mnist":
        return [found["image_raw"], found["label"]]
    if workload in ("tabular", "gzip"):
        found = dict.fromkeys(DENSE_KEYS, np.float32(0)) | found
        found = dict.fromkeys(CATEGORY_KEYS, np.int64(-1)) | found
    return [found[key] for key in sorted(found)]


def tally(rows):
    """Leaves out the order of the rows, and the zeros that pad them."""
    return Counter(tuple(part.tobytes().rstrip(b"\0") for part in each) for each in rows)


def are_random_parts(found, wanted):
    """Whether the images of each label have about the colour of the photographs that have it."""
    if tally(each[1:] for each in found) != tally(each[1:] for each in wanted):
        return False
    if any(image.shape != (224, 224, 3) or image.dtype != np.float32 for image, _ in found):
        return False
    wholes = [(np.asarray(Image.open(io.BytesIO(file))) / 127.5 - 1, key) for file, key in wanted]

    def colour(rows, label):
        return np.mean([image[::4, ::4].mean((0, 1)) for image, key in rows if key == label], 0)

    labels = {label.item() for _, label in wanted}
    return all(np.allclose(colour(found, each), colour(wholes, each), atol=0.15) for each in labels)


def rows_of(batches):
    return [each for batch in batches for each in zip(*batch, strict=True)]


def are_rows_of_job(name, files, found):
    """Compares the sum of each row, since a tuned job has another order and other padding."""
    import tensorflow as tf

    def sums(rows):
        return np.sort([[part.sum(dtype=np.float64) for part in each] for each in rows], axis=0)

    wanted = rows_of(map(arrays, JOBS[name].plain(tf, files).as_numpy_iterator()))
    return len(found) == len(wanted) and np.allclose(sums(found), sums(wanted), 1e-5, 0.5)


def are_right(workload, files, batches):
    found = rows_of(batches)
    if workload in JOBS:
        return are_rows_of_job(workload, files, found)
    serialized = list(records(workload, files))
    wanted = [row(workload, record) for record in serialized]
    if workload == "jpeg":
        return are_random_parts(found, wanted)
    if workload == "scan":
        # A peer that gives no raw records gives the length of their one feature.
        lengths = sorted(length.item() for (length,) in found)
        return lengths in (sorted(map(len, serialized)), sorted(len(each) for (each,) in wanted))
    return tally(found) == tally(wanted)


def are_sums_of_words(files, batches):
    contents = (Path(file).read_bytes() for file in files)
    sums = [sum(memoryview(data[: len(data) // 8 * 8]).cast("Q")) % 2**64 for data in contents]
    return [totals[0] for (totals,) in batches] == sums
