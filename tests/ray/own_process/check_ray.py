"""On a real cluster of two nodes. Functions for its workers are nested, to be pickled by value."""

import os
import signal
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import ray
from support.docstrings import examples, failures_in
from support.faulty_server import FaultyServer
from support.ray_cluster import running_cluster
from support.records import framed, save
from support.s3_server import BUCKET, SECRET, S3Server
from support.samples import run_samples

import feedline as fl
from feedline._ray import pipeline
from feedline.ray import read_tfrecords, write_tfrecords

RECORDS = 3000
IDS = list(range(RECORDS))


@pytest.fixture(scope="module", autouse=True)
def cluster(loopback_only):
    with running_cluster(1, 2) as running:
        yield running


@pytest.fixture(scope="module")
def shard(tmp_path_factory):
    """One file, each of whose records holds valid frames."""
    columns = {"id": IDS, "inner": [framed([b"%d" % id] * 3) for id in IDS]}
    return fl.io.write(tmp_path_factory.mktemp("ray") / "data", columns)[0]


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a task deliver many blocks, so that it can die between them."""
    monkeypatch.setattr(pipeline, "_LONGEST_BATCH", 100)
    monkeypatch.setattr(ray.data.DataContext.get_current(), "target_max_block_size", 4000)


def column(dataset, name):
    """In the order of the ids."""
    table = pa.concat_tables(dataset.iter_batches(batch_size=None, batch_format="pyarrow"))
    return table.sort_by("id")[name].to_pylist()


def ids_in(paths):
    return [int(row["id"]) for row in fl.read(paths)]


def dying_once(id, marker):
    """For `map_batches`. It kills the worker that is the first to come to that id."""

    def die(batch):
        if id in batch["id"] and not marker.exists():
            marker.write_text(repr(sorted(p.name for p in marker.parent.rglob("*.part"))))
            os.kill(os.getpid(), signal.SIGKILL)
        return batch

    return die


def with_noise():
    return lambda row: {"id": row["id"], "noise": fl.random.uniform([], dtype=fl.float64)}


def noise_on_one_machine(shard, epoch):
    rows = fl.read(shard).map(with_noise()).iterator(epoch=epoch)
    return [float(row["noise"]) for row in rows]


def test_one_file_is_read_by_both_nodes(shard):
    def where(batch):
        return {**batch, "node": [ray.get_runtime_context().get_node_id()] * len(batch["id"])}

    dataset = read_tfrecords(shard, override_num_blocks=6)
    assert dataset.schema().names == ["id", "inner"]
    located = dataset.map_batches(where, batch_size=None).materialize()
    assert located.num_blocks() == 6
    assert column(located, "id") == IDS
    assert column(located, "inner")[7] == framed([b"7"] * 3)
    assert len(set(column(located, "node"))) == 2


def test_each_execution_is_the_next_epoch(shard):
    fl.random.set_seed(3)
    first, second = noise_on_one_machine(shard, 0), noise_on_one_machine(shard, 1)
    assert len({*first, *second}) == 2 * RECORDS
    dataset = read_tfrecords(shard, map=with_noise(), override_num_blocks=3)
    assert column(dataset, "noise") == first
    assert column(dataset, "noise") == second
    assert column(read_tfrecords(shard, map=with_noise(), epoch=1), "noise") == second


@pytest.mark.parametrize("cpus", [0.5, 2])
def test_a_task_has_a_thread_for_each_cpu_and_the_drivers_limits(shard, cpus):
    def settings():
        return np.array([fl.build_info()["threads"], fl._core.limit("max_pixels")])

    def in_task(row):
        found = fl.numpy_function(settings, [], fl.int64)
        return {"id": row["id"], "settings": fl.ensure_shape(found, [2])}

    fl.configure(threads=7, max_pixels=1234)
    (row,) = read_tfrecords(shard, map=in_task, num_cpus=cpus).take(1)
    assert row["settings"].tolist() == [max(cpus, 1), 1234]


def test_bad_data_raises_or_is_skipped(shard, tmp_path):
    data = bytearray(Path(shard).read_bytes())
    data[-5] ^= 1
    path = save(tmp_path / "damaged", data)
    with pytest.raises(fl.errors.DataLossError, match=f"record {RECORDS - 1} at offset"):
        read_tfrecords(path, override_num_blocks=2).materialize()
    assert column(read_tfrecords(path, override_num_blocks=2, ignore_errors=True), "id") == IDS[:-1]


def test_a_divided_file_that_has_grown_raises(tmp_path):
    path = save(tmp_path / "file", framed([b"a"] * 8))
    dataset = read_tfrecords(path, raw=True, override_num_blocks=2)
    save(tmp_path / "file", framed([b"a"] * 9))
    with pytest.raises(fl.errors.FailedPreconditionError, match="when it was divided"):
        dataset.materialize()


def test_a_divided_object_that_is_replaced_by_one_of_its_size_raises():
    with FaultyServer() as server:
        server.files["file"] = framed([b"a"] * 8)
        dataset = read_tfrecords(server.url("file"), raw=True, override_num_blocks=2)
        assert dataset.take_all() == [{"record": b"a"}] * 8
        server.files["file"] = framed([b"b"] * 8)
        with pytest.raises(fl.errors.FailedPreconditionError, match="when it was divided"):
            dataset.materialize()


def test_tasks_get_the_credentials_that_map_uses(tmp_path):
    with FaultyServer() as server:
        server.files, server.credentials = {"a": b"first", "b": b"second"}, "user:pass"
        paths = fl.io.write(tmp_path / "links", {"link": [server.url("a")]})
        options = {"headers": {"Authorization": "Basic dXNlcjpwYXNz"}}
        constant = f"http://user:pass@{server.host}/b"

        def fetch(row):
            linked = fl.io.read_file(row["link"], storage_options=options)
            return {"a": linked, "b": fl.io.read_file(constant)}

        assert read_tfrecords(paths, map=fetch).take_all() == [server.files]


def test_mistakes_raise_at_the_call(shard, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    spec = {"id": fl.io.FixedLenFeature([], fl.int64)}
    for call, kind, message in [
        (lambda: read_tfrecords(tmp_path / "none", spec), fl.errors.NotFoundError, "none"),
        (lambda: read_tfrecords(tmp_path / "pipe", spec), fl.errors.OpError, "not a regular"),
        (lambda: read_tfrecords([], spec), fl.errors.InvalidArgumentError, "is empty"),
        (lambda: read_tfrecords(shard, spec, raw=True), ValueError, "takes no features"),
        (lambda: read_tfrecords(shard, shuffle="files"), TypeError, "no option 'shuffle'"),
        (lambda: read_tfrecords(shard, override_num_blocks=0), ValueError, "at least 1"),
        (lambda: read_tfrecords(shard, epoch=-1), ValueError, "at least 0"),
        (lambda: write_tfrecords([{"a": 1}], tmp_path / "out"), TypeError, "ray.data.Dataset"),
        (lambda: write_tfrecords("http://user:pass@host/a", "out"), TypeError, "not a str"),
        (lambda: write_tfrecords(ray.data.range(1), f"{tmp_path}/"), ValueError, "a file name"),
    ]:
        with pytest.raises(kind, match=message):
            call()


def test_no_record_is_lost_when_a_reading_worker_is_killed(shard, tmp_path, small_blocks):
    fl.random.set_seed(3)
    marker = tmp_path / "killed"
    dataset = read_tfrecords(shard, map=with_noise(), override_num_blocks=2)
    dataset = dataset.map_batches(dying_once(RECORDS - 50, marker), batch_size=None).materialize()
    assert marker.exists()
    assert dataset.num_blocks() > 6
    assert column(dataset, "id") == IDS
    assert column(dataset, "noise") == noise_on_one_machine(shard, 0)


def test_a_writing_worker_that_is_killed_leaves_no_shard(shard, tmp_path, small_blocks):
    marker = tmp_path / "killed"
    dataset = read_tfrecords(shard, override_num_blocks=2)
    dataset = dataset.map_batches(dying_once(RECORDS - 50, marker), batch_size=None)
    paths = write_tfrecords(dataset, tmp_path / "out" / "data", shard_bytes=50_000)
    assert ".part" in marker.read_text()
    assert len(paths) > 2
    assert sorted(map(str, (tmp_path / "out").iterdir())) == paths
    assert sorted(ids_in(paths)) == IDS


def test_written_shards_read_back_alike(tmp_path):
    rows = [{"id": n, "x": [n / 2] * n, "text": "é" * n, "maybe": n or None} for n in range(6)]
    dataset = ray.data.from_arrow([pa.Table.from_pylist(rows[:1]), pa.Table.from_pylist(rows[1:])])
    paths = write_tfrecords(dataset, tmp_path / "data", compression="GZIP")
    assert [Path(path).read_bytes()[:2] for path in paths] == [b"\x1f\x8b"] * 2
    back = read_tfrecords(tmp_path, override_num_blocks=8).materialize()
    assert column(back, "x") == [row["x"] for row in rows]
    assert column(back, "text") == [row["text"].encode() for row in rows]
    assert column(back, "maybe") == [[], [1], [2], [3], [4], [5]]


def test_a_failed_write_changes_nothing_and_a_whole_one_replaces(tmp_path):
    old = fl.io.write(tmp_path / "data", {"id": [1, 2, 3]}, shards=3)
    drifting = ray.data.from_arrow([pa.table({"id": [1]}), pa.table({"id": [1.5]})])
    with pytest.raises(TypeError, match=r"'id' is .* in some blocks"):
        write_tfrecords(drifting, tmp_path / "data")
    assert sorted(map(str, tmp_path.iterdir())) == old
    assert ids_in(old) == [1, 2, 3]

    nothing = read_tfrecords(old).filter(lambda row: False)
    with pytest.raises(fl.errors.FailedPreconditionError, match="no records to write"):
        write_tfrecords(nothing, tmp_path / "data")
    assert ids_in(old) == [1, 2, 3]

    folder = tmp_path / "new"
    (empty,) = write_tfrecords(nothing, folder / "data")
    assert [(str(path), path.stat().st_size) for path in folder.iterdir()] == [(empty, 0)]
    assert read_tfrecords(empty, raw=True).count() == 0

    (new,) = write_tfrecords(ray.data.from_arrow(pa.table({"id": [4]})), tmp_path / "data")
    assert (list(map(str, tmp_path.glob("data*"))), ids_in([new])) == ([new], [4])


def test_tasks_write_and_read_a_store_with_the_drivers_options(shard, tmp_path):
    folder = f"s3://{BUCKET}/ray"
    with S3Server(tmp_path) as s3:
        on = {"storage_options": s3.options}
        paths = write_tfrecords(read_tfrecords(shard), f"{folder}/data", **on)
        assert paths == [f"{folder}/data-00000-of-00001"]
        assert [f"s3://{key}" for key in s3.client.find(folder)] == paths
        dataset = read_tfrecords(folder, override_num_blocks=3, **on)
        assert dataset.input_files() == paths
        assert SECRET not in repr(dataset)
        assert column(dataset, "id") == IDS


def test_the_samples_of_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jpeg = fl.io.encode_jpeg(np.zeros((40, 50, 3), np.uint8)).numpy()
    fl.io.write("train", {"image": [jpeg] * 4, "label": range(4)}, shards=2)
    run_samples("docs/ray.md")
    assert sorted(int(row["label"]) for row in fl.read("small/train-*")) == [0, 1, 2, 3]


# The last, since it leaves one node.
def test_no_record_is_lost_when_a_node_is_killed(cluster, shard, tmp_path, small_blocks):
    (doomed,) = cluster.worker_nodes
    doomed_id, waiting = doomed.node_id, tmp_path / "waiting"

    def stall_there(batch):
        if ray.get_runtime_context().get_node_id() == doomed_id and batch["id"][0] % 500 > 200:
            waiting.touch()
            threading.Event().wait()
        return batch

    def kill_once_it_waits():
        while not waiting.exists() and not done.wait(0.05):
            pass
        cluster.remove_node(doomed, allow_graceful=False)

    dataset = read_tfrecords(shard, override_num_blocks=6).map_batches(stall_there, batch_size=None)
    done, killer = threading.Event(), threading.Thread(target=kill_once_it_waits)
    killer.start()
    try:
        assert column(dataset, "id") == IDS
    finally:
        done.set()
        killer.join()
    assert waiting.exists()


@pytest.mark.parametrize(("name", "text"), examples("ray").items(), ids=list(examples("ray")))
def test_the_example_in_a_docstring(name, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert failures_in(name, text) == ""
