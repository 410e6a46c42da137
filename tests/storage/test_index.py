"""The index itself: its cache, and what happens when it is stale, damaged or wrong."""

import gzip
import os
import pickle
import struct
import sys
import zlib
from pathlib import Path

import pytest
from support.indexed import Records, flip, listed, numbers, offset_of, payload, shards
from support.records import checksum, framed, outcomes, run_python, save

import feedline as fl
from feedline._base import progress
from feedline._storage.index import cache_folder, index_files

HEADER, ENTRY = 48, 7


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FEEDLINE_CACHE", str(tmp_path_factory.mktemp("cache")))


def cached():
    return sorted(Path(cache_folder()).iterdir())


def everything(paths):
    ds = Records(paths, indexed=True)
    return numbers(ds.__getitems__(range(len(ds))))


def change_unseen(path, change):
    """Changes a file and puts its time back."""
    status = os.stat(path)
    change()
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_it_is_small_is_built_once_and_lies_only_in_the_cache(tmp_path):
    paths = shards(tmp_path, 1000)
    assert everything(paths) == list(range(1000))
    (index,) = cached()
    built = index.stat()
    assert built.st_size <= 8 * 1000
    assert everything(paths) == list(range(1000))
    assert index.stat().st_ino == built.st_ino
    assert os.listdir(tmp_path) == ["part-0.tfrecord"]


def test_the_format(tmp_path):
    (path,) = shards(tmp_path, 2)
    os.utime(path, ns=(5, 5))
    index_files([path])
    stored = cached()[0].read_bytes()
    assert struct.unpack("<8sIIQQq", stored[:40]) == (b"FEEDLIDX", 1, 0, 2, 35, 5)
    assert stored[44:48] == checksum(stored[:44])
    assert [int.from_bytes(stored[at : at + 6], "little") for at in (48, 55, 62)] == [0, 17, 35]
    assert stored[40:44].hex() + stored[54::7].hex() == "09345457cf7f2f"


def test_the_default_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("FEEDLINE_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == str(tmp_path / "feedline" / "index-1")


def test_relative_names_outlive_the_working_directory(tmp_path, monkeypatch):
    shards(tmp_path, 3)
    monkeypatch.chdir(tmp_path)
    ds = Records("part-0.tfrecord", indexed=True)
    monkeypatch.chdir("/")
    assert ds[2] == payload(2)


@pytest.mark.parametrize("count", [5, 500])
def test_a_stale_index_is_rebuilt(tmp_path, count):
    (path,) = shards(tmp_path, count)
    assert everything(path) == list(range(count))
    save(Path(path), framed(map(payload, range(count + 1))))
    assert everything(path) == list(range(count + 1))
    # Neither its size nor its time tells of this change.
    size = os.path.getsize(path)
    change_unseen(path, lambda: save(Path(path), framed([b"7".ljust(size - 16, b".")])))
    assert everything(path) == [7]


def test_a_change_that_only_the_time_tells_of(tmp_path):
    records = [payload(number) for number in range(900)]
    path = save(tmp_path / "data", framed(records))
    assert len(Records(path, indexed=True)) == 900
    records[200:202] = [records[200] + b"." * (16 + len(records[201]))]
    save(Path(path), framed(records))
    os.utime(path, ns=(1, 1))
    assert len(Records(path, indexed=True)) == 899


@pytest.mark.parametrize("count", [4, 200])
def test_any_damaged_byte_of_an_index_leads_to_a_rebuild(tmp_path, count):
    paths = shards(tmp_path, count)
    everything(paths)
    (index,) = cached()
    sound = index.read_bytes()
    for offset in [*range(HEADER + 3 * ENTRY), *range(len(sound) - ENTRY, len(sound))]:
        flip(index, offset)
        assert everything(paths) == list(range(count))
        assert index.read_bytes() == sound


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[:-ENTRY],
        lambda data: data + b"\0",
        lambda data: data[:HEADER].ljust(len(data), b"\0"),
        # Each of these entries points at a sound frame, but at another record's.
        lambda data: data[:HEADER] + data[HEADER + ENTRY :] + data[-ENTRY:],
        lambda data: (head := data[:8] + b"\2" + data[9:44]) + checksum(head) + data[HEADER:],
    ],
    ids=["empty", "cut", "longer", "zeros", "shifted", "another version"],
)
def test_a_spoilt_index_never_gives_a_wrong_record(tmp_path, spoil):
    paths = shards(tmp_path, 300)
    everything(paths)
    (index,) = cached()
    sound = index.read_bytes()
    index.write_bytes(spoil(sound))
    assert sorted(numbers(listed(Records(paths).global_shuffle(1)))) == list(range(300))
    assert index.read_bytes() == sound
    index.write_bytes(spoil(sound))
    assert everything(paths) == list(range(300))


@pytest.mark.parametrize("in_use", [False, True])
@pytest.mark.parametrize("spoil", [os.remove, lambda path: os.truncate(path, 0)])
def test_the_cache_may_be_cleared_at_any_time(tmp_path, spoil, in_use):
    ds = Records(shards(tmp_path, 2000), indexed=True)
    assert not in_use or ds[0] == payload(0)
    spoil(cached()[0])
    assert numbers(ds.__getitems__(range(2000))) == list(range(2000))


def test_without_a_writable_cache_it_lives_in_memory(tmp_path, monkeypatch):
    paths = shards(tmp_path, 400, 3)
    # Permissions would not stop root, but nobody can make a folder inside a file.
    monkeypatch.setenv("FEEDLINE_CACHE", save(tmp_path / "file", b""))
    assert everything(paths) == list(range(403))
    assert pickle.loads(pickle.dumps(Records(paths, indexed=True)))[399] == payload(399)
    assert len(os.listdir(tmp_path)) == 3


def test_a_full_disk_leaves_no_part_of_an_index(tmp_path):
    program = """
        import resource, sys
        import feedline as fl
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        print(fl.data.TFRecordDataset(sys.argv[1], indexed=True)[700].decode())
    """
    assert run_python(program, *shards(tmp_path, 1000)) == "700"
    assert cached() == []


def test_many_ranks_may_start_at_once(tmp_path):
    paths = [save(tmp_path / f"{n}", framed([payload(n)]) * 20_000) for n in range(6)]
    program = """
        import os, sys
        import feedline as fl
        wait, go = os.pipe()
        for rank in range(8):
            if os.fork() == 0:
                os.close(go)
                os.environ.update(RANK=str(rank // 2), WORLD_SIZE="4")
                os.read(wait, 1)
                ds = fl.data.TFRecordDataset(sys.argv[1:], indexed=True)
                found = [record[:1] for record in ds.__getitems__(range(0, len(ds), 10_000))]
                os._exit(b"".join(found) != b"001122334455")
        os.close(go)
        print([os.wait()[1] for _ in range(8)])
    """
    assert run_python(program, *paths) == str([0] * 8)
    assert [index.stat().st_size for index in cached()] == [HEADER + 20_001 * ENTRY] * 6


def test_mappings_and_descriptors_are_bounded(tmp_path):
    for number in range(3300):
        save(tmp_path / f"{number:04}", framed([payload(number)]))
    program = """
        import os, resource, sys
        import feedline as fl
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        fl.configure(threads=2)
        ds = fl.data.TFRecordDataset(sys.argv[1]).global_shuffle(1).batch(100)
        seen = [int(each.rstrip(b".")) for batch in ds.as_numpy_iterator() for each in batch]
        assert sorted(seen) == list(range(3300))
        print(open("/proc/self/maps").read().count(sys.argv[1]))
    """
    assert 0 < int(run_python(program, tmp_path)) <= 3000


def text_index(count):
    return [f"{offset_of(n)} {len(payload(n)) + 16}" for n in range(count)]


@pytest.mark.parametrize("name", ["a.tfrecord.idx", "a.idx", "a.index", "a.tfindex"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_text_index_is_used(tmp_path, name, ending):
    path = save(tmp_path / "a.tfrecord", framed(map(payload, range(9))))
    flip(path, offset_of(4) + 8)  # no scan gets past this
    (tmp_path / name).write_bytes(ending.join(text_index(9)).encode())
    ds = Records(path, indexed=True)
    assert (len(ds), ds[3], ds[8]) == (9, payload(3), payload(8))
    with pytest.raises(fl.errors.DataLossError, match="length checksum"):
        ds[4]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda lines: lines[:-1],
        lambda lines: lines[1:],
        lambda lines: lines[:4] + lines[5:],
        lambda lines: lines[::-1],
        lambda lines: [*lines[:4], f"{offset_of(4)} {offset_of(6) - offset_of(4)}", *lines[6:]],
        lambda lines: [f"0 {offset_of(9)}"],
        lambda lines: [*lines, f"{offset_of(9)} 20"],
        lambda lines: [*lines[:8], str(offset_of(8))],
        lambda lines: ["0 -1", "9" * 30, "\0"],
        lambda lines: [],
    ],
)
def test_a_wrong_text_index_is_ignored(tmp_path, spoil):
    (path,) = shards(tmp_path, 9)
    Path(path + ".idx").write_text("\n".join(spoil(text_index(9))))
    assert everything(path) == list(range(9))


def test_offsets_and_their_text_form(tmp_path):
    index = index_files(shards(tmp_path, 30, 0, 1))
    assert [(file.records, file.compressed) for file in index.files] == [(30, 0), (0, 0), (1, 0)]
    assert "".join(index.text_index(0)).splitlines() == text_index(30)
    assert [index.offsets(at).tolist() for at in (1, 2)] == [[0], [0, 16 + len(payload(30))]]


@pytest.mark.parametrize(("compress", "named"), [(gzip.compress, None), (zlib.compress, "ZLIB")])
def test_a_compressed_file_is_counted_but_has_no_random_access(tmp_path, compress, named):
    path = save(tmp_path / "packed", compress(framed(map(payload, range(1000)))))
    for _ in ("built", "cached"):
        ds = Records(path, named, indexed=True)
        assert len(ds) == len(list(ds)) == 1000
        with pytest.raises(fl.errors.FailedPreconditionError, match="feedline convert") as caught:
            ds[0]
        assert caught.value.path == path


def test_files_that_are_cut_missing_or_of_another_kind(tmp_path):
    good, cut = shards(tmp_path, 3, 3)
    os.truncate(cut, os.path.getsize(cut) - 1)
    with pytest.raises(fl.errors.DataLossError, match="truncated") as caught:
        Records([good, cut], indexed=True)[5]
    assert (caught.value.path, caught.value.record) == (cut, 2)
    with pytest.raises(fl.errors.NotFoundError, match="missing"):
        Records([cut, tmp_path / "missing"], indexed=True)
    with pytest.raises(fl.errors.DataLossError, match="JSON"):
        Records(save(tmp_path / "text", b'{"not": "records"}'), indexed=True)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(fl.errors.FailedPreconditionError, match="pipe"):
        Records(tmp_path / "pipe", indexed=True)


def test_headers_damaged_after_indexing_cost_only_their_records(tmp_path):
    (path,) = shards(tmp_path, 900)
    ds = Records(path).global_shuffle(1)
    change_unseen(path, lambda: [flip(path, offset_of(number)) for number in (100, 700)])
    seen = outcomes(ds)
    errors = [each for each in seen if not isinstance(each, bytes)]
    assert {(type(each), each.record, each.offset) for each in errors} == {
        (fl.errors.DataLossError, number, offset_of(number)) for number in (100, 700)
    }
    found = numbers(each for each in seen if isinstance(each, bytes))
    assert sorted(found) == sorted(set(range(900)) - {100, 700})


def test_a_file_that_changes_under_a_data_set(tmp_path):
    touched, replaced, removed = shards(tmp_path, 3, 3, 3)
    ds = Records([touched, replaced, removed], indexed=True)
    os.utime(touched, ns=(1, 1))
    save(Path(replaced), framed([b"new"] * 3))
    os.remove(removed)
    assert ds[1] == payload(1)
    with pytest.raises(fl.errors.FailedPreconditionError, match="make the dataset again"):
        ds[4]
    with pytest.raises(fl.errors.NotFoundError):
        ds[7]


@pytest.mark.parametrize("reads", [None, 2])
@pytest.mark.parametrize("count", [2, 4])
def test_iterating_never_contradicts_the_length(tmp_path, count, reads):
    paths = shards(tmp_path, 3, 3)
    ds = Records(paths, num_parallel_reads=reads, indexed=True).batch(1)
    assert len(list(ds)) == len(ds) == 6
    save(Path(paths[1]), framed(map(payload, range(count))))
    with pytest.raises(fl.errors.FailedPreconditionError, match=r"part-1.*length is wrong"):
        list(ds)


@pytest.mark.parametrize("in_use", [False, True])
def test_a_file_that_shrinks_raises(tmp_path, in_use):
    (path,) = shards(tmp_path, 2000)
    ds = Records(path, indexed=True)
    assert not in_use or ds[0] == payload(0)
    os.truncate(path, offset_of(10))
    with pytest.raises(fl.errors.OpError) as caught:
        ds[1900]
    assert caught.value.path == path


@pytest.mark.parametrize("terminal", [False, True])
def test_a_bar_appears_only_on_a_terminal_and_after_a_while(capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    for patience in (3600, 0):
        monkeypatch.setattr(progress, "_FIRST_DELAY", patience)
        bar = progress.Progress("Indexing 1 file", lambda: 1000)
        bar.draw(100)
        bar.hide()
        assert ("Indexing 1 file" in capsys.readouterr().err) == (terminal and patience == 0)


def test_a_long_build_reports_progress_and_can_be_interrupted(tmp_path):
    path = save(tmp_path / "vast", gzip.compress(framed([b""]) * 2**20) * 2000)

    def interrupt(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index_files([path], on_progress=interrupt)
    assert cached() == []
