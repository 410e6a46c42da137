"""Every place that takes a path, against a real S3 server."""

import gzip
import json
import os
import pickle
import uuid

import numpy as np
import pytest
from support import command
from support.records import framed
from support.remote import payloads, read
from support.s3_server import BUCKET, KEY, SECRET, S3Server
from support.samples import run_samples

import feedline as fl
from feedline.io import gfile

pytestmark = pytest.mark.usefixtures("small_ranges")


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def folder():
    return f"s3://{BUCKET}/{uuid.uuid4().hex}"


@pytest.fixture
def on(s3):
    return {"storage_options": s3.options}


@pytest.fixture(scope="module")
def shards(s3, tmp_path_factory):
    """A folder in the store and a local one with the same files: five shards and a sidecar."""
    local = tmp_path_factory.mktemp("shards")
    for index, count in enumerate([300, 0, 1, 500, 200]):
        (local / f"train-{index:05d}-of-00005").write_bytes(framed(payloads(count, index)))
    (local / "info.json").write_text("{}")
    for path in local.iterdir():
        s3.client.pipe_file(f"{BUCKET}/shards/{path.name}", path.read_bytes())
    return f"s3://{BUCKET}/shards", str(local)


def listed(dataset):
    return list(dataset.as_numpy_iterator())


@pytest.mark.parametrize("ending", ["", "/", "/*", "/train-0000[0-4]-of-?????", "*/train-*"])
def test_folders_and_globs_give_what_local_ones_do(shards, on, ending):
    remote, local = shards
    assert read(remote + ending, **on) == read(local) != []


def test_each_way_to_name_files_keeps_the_local_order(shards, on, threads):
    def pipelines(folder, **on):
        names = fl.data.Dataset.list_files(f"{folder}/train-*", seed=3, **on)
        return [
            fl.data.TFRecordDataset(folder, num_parallel_reads=3, **on).shuffle(50, seed=1),
            fl.data.TFRecordDataset(names, **on),
            names.interleave(lambda name: fl.data.TFRecordDataset(name, **on), 2, 3).repeat(2),
        ]

    assert list(map(listed, pipelines(shards[0], **on))) == list(map(listed, pipelines(shards[1])))


def test_local_and_remote_files_mix(shards, on):
    remote, local = (f"{folder}/train-00003-of-00005" for folder in shards)
    assert read([remote, local, remote], **on) == read(local) * 3


def test_listed_names_are_plain_urls(shards, on):
    expected = [f"{shards[0]}/train-{index:05d}-of-00005".encode() for index in range(5)]
    assert listed(fl.data.Dataset.list_files(f"{shards[0]}/t*", False, **on)) == expected
    assert fl.io.matching_files(f"{shards[0]}/t*", **on).numpy().tolist() == expected


def test_options_may_come_from_the_environment(s3, shards):
    settings = {"FSSPEC_S3": json.dumps(s3.options)}
    process = command.start("count", shards[0], env=settings)
    assert process.communicate() == (b"1001\n", b"")


def test_text_and_fixed_length_files(s3, folder, on):
    lines = [record.hex().encode() for record in payloads(200)]
    s3.client.pipe({f"{folder}/a.txt": b"\n".join(lines), f"{folder}/b": bytes(range(250)) * 999})
    s3.client.pipe_file(f"{folder}/a.gz", gzip.compress(b"\n".join(lines)))
    assert listed(fl.data.TextLineDataset(f"{folder}/*.txt", **on)) == lines
    assert listed(fl.data.TextLineDataset(f"{folder}/a.gz", "GZIP", **on)) == lines
    records = fl.data.FixedLengthRecordDataset(f"{folder}/b", 250, **on)
    assert listed(records) == [bytes(range(250))] * 999
    with pytest.raises(fl.errors.InvalidArgumentError, match="has 249750 bytes"):
        next(iter(fl.data.FixedLengthRecordDataset(f"{folder}/b", 251, **on)))


def test_whole_files(folder, on):
    contents = b"".join(payloads(300))
    fl.io.write_file(f"{folder}/a [1] é", contents, **on)
    assert fl.io.read_file(f"{folder}/a [1] é", **on).numpy() == contents
    names = fl.data.Dataset.list_files(f"{folder}/*", **on)
    assert listed(names.map(lambda name: fl.io.read_file(name, **on))) == [contents]


@pytest.mark.parametrize("compression", [None, "GZIP", "ZSTD"])
def test_a_writer_stores_the_bytes_of_a_local_one(s3, folder, on, tmp_path, compression):
    for path in (f"{folder}/a", tmp_path / "a"):
        with fl.io.TFRecordWriter(path, compression, **on) as writer:
            for record in payloads(200):
                writer.write(record)
            assert not gfile.exists(f"{folder}/a", **on) or path == tmp_path / "a"
    assert s3.client.cat_file(f"{folder}/a") == (tmp_path / "a").read_bytes()
    assert read(f"{folder}/a", **on) == payloads(200)


def test_write_replaces_earlier_shards_and_read_infers_their_spec(folder, on):
    fl.io.write(f"{folder}/x", {"n": np.arange(9)}, shards=3, **on)
    paths = fl.io.write(f"{folder}/x", ({"n": n} for n in range(5)), shards=2, **on)
    assert paths == [f"{folder}/x-0000{index}-of-00002" for index in range(2)]
    assert gfile.glob(f"{folder}/*", **on) == paths
    assert fl.io.infer_features(folder, **on) == {"n": fl.io.FixedLenFeature([], fl.int64)}
    assert [row["n"] for row in fl.read(folder, **on)] == list(range(5))

    def failing():
        yield from ({"n": n} for n in range(40))
        raise KeyError

    with pytest.raises(KeyError):
        fl.io.write(f"{folder}/x", failing(), shard_bytes=200, **on)
    assert gfile.glob(f"{folder}/*", **on) == paths


def test_gfile_functions(folder, on, tmp_path):
    (tmp_path / "a").write_text("text")
    gfile.makedirs(f"{folder}/d", **on)
    gfile.copy(tmp_path / "a", f"{folder}/d/a[1]", **on)
    gfile.copy(f"{folder}/d/a[1]", f"{folder}/d/e/b", **on)
    with pytest.raises(fl.errors.AlreadyExistsError):
        gfile.copy(tmp_path / "a", f"{folder}/d/e/b", **on)
    assert gfile.isdir(f"{folder}/d", **on) and not gfile.isdir(f"{folder}/d/e/b", **on)
    length, modified, _ = gfile.stat(f"{folder}/d/e/b", **on)
    assert length == 4 and abs(modified - os.stat(tmp_path / "a").st_mtime_ns) < 3600e9

    gfile.rename(f"{folder}/d", f"{folder}/moved", **on)
    gfile.rename(f"{folder}/moved/e/b", f"{folder}/moved/e/b", overwrite=True, **on)
    assert gfile.glob(f"{folder}/d/a*", **on) == []
    assert list(gfile.walk(f"{folder}/moved", **on)) == [
        (f"{folder}/moved", ["e"], ["a[1]"]),
        (f"{folder}/moved/e", [], ["b"]),
    ]
    gfile.copy(f"{folder}/moved/e/b", tmp_path / "b", **on)
    assert (tmp_path / "b").read_text() == "text"

    with pytest.raises(fl.errors.UnimplementedError, match="different file systems"):
        gfile.rename(tmp_path / "a", f"{folder}/z", **on)
    with pytest.raises(fl.errors.FailedPreconditionError):
        gfile.remove(f"{folder}/moved", **on)
    gfile.remove(f"{folder}/moved/e/b", **on)
    for function in (gfile.remove, gfile.rmtree, gfile.stat, gfile.listdir):
        with pytest.raises(fl.errors.NotFoundError) as caught:
            function(f"{folder}/moved/e/b", **on)
        assert caught.value.path == f"{folder}/moved/e/b"
    gfile.rmtree(f"{folder}/moved", **on)
    assert not gfile.exists(f"{folder}/moved/a[1]", **on)


def test_gfile_objects_behave_as_local_ones(folder, on, tmp_path):
    def use(path):
        with gfile.GFile(path, "w", **on) as file:
            file.write("one\r\ntwo\n")
        with gfile.GFile(path, "a+", **on) as file:
            seen = [file.readline()]
            file.write("é" * 600_000)
            seen += [file.size(), file.tell(), file.readlines()]
            file.seek(-4, os.SEEK_END)
            return [*seen, file.read(), file.read()]

    assert use(f"{folder}/a") == use(tmp_path / "a")
    with pytest.raises(fl.errors.NotFoundError):
        gfile.GFile(f"{folder}/b", **on).read()


def test_indexed_access(shards, on):
    remote, local = (fl.data.TFRecordDataset(folder, indexed=True, **on) for folder in shards)
    assert len(remote) == 1001
    positions = [1000, 0, 300, 301, 0, 555]
    assert remote.__getitems__(positions) == local.__getitems__(positions)
    assert pickle.loads(pickle.dumps(remote))[7] == local[7]
    ours, theirs = (listed(each.global_shuffle(5).batch(200)) for each in (remote, local))
    assert np.concatenate(ours).tolist() == np.concatenate(theirs).tolist()


@pytest.mark.parametrize("by_name", [False, True])
def test_a_position_is_restored_with_other_options_or_a_local_copy(s3, shards, on, by_name):
    def iterator(folder, **on):
        files = fl.data.Dataset.list_files(f"{folder}/t*", seed=2, **on) if by_name else folder
        return fl.data.TFRecordDataset(files, **on).shuffle(10, seed=1).as_numpy_iterator()

    first = iterator(shards[0], **on)
    for _ in range(420):
        next(first)
    state, rest = json.dumps(first.state_dict()), list(first)
    assert len(rest) == 581 and KEY not in state and SECRET not in state
    renewed = {**s3.options, "default_block_size": 1 << 24}
    for second in (iterator(shards[0], storage_options=renewed), iterator(shards[1])):
        second.load_state_dict(json.loads(state))
        assert list(second) == rest


def test_a_position_is_refused_after_the_object_has_changed(s3, folder, on):
    s3.client.pipe_file(f"{folder}/a", framed([b"one", b"two"]))
    state = iter(fl.data.TFRecordDataset(f"{folder}/a", **on)).state_dict()
    s3.client.pipe_file(f"{folder}/a", framed([b"ONE", b"two"]))
    with pytest.raises(Exception, match=f"contents differ, first at '{folder}/a'"):
        iter(fl.data.TFRecordDataset(f"{folder}/a", **on)).load_state_dict(state)


def test_an_object_that_is_replaced_during_a_read_raises(s3, folder, on):
    old = payloads(6000)
    s3.client.pipe_file(f"{folder}/a", framed(old))
    records = fl.data.TFRecordDataset(f"{folder}/a", **on).ignore_errors().as_numpy_iterator()
    seen = [next(records)]
    s3.client.pipe_file(f"{folder}/a", framed(record[::-1] for record in old))
    with pytest.raises(fl.errors.FailedPreconditionError, match="changed while"):
        seen.extend(records)
    assert seen == old[: len(seen)]


def test_missing_things(folder, on):
    for name in (f"{folder}/a", f"{folder}/*", "s3://no-such-bucket/a-0-of-1"):
        with pytest.raises(fl.errors.NotFoundError) as caught:
            listed(fl.data.TFRecordDataset(name, **on).ignore_errors())
        assert caught.value.path == name and name in caught.value.message


def test_refused_credentials(s3, shards):
    wrong = {"storage_options": {**s3.options, "key": "wrong-key", "secret": "wrong-secret"}}
    attempts = [
        lambda: read(f"{shards[0]}/train-00000-of-00005", **wrong),
        lambda: read(f"{shards[0]}/*", **wrong),
        lambda: gfile.exists(f"{shards[0]}/info.json", **wrong),
        lambda: fl.io.TFRecordWriter(f"{shards[0]}/new", **wrong).close(),
    ]
    for attempt in attempts:
        with s3.checking_credentials(), pytest.raises(fl.errors.PermissionDeniedError) as caught:
            attempt()
        assert shards[0] in str(caught.value) and "wrong-" not in str(caught.value)


def test_the_samples_in_the_docs(s3, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_samples("docs/remote.md", key=KEY, secret=SECRET, endpoint=s3.endpoint)


def test_the_command(s3, shards, folder, tmp_path):
    def run(*arguments):
        return command.run(*arguments, "--storage-options", json.dumps(s3.options))

    remote, local = shards
    for arguments in (["count", "--json"], ["verify"], ["head"], ["inspect", "--json"]):
        result = run(*arguments, remote)
        assert result.out.replace(remote, local) == command.run(*arguments, local).out != ""

    written = run("convert", remote, "-o", f"{folder}/x", "--shards", 2, "--shuffle", "--json").json
    assert written["files"] == [f"{folder}/x-0000{index}-of-00002" for index in range(2)]
    assert sorted(read(folder, storage_options=s3.options)) == sorted(read(local))
    assert "--overwrite" in run("convert", remote, "-o", f"{folder}/x").err
    assert "is an input" in run("convert", folder, "-o", f"{folder}/x", "--overwrite").err
    assert "each record twice" in run("convert", folder, "-o", f"{folder}/y").err
    assert run("count", f"{folder}/y").err.endswith("y: There is no such file or folder.\n")

    assert run("index", remote, "--dali", f"{folder}/idx").status == 0
    assert run("index", local, "--dali", tmp_path).status == 0
    name = "train-00003-of-00005.idx"
    assert s3.client.cat_file(f"{folder}/idx/{name}") == (tmp_path / name).read_bytes()

    s3.client.pipe({f"{folder}/pets/{kind}/1.png": command.encoded("PNG") for kind in "ab"})
    assert run("pack", f"{folder}/pets", "-o", f"{folder}/p", "--json").json["records"] == 2
    assert run("show", f"{folder}/p-*", "-o", f"{folder}/sheet.png").status == 0
    assert s3.client.cat_file(f"{folder}/sheet.png").startswith(b"\x89PNG")


@pytest.mark.parametrize("key", ["plain", "a b+c=d%20é&~", "two//slashes"])
def test_the_server_accepts_the_cores_requests(s3, folder, on, through_python, key):
    records = payloads(300)
    fl.io.write_file(f"{folder}/{key}", framed(records), **on)
    assert fl.io.read_file(f"{folder}/{key}", **on).numpy() == framed(records)
    assert through_python == []
