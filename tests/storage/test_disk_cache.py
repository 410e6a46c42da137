"""The disk cache: each byte is fetched once, and changed or damaged bytes are never served."""

import fcntl
import gzip
import multiprocessing
import os
import pickle
import random
import shutil
import time

import pytest
from support import command, faulty_server as faults
from support.paths import KEPT
from support.records import framed
from support.remote import RANGE, add_shards, guarded, payloads, reach, read

import feedline as fl

pytestmark = pytest.mark.usefixtures("small_ranges")

RECORDS = payloads(600)
DATA = framed(RECORDS)
READERS = {
    "in order": lambda urls: fl.data.TFRecordDataset(urls),
    "interleaved": lambda urls: fl.data.TFRecordDataset(urls, num_parallel_reads=3),
    "blocks": lambda urls: fl.data.TFRecordDataset(urls).block_shuffle(1),
    "by position": lambda urls: fl.data.TFRecordDataset(urls).global_shuffle(1),
}


@pytest.fixture
def folder(tmp_path):
    fl.configure(disk_cache=tmp_path / "cache", disk_cache_size=1 << 30)
    return tmp_path / "cache"


def copies(folder):
    return sorted(folder.glob("*/*.ranges"))


def on_disk(folder):
    return sum(512 * path.stat().st_blocks for path in copies(folder))


def fetched(server):
    """The bytes since the last call, other than the single ones that tell versions."""
    requests, server.requests = server.requests, []
    return sum(each.end - each.first for each in requests if (each.first, each.end) != (0, 1))


def listed(dataset):
    return list(dataset.as_numpy_iterator())


def test_it_is_off_by_default(server):
    server.files["a"] = DATA
    assert read(server.url("a")) == read(server.url("a")) == RECORDS
    assert fetched(server) == 2 * len(DATA)


@pytest.mark.parametrize("reader", READERS)
def test_the_second_epoch_fetches_nothing(server, folder, reader):
    names, records = add_shards(server)
    dataset = READERS[reader](list(map(server.url, names)))
    assert sorted(listed(dataset)) == sorted(records)
    assert fetched(server) >= sum(map(len, records))
    assert sorted(listed(dataset)) == sorted(records)
    assert fetched(server) == 0


@pytest.mark.parametrize("scheme", ["http", "s3", "gs"])
@pytest.mark.parametrize("codec", [bytes, gzip.compress])
def test_each_byte_is_fetched_once(server, folder, threads, scheme, codec):
    server.files["bucket/a"] = codec(DATA)
    start, options = reach(server, scheme)
    assert read([start + "bucket/a"] * 3, storage_options=options) == RECORDS * 3
    assert fetched(server) == len(server.files["bucket/a"])


@pytest.mark.parametrize("size", [0, 1, 2, RANGE - 1, RANGE, RANGE + 1, 3 * RANGE])
def test_whole_files_of_any_size(server, folder, size):
    server.files["a"] = random.Random(size).randbytes(size)
    for _ in range(2):
        assert fl.io.read_file(server.url("a")).numpy() == server.files["a"]
    assert fetched(server) == (size if size > 1 else 0)


def test_a_restore_in_the_midst_of_a_file(server, folder):
    server.files["a"] = DATA
    dataset = fl.data.TFRecordDataset(server.url("a"))
    first = dataset.as_numpy_iterator()
    for taken in range(1, len(RECORDS) + 1):
        next(first)
        if taken % 150 == 0:
            second = dataset.as_numpy_iterator()
            second.load_state_dict(first.state_dict())
            assert list(second) == RECORDS[taken:]


def count_records(url, barrier):
    barrier.wait()
    assert read(url) == RECORDS


def test_ranks_that_share_it_fetch_each_byte_once(server, folder):
    server.files["a"], server.delay = DATA, 0.02
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(3)
    arguments = server.url("a"), barrier
    ranks = [forking.Process(target=count_records, args=arguments) for _ in range(3)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join()
    assert [rank.exitcode for rank in ranks] == [0, 0, 0]
    assert fetched(server) == len(DATA)


def test_a_rank_that_is_killed_holds_nobody_up(server, folder):
    server.files["a"] = DATA
    server.inject(faults.stall, at=2 * RANGE)
    rank = multiprocessing.get_context("fork").Process(target=read, args=(server.url("a"),))
    rank.start()
    while server.faults_left():
        time.sleep(0.005)
    rank.kill()
    rank.join()
    assert read(server.url("a")) == RECORDS
    fetched(server)
    assert read(server.url("a")) == RECORDS and fetched(server) == 0


def test_a_job_that_is_stopped_in_a_write_is_waited_for_only_once(server, folder):
    server.files["a"] = bytes(300 * RANGE)  # A wait for each range would outlast the test.
    with next(folder.glob("*/ledger")).open("r+b") as ledger:
        fcntl.lockf(ledger, fcntl.LOCK_EX)
        reader = multiprocessing.get_context("fork").Process(
            target=fl.io.read_file, args=(server.url("a"),), daemon=True
        )
        reader.start()
        reader.join(200)
    assert reader.exitcode == 0 and on_disk(folder) == 0


def test_spawned_workers_get_the_setting(folder, monkeypatch):
    monkeypatch.setattr("multiprocessing.context.get_spawning_popen", lambda: object())
    carried = pickle.dumps(fl._base.settings.ProcessSettings())
    fl.configure(disk_cache_size=0)
    shutil.rmtree(folder)
    pickle.loads(carried)
    assert folder.is_dir()


def test_a_new_version_is_fetched(server, folder):
    for records in (RECORDS, RECORDS[::-1]):
        server.files["a"] = framed(records)
        assert read(server.url("a")) == records


@pytest.mark.parametrize("reader", READERS)
def test_a_change_between_epochs_is_noticed(server, folder, reader):
    server.files["a"] = DATA
    dataset = READERS[reader]([server.url("a")])
    assert sorted(listed(dataset)) == sorted(RECORDS)
    changed = [record[::-1] for record in RECORDS]
    server.files["a"] = framed(changed)
    if reader == "by position":
        with pytest.raises(fl.errors.FailedPreconditionError, match="changed"):
            listed(dataset)
    else:
        assert sorted(listed(dataset)) == sorted(changed)


def test_renewed_credentials_find_the_same_copy(server, folder):
    server.files["bucket/a"] = DATA
    _, options = reach(server, "s3")
    for secret in ("old", "new"):
        assert read("s3://bucket/a", storage_options=options | {"secret": secret}) == RECORDS
        assert read(f"{server.url('bucket/a')}?Signature={secret}") == RECORDS
    assert fetched(server) == 2 * len(DATA)


def test_stores_with_the_same_names_and_tags_are_kept_apart(server, folder, monkeypatch):
    monkeypatch.setattr(faults.FaultyServer, "tag_of", lambda self, data: 1)
    with faults.FaultyServer() as other:
        for store, records in ((server, RECORDS), (other, RECORDS[::-1])):
            store.files["bucket/a"] = framed(records)
            assert read("s3://bucket/a", storage_options=reach(store, "s3")[1]) == records


def test_it_does_not_stand_in_for_credentials(server, folder):
    server.files["a"] = DATA
    url, keywords = guarded(server, "headers")
    assert read(url("a"), **keywords) == RECORDS
    with pytest.raises(fl.errors.PermissionDeniedError):
        read(url("a"), storage_options={})
    assert copies(folder)[0].parent.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("seed", range(12))
def test_damage_to_it_is_repaired(server, folder, seed):
    """Text has no checksums of its own."""
    generator = random.Random(seed)
    for name in "ab":
        server.files[name] = generator.randbytes(3 * RANGE + 5)
        fl.io.read_file(server.url(name))
    one, other = copies(folder)
    held, place = one.read_bytes(), generator.randrange(one.stat().st_size)
    damaged = [
        command.flipped(held, place),
        held[:place],
        held[:place] + bytes(len(held) - place),
        other.read_bytes(),
    ]
    one.write_bytes(damaged[seed % 4])
    (one.parent / "ledger").write_bytes(generator.randbytes(seed * 2))
    fetched(server)
    counts = []
    for _ in range(3):
        for name in "ab":
            assert fl.io.read_file(server.url(name)).numpy() == server.files[name]
        counts.append(fetched(server))
    assert counts[0] > 0 == counts[2]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("codec", [bytes, gzip.compress])
def test_damage_to_records_in_it_loses_none(server, folder, reader, codec):
    generator, stored = random.Random(reader), codec(DATA)
    server.files["a"] = stored
    dataset = READERS["in order" if codec is not bytes else reader]([server.url("a")])
    for place in [0, len(stored) - 1, *generator.sample(range(len(stored)), 4)]:
        read([server.url("a")])
        read([server.url("a")])
        (copy,) = copies(folder)
        copy.write_bytes(command.flipped(copy.read_bytes(), place))
        assert sorted(listed(dataset.ignore_errors())) == sorted(RECORDS)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("fault", [faults.flip(), faults.zeros, faults.cut], ids=range(3))
def test_what_went_wrong_on_its_way_does_not_stay(server, folder, reader, fault):
    server.files["a"] = DATA
    server.inject(fault, at=2 * RANGE)
    for _ in range(3):
        assert sorted(listed(READERS[reader]([server.url("a")]))) == sorted(RECORDS)
    assert server.faults_left() == 0
    assert copies(folder)[0].read_bytes().startswith(DATA)


def test_the_copy_of_another_object_is_not_served(server, folder):
    server.files |= {"a": DATA, "b": framed(RECORDS[::-1])}
    urls = list(map(server.url, "ab"))
    assert read(urls) == RECORDS + RECORDS[::-1]
    one, other = copies(folder)
    one.write_bytes(other.read_bytes())
    assert read(urls) == RECORDS + RECORDS[::-1]


def test_an_outage_loses_nothing(server, folder, impatient):
    server.files["a"] = DATA
    server.inject(faults.status(503), at=3 * RANGE, times=10_000)
    records, seen = fl.data.TFRecordDataset(server.url("a")).as_numpy_iterator(), []
    with pytest.raises(fl.errors.UnavailableError):
        seen.extend(records)
    server.mend()
    assert seen + list(records) == RECORDS


def test_the_least_recently_used_go_first(server, tmp_path):
    limit = int(3.6 * len(DATA))
    fl.configure(disk_cache=tmp_path, disk_cache_size=limit)
    server.files |= dict.fromkeys("abcd", DATA)
    for name in "abcad":
        assert read(server.url(name)) == RECORDS
        assert on_disk(tmp_path) <= limit
        for path in copies(tmp_path):  # The file system's clock may be coarse.
            os.utime(path, (0, path.stat().st_mtime - 10))
    fetched(server)
    read(list(map(server.url, "acd")))
    assert fetched(server) == 0
    read(server.url("b"))
    assert fetched(server) == len(DATA)


@pytest.mark.parametrize("limit", [1, 3 * RANGE])
def test_an_object_that_is_larger_than_it(server, tmp_path, limit):
    fl.configure(disk_cache=tmp_path, disk_cache_size=limit)
    server.files["a"] = DATA
    assert read([server.url("a")] * 2) == RECORDS * 2
    assert on_disk(tmp_path) <= limit


def test_reading_goes_on_without_the_folder(server, folder):
    server.files["a"] = DATA
    shutil.rmtree(folder)
    assert read(server.url("a")) == RECORDS


def test_the_command_shows_and_clears_it(server, folder):
    names, records = add_shards(server)
    (folder / "notes.ranges").write_text("mine")
    running = fl.data.TFRecordDataset(list(map(server.url, names)) * 2).as_numpy_iterator()
    read(list(map(server.url, names)))
    facts = command.run("cache", folder, "--json").json
    assert (facts["objects"], facts["bytes"]) == (3, on_disk(folder))
    assert "Removed" in command.run("cache", folder, "--clear").out
    assert "empty" in command.run("cache", folder).out
    assert list(running) == records * 2
    assert (folder / "notes.ranges").exists()
    assert command.run("cache", folder / "missing").status == 2


def test_version_1_is_still_served(server, folder, monkeypatch):
    monkeypatch.setattr("feedline._base.urls.store_settings", lambda name: {})  # The port varies.
    server.files["bucket/a"] = framed(RECORDS[:2])
    shutil.copytree(KEPT / "disk_cache_v1", folder, dirs_exist_ok=True)
    assert read("s3://bucket/a", storage_options=reach(server, "s3")[1]) == RECORDS[:2]
    assert fetched(server) == 0


def test_refusals(tmp_path):
    for half in ({"disk_cache": tmp_path}, {"disk_cache_size": 100}):
        with pytest.raises(ValueError, match="Give both"):
            fl.configure(**half)
    with pytest.raises(TypeError, match="whole number of bytes"):
        fl.configure(disk_cache=tmp_path, disk_cache_size="10GB")
    with pytest.raises(fl.errors.UnimplementedError, match="local path"):
        fl.configure(disk_cache="s3://bucket/cache", disk_cache_size=100)
    (tmp_path / "file").touch()
    with pytest.raises(fl.errors.FailedPreconditionError):
        fl.configure(disk_cache=tmp_path / "file/cache", disk_cache_size=100)
