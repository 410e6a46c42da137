"""Pipelines that are shaped like real training jobs. `tf` is either library.

Nothing in them is random but the order, so both libraries must give the same batches.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from workloads import READERS, parse_clicks, parse_documents, without_autotuning

ROW_LENGTH = 2048


def mapped(tf, dataset, function):
    return dataset.map(function, tf.data.AUTOTUNE)


def shuffled(tf, files, buffer=1000, compression=""):
    records = tf.data.TFRecordDataset(files, compression, num_parallel_reads=READERS)
    return records.shuffle(buffer, seed=1)


def batches_of_records(tf, files, reads, buffer, size):
    records = tf.data.TFRecordDataset(files, "", 1 << 20, reads)
    return records.shuffle(buffer, seed=1).batch(size)


def strings(tf, records, *names):
    row = tf.io.parse_example(records, {key: tf.io.FixedLenFeature([], tf.string) for key in names})
    return [row[key] for key in names]


def documents(tf, files):
    return mapped(tf, shuffled(tf, files), lambda record: parse_documents(tf, record)["ids"])


def mix(tf, files):
    """Three sources by weight, without their short documents, cut and padded."""
    parts = [documents(tf, files[first::3]) for first in range(3)]
    parts = [part.filter(lambda ids: tf.size(ids) >= 64) for part in parts]
    mixture = tf.data.Dataset.sample_from_datasets(parts, [0.4, 0.35, 0.25], seed=1)
    return mapped(tf, mixture, lambda ids: ids[:512]).padded_batch(64, [512])


def pack(tf, files):
    """Documents that are joined with an end mark, and cut into rows of one length."""

    def end_marked(ids):
        return tf.concat([tf.cast(ids, tf.int32), [1]], 0)

    def rows(padded):
        ids = tf.reshape(padded, [-1])
        ids = tf.boolean_mask(ids, ids != 0)
        return tf.reshape(ids[: tf.size(ids) // ROW_LENGTH * ROW_LENGTH], [-1, ROW_LENGTH])

    groups = mapped(tf, documents(tf, files), end_marked).padded_batch(128)
    return mapped(tf, groups, rows).unbatch().batch(16)


def bucket(tf, files):
    """Batches of documents of like length."""
    limits, sizes = [128, 256, 512], [256, 128, 64, 32]
    return documents(tf, files).bucket_by_sequence_length(tf.size, limits, sizes)


def is_sampled(row):
    return (row["label"] == 1) | (row["cat_0"] % 4 != 0)


def click_inputs(tf, row):
    dense = tf.stack([tf.math.log1p(row[f"dense_{index}"]) for index in range(13)], -1)
    ids = tf.stack([row[f"cat_{index}"] % 100_003 for index in range(26)], -1)
    return dense, ids, row["label"]


def clicks(tf, files):
    """The columns of a click log, transformed and stacked, without some of the negatives."""
    rows = mapped(tf, shuffled(tf, files, 10_000), partial(parse_clicks, tf))
    return mapped(tf, rows.filter(is_sampled), partial(click_inputs, tf)).batch(1024)


def clicks_in_batches(tf, files, reads):
    def prepare(records):
        rows = parse_clicks(tf, records)
        kept = is_sampled(rows)
        return tuple(tf.boolean_mask(each, kept) for each in click_inputs(tf, rows))

    return mapped(tf, batches_of_records(tf, files, reads, 10_000, 1024), prepare)


def word_ids(tf, records):
    (text,) = strings(tf, records, "text")
    clean = tf.strings.regex_replace(tf.strings.lower(text), "[^a-z ]", "")
    return tf.strings.to_hash_bucket_fast(tf.strings.split(clean), 50_000)


def words(tf, files):
    """Text that is cleaned, split and hashed."""
    return mapped(tf, shuffled(tf, files), partial(word_ids, tf)).padded_batch(128)


def words_in_batches(tf, files, reads):
    batches = batches_of_records(tf, files, reads, 1000, 128)
    return mapped(tf, batches, lambda records: word_ids(tf, records).to_tensor())


def masks(tf, files):
    """Segmentation: a PNG and its mask, cropped and normalised."""

    def prepare(record):
        image, mask = strings(tf, record, "image", "mask")
        image = tf.cast(tf.io.decode_png(image, 3)[64:320, 64:320], tf.float32)
        mask = tf.cast(tf.io.decode_png(mask, 1)[64:320, 64:320, 0], tf.int32)
        return (image - [124.0, 116.0, 104.0]) / [58.0, 57.0, 57.0], mask

    return mapped(tf, shuffled(tf, files, 100), prepare).batch(16)


def evaluation(tf, files):
    """The middle of a photograph, shrunk with antialiasing, with its channels first."""

    def prepare(record):
        image = tf.io.decode_jpeg(*strings(tf, record, "image"), channels=3)
        image = tf.image.central_crop(image, 0.875)
        image = tf.image.resize(image, [224, 224], "bicubic", antialias=True) / 255
        return tf.transpose((image - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], [2, 0, 1])

    return mapped(tf, shuffled(tf, files), prepare).batch(64)


def clips(tf, files, sample_first=False):
    """Video: every fourth of 32 stored frames."""
    lists = {"frames": tf.io.FixedLenSequenceFeature([], tf.string)}

    def decode(frames):
        one = partial(tf.io.decode_jpeg, channels=3)
        return tf.map_fn(one, frames, fn_output_signature=tf.uint8)

    def prepare(record):
        frames = tf.io.parse_single_sequence_example(record, None, lists)[1]["frames"]
        clip = decode(frames[::4]) if sample_first else decode(frames)[::4]
        return tf.image.resize(clip, [112, 112]) / 255

    return mapped(tf, shuffled(tf, files, 50), prepare).batch(8)


def genome(tf, files):
    """Long sequences in ZLIB files: bases that are made one-hot, and half-precision targets."""

    def prepare(record):
        bases, targets = strings(tf, record, "bases", "targets")
        targets = tf.reshape(tf.io.decode_raw(targets, tf.float16), [896, 64])
        return tf.one_hot(tf.io.decode_raw(bases, tf.uint8), 4), tf.cast(targets, tf.float32)

    return mapped(tf, shuffled(tf, files, 32, "ZLIB"), prepare).batch(4)


class TrainingJob(NamedTuple):
    data: str
    as_written: Callable
    # Where tf.data has a faster form. It also takes the number of parallel reads.
    by_an_expert: Callable | None = None

    def plain(self, tf, files):
        return self.as_written(tf, files).prefetch(2)

    def tuned(self, tf, files, reads):
        expert = self.by_an_expert
        dataset = expert(tf, files, reads) if expert else self.as_written(tf, files)
        return without_autotuning(tf, dataset.prefetch(2))


JOBS = {
    "mix": TrainingJob("tokens", mix),
    "pack": TrainingJob("tokens", pack),
    "bucket": TrainingJob("tokens", bucket),
    "clicks": TrainingJob("tabular", clicks, clicks_in_batches),
    "words": TrainingJob("text", words, words_in_batches),
    "masks": TrainingJob("png", masks),
    "eval": TrainingJob("jpeg", evaluation),
    "clips": TrainingJob("video", clips, lambda tf, files, _: clips(tf, files, sample_first=True)),
    "genome": TrainingJob("genome", genome),
}
