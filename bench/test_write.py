"""`io.write` beside building `tf.train.Example`s for TensorFlow's writer."""

from functools import partial

import numpy as np
import pytest
import tensorflow as tf

import feedline as fl

RECORDS = 5000
_random = np.random.default_rng(0)
TABLES = {
    "tabular": {
        **{f"number{n}": _random.random(RECORDS, np.float32) for n in range(13)},
        **{f"category{n}": _random.integers(0, 10**6, RECORDS) for n in range(26)},
    },
    "tokens": {"ids": _random.integers(0, 32_000, (RECORDS, 512)), "label": np.arange(RECORDS)},
    "bytes": {
        "image": np.array([_random.bytes(784) for _ in range(RECORDS)], object),
        "label": _random.integers(0, 10, RECORDS),
    },
}


def feature(value):
    values = value if isinstance(value, list) else [value]
    if isinstance(values[0], bytes):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=values))
    if isinstance(values[0], float):
        return tf.train.Feature(float_list=tf.train.FloatList(value=values))
    return tf.train.Feature(int64_list=tf.train.Int64List(value=values))


@pytest.mark.parametrize("form", ["columns", "dataset", "rows"])
@pytest.mark.parametrize("name", TABLES)
def test_write(race, tmp_path, name, form):
    columns = TABLES[name]
    # Python's own values, which protobuf takes much faster than numpy's.
    lists = zip(*(column.tolist() for column in columns.values()), strict=True)
    rows = [dict(zip(columns, values, strict=True)) for values in lists]
    arrays = {key: column for key, column in columns.items() if column.ndim > 1}
    data = {
        "columns": columns,
        "dataset": fl.data.Dataset.from_tensor_slices(columns),
        "rows": [
            {**row, **{key: arrays[key][at] for key in arrays}} for at, row in enumerate(rows)
        ],
    }[form]

    def theirs():
        with tf.io.TFRecordWriter(str(tmp_path / "theirs")) as writer:
            for row in rows:
                features = tf.train.Features(feature={k: feature(v) for k, v in row.items()})
                writer.write(tf.train.Example(features=features).SerializeToString())

    # With only two features, much of the time goes to taking Python's dicts apart.
    target = 12 if form == "rows" and len(columns) == 2 else 20
    ours = partial(fl.io.write, tmp_path / "ours", data)
    race(ours, {"tf.train.Example": theirs}, at_least=target)
