"""Writes in parts, against a real S3 server."""

import json
import os
import tempfile
import tracemalloc
import uuid

import pytest
from support import command
from support.records import framed, run_python
from support.s3_server import BUCKET, S3Server

import feedline as fl
from feedline._storage.remote import internals, s3 as s3_store, s3_parts
from feedline._storage.remote.parts import SMALLEST_PART
from feedline.io import gfile

pytestmark = pytest.mark.usefixtures("impatient")

RECORDS = [bytes([number]) * (SMALLEST_PART // 4) for number in range(9)]  # three parts
DATA = framed(RECORDS)


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


class Folder:
    """It begins with one object, whose name is `old`."""

    def __init__(self, server):
        self.server, self.key = server, uuid.uuid4().hex
        self.url, self.on = f"s3://{BUCKET}/{self.key}", {"storage_options": server.options}
        self.old = f"{self.url}/t-00000-of-00001"
        server.client.pipe_file(self.old, b"old")

    def contents(self):
        return [self.server.client.cat_file(name) for name in self.server.client.find(self.url)]

    def open_uploads(self):
        found = self.server.client.call_s3("list_multipart_uploads", Bucket=BUCKET)
        return [each["Key"] for each in found.get("Uploads", []) if self.key in each["Key"]]

    def is_untouched(self):
        return self.contents() == [b"old"] and not self.open_uploads()


@pytest.fixture
def folder(s3):
    return Folder(s3)


@pytest.fixture
def intercept(monkeypatch):
    """Takes a coroutine that gets each request's method and fields, and a way to carry it out."""
    call = internals.call_s3

    def install(replacement):
        async def called(system, method, **request):
            return await replacement(method, request, lambda: call(system, method, **request))

        monkeypatch.setattr(internals, "call_s3", called)

    return install


def with_writer(folder, records):
    with fl.io.TFRecordWriter(folder.old, **folder.on) as writer:
        for record in records:
            writer.write(record)


def with_gfile(folder, records):
    with gfile.GFile(folder.old, "w", **folder.on) as file:
        for record in records:
            file.write(framed([record]))


def with_shards(folder, records):
    fl.io.write(f"{folder.url}/t", records, **folder.on)


each_writer = pytest.mark.parametrize("write", [with_writer, with_gfile, with_shards])


@each_writer
def test_parts_leave_during_the_write_and_need_no_disk(folder, write, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    monkeypatch.setattr("feedline._io.writing._FIRST_BLOCK", 1)

    def records():
        yield from RECORDS
        assert folder.contents() == [b"old"] and len(folder.open_uploads()) == 1

    write(folder, records())
    assert folder.contents() == [DATA] and not folder.open_uploads()


@each_writer
@pytest.mark.parametrize(("kind", "count"), [(KeyError, 1), (KeyboardInterrupt, 6)])
def test_an_exception_leaves_nothing_behind(folder, write, kind, count, monkeypatch):
    monkeypatch.setattr("feedline._io.writing._FIRST_BLOCK", 1)

    def records():
        yield from RECORDS[:count]
        raise kind

    with pytest.raises(kind):
        write(folder, records())
    assert folder.is_untouched()


def test_a_successful_exit_within_the_block_stores_the_file(folder):
    with pytest.raises(SystemExit), gfile.GFile(folder.old, "w", **folder.on) as file:
        file.write("new")
        raise SystemExit(0)
    assert folder.contents() == [b"new"]


@pytest.mark.parametrize("failing", ["upload_part", "complete_multipart_upload"])
def test_a_lasting_failure_leaves_nothing_behind_and_is_raised_again(folder, intercept, failing):
    async def refuse(method, request, carry_out):
        if method == failing and request.get("PartNumber") != 1:
            raise ConnectionResetError
        return await carry_out()

    intercept(refuse)
    writer = fl.io.TFRecordWriter(folder.old, **folder.on)
    with pytest.raises(fl.errors.UnavailableError) as caught, writer:
        for record in RECORDS:
            writer.write(record)
    assert caught.value.path == folder.old and folder.is_untouched()
    with pytest.raises(fl.errors.UnavailableError):
        writer.close()


@pytest.mark.parametrize("is_carried_out", [False, True])
def test_each_request_may_fail_once(folder, intercept, is_carried_out):
    tries = []

    async def fail_once(method, request, carry_out):
        tries.append(key := (method, request.get("PartNumber")))
        if tries.count(key) > 1 or method.startswith(("list", "abort", "head")):
            if is_carried_out and method.startswith("complete"):
                raise FileNotFoundError  # as some servers then say
            return await carry_out()
        if is_carried_out:
            await carry_out()
        raise ConnectionResetError

    intercept(fail_once)
    with_writer(folder, RECORDS)
    assert folder.contents() == [DATA] and not folder.open_uploads()
    assert sorted(number for _, number in tries if number) == [1, 1, 2, 2, 3, 3]


def test_an_upload_that_another_has_cancelled_is_no_success(folder, intercept, s3):
    s3.client.pipe_file(folder.old, bytes(len(DATA)))

    async def lose(method, request, carry_out):
        if method.startswith("complete"):
            raise FileNotFoundError
        return await carry_out()

    intercept(lose)
    with pytest.raises(fl.errors.AbortedError):
        with_writer(folder, RECORDS)


def test_memory_does_not_grow_with_the_file(folder, intercept):
    async def swallow(method, request, carry_out):
        return {"UploadId": "1", "ETag": "1", "ResponseMetadata": {}}

    with_writer(folder, [])  # loads the client
    intercept(swallow)
    tracemalloc.start()
    try:
        with_writer(folder, RECORDS * 8)
        assert tracemalloc.get_traced_memory()[1] < 8 * SMALLEST_PART
    finally:
        tracemalloc.stop()


def test_the_parts_that_s3_allows_hold_its_largest_object(s3):
    parts = s3_parts.Multipart(s3.client, "bucket/key")
    sizes = list(map(parts.size_of, range(s3_parts.MOST_PARTS)))
    assert sum(sizes) >= 5 << 40 and min(sizes) >= 5 << 20 and max(sizes) <= 4000 << 20
    assert all(size % (256 << 10) == 0 for size in sizes)


def test_parts_have_one_size_where_the_store_needs_that(folder, intercept):
    sizes = []

    async def note(method, request, carry_out):
        sizes.extend([len(request["Body"])] if "Body" in request else [])
        return {"UploadId": "1", "ETag": "1", "ResponseMetadata": {}}

    intercept(note)
    options = folder.server.options | {"fixed_upload_size": True}
    fl.io.write_file(folder.old, bytes(8 * SMALLEST_PART + 1), storage_options=options)
    assert sizes == [8 * SMALLEST_PART, 1]


def test_too_many_parts_are_refused(folder, monkeypatch):
    monkeypatch.setattr(s3_parts, "MOST_PARTS", 2)
    with pytest.raises(fl.errors.ResourceExhaustedError, match="smaller files"):
        with_writer(folder, RECORDS)
    assert folder.is_untouched()


@pytest.mark.parametrize("size", [SMALLEST_PART, SMALLEST_PART + 1])
def test_a_gfile_goes_on_after_flush(folder, size):
    with gfile.GFile(folder.old, "a", **folder.on) as file:
        file.write(DATA[: size - 3])
        file.flush()
        assert folder.contents() == [b"old" + DATA[: size - 3]]
        file.write("end")
    assert folder.contents() == [b"old" + DATA[: size - 3] + b"end"]


def test_a_large_object_is_renamed_in_parts_or_not_at_all(folder, s3, intercept, monkeypatch):
    monkeypatch.setattr(s3_store, "_COPIED_PART", SMALLEST_PART)
    s3.client.pipe_file(f"{folder.url}/u", DATA)
    is_refused = True

    async def refuse(method, request, carry_out):
        if is_refused and method.startswith("complete"):
            raise PermissionError
        return await carry_out()

    intercept(refuse)
    with pytest.raises(fl.errors.PermissionDeniedError):
        gfile.rename(f"{folder.url}/u", folder.old, overwrite=True, **folder.on)
    assert folder.contents() == [b"old", DATA] and not folder.open_uploads()
    is_refused = False
    gfile.rename(f"{folder.url}/u", folder.old, overwrite=True, **folder.on)
    assert folder.contents() == [DATA]


def test_an_object_that_changes_during_a_rename_is_not_mixed(folder, s3, intercept, monkeypatch):
    monkeypatch.setattr(s3_store, "_COPIED_PART", SMALLEST_PART)
    monkeypatch.setattr(s3_store, "_COPIED_AT_ONCE", 1)
    s3.client.pipe_file(f"{folder.url}/u", bytes(len(DATA)))
    replacements = [DATA]

    async def replace(method, request, carry_out):
        if request.get("PartNumber") == 2 and replacements:
            s3.client.pipe_file(f"{folder.url}/u", replacements.pop())
        return await carry_out()

    intercept(replace)
    gfile.rename(f"{folder.url}/u", folder.old, overwrite=True, **folder.on)
    assert folder.contents() == [DATA] and not folder.open_uploads()


def test_recover_removes_what_a_kill_left_and_spares_other_programs(folder, s3):
    source = f"""
        import os
        import feedline as fl
        from feedline._io import writing
        on, record = {folder.on}, bytes({SMALLEST_PART})
        writer = fl.io.TFRecordWriter("{folder.old}", **on)
        for _ in range(6):  # by then it has waited for its first part
            writer.write(record)
        def records():
            yield from [record] * 4
            os._exit(0)
        writing._FIRST_BLOCK = 1
        fl.io.write("{folder.url}/t", records(), shard_bytes={3 * SMALLEST_PART}, **on)
    """
    run_python(source)
    foreign = {"Bucket": BUCKET, "Key": f"{folder.key}/foreign"}
    foreign["UploadId"] = s3.client.call_s3("create_multipart_upload", **foreign)["UploadId"]
    s3.client.call_s3("upload_part", PartNumber=1, Body=b"part", **foreign)
    assert len(folder.open_uploads()) == 3 and len(folder.contents()) == 2
    result = command.run(
        "recover", folder.url, "--json", "--storage-options", json.dumps(s3.options)
    )
    assert len(result.json["removed"]) == 3
    assert folder.contents() == [b"old"] and folder.open_uploads() == [foreign["Key"]]


def test_requester_pays_in_every_request_whatever_s3fs_does(s3):
    system = type(s3.client)(**s3.options, requester_pays=True, skip_instance_cache=True)
    assert s3_store.S3(system).system.s3_additional_kwargs == {"RequestPayer": "requester"}


def test_a_file_system_never_shows_a_part_of_a_file(tmp_path, monkeypatch):
    (tmp_path / "t").write_bytes(b"old")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def put_half(system, source, path):
        with open(path, "wb") as file:
            file.write(b"half")
        raise ConnectionResetError

    with monkeypatch.context() as patch, pytest.raises(fl.errors.UnavailableError):
        patch.setattr("fsspec.implementations.local.LocalFileSystem.put_file", put_half)
        fl.io.write_file(f"local://{tmp_path}/t", DATA)
    assert os.listdir(tmp_path) == ["t"] and (tmp_path / "t").read_bytes() == b"old"
    with gfile.GFile(f"local://{tmp_path}/t", "w") as file:
        file.write(DATA)
        file.flush()
        file.write("end")
    assert os.listdir(tmp_path) == ["t"] and (tmp_path / "t").read_bytes() == DATA + b"end"
