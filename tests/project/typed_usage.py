"""A user's program, for test_types.py. mypy must report the marked lines, and no others."""

from pathlib import Path

import numpy as np

import feedline as fl

Dataset = fl.data.Dataset


def correct() -> None:
    records = fl.data.TFRecordDataset([Path("a"), "b"], "gzip", 1e6, fl.data.AUTOTUNE)
    names = Dataset.list_files("train-*", seed=np.int32(1))
    names.interleave(fl.data.TFRecordDataset, cycle_length=4)
    fl.data.TextLineDataset(names)
    fl.data.FixedLengthRecordDataset(np.array(["a"]), 8, header_bytes=fl.constant(2))
    records.shuffle(100).distribute(0, 2, remainder="keep").repeat().prefetch(fl.data.AUTOTUNE)
    records.batch(8).rebatch([3, 5]).take(records.cardinality())
    records.batch(np.int64(8), drop_remainder=np.bool_(True))
    records.batch(fl.constant(8), drop_remainder=fl.constant(True))
    records.bucket_by_sequence_length(fl.size, np.array([4, 8]), (2, 2, 2))
    records.apply(fl.data.experimental.assert_cardinality(3))[np.int64(0)]
    Dataset.sample_from_datasets([records, names], [0.5, 1], seed=1)
    Dataset.range(1e6).flat_map(lambda n: Dataset.counter(n, 0.5, np.float32))
    iterator = records.iterator(epoch=1)
    iterator.load_state_dict(iterator.state_dict())
    records.to_torch().set_epoch(1)
    iter(records.to_jax()).state_dict()
    fl.constant(1).numpy()


def mistaken(records: Dataset) -> None:
    records.batch("8")  # arg-type
    records.batch(8.0)  # arg-type
    records.batch(8, drop_remainder="yes")  # arg-type
    records.distribute(remainder="kep")  # arg-type
    records.shuffle(seed=1)  # call-arg
    records.shufle(8)  # attr-defined
    records.flat_map(lambda record: 1)  # arg-type return-value
    records.concatenate([1, 2])  # arg-type
    records["0"]  # index
    records.to_jax().set_epoch(1)  # attr-defined
    iter(records).state_dic()  # attr-defined
    fl.data.TFRecordDataset(3)  # arg-type
    fl.data.experimental.shuffle_and_repeat("100")  # arg-type
    fl.constant(1).numpi()  # attr-defined
    records.cardinality().numpi()  # attr-defined
