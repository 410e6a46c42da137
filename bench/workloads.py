"""Pipelines that parse, shuffle and batch each kind of record. `tf` is either library."""

from collections import deque
from functools import partial

from data_sets import DATA

READERS = 4


# These parse one record or a vector of them.


def parse_digits(tf, records):
    spec = {
        "image_raw": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }
    rows = tf.io.parse_example(records, spec)
    shape = [-1, 28, 28] if records.shape.rank else [28, 28]
    return tf.reshape(tf.io.decode_raw(rows["image_raw"], tf.uint8), shape), rows["label"]


def parse_clicks(tf, records):
    spec = {f"dense_{index}": tf.io.FixedLenFeature([], tf.float32, 0.0) for index in range(13)}
    spec |= {f"cat_{index}": tf.io.FixedLenFeature([], tf.int64, -1) for index in range(26)}
    return tf.io.parse_example(records, spec | {"label": tf.io.FixedLenFeature([], tf.int64)})


def parse_documents(tf, records):
    spec = {
        "ids": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }
    return tf.io.parse_example(records, spec)


def parse_episodes(tf, records):
    lists = {
        "frame": tf.io.FixedLenSequenceFeature([32], tf.float32),
        "action": tf.io.FixedLenSequenceFeature([], tf.int64),
    }
    context = {"label": tf.io.FixedLenFeature([], tf.int64)}
    return tf.io.parse_sequence_example(records, context, lists)[:2]


def measure_lengths(tf, records):
    return tf.strings.length(records)


def parse_snapshot(tf, record, crop_while_decoding=False):
    """A random part of one image, resized, flipped at random, and scaled to between -1 and 1."""

    def window(shape):
        return tf.image.sample_distorted_bounding_box(
            shape,
            tf.zeros([1, 0, 4]),
            min_object_covered=0,
            aspect_ratio_range=(3 / 4, 4 / 3),
            area_range=(0.08, 1),
            use_image_if_no_bounding_boxes=True,
        )[:2]

    spec = {
        "image": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }
    row = tf.io.parse_single_example(record, spec)
    if crop_while_decoding:
        begin, size = window(tf.image.extract_jpeg_shape(row["image"]))
        crop = tf.concat([begin[:2], size[:2]], 0)
        image = tf.io.decode_and_crop_jpeg(row["image"], crop, channels=3)
    else:
        image = tf.io.decode_jpeg(row["image"], channels=3)
        image = tf.slice(image, *window(tf.shape(image)))
        image.set_shape([None, None, 3])
    image = tf.image.random_flip_left_right(tf.image.resize(image, [224, 224]))
    return image / 127.5 - 1, row["label"]


# The parser, the batch size, and whether batches are padded.
PARSING = {
    "mnist": (parse_digits, 256, False),
    "tabular": (parse_clicks, 1024, False),
    "gzip": (parse_clicks, 1024, False),
    "tokens": (parse_documents, 64, True),
    "sequence": (parse_episodes, 32, True),
    "scan": (measure_lengths, 64, False),
    "jpeg": (parse_snapshot, 64, False),
}
SHUFFLE_BUFFERS = dict.fromkeys(PARSING, 10_000) | {"scan": 0, "jpeg": 1000}


def shuffled(dataset, name):
    return dataset.shuffle(SHUFFLE_BUFFERS[name], seed=1) if SHUFFLE_BUFFERS[name] else dataset


def read(tf, name, files, readers):
    return tf.data.TFRecordDataset(files, DATA[name].compression, num_parallel_reads=readers)


def parsed(tf, name, files, readers=READERS):
    return read(tf, name, files, readers).map(partial(PARSING[name][0], tf), tf.data.AUTOTUNE)


def plain(tf, name, files, readers=READERS):
    """As tutorials teach it: parse one record, shuffle, batch. Images are shuffled undecoded."""
    parse, size, padded = PARSING[name]
    if name == "jpeg":
        records = shuffled(read(tf, name, files, readers), name)
        dataset = records.map(partial(parse, tf), tf.data.AUTOTUNE)
    else:
        dataset = shuffled(parsed(tf, name, files, readers), name)
    return (dataset.padded_batch(size) if padded else dataset.batch(size)).prefetch(
        tf.data.AUTOTUNE
    )


def without_autotuning(tf, dataset):
    """Its bookkeeping costs tf.data up to half of its speed."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)


def tuned(tf, name, files, reads):
    """As an expert writes it for tf.data: batch first, parse the batch, and no autotuning."""
    parse, size, _ = PARSING[name]
    dataset = tf.data.TFRecordDataset(files, DATA[name].compression, 1 << 20, reads)
    dataset = shuffled(without_autotuning(tf, dataset), name)
    if name == "jpeg":
        parse = partial(parse, tf, crop_while_decoding=True)
        dataset = dataset.map(parse, tf.data.AUTOTUNE, deterministic=False).batch(size)
    else:
        dataset = dataset.batch(size).prefetch(4).map(partial(parse, tf), tf.data.AUTOTUNE)
    return dataset.prefetch(tf.data.AUTOTUNE)


def epoch(dataset):
    """A function that reads all of `dataset` into numpy arrays."""
    return lambda: deque(dataset.as_numpy_iterator(), maxlen=0)
