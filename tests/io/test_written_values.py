"""What is written reads back as it was, or is refused: nulls, and whole numbers beyond float32."""

import os
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from ray.data.datasource import WriteResult

import feedline as fl
from feedline._ray.sink import ShardSink

ID = 2**60 + 1
ROUNDED = 2**24 + 1
Dataset = fl.data.Dataset


def read_back(paths):
    return [np.ravel(row["a"]).tolist() for row in fl.read(paths).as_numpy_iterator()]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (pa.array([None, ID, 1]), [ID, 1]),
        (pa.chunked_array([[None], [], [ID, 1]], pa.uint64()), [ID, 1]),
        (pa.array([None, ID, 1]).dictionary_encode(), [ID, 1]),
        (pa.array([None, [ID], [1]]), [ID, 1]),
        (pa.array([None, 0.5, 1.0]), [0.5, 1.0]),
        (pa.array([None, "é", ""]), ["é".encode(), b""]),
        (pd.Series([None, ID, 1], [7, 7, 3], dtype="Int64"), [ID, 1]),
        (pd.Series([None, ID, 1], dtype="UInt64").array, [ID, 1]),
        (pd.Index([None, ID, 1], dtype="Int64"), [ID, 1]),
        (pd.Series([None, ID, 1], dtype="int64[pyarrow]"), [ID, 1]),
        (pd.Series([None, [ID], [1]], dtype=pd.ArrowDtype(pa.list_(pa.int64()))), [ID, 1]),
        (pd.Series(pd.Categorical.from_codes([-1, 1, 0], [1, ID])), [ID, 1]),
        (pd.Series([np.nan, ID, 1], dtype=object), [ID, 1]),
        (pd.Series([pd.NaT, [ID], [1]]), [ID, 1]),
        (pd.Series([None, True, False], dtype="boolean"), [1, 0]),
        (pd.Series([None, 0.5, 1], dtype="Float64"), [0.5, 1.0]),
        (pd.Series([None, "x", "y"]), [b"x", b"y"]),
        (pd.Series([None, "x", "y"], dtype="category"), [b"x", b"y"]),
        ([pd.NA, ID, 1], [ID, 1]),
    ],
)
def test_a_null_leaves_the_feature_out_and_changes_no_other_value(tmp_path, column, values):
    written = read_back(fl.io.write(tmp_path / "t", {"a": column}, sync=False))
    assert repr(written) == repr([[], *([value] for value in values)])


@pytest.mark.parametrize(
    "make", [pa.table, pa.record_batch, lambda x: pd.DataFrame(x, dtype="Int64")]
)
def test_whole_tables(tmp_path, make):
    assert read_back(fl.io.write(tmp_path / "t", make({"a": [ID, None]}))) == [[ID], []]


def as_doubles(values):
    return np.array(values, np.float64)


LATE = [1] * 5000 + [ROUNDED]
DOUBLES = {
    "column": lambda values: {"a": as_doubles(values)},
    "pandas": lambda values: pd.DataFrame({"a": as_doubles(values)}),
    "arrow": lambda values: pa.table({"a": as_doubles(values)}),
    "rows": lambda values: ({"a": float(value)} for value in values),
    "dataset": lambda values: Dataset.from_tensor_slices({"a": as_doubles(values)}),
    "rows of any length": lambda values: Dataset.from_tensor_slices(as_doubles(values)).map(
        lambda x: {"a": fl.fill([fl.cast(x != 1, fl.int32)], x), "b": fl.constant(0.5, fl.float64)}
    ),
    "steps": lambda values: [({}, {"a": as_doubles([value])}) for value in values],
    "dataset of steps": lambda values: Dataset.from_tensor_slices(
        ({}, {"a": as_doubles(values)[:, None]})
    ),
}


@pytest.mark.parametrize("form", DOUBLES)
def test_whole_numbers_in_float64_are_not_rounded(tmp_path, form):
    with pytest.raises(TypeError, match=f"'a' holds whole numbers.*round {ROUNDED} to {2**24}"):
        fl.io.write(tmp_path / "t", DOUBLES[form]([np.nan, *LATE]))
    assert os.listdir(tmp_path) == []
    # These are measurements, or lose nothing.
    for values in ([ROUNDED, *LATE, 0.5], [0.5, *LATE], [2**40, 1e30, np.inf, np.nan]):
        paths = fl.io.write(tmp_path / "t", DOUBLES[form](values), sync=False)
        assert len(fl.data.TFRecordDataset(paths, indexed=True)) == len(values)


@pytest.mark.parametrize("form", DOUBLES)
def test_times_in_float64_are_not_rounded(tmp_path, form):
    now, random = 1_700_000_000, np.random.default_rng(0)
    for times in (
        [now + 1, now + 2.5, now + 3],
        [0, np.nan, *(now + random.random(5000) * 3e7)],
        -1000.0 * now - np.arange(0.5, 9),
    ):
        with pytest.raises(TypeError, match=r"'a' holds large numbers.*smaller unit"):
            fl.io.write(tmp_path / "t", DOUBLES[form](times))
    assert os.listdir(tmp_path) == []
    for ordinary in (
        [123456789.0, 0.5],
        [now + 0.5],
        random.random(100) * 1e10,
        [*random.random(100), now + 1, now + 2],
        1e6 + random.random(100),
    ):
        paths = fl.io.write(tmp_path / "t", DOUBLES[form](ordinary), sync=False)
        assert len(fl.data.TFRecordDataset(paths, indexed=True)) == len(ordinary)


@pytest.mark.parametrize("compression", [None, "GZIP"])
@pytest.mark.parametrize("shards", [None, 3])
def test_records_are_not_replaced_by_none(tmp_path, shards, compression):
    path, rows = tmp_path / "t", ({"a": value} for value in range(2))
    for _ in range(2):
        fl.io.write(path, [], shards, compression=compression)
    paths = fl.io.write(path, rows, shards, compression=compression)
    for nothing in (rows, fl.read(paths).filter(lambda row: row["a"] < 0)):
        with pytest.raises(fl.errors.FailedPreconditionError, match="no records to write"):
            fl.io.write(path, nothing, shards)
    with pytest.raises(fl.errors.FailedPreconditionError, match="no records to write"):
        written_by_ray(path)
    assert read_back(paths) == [[0], [1]] and len(os.listdir(tmp_path)) == len(paths)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [0.5, ROUNDED]}, f"both floats and the integer {ROUNDED}"),
        ([{"a": [np.nan, -ID]}], f"both floats and the integer {-ID}"),
        ([{"a": np.ones(1)}, {"a": np.array([ID], np.uint64)}], "both floats and the integer"),
        ([{"a": 0.5}] + [{"a": value} for value in LATE], "both floats and the integer"),
        (pd.DataFrame({"a": [ROUNDED, None]}), 'astype\\("Int64"\\)'),
        ({"a": pd.DataFrame({"x": [ID], "y": [0.5]})}, "both floats and the integer"),
        ({"a": [1], b"a": [2]}, "both by a str and by bytes"),
        ({"a": pa.array([[ID, None]])}, "null inside a list"),
        ([{"a": pa.array([ID, None])}], "holds None"),
        (iter([{"a": pd.array([ID, None])}]), "holds <NA>"),
        ({"a": pd.Series([2**63, None], dtype="UInt64")}, "does not fit int64"),
        ({"a": np.array([1, "NaT"], "m8[ns]")}, "durations"),
        ({"a": pd.Series(pd.to_datetime(["2000-01-01", None], utc=True))}, "'a' holds Timestamp"),
        ({"a": pa.array([1, None], pa.timestamp("s"))}, "timestamp"),
        (pd.DataFrame([[1, 0.5]], columns=["a", "a"]), "Several columns are named 'a'"),
    ],
)
def test_what_would_change_is_refused(tmp_path, data, message):
    with pytest.raises((TypeError, ValueError, fl.errors.InvalidArgumentError), match=message):
        fl.io.write(tmp_path / "t", data)


def written_by_ray(path, *blocks):
    sink = ShardSink(path, 1000, None, None)
    with sink.replacement:
        tasks = enumerate(blocks)
        results = [sink.write([block], SimpleNamespace(task_idx=task)) for task, block in tasks]
        sink.on_write_complete(WriteResult(0, 0, results))
    return read_back(f"{path}-*")


def test_rays_blocks(tmp_path):
    path, whole = tmp_path / "t", pa.table({"a": [float(ROUNDED)]})
    assert written_by_ray(path, pd.DataFrame({"a": [ID, None]}, dtype="Int64")) == [[ID], []]
    assert repr(written_by_ray(path, pd.DataFrame({"a": [0.5, np.nan]}))) == "[[0.5], [nan]]"
    assert written_by_ray(path, whole, pa.table({"a": [0.5]})) == [[2**24], [0.5]]
    with pytest.raises(TypeError, match="whole numbers"):
        written_by_ray(path, pa.table({"a": [1.0]}), whole)
