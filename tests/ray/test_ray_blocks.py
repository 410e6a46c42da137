"""What one Ray task does, without a cluster: its parts, its tables, and their way back."""

import datetime
import gzip
import itertools
import os
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings, strategies as st
from ray.data.block import BlockAccessor
from ray.data.datasource import WriteResult
from ray.data.extensions import ArrowTensorArray, ArrowVariableShapedTensorArray
from support import faulty_server, remote
from support.records import framed, run_python, save

import feedline as fl
from feedline._io.from_arrow import values_in
from feedline._ray import splitting
from feedline._ray.pipeline import Pipeline, rows_of
from feedline._ray.sink import ShardSink
from feedline._ray.source import list_files

pytestmark = pytest.mark.usefixtures("loopback_only")


def table_of(paths, features=None, function=None, *, raw=False, parts=None, ignore_errors=False):
    files = list_files(paths)
    rows = rows_of([file.path for file in files], features, function, raw, None)
    pipeline = Pipeline(rows, ignore_errors)
    tasks = [[part] for part in parts] if parts else [list(map(splitting.whole, files))]
    table = pa.concat_tables(table for task in tasks for table in pipeline.tables(task, 0))
    table.validate(full=True)
    assert table.schema == pipeline.schema
    return table


def divided(paths, count):
    return [part for file in list_files(paths) for part in splitting.divide(file, count)]


def records_in(path, **options):
    return table_of(path, raw=True, **options)["record"].to_pylist()


# Payloads that are themselves runs of valid frames, to any depth.
payloads = st.recursive(
    st.binary(max_size=20), lambda inner: st.lists(inner, max_size=4).map(framed)
)


@settings(max_examples=40)
@given(st.lists(payloads, min_size=1, max_size=12), st.integers(2, 30))
def test_parts_hold_each_record_once(tmp_path_factory, records, count):
    path = save(tmp_path_factory.mktemp("nested") / "file", framed(records))
    parts = divided(path, count)
    assert len(parts) <= count
    assert records_in(path, parts=parts) == records


@pytest.mark.parametrize("size", [40, 50_000], ids=["read", "mapped"])
def test_parts_are_even_though_every_payload_is_frames(tmp_path, size):
    records = [framed([b"%03d" % number] * (size // 19)) for number in range(200)]
    path = save(tmp_path / "file", framed(records))
    parts = divided(path, 4)
    assert [part.first_record for part in parts] == [0, 50, 100, 150]
    assert records_in(path, parts=parts) == records


@pytest.mark.parametrize("end", [59, 61, 140])
def test_a_part_that_does_not_end_where_it_should_raises(tmp_path, end):
    path = save(tmp_path / "file", framed([b"abcd"] * 6))
    first, _ = divided(path, 2)
    assert first.end == 60
    with pytest.raises(fl.errors.FailedPreconditionError, match="since it was divided"):
        records_in(path, parts=[first._replace(end=end)])


@pytest.mark.parametrize("fault", [None, "short", "zeros"])
def test_a_task_fetches_only_its_parts_of_a_remote_file(server, small_ranges, fault):
    records = remote.payloads(800)
    server.files["file"] = framed(records)
    parts = divided(server.url("file"), 4)
    pipeline = Pipeline(rows_of([server.url("file")], None, None, True, None), False)
    if fault:
        server.inject(getattr(faulty_server, fault), at=parts[1].start)
    server.requests.clear()
    table = pa.concat_tables(pipeline.tables([parts[1], parts[3]], 0))
    assert table["record"].to_pylist() == records[200:400] + records[600:]
    assert not server.faults_left()
    for request in server.requests:
        assert any(p.start <= request.first < request.end <= p.end for p in parts[1::2])


def test_compressed_empty_and_damaged_files_stay_whole(tmp_path):
    data = framed([b"abcd"] * 9)
    contents = [gzip.compress(data), b"", data[:-3], data[:60] + b"?" + data[61:]]
    for number, content in enumerate(contents):
        path = save(tmp_path / str(number), content)
        assert [part.is_whole for part in divided(path, 3)] == [True]


def test_damage_in_a_part_is_named_by_its_place_in_the_file(tmp_path, caplog):
    records = [b"%04d" % number for number in range(9)]
    path = save(tmp_path / "file", framed(records).replace(b"0007", b"000?"))
    parts = divided(path, 3)
    with pytest.raises(fl.errors.DataLossError) as raised:
        records_in(path, parts=parts)
    assert (raised.value.path, raised.value.record, raised.value.offset) == (path, 7, 140)
    assert records_in(path, parts=parts, ignore_errors=True) == records[:7] + records[8:]
    assert "record 7 at offset 140" in caplog.text


@given(st.lists(st.integers(0, 100), min_size=1), st.integers(1, 20))
def test_tasks_have_all_parts_in_order(sizes, tasks):
    files = [splitting.File("", number, size) for number, size in enumerate(sizes)]
    parts = list(map(splitting.whole, files))
    share = splitting.share_of(files, 1, tasks)
    groups = splitting.group(parts, share)
    assert list(itertools.chain(*groups)) == parts
    assert len(groups) <= tasks
    assert max(sum(part.size for part in group) for group in groups) <= share + max(sizes)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_random_values_are_those_of_one_machine_however_files_are_divided(tmp_path, count):
    paths = fl.io.write(tmp_path / "same", {"x": np.zeros(60)}, shards=3)

    def noisy(row):
        return {"x": row["x"] + fl.random.uniform([], dtype=fl.float32)}

    fl.random.set_seed(5)
    expected = [row["x"] for row in fl.read(paths).map(noisy).as_numpy_iterator()]
    assert len(set(expected)) == 60
    assert table_of(paths, None, noisy, parts=divided(paths, count))["x"].to_pylist() == expected


ROWS = [
    {"id": 1, "x": [0.5, 1.5], "name": b"a\xff\0", "ids": [1, 2, 3], "tags": [b"x", b""]},
    {"id": 2, "x": [2.5, 3.5], "name": b"", "ids": [], "tags": []},
    {"id": 3, "x": [4.5, 5.5], "name": "é".encode(), "ids": [4], "tags": [b"yz"]},
]


@pytest.fixture
def shard(tmp_path):
    return fl.io.write(tmp_path / "rows", ROWS)


def as_lists(table):
    rows = BlockAccessor.for_block(table).iter_rows(public_row_format=True)
    return [{k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in r.items()} for r in rows]


def test_inferred_features_become_columns(shard):
    table = table_of(shard)
    assert as_lists(table) == ROWS
    assert table["id"].type == pa.int64()
    assert table["name"].type == pa.large_binary()
    assert table["ids"].type == pa.large_list(pa.int64())
    assert BlockAccessor.for_block(table).to_numpy("x").shape == (3, 2)


@pytest.mark.parametrize("function", [None, lambda row: row])
def test_a_var_len_feature_is_a_list(shard, function):
    spec = {"ids": fl.io.VarLenFeature(fl.int64), "tags": fl.io.VarLenFeature(fl.string)}
    expected = [{key: row[key] for key in spec} for row in ROWS]
    assert as_lists(table_of(shard, spec, function)) == expected


@pytest.mark.parametrize(
    "column",
    [
        lambda row: row["id"] > 1,
        lambda row: row["x"] > 2,
        lambda row: row["ids"] > 2,
        lambda row: fl.cast(row["x"], fl.float16),
        lambda row: fl.cast(row["id"], fl.uint8),
        lambda row: fl.zeros([0, 2]),
        lambda row: fl.constant("same"),
        lambda row: fl.stack([row["name"], row["name"]]),
        lambda row: fl.stack([row["tags"], row["tags"]]),
        lambda row: fl.stack([row["tags"], row["tags"]], 1),
        lambda row: fl.stack([row["ids"], row["ids"]]),
        lambda row: row["ids"][:, None] * row["ids"] > 1,
        lambda row: fl.strings.bytes_split(row["tags"]),
        lambda row: fl.ragged.range(row["ids"]),
    ],
)
def test_a_column_holds_what_the_function_gives(shard, column):
    expected = [
        each.to_list() if isinstance(each, fl.RaggedTensor) else np.array(each, object).tolist()
        for each in fl.read(shard).map(column)
    ]
    table = table_of(shard, None, lambda row: {"c": column(row)})
    assert [row["c"] for row in as_lists(table)] == expected


def test_columns_keep_the_order_of_the_dict(shard):
    table = table_of(shard, None, lambda row: {"z": row["id"], "a": row["name"]})
    assert table.slice(0, 1).to_pylist() == [{"z": 1, "a": ROWS[0]["name"]}]
    assert table.column_names == ["z", "a"]


def test_a_sequence_example_is_one_row(tmp_path):
    steps = [{"int64_list": {"value": values}} for values in ([1, 0], [], [3])]
    message = fl.train.SequenceExample(
        context={"feature": {"id": {"int64_list": {"value": [7]}}}},
        feature_lists={"feature_list": {"steps": {"feature": steps}}},
    )
    path = save(tmp_path / "file", framed([message.SerializeToString()]))
    expected = [{"id": 7, "steps": [[1, 0], [], [3]]}]
    assert as_lists(table_of(path)) == expected
    context = {"id": fl.io.FixedLenFeature([], fl.int64)}
    assert as_lists(table_of(path, (context, {"steps": fl.io.VarLenFeature(fl.int64)}))) == expected
    with pytest.raises(TypeError, match="'id' names both"):
        table_of(path, (context, {"id": fl.io.RaggedFeature(fl.int64)}))


def test_a_function_that_cannot_be_traced_runs_in_python(shard):
    with pytest.warns(fl.errors.PerformanceWarning):
        table = table_of(shard, None, lambda row: {"n": len(row["name"].numpy())})
    assert table["n"].to_pylist() == [3, 0, 2]
    with pytest.raises(KeyError, match="misspelt"):
        table_of(shard, None, lambda row: {"n": row["misspelt"]})


def test_large_rows_come_in_short_tables(tmp_path):
    (path,) = fl.io.write(tmp_path / "ids", {"id": range(40)})
    rows = rows_of([path], None, lambda row: {"x": fl.fill([1 << 17], row["id"])}, False, None)
    tables = Pipeline(rows, False).tables([splitting.whole(*list_files(path))], 0)
    assert [len(table) for table in tables] == [7] * 5 + [5]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda row: (row["id"], row["x"]), "must return a dict"),
        (lambda row: {"a": {"b": row["id"]}}, "'a' must be one tensor"),
        (lambda row: {1: row["id"]}, "must be a str"),
        (lambda row: {"a": fl.cast(row["x"], fl.complex64)}, "which Arrow lacks"),
        (lambda row: {"a": fl.io.parse_tensor(row["name"], fl.int32)}, "ensure_shape"),
    ],
)
def test_what_cannot_be_a_column_is_refused(shard, function, message):
    with pytest.raises(TypeError, match=message):
        table_of(shard, None, function)


@pytest.mark.parametrize(
    ("column", "items", "counts"),
    [
        (pa.array([9, 2**62 + 1, None, 3]).slice(1), [2**62 + 1, 3], [1, -1, 1]),
        (pa.array([True, None]), [True], [1, -1]),
        (pa.array(["é", None, ""]), ["é".encode(), b""], [1, -1, 1]),
        (pa.array(["é", None], pa.string_view()), ["é".encode()], [1, -1]),
        (pa.array(["a", None, "a"]).dictionary_encode(), [b"a", b"a"], [1, -1, 1]),
        (pa.array([b"a\0"], pa.binary(2)), [b"a\0"], [1]),
        (pa.array([[9], [1, 2], None, []]).slice(1), [1, 2], [2, -1, 0]),
        (pa.array([[[1, 2], [3, 4]], [], [[5]]]), [1, 2, 3, 4, 5], [4, 0, 1]),
        (pa.array([[1, 2], None], pa.list_(pa.int8(), 2)), [1, 2], [2, -1]),
        (pa.array([None, None]), [], [-1, -1]),
        (pa.array([[], []]), [], [0, 0]),
        (ArrowTensorArray.from_numpy(np.arange(6).reshape(3, 2, 1))[1:], [2, 3, 4, 5], [2, 2]),
        (ArrowTensorArray.from_numpy(np.array([["é", "bc"]])), ["é".encode(), b"bc"], [2]),
        (pa.FixedShapeTensorArray.from_numpy_ndarray(np.eye(2)), [1, 0, 0, 1], [2, 2]),
        (
            ArrowVariableShapedTensorArray.from_numpy([np.eye(2), np.ones((1, 1))]),
            [1, 0, 0, 1, 1],
            [4, 1],
        ),
    ],
)
def test_a_column_becomes_the_values_of_a_feature(column, items, counts):
    values = values_in("c", column)
    assert (values.items.tolist(), values.counts.tolist()) == (items, counts)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, None]], "a null inside a list"),
        ([[[1], [2, 3]]], "lists of different lengths"),
        ([{"a": 1}], "struct"),
        ([datetime.date(2000, 1, 1)], "date32"),
    ],
)
def test_a_column_that_no_feature_can_hold_is_refused(rows, message):
    with pytest.raises(TypeError, match=f"Column 'c' holds .*{message}"):
        values_in("c", pa.array(rows))


def test_old_shards_stay_if_the_driver_does_not_see_the_new_ones(shard, tmp_path):
    sink = ShardSink(tmp_path / "rows", 1000, None, None)
    written = sink.write([pa.table({"id": [1]})], SimpleNamespace(task_idx=0))
    os.remove(*written.paths)  # as if the task had a disk of its own
    with (
        pytest.raises(fl.errors.FailedPreconditionError, match="all nodes share"),
        sink.replacement,
    ):
        sink.on_write_complete(WriteResult(1, 8, [written]))
    assert list(map(str, tmp_path.iterdir())) == shard
    assert as_lists(table_of(shard)) == ROWS


def test_ray_is_imported_only_by_a_call():
    printed = run_python("""
        import sys, feedline.ray
        print("ray" in sys.modules, "pyarrow" in sys.modules)
        sys.modules["ray"] = None
        try:
            feedline.ray.read_tfrecords("file")
        except ModuleNotFoundError as error:
            print(error)
    """)
    assert printed.splitlines() == [
        "False False",
        "feedline.ray.read_tfrecords needs ray: pip install 'ray[data]'",
    ]
