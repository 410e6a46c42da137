"""A store that fails: every record arrives once and in order, or the store gets the blame."""

import asyncio
import gzip
import random
import uuid

import fsspec
import numpy as np
import pytest
import zstandard
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from fsspec.implementations.memory import MemoryFileSystem
from support import command, faulty_server as faults
from support.records import framed, outcomes, save
from support.remote import RANGE, add_shards, payloads, reach, read

import feedline as fl

pytestmark = pytest.mark.usefixtures("small_ranges")

FAULTS = {
    "500": faults.status(500),
    "503": faults.status(503),
    "429": faults.status(429),
    "hang-up": faults.hang_up,
    "reset": faults.reset,
    "cut": faults.cut,
    "short": faults.short,
    "other-range": faults.other_range,
    "whole": faults.whole,
    "error-page": faults.error_page,
    "zeros": faults.zeros,
    "flip": faults.flip(),
}
LASTING = ["503", "hang-up", "short", "other-range", "flip"]
CODECS = {"plain": bytes, "gzip": gzip.compress, "zstd": zstandard.compress}
RECORDS = payloads(600)
DATA = framed(RECORDS)


def listed(dataset):
    return list(dataset.as_numpy_iterator())


@pytest.mark.parametrize("scheme", ["http", "s3"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_costs_nothing(server, scheme, fault, through_python):
    names, records = add_shards(server, 4)
    start, options = reach(server, scheme)
    # In the first reply of all, in the midst of a file, in one fetched early, and at the very end.
    for name, at in zip(names, [0, 3 * RANGE, 0, len(server.files[names[3]]) - 1], strict=True):
        server.inject(FAULTS[fault], name=name, at=at)
    assert read([start + name for name in names], storage_options=options) == records
    assert server.faults_left() == 0
    # The core has met the faults, and has read all but the ranges that they struck.
    if fault != "whole":
        assert sum(through_python) <= 4 * RANGE


@pytest.mark.parametrize("fault", ["short", "flip", "whole"])
def test_a_passing_fault_in_a_store_whose_client_shows_no_replies(server, fault):
    _, records = add_shards(server)
    start, options = reach(server, "gs")
    server.inject(FAULTS[fault], at=2 * RANGE, times=2)
    assert read(f"{start}bucket/data", storage_options=options) == records
    assert server.faults_left() == 0


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_a_silent_connection_is_given_up(server, monkeypatch, scheme):
    monkeypatch.setenv("FEEDLINE_STORE_TIMEOUT", "0.3")
    names, records = add_shards(server, 1)
    start, options = reach(server, scheme)
    server.inject(faults.silence, at=RANGE)
    server.inject(faults.stall, at=3 * RANGE)
    assert read(start + names[0], storage_options=options) == records
    assert server.faults_left() == 0


@pytest.mark.parametrize("codec", CODECS)
def test_many_faults_at_once(server, threads, codec):
    names, records = add_shards(server)
    server.files.update({name: CODECS[codec](server.files[name]) for name in names})
    generator = random.Random(threads)
    for fault in ["500", "reset", "cut", "short", "other-range", "flip"] * 3:
        server.inject(
            FAULTS[fault], name=generator.choice(names), at=generator.randrange(4 * RANGE)
        )
    assert read(list(map(server.url, names))) == records
    assert server.faults_left() < 6  # a retry may start behind the place of a later one


def test_a_retry_starts_at_the_last_good_byte(server, impatient):
    server.files["a-0-of-1"] = DATA
    server.inject(faults.cut, at=RANGE // 4 - 1, times=6)  # more than it takes to give up
    assert read(server.url("a-0-of-1")) == RECORDS
    firsts = [request.first for request in server.requests if request.end == RANGE // 4]
    assert firsts == [RANGE // 4 - (RANGE // 4 >> cuts) for cuts in range(7)]


@pytest.mark.parametrize("codec", ["plain", "gzip"])
@pytest.mark.parametrize("fault", LASTING)
def test_a_lasting_fault_is_the_stores_and_loses_nothing(server, impatient, fault, codec):
    server.files["a"] = CODECS[codec](DATA)
    server.inject(FAULTS[fault], at=3 * RANGE, times=10_000)
    dataset = fl.data.TFRecordDataset([server.url("a")] * 2).ignore_errors().batch(7)
    batches, seen = dataset.as_numpy_iterator(), []
    with pytest.raises(fl.errors.UnavailableError) as caught:
        seen.extend(batches)
    assert caught.value.path == server.url("a") and caught.value.record >= 7 * len(seen) > 0
    server.mend()
    seen.extend(batches)
    assert np.concatenate(seen).tolist() == RECORDS * 2
    assert batches.skipped.total == 0


def test_a_position_that_is_saved_after_a_lasting_fault_loses_nothing(server, impatient):
    server.files["a"] = DATA
    server.inject(FAULTS["503"], at=3 * RANGE, times=10_000)
    dataset = fl.data.TFRecordDataset(server.url("a"))
    first, second, seen = dataset.as_numpy_iterator(), dataset.as_numpy_iterator(), []
    with pytest.raises(fl.errors.UnavailableError):
        seen.extend(first)
    server.mend()
    second.load_state_dict(first.state_dict())
    assert seen + list(second) == RECORDS


def test_a_restored_iterator_takes_no_other_error_for_the_stores_fault(server, impatient):
    server.files["a"] = framed([b"first"]) + b"cut"
    dataset = fl.data.TFRecordDataset([server.url("a")] * 2).skip(1)
    first, second = dataset.as_numpy_iterator(), dataset.as_numpy_iterator()
    server.inject(FAULTS["503"], times=10_000)
    with pytest.raises(fl.errors.UnavailableError):
        next(first)
    server.mend()
    second.load_state_dict(first.state_dict())
    with pytest.raises(fl.errors.DataLossError, match="truncated"):
        next(second)


def test_retries_pause_longer_each_time_and_end(server, monkeypatch):
    pauses, sleep = [], asyncio.sleep

    async def recorded(seconds):
        pauses.append(seconds)
        if len(pauses) == 12:
            server.mend()
        await sleep(0)

    monkeypatch.setenv("FEEDLINE_STORE_PATIENCE", "1000")
    monkeypatch.setattr(asyncio, "sleep", recorded)
    server.files["a-0-of-1"] = framed([b"x"])
    server.inject(FAULTS["503"], times=10_000)
    assert read(server.url("a-0-of-1")) == [b"x"]
    limits = [min(0.05 * 2**number, 5) for number in range(12)]
    assert all(limit / 2 <= pause <= limit for pause, limit in zip(pauses, limits, strict=True))


@pytest.mark.parametrize("codec", CODECS)
def test_true_damage_is_reported_as_in_a_local_file(server, tmp_path, codec):
    second_header = len(framed(RECORDS[:300]))
    damaged = CODECS[codec](command.flipped(DATA, 100, second_header + 2, 5 * RANGE))[:-20]
    server.files["a"] = damaged

    def described(path):
        found = outcomes(fl.data.TFRecordDataset(path))
        return [
            x if isinstance(x, bytes) else (type(x), x.message.removeprefix(path)) for x in found
        ]

    expected = described(save(tmp_path / "a", damaged))
    assert [each[0] for each in expected if isinstance(each, tuple)].count(
        fl.errors.DataLossError
    ) >= 3
    assert described(server.url("a")) == expected
    # Each damaged part came a second time, and none a third.
    for at in (100, second_header + 2, 5 * RANGE):
        assert sum(request.first <= at < request.end for request in server.requests) == 2

    server.inject(FAULTS["flip"], at=second_header + RANGE)
    assert described(server.url("a")) == expected


@pytest.mark.parametrize("scheme", ["http", "s3", "gs"])
@pytest.mark.parametrize(
    ("status", "kind"), [(403, fl.errors.PermissionDeniedError), (404, fl.errors.NotFoundError)]
)
def test_a_refusal_is_not_tried_again(server, scheme, status, kind):
    [name], _ = add_shards(server, 1)
    start, options = reach(server, scheme)
    server.inject(faults.status(status), times=10_000)
    with pytest.raises(kind) as caught:
        listed(fl.data.TFRecordDataset(start + name, storage_options=options).ignore_errors())
    assert caught.value.path == start + name
    assert len(server.requests) <= 2  # the client checks what the core was told


@pytest.mark.parametrize("scheme", ["http", "s3", "gs"])
@pytest.mark.parametrize("new", [DATA[::-1], DATA + DATA, DATA[:100], b""], ids=len)
def test_an_object_that_changes_during_a_read_raises(server, scheme, new):
    def replace(reply, data):
        server.files["bucket/a-0-of-1"] = new
        return reply

    server.files["bucket/a-0-of-1"] = DATA
    server.inject(replace, at=0)
    start, options = reach(server, scheme)
    if scheme == "gs":  # which starts again while it has given nothing
        server.mend()
        server.inject(replace, at=RANGE)
    dataset = fl.data.TFRecordDataset(f"{start}bucket/a-0-of-1", storage_options=options)
    *seen, error = outcomes(dataset.ignore_errors())
    assert isinstance(error, fl.errors.FailedPreconditionError) and "changed" in error.message
    assert seen == RECORDS[: len(seen)]


def test_a_server_that_ignores_ranges(server):
    names, records = add_shards(server)
    server.inject(faults.whole, times=10_000)
    assert read(list(map(server.url, names))) == records
    assert sorted(request.name for request in server.requests) == names
    assert fl.data.TFRecordDataset(server.url(names[0]), indexed=True)[399] == records[399]


def test_lines_survive_faults_of_the_transport(server, impatient):
    lines = [record.hex().encode() for record in RECORDS[:200]]
    server.files["a"] = b"\n".join(lines)
    for number, fault in enumerate(["cut", "short", "other-range", "error-page"]):
        server.inject(FAULTS[fault], at=(number + 1) * RANGE - 1)
    dataset = fl.data.TextLineDataset(server.url("a"))
    server.inject(FAULTS["503"], at=0, times=3)
    error, *seen = outcomes(dataset)
    assert isinstance(error, fl.errors.UnavailableError) and seen == lines
    assert server.faults_left() == 0


def test_wrong_bytes_in_compressed_lines_are_not_taken_for_damage(server):
    server.files["a"] = gzip.compress(b"\n".join(record.hex().encode() for record in RECORDS))
    server.inject(FAULTS["flip"], at=2 * RANGE)
    with pytest.raises(fl.errors.UnknownError, match="The store sent wrong bytes"):
        listed(fl.data.TextLineDataset(server.url("a"), "GZIP").ignore_errors())


@pytest.mark.parametrize("fault", FAULTS)
def test_indexing_and_access_by_position_survive_a_fault(server, fault):
    name = f"{fault}-0-of-1"
    server.files[name] = DATA
    server.inject(FAULTS[fault], at=5)
    dataset = fl.data.TFRecordDataset(server.url(name), indexed=True)
    server.inject(FAULTS[fault])
    assert (len(dataset), dataset[300], server.faults_left()) == (600, RECORDS[300], 0)


def test_access_by_position_tells_whose_fault_it_is(server, impatient):
    server.files["a"] = command.flipped(DATA, 100)
    dataset = fl.data.TFRecordDataset(server.url("a"), indexed=True)
    with pytest.raises(fl.errors.DataLossError, match="record 0 at offset 0"):
        dataset[0]
    for fault in LASTING:
        server.inject(FAULTS[fault], times=10_000)
        with pytest.raises(fl.errors.UnavailableError):
            dataset[5]
        server.mend()
    server.inject(FAULTS["503"], times=10_000)
    with pytest.raises(fl.errors.UnavailableError):
        listed(dataset.global_shuffle(1).ignore_errors())
    server.mend()
    assert dataset[5] == RECORDS[5]
    server.files["a"] = DATA
    with pytest.raises(fl.errors.FailedPreconditionError, match="changed"):
        dataset[5]


@pytest.mark.parametrize(
    "finish",
    [
        lambda records: records.ignore_errors().batch(7),
        lambda records: records.batch(7),
        lambda records: records.shuffle(9, 1, False).filter(lambda record: record != b"").batch(7),
        lambda records: records.batch(7).repeat(2).distribute(1, 2),
    ],
)
def test_a_lasting_fault_in_a_global_shuffle_loses_nothing(server, impatient, finish):
    server.files["a"] = framed(RECORDS[:150])
    dataset = finish(fl.data.TFRecordDataset(server.url("a")).global_shuffle(1, False))
    expected = [batch.tolist() for batch in dataset]
    first, second, seen = dataset.as_numpy_iterator(), dataset.as_numpy_iterator(), []
    server.inject(FAULTS["503"], times=10_000)
    for _ in range(2):
        with pytest.raises(fl.errors.UnavailableError):
            seen.extend(first)
    server.mend()
    second.load_state_dict(first.state_dict())
    for rest in (first, second):
        assert [batch.tolist() for batch in [*seen, *rest]] == expected


def test_verify_blames_the_store_and_salvage_passes_over_nothing(server, impatient, tmp_path):
    server.files["a"] = DATA
    server.inject(FAULTS["flip"], at=RANGE, times=10_000)
    found = command.run("verify", server.url("a"), "--json").json["faults"]
    assert [fault["kind"] for fault in found] == ["unreadable"]
    assert command.run("convert", server.url("a"), "--salvage", "-o", tmp_path / "x").status == 1
    assert list(tmp_path.iterdir()) == []


def test_an_upload_is_tried_again_and_may_be_closed_again(server, impatient):
    writer = fl.io.TFRecordWriter(server.url("a"))
    writer.write(b"record")
    server.inject(FAULTS["503"], times=4)
    with pytest.raises(fl.errors.UnavailableError):
        writer.close()
    assert server.files == {}
    writer.close()
    assert server.files == {"a": framed([b"record"])}


@pytest.mark.parametrize("is_async", [False, True])
def test_renaming_and_removing_survive_a_lost_reply(is_async):
    scheme = f"forgetful{uuid.uuid4().hex}"

    class Forgetful(MemoryFileSystem):
        protocol = scheme
        store, pseudo_dirs = {}, [""]

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix(f"{scheme}://"))

        def rm_file(self, path):
            super().rm_file(path)
            raise ConnectionResetError

        def mv(self, *names, **keywords):
            super().mv(*names, **keywords)
            raise ConnectionResetError

    class Async(AsyncFileSystemWrapper):
        _strip_protocol = Forgetful._strip_protocol

        def __init__(self, **options):
            super().__init__(Forgetful(), **options)

    fsspec.register_implementation(scheme, Async if is_async else Forgetful)
    folder, records = f"{scheme}://bucket", payloads(10)
    fl.io.write(f"{folder}/x", records[:3], shards=3)
    paths = fl.io.write(f"{folder}/x", records, shards=2)
    assert [f"{folder}/{name}" for name in fl.io.gfile.listdir(folder)] == paths
    assert read(paths) == records
